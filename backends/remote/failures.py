"""A server's failures in plain words, each with its remedy, and never with the key."""

import json
from contextlib import suppress
from typing import Any

import httpx2

from common.errors import BadRequest, UserError
from common.i18n import Message, msg

BAD_REQUEST = (400, 413, 417, 422)  # LightLLM 1.1 says 417, and TGI 422.
BUSY = (429, 503)
NOT_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL, httpx2.ProxyError)


class Busy(UserError):
    """Worth another try."""


class KeyRefused(UserError):
    pass


class NoSuchRoute(UserError):
    """Something answers there, but not as this kind of server does."""


class Explainer:
    def __init__(self, url: str, key_variable: str | None, key: str) -> None:
        self._url, self._variable, self._key = url, key_variable, key

    def status(self, response: httpx2.Response, body: bytes) -> UserError:
        code, said = response.status_code, body.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            said = _message_in(json.loads(body)) or said
        detail = self._safe(f"HTTP {code} {said}")
        if code in (401, 403):
            return KeyRefused(self._key_refused())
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
                "{url} does not know that route or model ({detail}). Check remote_model and the "
                "address. An OpenAI-compatible server's usually ends in /v1.",
                url=self._url,
                detail=detail,
            )
        return self._reported(detail, busy=code in BUSY, bad_request=code in BAD_REQUEST)

    def require_no_error(self, event: Any) -> dict[str, Any]:
        """Servers report errors under HTTP 200 too."""
        if not isinstance(event, dict):
            raise self.stranger()
        if not event.get("error") and event.get("object") != "error":
            return event
        inner = event["error"] if isinstance(event.get("error"), dict) else event
        kind, code = event.get("error_type"), inner.get("code")
        busy = kind == "overloaded" or code in BUSY
        bad = kind == "validation" or code in BAD_REQUEST
        raise self._reported(self._safe(_message_in(event)), busy, bad)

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
            "{url} wants a key. Put it in an environment variable, and name that in api_key_env.",
            url=self._url,
        )

    def _reported(self, detail: str, busy: bool, bad_request: bool) -> UserError:
        if busy:
            return Busy("The server is busy ({detail}). Try again later.", detail=detail)
        if bad_request:
            return BadRequest(
                "The server refused the request ({detail}). Shorten the conversation or the "
                "answer length, or check the settings and the dialect.",
                detail=detail,
            )
        return UserError(
            "The server failed ({detail}). Try again, or look at its log.", detail=detail
        )

    def _safe(self, text: str) -> str:
        text = text.replace(self._key, "***") if self._key else text
        return " ".join(text[:2000].split())[:300].encode(errors="replace").decode()


def _message_in(body: Any) -> str:
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail") or ""
    return str(body)
