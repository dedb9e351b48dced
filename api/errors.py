"""Errors in OpenAI's shape."""

import re
from typing import Any

from starlette.responses import JSONResponse

from backends.host.activity import NoGap
from common.errors import BadRequest, UserError, explain
from common.i18n import Message

TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
TYPES |= dict.fromkeys((500, 503), "server_error")
RETRY = {"Retry-After": "5"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: RETRY, 503: RETRY}


class ApiError(UserError):
    def __init__(
        self, status: int, message: Message, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def at(cls, field: str, message: Message) -> "ApiError":
        """A fault in one field of the request, such as `messages[2].content`."""
        return cls(400, message, re.split(r"[.\[]", field)[0])

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        if isinstance(error, NoGap):
            return cls(503, error.message)
        return cls(400 if isinstance(error, BadRequest) else 500, explain(error))

    def body(self) -> dict[str, Any]:
        kind = TYPES.get(self.status, "invalid_request_error")
        said = str(self.message).encode(errors="replace").decode()
        return {"error": {"message": said, "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body(), self.status, HEADERS.get(self.status))
