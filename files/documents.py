"""A text, Markdown, PDF or Word file as text. It is taken whole, or refused."""

import html
import io
import logging
import re
from collections.abc import Iterator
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
SUFFIXES = ("txt", "md", "markdown", "pdf", "docx")

# mammoth's own plain text would lose the notes, and put each cell of a table on a line.
_AS_TEXT = {
    r"(</p>)?</t[dh]><t[dh]\b[^>]*>": " | ",
    r"<li\b[^>]*>": "\n- ",
    r" ?<a href=\"#\w+-ref-\d+\">↑</a>": "",
    r"(<br />|</(p|h\d|li|t[dhr])>)+": "\n",
    r"<[^>]*>": "",
    r"\n+": "\n",
}
_NOT_TEXT = re.compile("[\0\ufeff\ud800-\udfff]")

logging.getLogger("pypdf").setLevel(logging.ERROR)  # It tells of each fault that it mends.


class Document(NamedTuple):
    name: str
    text: str
    pages_without_text: str = ""  # Their numbers.

    def ahead_of(self, instructions: str) -> str:
        """First, so that every question and wording begins alike, and an engine can reuse it."""
        return f"<document>\n{self.text}\n</document>\n\n{instructions}".rstrip()


def read_document_file(path: Path) -> Document:
    return read_document(path.name, content_of(path, MAX_BYTES))


def read_document(name: str, content: bytes) -> Document:
    if len(content) > MAX_BYTES:
        raise _too_large(name, size_text(MAX_BYTES))
    suffix, without_text = PurePath(name).suffix.lower(), []
    if content.startswith(b"%PDF-") or suffix == ".pdf":
        pages = list(_pdf_pages(name, content))
        without_text = [str(number) for number, page in enumerate(pages, 1) if not page]
        if len(without_text) == len(pages):
            raise UserError(
                "{name} has no text in it, so it is probably a scan. "
                "Run text recognition (OCR) on it first, or attach the original.",
                name=name,
            )
        text: str | None = "\n\n".join(filter(None, pages))
    elif content.startswith(ZIP):
        text = _word_text(name, content)
    else:
        text = None if content.startswith(OLD_OFFICE) or suffix == ".docx" else decoded(content)
    if text is None:
        raise _unreadable(name)
    if not (text := _NOT_TEXT.sub("", text).strip()):
        raise UserError("{name} has no text in it. Attach a file that has some.", name=name)
    _require_length(name, len(text))
    return Document(name, text, ", ".join(without_text))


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


def _pdf_pages(name: str, content: bytes) -> Iterator[str]:
    from pypdf import PdfReader  # Late, as is the reader of Word files: little else needs them.

    try:
        pages, characters = PdfReader(io.BytesIO(content)).pages, 0
        if len(pages) > MAX_PAGES:
            raise UserError(
                "{name} has more than {most} pages, the limit for a document. "
                "Attach the part that matters.",
                name=name,
                most=MAX_PAGES,
            )
        for page in pages:
            characters += len(text := page.extract_text().strip())
            _require_length(name, characters)
            yield text
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in many ways.
        raise _unreadable(name) from error


def _word_text(name: str, content: bytes) -> str:
    import mammoth

    try:
        with ZipFile(io.BytesIO(content)) as archive:
            parts = (part for part in archive.infolist() if "/media/" not in part.filename)
            if sum(part.file_size for part in parts) > MAX_UNPACKED:
                raise _too_large(name, size_text(MAX_UNPACKED))
        plain = {"convert_image": lambda _: [], "include_embedded_style_map": False}
        page = mammoth.convert_to_html(io.BytesIO(content), **plain).value
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in zipfile, the XML parser or mammoth.
        raise _unreadable(name) from error
    for tags, text in _AS_TEXT.items():
        page = re.sub(tags, text, page)
    return html.unescape(page)
