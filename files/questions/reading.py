"""A file of questions, as people save it, read into cases."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from common.errors import UserError
from common.i18n import Message, joined, msg
from common.units import size_text
from files.questions.cases import MAX_BYTES, MAX_COLUMNS, Row, cases_from, require_formula_results
from files.questions.columns import find_columns
from files.questions.headers import find_header, rows_below
from files.questions.layout import Layout, Table, WhichColumns
from files.questions.rows import RowReader
from files.tables.json_files import is_json, json_rows, rows_of
from files.tables.text_files import text_rows
from files.user_files import OLD_OFFICE, ZIP, FileText, content_of, text_in, with_unix_line_ends
from scoring.case import Case

NO_QUESTIONS = msg("There are no questions in it. Put one in each row.")
MORE_COLUMNS = msg(
    "Only the first {most} columns are read. Move any that is needed to the left.", most=MAX_COLUMNS
)
CODE_FENCE = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)


class Reading(tuple[Case, ...]):
    """A file's cases, with what the user must be told of how it was read."""

    layout: Layout | None = None  # Only a table has one.
    rows: Sequence[Row] = ()  # All of a table's, with its header.
    asked: Sequence[Row] = ()  # Each case's row.
    has_more_columns: bool = False  # The table goes on past the last column that is read.
    remarks: Sequence[Message] = ()
    templates: Sequence[str] = ()  # The prompts of a promptfoo file, with `{{column}}` in them.

    @property
    def notes(self) -> list[Message]:
        """The remarks, after one on any columns that were left out."""
        left_out = self.layout.left_out() if self.layout else None
        return [left_out, *self.remarks] if left_out else list(self.remarks)


def read_file(path: Path, flags: Mapping[str, str] = {}) -> Reading:
    return read_cases(path.name, content_of(path, MAX_BYTES), flags)


def read_cases(
    name: str, content: bytes, flags: Mapping[str, str] = {}, *, check_formulas: bool = True
) -> Reading:
    """Reads a file of any supported kind.

    `flags` is what the user has said of its layout, under the keys of `layout.FLAGS`.
    A formula with no saved result is refused in any column, as instructions may later name it.
    Without `check_formulas`, that is left to a caller that knows which cells it needs.
    """
    require_size(len(content))
    if content.startswith(ZIP):
        from files.tables.workbooks import workbook_rows  # openpyxl is slow to import.

        rows = workbook_rows(content, flags)
        if check_formulas:
            require_formula_results(rows, range(MAX_COLUMNS))
        return _read_table(rows, flags)
    suffix = PurePath(name).suffix.lower()
    return read_text(decoded_text(suffix, content, flags.get("encoding")).plain, flags, suffix)


def read_text(text: str, flags: Mapping[str, str] = {}, suffix: str = "") -> Reading:
    """Reads pasted text, or the text of a file with that suffix."""
    require_size(len(text))
    text = _unfenced(text)
    if suffix in (".yaml", ".yml"):
        return _read_yaml(text, flags)
    if is_json(suffix, text):
        return _read_table(json_rows(text), {**flags, "header": "1"})
    return _read_table(text_rows(suffix, text, flags), flags)


def table_rows(name: str, content: bytes, flags: Mapping[str, str]) -> list[Row]:
    """Returns a file's rows as they are, for a caller that looks for its own header in them."""
    require_size(len(content))
    if content.startswith(ZIP):
        from files.tables.workbooks import workbook_rows  # openpyxl is slow to import.

        return workbook_rows(content, flags)
    suffix = PurePath(name).suffix.lower()
    text = _unfenced(decoded_text(suffix, content, flags.get("encoding")).plain)
    if suffix in (".yaml", ".yml"):
        from files.tables import yaml_files  # Few files need PyYAML.

        return rows_of(yaml_files.objects(yaml_files.read(text)))
    return json_rows(text) if is_json(suffix, text) else text_rows(suffix, text, flags)


def _unfenced(text: str) -> str:
    """Returns a text with Unix line ends, and without the code block that a chat put round it."""
    text = with_unix_line_ends(text)
    fenced = CODE_FENCE.fullmatch(text)
    return fenced[1] if fenced else text


def _read_yaml(text: str, flags: Mapping[str, str]) -> Reading:
    # These are imported late, as few files need PyYAML.
    from files.questions.promptfoo_tests import PromptfooTests, has_promptfoo_tests
    from files.tables import yaml_files

    root = yaml_files.read(text)
    if not has_promptfoo_tests(root):
        return _read_table(rows_of(yaml_files.objects(root)), {**flags, "header": "1"})
    tests = PromptfooTests(root)
    reading = Reading(cases_from(tests))
    if not reading:
        raise UserError(NO_QUESTIONS)
    reading.remarks = tests.notes
    reading.templates = tests.templates
    return reading


def _read_table(rows: list[Row], flags: Mapping[str, str]) -> Reading:
    has_more_columns = any(len(row.cells) > MAX_COLUMNS for row in rows)
    for row in rows:
        del row.cells[MAX_COLUMNS:]
    header = find_header(rows, flags) if rows else None
    body = rows_below(header, rows)
    if not body:
        raise UserError(NO_QUESTIONS)
    try:
        layout = find_columns(header, body, flags)
    except WhichColumns as unclear:
        cause = joined(MORE_COLUMNS, unclear.cause) if has_more_columns else unclear.cause
        with_rows = WhichColumns(cause, unclear.field, unclear.layout)
        with_rows.table = Table(rows, flags)
        raise with_rows from None
    reader = RowReader(layout, body, flags)
    reading = Reading(cases_from(reader))
    if not reading:
        raise UserError(NO_QUESTIONS)
    reading.layout = layout
    reading.rows = rows
    reading.asked = reader.asked
    reading.has_more_columns = has_more_columns
    reading.remarks = [MORE_COLUMNS, *reader.notes] if has_more_columns else reader.notes
    return reading


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            "The file is larger than {most}. Split it into sets.", most=size_text(MAX_BYTES)
        )


def decoded_text(suffix: str, content: bytes, encoding: str | None) -> FileText:
    """Decodes a file that is not a workbook, or raises `UserError` with the remedy."""
    if suffix in (".xls", ".xlsx", ".xlsm") or content.startswith(OLD_OFFICE):
        raise UserError(
            "This is an old Excel file, a damaged one, or one with a password. "
            "Save it as XLSX with no password, or as CSV."
        )
    text = text_in(content, encoding)
    if text is None:
        raise UserError("This file cannot be read as text. Save it as XLSX, or as CSV in UTF-8.")
    return text
