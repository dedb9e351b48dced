"""A file of questions, as people save it, read into cases."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from assistants.task import Task
from common.errors import UserError
from common.i18n import Message, msg
from common.units import size_text
from files.questions.cases import MAX_BYTES, Row, cases_from
from files.questions.columns import find_columns
from files.questions.headers import find_header
from files.questions.layout import Layout
from files.questions.rows import RowReader
from files.tables.json_files import is_json, json_rows, rows_of
from files.tables.text_files import text_rows
from files.user_files import OLD_OFFICE, ZIP, content_of, decoded
from scoring.case import Case

NO_QUESTIONS = msg("There are no questions in it. Put one in each row.")
_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)


class Reading(tuple[Case, ...]):
    """A file's cases, with what the user must be told of how it was read."""

    layout: Layout | None = None  # Of a table.
    rows: Sequence[Row] = ()  # All of a table's.
    numbers: Sequence[int] = ()  # The row of each case.
    remarks: Sequence[Message] = ()
    task = Task()

    @property
    def notes(self) -> list[Message]:
        return [*filter(None, [self.layout.left_out() if self.layout else None]), *self.remarks]


def read_file(path: Path, columns: Mapping[str, str] = {}) -> Reading:
    return read_cases(path.name, content_of(path, MAX_BYTES), columns)


def read_cases(name: str, content: bytes, columns: Mapping[str, str] = {}) -> Reading:
    """`columns` settles what is ambiguous. Its keys are those of `layout.FLAGS`."""
    _require_size(len(content))
    suffix = PurePath(name).suffix.lower()
    if not content.startswith(ZIP):
        return read_text(text_of(suffix, content), columns, suffix)
    from files.tables.workbooks import workbook_rows  # openpyxl is slow to import.

    return _cases(workbook_rows(content, columns), columns)


def read_text(text: str, columns: Mapping[str, str] = {}, suffix: str = "") -> Reading:
    _require_size(len(text))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fenced := _FENCED.fullmatch(text):  # As copied from a chat.
        text = fenced[1]
    if suffix in (".yaml", ".yml"):
        return _from_yaml(text, columns)
    if is_json(suffix, text):
        return _cases(json_rows(text), {**columns, "header": "1"})
    return _cases(text_rows(suffix, text, columns), columns)


def _from_yaml(text: str, columns: Mapping[str, str]) -> Reading:
    from files.questions import promptfoo_tests
    from files.tables import yaml_files  # Late: few files need PyYAML.

    root = yaml_files.read(text)
    if not promptfoo_tests.is_such(root):
        return _cases(rows_of(yaml_files.objects(root)), {**columns, "header": "1"})
    tests = promptfoo_tests.Tests(root)
    if not (reading := Reading(cases_from(tests))):
        raise UserError(NO_QUESTIONS)
    reading.remarks, reading.task = tests.notes, Task(tests.wordings)
    return reading


def _cases(rows: list[Row], columns: Mapping[str, str]) -> Reading:
    header = find_header(rows, columns) if rows else None
    body = rows[rows.index(header) + 1 :] if header else rows
    if header and len(header.cells) > 1:  # Where files were joined, their header comes again.
        body = [row for row in body if row.cells != header.cells]
    if body:
        reader = RowReader(layout := find_columns(header, body, columns), body, columns)
        if reading := Reading(cases_from(reader)):
            reading.layout, reading.rows, reading.numbers = layout, rows, reader.numbers
            reading.remarks = reader.notes
            return reading
    raise UserError(NO_QUESTIONS)


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            "The file is larger than {most}. Split it into sets.", most=size_text(MAX_BYTES)
        )


def text_of(suffix: str, content: bytes) -> str:
    if suffix in (".xls", ".xlsx") or content.startswith(OLD_OFFICE):
        raise UserError(
            "This is an old Excel file, a damaged one, or one with a password. "
            "Save it as XLSX with no password, or as CSV."
        )
    if (text := decoded(content)) is None:
        raise UserError("This file cannot be read as text. Save it as XLSX, or as CSV in UTF-8.")
    return text
