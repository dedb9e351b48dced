"""What an assistant's rows show about each of its answer columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from assistants.closed_fields import COPIED_SHARE
from assistants.columns import Columns
from common.i18n import tr
from scoring import fields, labels, values, words
from scoring.case import Case
from scoring.structures import parsed

_MOST_VALUES_COMPARED = 500  # Of one column, with their messages.


@dataclass(frozen=True)
class AnswerColumn:
    """A column that an assistant fills."""

    header: str
    is_field: bool = False  # If not, it has the whole answer.
    labels: tuple[str, ...] = ()  # There are none if its values are free.
    takes_several: bool = False  # A cell may list several of the labels.
    is_copied: bool = False  # Its values are taken from the messages.

    @property
    def field(self) -> str:
        return self.header if self.is_field else ""

    def labels_in(self, cell: str) -> tuple[str, ...]:
        """Returns the labels that a cell lists, as the rows spell them, or else its text."""
        return labels.label_set(self.labels).expected_in(cell)

    def is_known(self, cell: str) -> bool:
        """Returns whether a cell is empty, has only labels, or may have any value."""
        return not (self.labels and cell) or set(self.labels_in(cell)) <= set(self.labels)


AnswerShape = tuple[AnswerColumn, ...]


def shape_of(columns: Columns, rows: Sequence[Case]) -> AnswerShape:
    """Describes the columns that an assistant writes, going by its labelled rows."""
    if not columns.fields:
        return (_whole_answer(columns.answer or tr("Model's answer"), rows),)
    uses = defaultdict[str, list[tuple[Any, Case]]](list)
    for row in rows:
        for name, value in expected_fields(row).items():
            if value not in (None, "", []):
                uses[name].append((value, row))
    return tuple(_field(name, uses[name]) for name in columns.fields)


def expected_fields(row: Case) -> dict[str, Any]:
    return fields.flat(parsed(row.expected or "")) if fields.fields_of(row) else {}


def _whole_answer(header: str, rows: Sequence[Case]) -> AnswerColumn:
    answered = [row for row in rows if row.expected]
    if not answered or any(row.check != "label" for row in answered):
        return AnswerColumn(
            header, is_copied=_are_copied([(row.expected, row) for row in answered])
        )
    known = labels.label_set(answered[0].labels)
    answers = {row.expected or "" for row in answered}
    takes_several = any(len(known.expected_in(answer)) > 1 for answer in answers)
    return AnswerColumn(header, labels=known.labels, takes_several=takes_several)


def _field(name: str, uses: Sequence[tuple[Any, Case]]) -> AnswerColumn:
    if _are_copied(uses):
        return AnswerColumn(name, is_field=True, is_copied=True)
    items = [item for value, _ in uses for item in _items_of(value)]
    return AnswerColumn(name, is_field=True, labels=labels.labels_of_field(items))


def _are_copied(uses: Sequence[tuple[Any, Case]]) -> bool:
    sample = uses[:: len(uses) // _MOST_VALUES_COMPARED + 1]
    copied = sum(not missing_from(row, value) for value, row in sample)
    return bool(sample) and copied >= COPIED_SHARE * len(sample)


def _items_of(value: Any) -> list[Any]:
    """Returns the plain values in a list or an object, or else the value itself."""
    if not isinstance(value, list | dict):
        return [value]
    inner = value.values() if isinstance(value, dict) else value
    return [item for part in inner for item in _items_of(part)]


def missing_from(row: Case, value: Any) -> list[str]:
    """Returns the value, or those of its items, that are nowhere in what the row says."""
    message = "\n".join([row.transcript, *(cell for _, cell in row.cells if cell)])
    texts = [values.text_of(item).strip() for item in _items_of(value)]
    return [text for text in texts if text and not _has(message, text)]


def _has(message: str, text: str) -> bool:
    """Returns whether the message has the text, and not only inside a longer word or number."""
    message_in_lower, sought = message.casefold(), text.casefold()
    start = message_in_lower.find(sought)
    while start >= 0:
        end = start + len(sought)
        edges = (
            message_in_lower[max(start - 1, 0) : start + 1],
            message_in_lower[end - 1 : end + 1],
        )
        if not any(re.fullmatch("[a-zà-ž]{2}|[0-9]{2}", edge) for edge in edges):
            return True
        start = message_in_lower.find(sought, start + 1)
    return words.contains(message, text)  # It knows that 1,400.00 is 1400, but is slower.
