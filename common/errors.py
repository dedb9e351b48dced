"""The error types that users see."""

import errno
import logging
from typing import LiteralString

from common.i18n import Message, msg
from common.logs import redacted

log = logging.getLogger(__name__)


class UserError(Exception):
    """An expected failure. Its message names the cause and the remedy."""

    def __init__(self, message: Message | LiteralString, /, **values: object) -> None:
        """Takes a message, or what `msg` takes."""
        self.message = message if isinstance(message, Message) else msg(message, **values)
        super().__init__(self.message)


class BadRequest(UserError):
    """The request is at fault, and the model is not."""


def explain(error: Exception) -> Message:
    """What to tell a user about any failure. Only the log gets a traceback."""
    if isinstance(error, UserError):
        return error.message
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return msg("The disk is full ({detail}). Free some space and try again.", detail=error)
    if isinstance(error, OSError) and error.filename:
        return msg(
            "Cannot use {path}: {detail}. Check that place and its permissions.",
            path=error.filename,
            detail=error.strerror,
        )
    if isinstance(error, MemoryError):
        return msg("The machine ran out of memory. Close other programs or pick a smaller model.")
    log.error("Unexpected failure", exc_info=error)
    return msg(
        "Something unexpected went wrong ({detail}). Try again, or run `abreast doctor`.",
        detail=redacted(f"{type(error).__name__}: {error}")[:500],
    )
