"""A second guard, after escaping, against model text that would make the browser fetch things."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

KINDS = ("img-src", "media-src", "font-src", "frame-src", "object-src", "connect-src")
POLICY = "; ".join(f"{kind} 'self' data: blob:" for kind in KINDS)


class NoOutsideContent:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                headers["X-DNS-Prefetch-Control"] = "off"
            await send(message)

        await self.app(scope, receive, send_with_policy)
