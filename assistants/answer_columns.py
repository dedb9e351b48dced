"""The columns that a sheet gains from a model's replies."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from common.i18n import tr
from files.editing.sheets import unused_heading
from files.editing.values import Value
from history.records import Record
from scoring import fields
from scoring.structures import WrittenNumber

MAX_FIELDS = 30
_MOST_OPENINGS_TRIED = 20  # In one reply.
_OPENING = re.compile(r'\{\s*+"')
_NEXT_IN_LIST = re.compile(r"[\s,\[\]]*+(?=\{)")
_DECODER = json.JSONDecoder(
    parse_int=WrittenNumber, parse_float=WrittenNumber, parse_constant=str, strict=False
)


def answer_columns(records: Sequence[Record | None]) -> dict[str, list[Value]]:
    """Returns the new columns by heading, each with a value for each row's record.

    If at least half of the answers are JSON objects, each of their fields gets a column too.
    """
    texts = [record.text.strip() if record and not record.error else "" for record in records]
    fields_by_row = list(map(fields_in, texts))
    columns: dict[str, list[Value]] = {}
    if 2 * sum(map(bool, fields_by_row)) >= sum(map(bool, texts)):
        uses = Counter(name for row in fields_by_row for name in row)
        for name, _ in uses.most_common(MAX_FIELDS):
            columns[name] = [row.get(name) for row in fields_by_row]
    remarks = [
        _remark(record, lacks_fields=bool(columns) and not row and text != "[]")
        for record, row, text in zip(records, fields_by_row, texts, strict=True)
    ]
    columns[unused_heading(tr("Model's answer"), columns)] = texts
    if any(remarks):
        columns[unused_heading(tr("Remark"), columns)] = remarks
    return columns


def fields_in(reply: str) -> dict[str, Value]:
    """Returns the fields of a reply's object. For a list of objects, each field is a list."""
    objects = [fields.flat(found) for found in _objects_in(reply)]
    if len(objects) == 1:
        return objects[0]
    names = dict.fromkeys(name for found in objects for name in found)
    return {name: [found.get(name) for found in objects] for name in islice(names, MAX_FIELDS)}


def _objects_in(reply: str) -> list[dict[str, Value]]:
    """Returns the first JSON object in a reply, with any that follow it as a list's items do."""
    objects = []
    for opening in islice(_OPENING.finditer(reply), _MOST_OPENINGS_TRIED):
        with suppress(ValueError, RecursionError):
            end = opening.start()
            while gap := _NEXT_IN_LIST.match(reply, end):
                found, end = _DECODER.raw_decode(reply, gap.end())
                objects.append(found)
        if objects:
            break
    return objects


def _remark(record: Record | None, lacks_fields: bool) -> str:
    """Returns what is wrong with a row's answer, or an empty text."""
    if record is None:
        return tr("Not answered")
    if record.error:
        return str(record.error)
    if record.finish_reason == "length":
        return tr("Reached the length limit")
    return tr("The answer is not a JSON object.") if lacks_fields else ""
