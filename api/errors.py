"""Errors in OpenAI's shape."""

from typing import Any

from starlette.responses import JSONResponse

from common.errors import BadRequest, UserError, explain
from common.i18n import Message

TYPES = {403: "permission_error", 429: "rate_limit_error", 500: "server_error", 503: "server_error"}
RETRY_AFTER_S = 5


class ApiError(UserError):
    def __init__(
        self, status: int, message: Message, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        return cls(400 if isinstance(error, BadRequest) else 500, explain(error))

    def body(self) -> dict[str, Any]:
        kind = TYPES.get(self.status, "invalid_request_error")
        said = str(self.message).encode(errors="replace").decode()
        return {"error": {"message": said, "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        later = {"Retry-After": str(RETRY_AFTER_S)} if self.status in (429, 503) else {}
        return JSONResponse(self.body(), self.status, later)
