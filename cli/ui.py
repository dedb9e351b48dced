"""`abreast ui`."""

import os
import sys
from typing import Annotated

import typer

from catalog.reading import find_catalog
from cli import terminal
from cli.listening import listening_socket, require_loopback
from cli.terminal import CatalogOption
from common.folders import APP_FOLDER
from common.i18n import tr


def ui(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Open the dashboard. This is the default command."""
    require_loopback(host, port or 8501)
    options = [f"--server.address={host}"]
    if port:
        listening_socket(host, port).close()
        options.append(f"--server.port={port}")
    os.environ["ABREAST_CATALOG"] = str(find_catalog(catalog or context.obj))
    terminal.note(tr("Press Ctrl-C to stop."))

    from streamlit.web.cli import main as streamlit

    sys.argv = ["streamlit", "run", str(APP_FOLDER / "dashboard.py"), *options]
    streamlit(prog_name="streamlit")
