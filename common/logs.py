"""The log file, which takes the tracebacks that users are spared, and no secret."""

import logging
import os
import re
from contextlib import suppress
from functools import cache
from logging.handlers import RotatingFileHandler
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from common.folders import data_folder
from common.units import MB

MAX_BYTES, OLD_FILES = 2 * MB, 3

SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?(_|$)", re.IGNORECASE)
BEFORE_A_SECRET = r"\bBearer +|\bAuthorization\W+Basic +|[?&;][\w-]{0,30}(?:key|token|password)="
CREDENTIAL = re.compile(
    rf"""(?P<before>{BEFORE_A_SECRET})[^\s'"&]+|(?<=://)[^\s/]+(?=@)""", re.IGNORECASE
)


def redacted(text: str) -> str:
    """A catalogue can name any variable as a key, so all but short values and paths are hidden."""
    names = {
        form: f"${name}"
        for name, untrimmed in os.environ.items()
        if len(value := untrimmed.strip()) >= (3 if SECRET_NAME.search(name) else 8)
        for form in _forms(value)
        if form in text and not (os.path.isabs(value) and os.path.exists(value))
    }
    if names:
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        text = re.sub(longest_first, lambda found: names[found[0]], text)
    return CREDENTIAL.sub(r"\g<before>***", text)


def _forms(value: str) -> tuple[str, ...]:
    """As it is, and as an error quotes a string, a header or an address."""
    raw = os.fsencode(value)
    return value, repr(value)[1:-1], repr(raw)[2:-1], quote(raw, safe="")


class _RedactedRecord(logging.LogRecord):
    """Cleaned when it is made, which covers what Streamlit and uvicorn print too."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        with suppress(TypeError, ValueError):  # Its handler reports a bad format.
            if (clean := redacted(text := self.getMessage())) != text:
                self.msg, self.args = clean, ()
        if self.exc_info:
            self.exc_text = redacted(logging.Formatter().formatException(self.exc_info))


class _SharedFile(RotatingFileHandler):
    """Open only under a lock, so that no process writes to a file that another has rotated."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError), FileLock(f"{self.baseFilename}.lock", timeout=5):
            try:
                super().emit(record)
            finally:
                if stream := self.stream:
                    self.stream = None
                    stream.close()


@cache
def log_to_file() -> None:
    logging.raiseExceptions = False  # A full disk must not print tracebacks about the log.
    logging.setLogRecordFactory(_RedactedRecord)
    try:
        file = data_folder("logs") / "abreast.log"
        handler: logging.Handler = _SharedFile(
            file, "a", MAX_BYTES, OLD_FILES, "utf-8", delay=True, errors="backslashreplace"
        )
    except OSError:  # Whatever needs that folder will say so.
        handler = logging.NullHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
