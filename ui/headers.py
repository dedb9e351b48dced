"""The headers that go with the dashboard's responses."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ui.language import COOKIE_AGE_S

PAGES_COOKIE = "abreast_pages"
KINDS = ("img-src", "media-src", "font-src", "frame-src", "object-src", "connect-src")
POLICY = "; ".join(f"{kind} 'self' data: blob:" for kind in KINDS)


class NoOutsideContent:
    """A second guard, after escaping, against model text that makes a browser fetch things."""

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


class NameTheBrowser:
    """Gives each browser the id under which its pages' state is stored."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_a_page = headers.get("content-type", "").startswith("text/html")
                is_a_page |= message["status"] == 304  # One that the browser has kept.
                if is_a_page and PAGES_COOKIE not in HTTPConnection(scope).cookies:
                    terms = f"Max-Age={COOKIE_AGE_S}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", f"{PAGES_COOKIE}={secrets.token_hex(16)}; {terms}")
            await send(message)

        await self.app(scope, receive, send_with_cookie)
