"""A text, Markdown, PDF or Word file as text. It is taken whole, or refused."""

import html
import io
import logging
import re
from pathlib import Path, PurePath
from typing import NamedTuple
from zipfile import ZipFile

from common.errors import UserError
from common.units import MB, size_text
from files.user_files import OLD_OFFICE, ZIP, content_of, decoded

MAX_BYTES = 20 * MB
MAX_UNPACKED = 10 * MB  # Of a Word file's text and markup.
MAX_PAGES = 300
MAX_CHARACTERS = 400_000

# A Word file is read through HTML, as mammoth's own plain text would lose the footnotes, and put
# each cell of a table on a line. These patterns are replaced in this order.
_HTML_AS_TEXT = {
    r"(</p>)?</t[dh]><t[dh]\b[^>]*>": " | ",
    r"<li\b[^>]*>": "\n- ",
    r" ?<a href=\"#\w+-ref-\d+\">↑</a>": "",
    r"(<br />|</(p|h\d|li|t[dhr])>)+": "\n",
    r"<[^>]*>": "",
    r"\n+": "\n",
}
_NOT_TEXT = re.compile("[\0\ufeff\ud800-\udfff]")

logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of each fault that it repairs.


class Attachment(NamedTuple):
    """The text of a document that is attached to a task or a conversation."""

    name: str
    text: str
    pages_without_text: str = ""  # Their numbers, with commas between them.

    def ahead_of(self, instructions: str) -> str:
        """Returns a system prompt with the document and then the instructions.

        The document comes first so that all prompts begin alike, and an engine can reuse it.
        history/texts.py finds a document by these tags, so as to store it only once.
        """
        return f"<document>\n{self.text}\n</document>\n\n{instructions}".rstrip()


def read_document_file(path: Path) -> Attachment:
    return read_document(path.name, content_of(path, MAX_BYTES))


def read_document(name: str, content: bytes) -> Attachment:
    """Extracts a file's text, or raises `UserError` with the reason why it cannot be used."""
    if len(content) > MAX_BYTES:
        raise _too_large(name, size_text(MAX_BYTES))
    suffix = PurePath(name).suffix.lower()
    empty_pages: list[str] = []
    text: str | None
    if content.startswith(b"%PDF-") or suffix == ".pdf":
        pages = _pdf_pages(name, content)
        if not any(pages):
            raise UserError(
                "{name} has no text in it, so it is probably a scan. "
                "Run text recognition (OCR) on it first, or attach the original.",
                name=name,
            )
        empty_pages = [str(number) for number, page in enumerate(pages, 1) if not page]
        text = "\n\n".join(page for page in pages if page)
    elif content.startswith(ZIP):
        text = _word_text(name, content)
    elif content.startswith(OLD_OFFICE) or suffix == ".docx":
        raise _unreadable(name)
    else:
        text = decoded(content)
    if text is None:
        raise _unreadable(name)
    text = _NOT_TEXT.sub("", text).strip()
    if not text:
        raise UserError("{name} has no text in it. Attach a file that has some.", name=name)
    _require_length(name, len(text))
    return Attachment(name, text, ", ".join(empty_pages))


def _too_large(name: str, limit: str) -> UserError:
    return UserError(
        "{name} is larger than {limit}, the limit for a document. Attach the part that matters.",
        name=name,
        limit=limit,
    )


def _require_length(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UserError(
            "{name} has more than {most:,} characters, the limit for a document. "
            "Attach the part that matters.",
            name=name,
            most=MAX_CHARACTERS,
        )


def _unreadable(name: str) -> UserError:
    return UserError(
        "{name} is damaged, has a password, or is of a kind that Abreast cannot read. "
        "Save it as DOCX, PDF or plain text, with no password.",
        name=name,
    )


def _pdf_pages(name: str, content: bytes) -> list[str]:
    """Returns each page's text. It gives up as soon as the text so far is too long."""
    from pypdf import PdfReader  # Imported late, as little else needs it.

    texts: list[str] = []
    try:
        pages = PdfReader(io.BytesIO(content)).pages
        if len(pages) > MAX_PAGES:
            raise UserError(
                "{name} has more than {most} pages, the limit for a document. "
                "Attach the part that matters.",
                name=name,
                most=MAX_PAGES,
            )
        for page in pages:
            texts.append(page.extract_text().strip())
            _require_length(name, sum(map(len, texts)))
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in many ways.
        raise _unreadable(name) from error
    return texts


def _word_text(name: str, content: bytes) -> str:
    import mammoth  # Imported late, as little else needs it.

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            parts = (part for part in archive.infolist() if "/media/" not in part.filename)
            if sum(part.file_size for part in parts) > MAX_UNPACKED:
                raise _too_large(name, size_text(MAX_UNPACKED))
        text = mammoth.convert_to_html(
            io.BytesIO(content), convert_image=lambda _: [], include_embedded_style_map=False
        ).value
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in zipfile, the XML parser or mammoth.
        raise _unreadable(name) from error
    for pattern, replacement in _HTML_AS_TEXT.items():
        text = re.sub(pattern, replacement, text)
    return html.unescape(text)
