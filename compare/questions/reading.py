"""A file of questions, as people save it, read into cases."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from pathlib import Path, PurePath
from typing import Any

from charset_normalizer import from_bytes

from common.errors import UserError, explain
from common.units import size_text
from compare.questions.cases import MAX_BYTES, Row, cases_from
from compare.questions.choices import LETTERS
from compare.questions.columns import find_columns
from compare.questions.headers import FIELDS, find_header
from compare.questions.json_files import is_json, json_rows
from compare.questions.text_files import text_rows
from history.question_sets import Case

# Among all that there are, a short GBK file is taken for something else.
# Only with ASCII listed does the library settle for a UTF-8 that reads well.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]

_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)
_BINARY = re.compile(r"\A%PDF-|\A\{\\rtf|[\x00-\x08\x0e-\x19]")


def read_file(path: Path, columns: Mapping[str, str] = {}) -> tuple[Case, ...]:
    try:
        _require_size(path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise UserError(explain(error)) from error
    return read_cases(path.name, content, columns)


def read_cases(name: str, content: bytes, columns: Mapping[str, str] = {}) -> tuple[Case, ...]:
    """`columns` settles what is ambiguous. Its keys are those of `columns.FLAGS`."""
    _require_size(len(content))
    suffix = PurePath(name).suffix.lower()
    if not content.startswith(b"PK\x03\x04"):
        return read_text(_decoded(suffix, content), columns, suffix)
    from compare.questions.workbooks import workbook_rows  # openpyxl is slow to import.

    return _cases(workbook_rows(content, columns), columns)


def read_text(text: str, columns: Mapping[str, str] = {}, suffix: str = "") -> tuple[Case, ...]:
    _require_size(len(text))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _FENCED.fullmatch(text):  # As copied from a chat.
        text = fenced[1]
    if is_json(suffix, text):
        return _cases(json_rows(text), {**columns, "header": "1"})
    return _cases(text_rows(suffix, text, columns), columns)


def _cases(rows: list[Row], columns: Mapping[str, str]) -> tuple[Case, ...]:
    header = find_header(rows, columns) if rows else None
    body = rows[rows.index(header) + 1 :] if header else rows
    if header and len(header.cells) > 1:  # Where files were joined, their header comes again.
        body = [row for row in body if row.cells != header.cells]
    places = find_columns(header, body, columns) if body else {}
    if cases := cases_from((row.number, _fields(row, places)) for row in body):
        return cases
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


def _fields(row: Row, places: Mapping[str, int]) -> dict[str, str]:
    """Options join the question."""
    cells = {name: row.cells[p].strip() if p < len(row.cells) else "" for name, p in places.items()}
    fields = {name: cells.get(name, "") for name in (*FIELDS, "tolerance")}
    if (options := _options(cells)) and fields["prompt"]:
        fields["prompt"] += f"\n{options}"
    return fields


def _options(cells: Mapping[str, str]) -> str:
    lettered = {letter: cells[letter] for letter in LETTERS if cells.get(letter)}
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(cells.get("options", "")), list) and len(listed) <= len(
            LETTERS
        ):
            lettered = dict(zip(LETTERS, listed, strict=False))
    return "\n".join(f"{k}. {text}" for k, text in lettered.items()) or cells.get("options", "")
