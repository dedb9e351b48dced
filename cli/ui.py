"""`abreast ui`."""

import os
import sys
from typing import Annotated

import typer

from access.passwords import require_safe_dashboard
from catalog.reading import find_catalog
from cli import terminal
from cli.listening import listening_socket
from cli.terminal import CatalogOption
from common.folders import APP_FOLDER
from common.i18n import tr


def ui(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, set ABREAST_PASSWORD.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Open the dashboard. This is the default command."""
    require_safe_dashboard(host)
    listening_socket(host, port or 0).close()
    options = [f"--server.address={host}"]
    if port:
        options.append(f"--server.port={port}")
    os.environ["ABREAST_CATALOG"] = str(find_catalog(catalog))
    terminal.note(tr("Press Ctrl-C to stop."))

    from streamlit.web.cli import main as streamlit

    sys.argv = ["streamlit", "run", str(APP_FOLDER / "dashboard.py"), *options]
    streamlit(prog_name="streamlit")
