"""A spreadsheet's rows as open questions, and their answers as new columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from common.i18n import tr
from files.sheets import Sheet, read_sheet, unused_heading
from history.records import Record
from scoring import fields
from scoring.case import Case

MAX_FIELDS = 30


def questions_in(sheet: Sheet) -> tuple[Case, ...]:
    return tuple(replace(case, expected=None, check=None) for case in read_sheet(sheet))


def answer_columns(records: Sequence[Record | None]) -> dict[str, list[str]]:
    """Returns the new columns by heading, each with a cell for each row's record.

    If at least half of the answers are JSON objects, each of their fields gets a column too.
    """
    texts = [record.text.strip() if record and not record.error else "" for record in records]
    fields_by_row = [fields.flat(fields.object_in(text) or {}) for text in texts]
    columns: dict[str, list[str]] = {}
    if 2 * sum(map(bool, fields_by_row)) >= sum(map(bool, texts)):
        uses = Counter(name for row in fields_by_row for name in row)
        for name, _ in uses.most_common(MAX_FIELDS):
            columns[name] = [fields.text_of(row.get(name)) for row in fields_by_row]
    remarks = [
        _remark(record, lacks_fields=bool(columns) and not row)
        for record, row in zip(records, fields_by_row, strict=True)
    ]
    columns[unused_heading(tr("Model's answer"), columns)] = texts
    if any(remarks):
        columns[unused_heading(tr("Remark"), columns)] = remarks
    return columns


def _remark(record: Record | None, lacks_fields: bool) -> str:
    """Returns what is wrong with a row's answer, or an empty text."""
    if record is None:
        return tr("Not answered")
    if record.error:
        return str(record.error)
    if record.finish_reason == "length":
        return tr("Reached the length limit")
    return tr("The answer is not a JSON object.") if lacks_fields else ""
