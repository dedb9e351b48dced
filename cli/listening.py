"""Where the dashboard and the API may listen."""

import os
import socket

from common.errors import UserError
from common.i18n import msg

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def require_loopback(host: str, port: int) -> None:
    if host not in LOOPBACK:
        raise UserError(
            msg(
                "Abreast has no sign-in, so it listens on this machine only. From another, "
                "use a tunnel: ssh -L {port}:127.0.0.1:{port} SERVER",
                port=port,
            )
        )


def listening_socket(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        server = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            msg(
                "Port {port} cannot be used ({detail}). Choose another with --port.",
                port=port,
                detail=os.strerror(error.errno or 0),
            )
        ) from None
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a first token waits 40 ms.
    return server
