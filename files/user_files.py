"""Files that users bring: their bytes within a limit, and their text."""

import re
from math import inf
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from common.errors import UserError, explain

ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # How such files begin.
# Among all that there are, a short GBK file is taken for something else.
# Only with ASCII listed does the library settle for a UTF-8 that reads well.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
_BINARY = re.compile(r"\A%PDF-|\A\{\\rtf|[\x00-\x08\x0e-\x19]")


def content_of(path: Path, most: int) -> bytes:
    """No more of it than shows that it is past the limit."""
    try:
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise UserError(explain(error)) from error


def decoded(content: bytes) -> str | None:
    """None for what is no text."""
    # Questions can be short or full of symbols, so no text counts as too odd.
    lenient: dict[str, Any] = {"threshold": inf, "language_threshold": 1}
    best = from_bytes(content, cp_isolation=ENCODINGS, preemptive_behaviour=False, **lenient).best()
    if best is None or _BINARY.search(text := str(best)):
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")
