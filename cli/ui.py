"""`abreast ui`."""

import os
import socket
import sys
from typing import Annotated

import typer

from catalog.reading import find_catalog
from cli import terminal
from cli.terminal import CatalogOption
from common.errors import UserError
from common.folders import APP_FOLDER
from common.i18n import msg, tr

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def ui(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Open the dashboard. This is the default command."""
    if host not in LOOPBACK:
        raise UserError(
            msg(
                "The dashboard has no sign-in, so it listens on this machine only. From another, "
                "use a tunnel: ssh -L 8501:127.0.0.1:8501 SERVER"
            )
        )
    options = [f"--server.address={host}"]
    if port:
        _require_free(host, port)
        options.append(f"--server.port={port}")
    os.environ["ABREAST_CATALOG"] = str(find_catalog(catalog or context.obj))
    terminal.note(tr("Press Ctrl-C to stop."))

    from streamlit.web.cli import main as streamlit

    sys.argv = ["streamlit", "run", str(APP_FOLDER / "dashboard.py"), *options]
    streamlit(prog_name="streamlit")


def _require_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(
            msg(
                "Port {port} cannot be used ({detail}). Choose another with --port.",
                port=port,
                detail=os.strerror(error.errno or 0),
            )
        ) from None
