"""Files that users bring: their bytes within a limit, and their text."""

import re
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from common.errors import UserError, explain

# The first bytes of such files. XLSX and DOCX files are ZIP files.
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"

# Among all the encodings that there are, a short GBK file is taken for something else.
# Only with ASCII listed does the library settle for a UTF-8 that reads well.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
# The start of a PDF or RTF file, or a control character that no text has.
_NOT_PLAIN_TEXT = re.compile(r"\A%PDF-|\A\{\\rtf|[\x00-\x08\x0e-\x19]")


def content_of(path: Path, max_bytes: int) -> bytes:
    """Reads a file, but stops one byte past the limit, which shows that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(explain(error)) from error


def decoded(content: bytes) -> str | None:
    """Returns a file's text with Unix line ends, in any encoding, or None if it is no text."""
    best_guess = from_bytes(
        content,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
        # Questions can be short or full of symbols, so no text counts as too odd.
        threshold=inf,
        language_threshold=1,
    ).best()
    if best_guess is None:
        return None
    text = str(best_guess)
    if _NOT_PLAIN_TEXT.search(text):
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")
