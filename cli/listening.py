"""Taking a port, or saying why that cannot be done."""

import errno
import os
import socket

from common.errors import UserError
from common.i18n import Message, msg


def listening_socket(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        server = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise UserError(_refusal(host, port, error)) from None
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a first token waits 40 ms.
    return server


def _refusal(host: str, port: int, error: Exception) -> Message:
    if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
        return msg(
            "Port {port} cannot be used ({detail}). Choose another with --port.",
            port=port,
            detail=os.strerror(error.errno),
        )
    return msg(
        "“{host}” is not an address of this machine. Give another --host, "
        "such as 0.0.0.0 for all of them.",
        host=host,
    )
