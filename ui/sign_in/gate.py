"""In front of everything that the dashboard serves: pages, the websocket, downloads, uploads."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import parse_qs, quote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from access.downloads import is_someone_elses_download
from access.guesses import Guesses, TooManyGuesses
from access.passwords import has_sign_in, secret_in
from access.tickets import BROWSER_COOKIE, TICKET_AGE_S, tickets
from common.addresses import is_loopback, names_loopback
from common.i18n import msg, tr
from common.secret_names import ADMIN_PASSWORD, PASSWORD
from ui.headers import NotKeptByTheBrowser
from ui.language import COOKIE_AGE_S
from ui.sign_in.page import sign_in_page

MAX_FORM = 16 * 1024
NOT_A_PAGE = re.compile(r"/(_stcore|media|static|component)/")


class Gate:
    def __init__(self, app: ASGIApp, self_guarded: Sequence[BaseRoute]) -> None:
        """`self_guarded` are the routes that check their callers themselves."""
        self._app: ASGIApp = NotKeptByTheBrowser(app)
        self._self_guarded, self._guesses = self_guarded, Guesses()
        base = st.get_option("server.baseUrlPath").strip("/")
        self._health = f"/{base}/_stcore/health".replace("//", "/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "websocket":
            answer = self._app if _may_connect(HTTPConnection(scope)) else WebSocketClose(1008)
            # Of an origin that it does not know, Streamlit would ask an outside service.
            del MutableHeaders(scope=scope)["origin"]
        elif scope["type"] == "http" and not self._is_open(scope):
            answer = await self._instead(Request(scope, receive)) or self._app
        await answer(scope, receive, send)

    def _is_open(self, scope: Scope) -> bool:
        found = (route.matches(scope)[0] for route in self._self_guarded)
        return scope["path"] == self._health or Match.FULL in found

    async def _instead(self, request: Request) -> Response | None:
        """None lets the request through."""
        if not has_sign_in():
            return None if _is_local(request) else _only_this_machine()
        kind = request.headers.get("content-type", "")
        if request.method == "POST" and kind.startswith("application/x-www-form-urlencoded"):
            return await self._sign_in(request)
        ticket = tickets().read(request.cookies)
        if ticket and is_someone_elses_download(request.scope["path"], ticket.user):
            return PlainTextResponse(tr("That was deleted, or belongs to another browser."), 404)
        if ticket:
            return None
        if request.method not in ("GET", "HEAD") or NOT_A_PAGE.search(request.scope["path"]):
            return PlainTextResponse(tr("You are signed out. Reload the page to sign in."), 401)
        return sign_in_page(request)

    async def _sign_in(self, request: Request) -> Response:
        if not _from_own_page(request):
            elsewhere = msg(
                "This sign-in came from another address than the dashboard's. "
                "A reverse proxy must pass on the browser's Host header."
            )
            return sign_in_page(request, 403, elsewhere)
        address, typed = request.client.host if request.client else "", await _password_in(request)
        try:
            matched = await self._guesses.check(address, typed, (ADMIN_PASSWORD, PASSWORD))
        except TooManyGuesses as error:
            return sign_in_page(request, 429, error.message)
        if matched is None:
            wrong = msg("That is not the password. Ask whoever runs Abreast for your team.")
            return sign_in_page(request, 401, wrong)
        return _let_in(request, admin=matched == ADMIN_PASSWORD or not secret_in(ADMIN_PASSWORD))


def _let_in(request: Request, admin: bool) -> Response:
    # Back to the very address that the form was on. A relative one cannot lead to another site.
    page, query = request.scope["path"].rpartition("/")[2], request.scope["query_string"]
    back = f"./{quote(page)}?{query.decode('latin-1')}".removesuffix("?")
    response = RedirectResponse(back, 303, {"Cache-Control": "no-store"})
    browser = request.cookies.get(BROWSER_COOKIE, "")
    if not re.fullmatch(r"[0-9a-f]{64}", browser):
        browser = secrets.token_hex(32)
    tickets().end(request.cookies)
    on_tls = request.scope["scheme"] == "https" or request.headers.get("origin", "")[:6] == "https:"
    for name, value, age in (
        (BROWSER_COOKIE, browser, COOKIE_AGE_S),
        (tickets().cookie, tickets().issue(browser, admin), TICKET_AGE_S),
    ):
        response.set_cookie(name, value, age, secure=on_tls, httponly=True, samesite="lax")
    return response


async def _password_in(request: Request) -> str:
    body = b""
    with suppress(ClientDisconnect):
        async for block in request.stream():
            if len(body := body + block) > MAX_FORM:
                return ""
    return parse_qs(body.decode(errors="replace")).get("password", [""])[0]


def _may_connect(connection: HTTPConnection) -> bool:
    known = tickets().read(connection.cookies) if has_sign_in() else _is_local(connection)
    return bool(known) and _from_own_page(connection)


def _is_local(connection: HTTPConnection) -> bool:
    """By its name too, as another site can point its own name at this machine."""
    caller = connection.client and connection.client.host
    return is_loopback(caller) and names_loopback(f"//{connection.headers.get('host', '')}")


def _from_own_page(connection: HTTPConnection) -> bool:
    """A browser names the page that it acts for, and no page can change that."""
    headers = connection.headers
    origin, hosts = headers.get("origin"), {headers.get("host"), headers.get("x-forwarded-host")}
    if origin == "null":  # Where a proxy has told the browser to withhold it.
        return headers.get("sec-fetch-site") == "same-origin"
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return True
    with suppress(ValueError):
        page = urlsplit(origin)
        return bool({page.netloc, page.hostname or ""} & hosts)  # nginx's $host has no port.
    return False


def _only_this_machine() -> Response:
    said = tr(
        "This dashboard has no sign-in, so it answers only this machine, by a loopback name. "
        "To share it, set {name}.",
        name=PASSWORD,
    )
    return PlainTextResponse(said, 403)
