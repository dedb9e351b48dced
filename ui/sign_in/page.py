"""The sign-in page. It is plain HTML, as nothing of Streamlit is served to a stranger."""

from contextvars import copy_context
from html import escape
from pathlib import Path
from string import Template

from starlette.requests import Request
from starlette.responses import HTMLResponse

from access.passwords import secret_in
from access.tickets import BROWSER_COOKIE, tickets
from common.i18n import LANGUAGES, Message, joined, language, language_for, msg, tr
from common.secret_names import ADMIN_PASSWORD
from ui.language import COOKIE, COOKIE_AGE_S

PAGE = Template((Path(__file__).parents[1] / "templates" / "sign_in.html").read_text("utf-8"))


def sign_in_page(
    request: Request, status: int = 200, problem: Message | None = None
) -> HTMLResponse:
    code = language_for(request.cookies.get(COOKIE) or request.headers.get("accept-language"))
    headers = {"Cache-Control": "no-store", "X-Frame-Options": "SAMEORIGIN"}
    left = _what_stays() if BROWSER_COOKIE in request.cookies else None
    sign_in = tickets().sign_in_id(request.cookies)  # An old form may be sent while signed in.
    page = copy_context().run(_written, code, problem, left, sign_in)
    return HTMLResponse(page, status, headers)


def _what_stays() -> Message:
    stays = msg(
        "Conversations, runs and drafts stay with this browser, for whoever signs in here next. "
        "To leave none, sign in, and use “Delete all my history” under History."
    )
    admins = msg("Those written as an admin need the admin password.")
    return joined(stays, admins) if secret_in(ADMIN_PASSWORD) else stays


def _written(code: str, problem: Message | None, left: Message | None, sign_in: str) -> str:
    language.set(code)
    other = next(other for other in LANGUAGES if other != code)
    words = {
        "code": code,
        "about": tr("Sign in with your team's password, or the admin password."),
        "password": tr("Password"),
        "sign_in": tr("Sign in"),
        "problem": str(problem or ""),
        "left": str(left or ""),
        "storage_key": tickets().cookie,
        "sign_in_id": sign_in,
        "other": LANGUAGES[other],
        "other_cookie": f"{COOKIE}={other}; max-age={COOKIE_AGE_S}; path=/; SameSite=Lax",
    }
    return PAGE.substitute({key: escape(text) for key, text in words.items()})
