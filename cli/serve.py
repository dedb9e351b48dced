"""`abreast serve`."""

from typing import Annotated

import typer

from cli import terminal
from cli.listening import listening_socket, require_loopback
from cli.terminal import CatalogOption
from common.i18n import tr

SHUTDOWN_S = 3


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    catalog: CatalogOption = None,
) -> None:
    """Offer the catalogue's models through an OpenAI-compatible API."""
    import uvicorn  # Late: no other command needs these.
    from starlette.applications import Starlette

    from api.routes import Api

    require_loopback(host, port)
    with (
        terminal.workspace_for(context, catalog) as workspace,
        listening_socket(host, port) as socket,
    ):
        workspace.catalog()
        app = Starlette(routes=Api(lambda: workspace).routes())
        shown = f"[{host}]" if ":" in host else host
        terminal.note(tr("The API is at {url}.", url=f"http://{shown}:{port}/v1"))
        terminal.note(tr("Press Ctrl-C to stop."))
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=SHUTDOWN_S
        )
        uvicorn.Server(config).run([socket])
