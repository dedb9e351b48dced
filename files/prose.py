"""Telling a document from a file of questions, where either may be given."""

import io
import re
from contextlib import suppress
from pathlib import PurePath
from zipfile import BadZipFile, ZipFile

from files.documents import MAX_TEXT_BYTES
from files.tables.json_files import is_json
from files.tables.text_files import delimiter_in
from files.user_files import ZIP, decoded, with_unix_line_ends

_DOCUMENT_SUFFIXES = (".pdf", ".docx", ".doc")
_TEXT_SUFFIXES = (".txt", ".md", ".markdown", "")
_SAMPLE = 100_000  # Characters.
# These are in bytes, as Chinese says more with fewer characters.
_SHORTEST_PROSE = 1_500
_USUAL_PARAGRAPH = 200
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)


def is_document(name: str, content: bytes) -> bool:
    """Returns whether a file is a PDF, a Word file or long prose."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _DOCUMENT_SUFFIXES or content.startswith(b"%PDF-"):
        return True
    if content.startswith(ZIP):
        with suppress(BadZipFile), ZipFile(io.BytesIO(content)) as archive:
            return "word/document.xml" in archive.namelist()
        return False
    if suffix not in _TEXT_SUFFIXES:
        return False
    if len(content) > MAX_TEXT_BYTES:  # Either way it is refused, so it is not worth decoding.
        return True
    text = decoded(content)
    return text is not None and _is_prose(with_unix_line_ends(text[:_SAMPLE]))


def _is_prose(text: str) -> bool:
    """Returns whether a text has headings or long paragraphs, and is no table or list to ask."""
    size = len(text.encode(errors="replace"))
    if size < _SHORTEST_PROSE or is_json("", text):
        return False
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    delimiter = delimiter_in("", text, {})
    is_table = delimiter and sum(delimiter in line for line in lines) > len(lines) / 2
    if is_table or sum(line.endswith(("?", "？")) for line in lines) > len(lines) / 2:
        return False
    blocks = re.split(r"\n\s*\n", text.strip())
    # With hardly any empty lines, each line is a paragraph.
    paragraphs = blocks if len(blocks) > len(lines) / 20 else lines
    return len(_HEADING.findall(text)) > 1 or size > _USUAL_PARAGRAPH * len(paragraphs)
