"""The headers that go with the dashboard's responses."""

import secrets
from abc import ABC, abstractmethod

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from access.passwords import has_sign_in
from ui.language import COOKIE_AGE_S

PAGES_COOKIE = "abreast_pages"
KINDS = ("img-src", "media-src", "font-src", "frame-src", "object-src", "connect-src")
POLICY = "; ".join(f"{kind} 'self' data: blob:" for kind in KINDS)


class _AddsHeaders(ABC):
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    @abstractmethod
    def add(self, headers: MutableHeaders, status: int, scope: Scope) -> None: ...

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.add(MutableHeaders(scope=message), message["status"], scope)
            await send(message)

        await self.app(scope, receive, send_with_headers)


class NoOutsideContent(_AddsHeaders):
    """A second guard, after escaping, against model text that makes a browser fetch things."""

    def add(self, headers: MutableHeaders, status: int, scope: Scope) -> None:
        headers["Content-Security-Policy"] = POLICY
        headers["X-DNS-Prefetch-Control"] = "off"


class NotKeptByTheBrowser(_AddsHeaders):
    """Keeps a shared dashboard's pages and downloads out of the cache, which outlasts a sign-in.

    Back would otherwise show a kept page without asking, where the sign-in form is due.
    """

    def add(self, headers: MutableHeaders, status: int, scope: Scope) -> None:
        if has_sign_in() and (_is_a_page(headers, status) or "/media/" in scope["path"]):
            headers["Cache-Control"] = "no-store"


class NameTheBrowser(_AddsHeaders):
    """Gives each browser the id under which its pages' state is stored."""

    def add(self, headers: MutableHeaders, status: int, scope: Scope) -> None:
        if _is_a_page(headers, status) and PAGES_COOKIE not in HTTPConnection(scope).cookies:
            terms = f"Max-Age={COOKIE_AGE_S}; Path=/; HttpOnly; SameSite=Lax"
            headers.append("Set-Cookie", f"{PAGES_COOKIE}={secrets.token_hex(16)}; {terms}")


def _is_a_page(headers: MutableHeaders, status: int) -> bool:
    """Returns whether the response is a page, or says that the one the browser has kept is good."""
    return headers.get("content-type", "").startswith("text/html") or status == 304
