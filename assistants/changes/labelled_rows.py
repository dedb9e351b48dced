"""An assistant's rows with a change applied, and the further changes that suit them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from assistants.changes.change import Change, Correction
from assistants.changes.renaming import Rename
from assistants.filling.answer_shape import AnswerColumn, AnswerShape, expected_fields, shape_of
from assistants.filling.answered_rows import AnsweredRow
from common.errors import UserError
from common.i18n import msg
from files.editing.delimited import guarded
from files.editing.values import json_of, text_of
from files.questions.cases import MAX_CASES, cleaned
from scoring import checks, labels, values
from scoring.answer_lists import listed_in
from scoring.case import Case
from scoring.structures import WrittenNumber, parsed

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class NotALabel(UserError):
    """An answer that was to be confirmed is none of the assistant's labels."""


class LabelledRows:
    """It makes corrections that are spelt and typed as the rows are."""

    def __init__(self, saved_rows: Sequence[Case], change: Change) -> None:
        self.change, self._saved_rows = change, saved_rows
        self.rows = change.applied_to(saved_rows)

    @cached_property
    def shape(self) -> AnswerShape:
        """The saved columns, whose kind no correction changes, with the labels as they are now."""
        return tuple(
            replace(column, labels=tuple(self.label_counts.get(column.header, ())))
            for column in self._saved_shape
        )

    @cached_property
    def _saved_shape(self) -> AnswerShape:
        return shape_of(self.change.columns, self._saved_rows)

    @cached_property
    def label_counts(self) -> dict[str, dict[str, int]]:
        """How many rows have each label, for each column that has labels."""
        counts = {}
        for column in (column for column in self._saved_shape if column.labels):
            cells = Counter(filter(None, (_cell_of(row, column) for row in self.rows)))
            known = labels.LabelSet([*self._renamed_labels(column), *cells])
            counts[column.header] = dict.fromkeys(known.labels, 0)
            for cell, count in cells.items():
                for label in set(known.expected_in(cell)).intersection(known.labels):
                    counts[column.header][label] += count
        return counts

    def _renamed_labels(self, column: AnswerColumn) -> list[str]:
        return [self._with_new_names(label, column) for label in column.labels]

    def _with_new_names(self, cell: str, column: AnswerColumn) -> str:
        for rename in self.change.renames:
            if rename.field == column.field:
                cell = rename.in_cell(cell)
        return cell

    @property
    def new_labels(self) -> list[str]:
        """Those that only corrections have, among which a slip of the finger would be."""
        return [
            label
            for old, column in zip(self._saved_shape, self.shape, strict=True)
            for label in sorted(set(column.labels) - set(self._renamed_labels(old)))
        ]

    def require_within_limits(self) -> None:
        if len(self.rows) > MAX_CASES:
            raise UserError("An assistant can keep {most:,} rows, and no more.", most=MAX_CASES)
        if any(len(column.labels) > labels.MAX_LABELS for column in self.shape):
            raise UserError(
                "That would make more than {most} labels. Check their spelling, or merge some.",
                most=labels.MAX_LABELS,
            )

    def rename(self, header: str, old: str, typed: str) -> Rename:
        """Returns the renaming of one of a column's labels, or raises if it cannot be done."""
        column = next((column for column in self.shape if column.header == header), None)
        if column is None or old not in column.labels:
            raise UserError("“{answer}” is not one of the labels. Pick one.", answer=old[:60])
        new = " ".join(cleaned(typed).split())
        fits = 0 < len(new) <= labels.MAX_DETECTED_LENGTH and "{{" not in new
        if not (new in column.labels or (fits and len(listed_in(new)) == 1)):
            raise UserError(
                "A label needs 1 to {most} characters, with no comma, semicolon or {braces}.",
                most=labels.MAX_DETECTED_LENGTH,
                braces="{{",
            )
        [same] = column.labels_in(new)
        if new == old:
            raise UserError(
                "That is its name already. Type another, or pick a label to merge with."
            )
        if same != old and same in column.labels and len(column.labels) < 3:
            raise UserError("Only one label would be left, and so nothing to decide.")
        return Rename(column.field, old, new if same == old else same, column.labels)

    @cached_property
    def _by_key(self) -> dict[str, Case]:
        return {self.change.key_of(row): row for row in self.rows if row.expected}

    def cells_for(self, case: Case) -> dict[str, str] | None:
        """Returns the answer that the rows have for this text, by the columns' headers."""
        row = self._by_key.get(self.change.key_of(case))
        if row is None:
            return None
        return {column.header: _cell_of(row, column) for column in self.shape}

    def correction(self, answered: AnsweredRow, typed: Mapping[str, str]) -> Correction | None:
        """Returns the row with the typed cells as its answer, or None if the rows have it."""
        cells, was_wrong = {}, False
        for column in self.shape:
            given = answered.cells.get(column.header, "")
            cell = cleaned(typed.get(column.header, given))
            is_changed = not is_unchanged(cell, given)
            was_wrong |= is_changed
            cells[column.header] = self._spelt(cell if is_changed else given, column, is_changed)
        if cells == self.cells_for(answered.case):
            return None
        expected = self._expected(cells)
        row = replace(
            answered.case,
            expected=expected,
            check=self._check_for(answered.case.prompt, expected),
            answer_column=self.change.columns.answer,
        )
        checks.describe(row)  # To refuse a check that cannot work.
        return Correction(row, was_wrong)

    def _spelt(self, cell: str, column: AnswerColumn, is_changed: bool) -> str:
        """Returns a cell's labels as the rows spell them. A person may also bring in a new one."""
        if not (cell and column.labels):
            return cell
        if not (is_changed and column.is_known(cell)):  # The sheet is older than the new names.
            cell = self._with_new_names(cell, column)
        if not (is_changed or column.is_known(cell)):
            cause = msg("“{answer}” is not one of the labels. Pick one.", answer=cell[:60])
            raise NotALabel(cause)
        return ", ".join(column.labels_in(cell))

    def _check_for(self, question: str, expected: str) -> str:
        if self.shape[0].is_field:
            return "fields"
        if self.shape[0].labels:
            return "label"
        return "equals" if self._checks == {"equals"} else checks.default_check(question, expected)

    @cached_property
    def _checks(self) -> set[str]:
        return {row.check for row in self.rows if row.check}

    def _expected(self, cells: Mapping[str, str]) -> str:
        """Returns the cells as one answer, which has the form and the types of the rows' own."""
        if not self.shape[0].is_field:
            [cell] = cells.values()
            if not cell:
                raise UserError("The answer is empty. Type or pick the right one.")
            return cell
        answer: dict[str, Any] = {}
        for name, cell in cells.items():
            *outer_names, own_name = [name] if name in self._outermost_names else name.split(".")
            inner = answer
            for outer_name in outer_names:
                if not isinstance(inner.get(outer_name), dict):
                    inner[outer_name] = {}
                inner = inner[outer_name]
            inner.setdefault(own_name, _typed_like(self._usual_values.get(name), cell))
        return json_of(answer)

    @cached_property
    def _outermost_names(self) -> set[str]:
        objects = (parsed(row.expected or "") for row in self.rows)
        return {name for found in objects if isinstance(found, dict) for name in found}

    @cached_property
    def _usual_values(self) -> dict[str, Any]:
        found = (pair for row in self.rows for pair in expected_fields(row).items())
        return {name: value for name, value in found if value is not None}


def _cell_of(row: Case, column: AnswerColumn) -> str:
    value = expected_fields(row).get(column.field) if column.is_field else row.expected
    return "" if value == [] else text_of(value)


def _typed_like(usual: Any, cell: str) -> Any:
    if isinstance(usual, list):
        listed = parsed(cell) if cell else []
        return listed if isinstance(listed, list) else listed_in(cell)
    if isinstance(usual, bool) and cell.casefold() in ("true", "false"):
        return cell.casefold() == "true"
    if isinstance(usual, WrittenNumber | int | float) and _JSON_NUMBER.fullmatch(cell):
        return WrittenNumber(cell)
    return cell or None


def is_unchanged(cell: str, given: str) -> bool:
    """Returns whether a cell still has the given value, however a spreadsheet has saved it."""
    if cell in (given, guarded(given)) or not (cell and given):
        return cell in (given, guarded(given))
    return values.is_same(given, cell) and values.is_same(cell, given)
