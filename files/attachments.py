"""A task's or a conversation's documents, and the one document that a model gets for them all."""

import itertools
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePath

from common.digests import digest
from common.errors import UserError
from files.documents import MAX_CHARACTERS, MAX_PAGES, Attachment, read_document_file

MAX_DOCUMENTS = 20
# As `Attachment.ahead_of` writes a system prompt.
_DOCUMENT_FIRST = re.compile(r"<document>\n(.*)\n</document>(?:\n\n|\Z)", re.DOTALL)


def with_attached(documents: Sequence[Attachment], new: Attachment) -> list[Attachment]:
    """Returns the documents with one more, which is numbered if another has its name.

    A file that is attached already is not added twice.
    """
    texts = {document.name: document.text for document in documents}
    path = PurePath(new.name)
    numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
    names = itertools.chain([new.name], numbered)
    name = next(name for name in names if texts.get(name, new.text) == new.text)
    if name in texts:
        return list(documents)
    if len(documents) >= MAX_DOCUMENTS:
        raise UserError(
            "{name} was not attached, as there can be at most {most} documents. Remove one first.",
            name=new.name,
            most=MAX_DOCUMENTS,
        )
    if sum(map(len, texts.values())) + len(new.text) > MAX_CHARACTERS:
        raise UserError(
            "{name} was not attached, as the documents would have more than {most:,} characters "
            "in all. Remove one first, or attach the part that matters.",
            name=new.name,
            most=MAX_CHARACTERS,
        )
    if sum(len(document.page_starts) for document in (*documents, new)) > MAX_PAGES:
        raise UserError(
            "{name} was not attached, as the documents would have more than {most:,} pages "
            "in all. Remove one first, or attach the part that matters.",
            name=new.name,
            most=MAX_PAGES,
        )
    return [*documents, new._replace(name=name)]


def read_document_files(paths: Sequence[Path]) -> tuple[Attachment, ...]:
    documents: list[Attachment] = []
    for path in paths:
        documents = with_attached(documents, read_document_file(path))
    return tuple(documents)


@lru_cache(maxsize=8)
def fingerprint(documents: tuple[Attachment, ...]) -> str:
    """Returns a short name that is equal only for equal documents."""
    return digest(documents)


def combined(documents: Sequence[Attachment]) -> Attachment | None:
    """Returns the documents as one. Several are each put under their name, for a model to cite."""
    if len(documents) < 2:
        return documents[0] if documents else None
    return _joined(tuple(documents))


@lru_cache(maxsize=8)  # Each row and each redraw asks for it.
def _joined(documents: tuple[Attachment, ...]) -> Attachment:
    files = [f'<file name="{file.name}">\n{file.text}\n</file>' for file in documents]

    def pages(field: str) -> str:
        by_name = {file.name: getattr(file, field) for file in documents}
        return "; ".join(f"{numbers} ({name})" for name, numbers in by_name.items() if numbers)

    return Attachment(
        name=", ".join(file.name for file in documents),
        text="\n\n".join(files),
        pages_without_text=pages("pages_without_text"),
        pages_with_pictures=pages("pages_with_pictures"),
        pages_with_unknown_characters=pages("pages_with_unknown_characters"),
        pictures=sum(file.pictures for file in documents),
        objects=sum(file.objects for file in documents),
        comments=sum(file.comments for file in documents),
    )


def split_system_prompt(system_prompt: str) -> tuple[str, str]:
    """Returns the text of the documents in a system prompt, and the instructions after them."""
    found = _DOCUMENT_FIRST.match(system_prompt)
    return (found[1], system_prompt[found.end() :]) if found else ("", system_prompt)
