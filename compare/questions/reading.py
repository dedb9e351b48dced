"""A file of questions, as people save it, read into cases."""

import re
from collections.abc import Mapping
from math import inf
from pathlib import Path, PurePath
from typing import Any

from charset_normalizer import from_bytes

from common.errors import UserError, explain
from common.i18n import Message
from common.units import size_text
from compare.questions.cases import MAX_BYTES, Row, cases_from
from compare.questions.columns import find_columns
from compare.questions.headers import find_header
from compare.questions.json_files import is_json, json_rows
from compare.questions.layout import Layout
from compare.questions.rows import RowReader
from compare.questions.text_files import text_rows
from history.question_sets import Case

# Among all that there are, a short GBK file is taken for something else.
# Only with ASCII listed does the library settle for a UTF-8 that reads well.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]

_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)
_BINARY = re.compile(r"\A%PDF-|\A\{\\rtf|[\x00-\x08\x0e-\x19]")


class Reading(tuple[Case, ...]):
    """A file's cases, with what the user must be told of how it was read."""

    layout: Layout
    notes: list[Message]


def read_file(path: Path, columns: Mapping[str, str] = {}) -> Reading:
    try:
        _require_size(path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise UserError(explain(error)) from error
    return read_cases(path.name, content, columns)


def read_cases(name: str, content: bytes, columns: Mapping[str, str] = {}) -> Reading:
    """`columns` settles what is ambiguous. Its keys are those of `layout.FLAGS`."""
    _require_size(len(content))
    suffix = PurePath(name).suffix.lower()
    if not content.startswith(b"PK\x03\x04"):
        return read_text(_decoded(suffix, content), columns, suffix)
    from compare.questions.workbooks import workbook_rows  # openpyxl is slow to import.

    return _cases(workbook_rows(content, columns), columns)


def read_text(text: str, columns: Mapping[str, str] = {}, suffix: str = "") -> Reading:
    _require_size(len(text))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _FENCED.fullmatch(text):  # As copied from a chat.
        text = fenced[1]
    if is_json(suffix, text):
        return _cases(json_rows(text), {**columns, "header": "1"})
    return _cases(text_rows(suffix, text, columns), columns)


def _cases(rows: list[Row], columns: Mapping[str, str]) -> Reading:
    header = find_header(rows, columns) if rows else None
    body = rows[rows.index(header) + 1 :] if header else rows
    if header and len(header.cells) > 1:  # Where files were joined, their header comes again.
        body = [row for row in body if row.cells != header.cells]
    if body:
        reader = RowReader(layout := find_columns(header, body, columns), body, columns)
        if reading := Reading(cases_from(reader)):
            reading.layout, reading.notes = (
                layout,
                [*filter(None, [layout.left_out]), *reader.notes],
            )
            return reading
    raise UserError("There are no questions in it. Put one in each row.")


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            "The file is larger than {most}. Split it into sets.", most=size_text(MAX_BYTES)
        )


def _decoded(suffix: str, content: bytes) -> str:
    if suffix in (".xls", ".xlsx") or content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(
            "This is an old Excel file, a damaged one, or one with a password. "
            "Save it as XLSX with no password, or as CSV."
        )
    # Questions can be short or full of symbols, so no text counts as too odd.
    lenient: dict[str, Any] = {"threshold": inf, "language_threshold": 1}
    decoded = from_bytes(
        content, cp_isolation=ENCODINGS, preemptive_behaviour=False, **lenient
    ).best()
    if decoded is None or _BINARY.search(text := str(decoded)):
        raise UserError("This file cannot be read as text. Save it as XLSX, or as CSV in UTF-8.")
    return text
