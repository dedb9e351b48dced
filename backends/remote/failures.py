"""A server's failures in plain words, each with its remedy, and never with the key."""

import json
import re
from contextlib import suppress
from typing import Any

import httpx2

from catalog.fields import label_of
from common.errors import BadRequest, UserError
from common.i18n import Message, msg

BAD_REQUEST = (400, 413, 417, 422)  # LightLLM 1.1 says 417, and TGI 422.
BUSY = (429, 503)
TGI_ERRORS = {"validation": 422, "overloaded": 429}
NOT_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL, httpx2.ProxyError)

# How servers word these, whatever status they give them.
WRONG_KEY = re.compile(
    r"(invalid|incorrect|valid|wrong).{0,12}api.?key|api.?key (is )?(not v|inv)", re.I
)
TOO_LONG = re.compile(
    r"HTTP 413|context|too (long|large|many tokens)|input length|max_(total|input|model)_|"
    r"must have less than|`inputs` tokens|prompt has|超过|过长",
    re.I,
)
ABOUT_THE_FORM = re.compile(r"response.format|json.?(mode|schema|object)|grammar|\bschema", re.I)
ABOUT_TOOLS = re.compile(r"tool|function.?call", re.I)
UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown (param|field|name|arg)|unexpected|"
    r"extra_forbidden|not (permitted|allowed)|is restricted|不支持",
    re.I,
)


class Refused(BadRequest):
    """The server would not take the request."""

    def __init__(self, message: Message, said: str, detail: str) -> None:
        super().__init__(message)
        self.said = said[:2000]  # In its own words, which may hold the key.
        self.detail = detail  # The same, fit to be shown.

    @property
    def is_about_the_form(self) -> bool:
        """Whether it blames the answer's form. This means nothing unless a form was sent."""
        return bool(ABOUT_THE_FORM.search(self.detail))


class Unsupported(Refused):
    """The server does not take some parameter. It is among the `words` of its message."""

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.said, re.ASCII))


class FormRefused(Unsupported):
    """The server cannot force the answer's form, at least as it was sent."""

    def __init__(self, refusal: Refused) -> None:
        cannot_force = msg(
            "The server cannot force this form ({detail}). Simplify it, or use another model.",
            detail=refusal.detail,
        )
        super().__init__(cannot_force, refusal.said, refusal.detail)


class Busy(UserError):
    """Worth another try."""


class TooManyRequests(Busy):
    """Also the answer to too many wrong keys, or to one with no credit left."""


class KeyRefused(UserError):
    pass


class ModelRefused(KeyRefused):
    """The key may be good for another of the server's models."""


class NoSuchRoute(UserError):
    """Something answers there, but not as this kind of server does."""


def blames_the_tools(failure: UserError) -> bool:
    """vLLM and Ollama refuse them with the status 400, and llama.cpp with 500."""
    return bool(ABOUT_TOOLS.search(str(failure.message.values.get("detail", ""))))


class Explainer:
    def __init__(self, url: str, key_variable: str | None, key: str) -> None:
        self._url, self._variable, self._key = url, key_variable, key

    def status(self, response: httpx2.Response, body: bytes) -> UserError:
        code, said = response.status_code, body.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            said = _message_in(json.loads(body)) or said
        detail = self._safe(f"HTTP {code} {said}")
        if response.is_redirect:
            target = self._safe(response.headers.get("location", "").partition("?")[0])
            return UserError(
                "{url} redirects to {target}. Redirects are not followed, so that a key stays "
                "where you sent it. If you trust that address, use it.",
                url=self._url,
                target=target,
            )
        if code in (404, 405):
            return NoSuchRoute(
                "{url} does not know that route or model ({detail}). Check the model's name and "
                "the address. An OpenAI-compatible server's usually ends in /v1.",
                url=self._url,
                detail=detail,
            )
        return self._reported(f"HTTP {code} {said}", code)

    def require_no_error(self, event: Any) -> dict[str, Any]:
        """Servers report errors under HTTP 200 too."""
        if not isinstance(event, dict):
            raise self.stranger()
        if not event.get("error") and event.get("object") != "error":
            return event
        inner = event["error"] if isinstance(event.get("error"), dict) else event
        code = TGI_ERRORS.get(str(event.get("error_type")), inner.get("code"))
        raise self._reported(_message_in(event), code)

    def transport(self, error: Exception) -> UserError:
        if isinstance(error, NOT_CONNECTED):
            return UserError(
                "Cannot connect to {url}: the connection was refused or not made ({detail}). "
                "Check that the server is running, its address and port, and any firewall.",
                url=self._url,
                detail=self._safe(str(error) or type(error).__name__),
            )
        if isinstance(error, httpx2.TimeoutException | TimeoutError):
            return UserError(
                "{url} timed out: it was silent for too long. Try again, or raise timeout_s.",
                url=self._url,
            )
        return self.ended_early()

    def ended_early(self) -> UserError:
        return UserError(
            "{url} ended the answer early. Try again, or look at its log.", url=self._url
        )

    def stalled(self) -> UserError:
        return UserError(
            "{url} kept sending events with no text in them. Try again, or look at its log.",
            url=self._url,
        )

    def stranger(self) -> NoSuchRoute:
        return NoSuchRoute(
            "{url} did not answer as this kind of server does. Check the backend and the "
            "address. An OpenAI-compatible server's usually ends in /v1.",
            url=self._url,
        )

    def _key_refused(self) -> Message:
        if self._variable:
            return msg(
                "{url} refused the key. Correct the one in {name}, and start Abreast again.",
                url=self._url,
                name=self._variable,
            )
        return msg(
            "{url} wants a key. Put it in an environment variable before you start Abreast, as in "
            "export CLUSTER_API_KEY=your-key. Then give that name as “{setting}”.",
            url=self._url,
            setting=label_of("api_key_env"),
        )

    def _reported(self, said: str, code: object) -> UserError:
        detail = self._safe(said)
        if code == 403 and "model" in detail.lower() and not WRONG_KEY.search(detail):
            return ModelRefused(
                "The key may not use this model ({detail}). Check the model's name.", detail=detail
            )
        if code in (401, 403) or WRONG_KEY.search(detail):
            return KeyRefused(self._key_refused())
        if code in BUSY:
            busy = msg("The server is busy ({detail}). Try again later.", detail=detail)
            return TooManyRequests(busy) if code == 429 else Busy(busy)
        if code not in BAD_REQUEST:
            return UserError(
                "The server failed ({detail}). Try again, or look at its log.", detail=detail
            )
        if TOO_LONG.search(detail):
            too_long = msg(
                "The server refused the request ({detail}). Shorten the conversation or the "
                "answer length.",
                detail=detail,
            )
            return Refused(too_long, said, detail)
        refused = msg(
            "The server refused the request ({detail}). Check the settings and the dialect.",
            detail=detail,
        )
        kind = Unsupported if UNSUPPORTED.search(detail) else Refused
        return kind(refused, said, detail)

    def _safe(self, text: str) -> str:
        text = text.replace(self._key, "***") if self._key else text
        return " ".join(text[:2000].split())[:300].encode(errors="replace").decode()


def _message_in(body: Any) -> str:
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail") or ""
    if isinstance(body, list) and all(isinstance(one, dict) and "loc" in one for one in body):
        # FastAPI's. Their `input` would repeat the request, and so name every parameter.
        return "; ".join(f"{one['loc']}: {one.get('msg')}" for one in body)
    return str(body)
