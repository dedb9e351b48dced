"""A text, Markdown, PDF or Word file as text. It is taken whole, or refused."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, compress, count, pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from zipfile import ZipFile

from common.errors import UserError
from common.i18n import Message, joined, msg
from common.units import MB, size_text
from files.characters import ordinary
from files.user_files import OLD_OFFICE, ZIP, content_of, decoded
from files.word.package import Package, TooLarge
from files.word.reading import WordReader

MAX_BYTES = 200 * MB  # Most of a long PDF or Word file is its pictures.
MAX_PAGES = 2_000
MAX_CHARACTERS = 6_000_000
MAX_TEXT_BYTES = 4 * (MAX_CHARACTERS + 1)  # At four a character, with a byte-order mark.

_NOT_TEXT = re.compile("[\0\ufeff\ud800-\udfff]")  # NUL, a byte-order mark, half a character.


class Attachment(NamedTuple):
    """The text of a document that is attached to a task or a conversation.

    Most other fields say what could not be read. Pages are numbers and ranges, such as "2, 5–7".
    """

    name: str
    text: str
    pages_without_text: str = ""
    pages_with_pictures: str = ""
    pages_with_unknown_characters: str = ""
    pictures: int = 0  # In a Word file, which has no pages until it is shown.
    objects: int = 0  # Charts and embedded files.
    comments: int = 0
    page_starts: tuple[int, ...] = ()  # Where in the text each of a PDF's pages begins.

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Attachment":
        document = cls(*fields)
        return document._replace(page_starts=tuple(document.page_starts))

    def pages(self) -> Iterator[tuple[int | None, str]]:
        """Yields each page's number and text. A document without pages is one, with no number."""
        if not self.page_starts:
            yield None, self.text
        for number, (start, end) in enumerate(pairwise((*self.page_starts, len(self.text))), 1):
            yield number, self.text[start:end]

    def ahead_of(self, instructions: str) -> str:
        """Returns a system prompt with the document and then the instructions.

        The document comes first so that all prompts begin alike, and an engine can reuse it.
        history/texts.py finds a document by these tags, so as to store it only once.
        """
        return f"<document>\n{self.text}\n</document>\n\n{instructions}".rstrip()

    def left_out(self) -> Message | None:
        """Returns a warning that says which of the file's content is not in the text."""
        warnings = list(self._warnings())
        return joined(*warnings) if warnings else None

    def _warnings(self) -> Iterator[Message]:
        if self.pages_without_text:
            yield msg(
                "These pages have no text, and may be scans that the model does not see: {pages}.",
                pages=self.pages_without_text,
            )
        if self.pages_with_pictures:
            yield msg(
                "These pages have pictures, which the model does not see: {pages}.",
                pages=self.pages_with_pictures,
            )
        if self.pages_with_unknown_characters:
            yield msg(
                "These pages have characters that could not be made out: {pages}.",
                pages=self.pages_with_unknown_characters,
            )
        if self.pictures:
            yield msg(
                "Pictures that the model does not see, marked [picture] in the text: {count}.",
                count=self.pictures,
            )
        if self.objects:
            yield msg(
                "Charts and embedded files that the model does not see: {count}.",
                count=self.objects,
            )
        if self.comments:
            yield msg("Comments that are left out: {count}.", count=self.comments)


def read_document_file(path: Path) -> Attachment:
    return read_document(path.name, content_of(path, MAX_BYTES))


def read_document(name: str, content: bytes) -> Attachment:
    """Extracts a file's text, or raises `UserError` with the reason why it cannot be used."""
    if len(content) > MAX_BYTES:
        raise UserError(
            "{name} is larger than {limit}, the limit for a document. "
            "Attach the part that matters.",
            name=name,
            limit=size_text(MAX_BYTES),
        )
    suffix = PurePath(name).suffix.lower()
    if content.startswith(b"%PDF-") or suffix == ".pdf":
        document = _read_pdf(name, content)
    elif content.startswith(ZIP):
        document = _read_word(name, content)
    elif content.startswith(OLD_OFFICE) or suffix == ".docx":
        raise _unreadable(name)
    else:
        document = _read_text(name, content)
    text = _NOT_TEXT.sub("", document.text).strip()
    if not text:
        raise UserError("{name} has no text in it. Attach a file that has some.", name=name)
    _require_length(name, len(text))
    return document._replace(text=text)


def _read_text(name: str, content: bytes) -> Attachment:
    if len(content) > MAX_TEXT_BYTES:
        raise _too_long(name)
    text = decoded(content)
    if text is None:
        raise _unreadable(name)
    return Attachment(name, text)


def _read_pdf(name: str, content: bytes) -> Attachment:
    """Reads a PDF, and gives up as soon as the text so far is too long."""
    # Imported late, as little else needs PDFium.
    from files.pdf.reading import count_characters, opened, read_page

    pages, characters = [], 0
    with _refusing_damage(name), opened(content) as pdf:
        if len(pdf) > MAX_PAGES:
            raise UserError(
                "{name} has more than {most:,} pages, the limit for a document. "
                "Attach the part that matters.",
                name=name,
                most=MAX_PAGES,
            )
        for so_far in accumulate(count_characters(pdf)):
            _require_length(name, so_far)
        for index in range(len(pdf)):
            pages.append(read_page(pdf, index))
            characters += len(pages[-1].text)
            _require_length(name, characters)
        embedded_files = pdf.count_attachments()
    if not characters:
        raise _only_pictures(name)
    return Attachment(
        name,
        "\n\n".join(page.text for page in pages if page.text),
        _page_numbers([not page.text and not page.is_blank for page in pages]),
        _page_numbers([page.has_pictures and bool(page.text) for page in pages]),
        _page_numbers([page.has_unknown_characters for page in pages]),
        objects=embedded_files,
        comments=sum(page.comments for page in pages),
        page_starts=_page_starts([page.text for page in pages]),
    )


def _page_starts(texts: list[str]) -> tuple[int, ...]:
    """Returns where each page begins, once the pages are joined and `read_document` has tidied."""
    tidied = [f"{_NOT_TEXT.sub('', text)}\n\n" if text else "" for text in texts]
    whole = "".join(tidied)
    stripped = len(whole) - len(whole.lstrip())
    return tuple(max(0, start) for start in accumulate(map(len, tidied[:-1]), initial=-stripped))


def _page_numbers(is_listed: list[bool]) -> str:
    """Writes the numbers of the pages that are listed, as in "2, 5–7"."""
    ranges: list[list[int]] = []
    for number in compress(count(1), is_listed):
        if ranges and ranges[-1][-1] == number - 1:
            ranges[-1][1:] = [number]
        else:
            ranges.append([number])
    return ", ".join("–".join(map(str, ends)) for ends in ranges)


def _read_word(name: str, content: bytes) -> Attachment:
    """Reads a Word file, and gives up as soon as the text so far is too long."""
    pieces, characters = [], 0
    with _refusing_damage(name), ZipFile(io.BytesIO(content)) as archive:
        reader = WordReader(Package(archive), partial(_require_length, name))
        for piece in reader.texts():
            pieces.append(piece)
            characters += len(piece.strip())
            _require_length(name, characters)
    text = re.sub(r"\n{3,}", "\n\n", ordinary("".join(pieces)))
    unread = reader.unread
    if unread["picture"] and not text.replace("[picture]", "").strip():
        raise _only_pictures(name)
    return Attachment(
        name, text, pictures=unread["picture"], objects=unread["object"], comments=unread["comment"]
    )


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except TooLarge as error:
        raise UserError(
            "{name} has more formatting than Abreast can read. Save it as PDF, or in parts.",
            name=name,
        ) from error
    except Exception as error:  # A damaged file fails in many ways.
        raise _unreadable(name) from error


def _only_pictures(name: str) -> UserError:
    return UserError(
        "{name} has no text in it, so it is probably a scan. "
        "Run text recognition (OCR) on it first, or attach the original.",
        name=name,
    )


def _require_length(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise _too_long(name)


def _too_long(name: str) -> UserError:
    return UserError(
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
