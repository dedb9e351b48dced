"""`abreast serve`."""

from typing import Annotated

import typer

from access.passwords import require_secret_beyond_loopback
from cli import terminal
from cli.listening import listening_socket
from cli.terminal import CatalogOption
from common.addresses import address_to_open
from common.i18n import tr
from common.secret_names import API_KEY

SHUTDOWN_S = 3


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback, set ABREAST_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    catalog: CatalogOption = None,
) -> None:
    """Offer the catalogue's models through an OpenAI-compatible API."""
    import uvicorn  # Late: no other command needs these.
    from starlette.applications import Starlette

    from api.routes import Api

    require_secret_beyond_loopback(host, API_KEY)
    with terminal.workspace_for(catalog) as workspace, listening_socket(host, port) as socket:
        workspace.catalog()
        app = Starlette(routes=Api(lambda: workspace).routes())
        terminal.note(tr("The API is at {url}.", url=f"http://{address_to_open(host, port)}/v1"))
        terminal.note(tr("Press Ctrl-C to stop."))
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SHUTDOWN_S)
        uvicorn.Server(config).run([socket])
