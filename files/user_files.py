"""Files that users bring: their bytes within a limit, and their text."""

import codecs
import re
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from common.errors import UserError, explain

# The first bytes of such files. XLSX and DOCX files are ZIP files.
ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"

# Among all the encodings that there are, a short GBK file is taken for something else.
# Only with ASCII listed does the library settle for a UTF-8 that reads well.
OLDER_ENCODINGS = ["gb18030", "cp1252"]
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", *OLDER_ENCODINGS]
# The start of a PDF or RTF file, or a control character that no text has.
_NOT_PLAIN_TEXT = re.compile(r"\A%PDF-|\A\{\\rtf|[\x00-\x08\x0e-\x19]")
_AROUND_FOREIGN_LETTER = re.compile(r"[ -~]{0,12}+[^\x00-\x7f].{0,24}")
BYTE_ORDER_MARK = "\ufeff"


def content_of(path: Path, max_bytes: int) -> bytes:
    """Reads a file, but stops one byte past the limit, which shows that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(explain(error)) from error


class FileText(NamedTuple):
    """A file's text with its own line ends and byte-order mark, and how to get its bytes back."""

    text: str
    encoding: str
    is_in_doubt: bool = False  # The bytes do not show the encoding, so it was guessed or named.

    @property
    def plain(self) -> str:
        """The text with Unix line ends and no byte-order mark."""
        return with_unix_line_ends(self.text.removeprefix(BYTE_ORDER_MARK))

    @property
    def sample(self) -> str:
        """A few words that look wrong if the encoding is."""
        found = _AROUND_FOREIGN_LETTER.search(self.plain)
        return found[0].strip() if found else self.plain[:40]


def decoded(content: bytes, encoding: str | None = None) -> str | None:
    """Returns a file's text with Unix line ends, or None if it is no text."""
    found = text_in(content, encoding)
    return found.plain if found else None


def text_in(content: bytes, encoding: str | None = None) -> FileText | None:
    """Decodes a file, or returns None if it is no text.

    `encoding` is the user's word on a file that is not UTF-8 and has no byte-order mark.
    """
    guess = _guess(content)
    if encoding and (guess is None or guess.is_in_doubt):
        return _if_plain_text(_decoded_as(content, encoding))
    return guess


@lru_cache(maxsize=1)  # A file is decoded to name its encoding, to be read and to be written.
def _guess(content: bytes) -> FileText | None:
    matches = from_bytes(
        content,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
        # Questions can be short or full of symbols, so no text counts as too odd.
        threshold=inf,
        language_threshold=1,
    )
    # They come with the best first. But nearly all bytes fit an older encoding, and few fit UTF-8.
    match = min(matches, key=lambda match: match.encoding in OLDER_ENCODINGS, default=None)
    if match is None:
        return None
    encoding = match.encoding
    if encoding in ("utf_16", "utf_32"):  # These would write their own byte order, and a mark.
        is_big_endian = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        encoding += "_be" if is_big_endian else "_le"
    is_in_doubt = not match.bom and encoding in OLDER_ENCODINGS
    return _if_plain_text(FileText(content.decode(encoding), encoding, is_in_doubt))


def _decoded_as(content: bytes, encoding: str) -> FileText:
    try:
        return FileText(content.decode(encoding), codecs.lookup(encoding).name, is_in_doubt=True)
    except LookupError:
        raise UserError(
            "There is no encoding called “{name}”. Name one such as cp1252, gbk or big5.",
            name=encoding[:40],
        ) from None
    except ValueError:
        raise UserError(
            "The file is not in the encoding {name}. Try another.", name=encoding[:40]
        ) from None


def _if_plain_text(found: FileText) -> FileText | None:
    return None if _NOT_PLAIN_TEXT.search(found.text) else found


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
