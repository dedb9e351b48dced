"""Confirming or correcting one row of an answered sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import streamlit as st

from assistants.changes.change import Change
from assistants.changes.labelled_rows import is_unchanged
from assistants.filling.answer_shape import AnswerColumn, AnswerShape
from assistants.filling.answered_rows import AnsweredRow
from common.i18n import tr
from files.editing.values import text_of
from scoring.words import shortened
from ui import session
from ui.assistants.draft import AssistantsDraft
from ui.assistants.shown_sheet import ShownSheet, shown_sheet
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import grid, side_by_side

BOXES_IN_A_LINE = 3


def corrections_in(shown: ShownSheet, name: str) -> dict[int, AnsweredRow]:
    """Returns the rows whose text a person has answered for that assistant, with those answers."""
    if not name:
        return {}
    answer_to, corrected = session.workspace().changes.corrections(name), {}
    for number, row in shown.rows.items():
        cells = answer_to(row.case)
        if cells and _settles(cells, row):
            corrected[number] = row.corrected(cells)
    return corrected


def _settles(cells: Mapping[str, str], row: AnsweredRow) -> bool:
    """Returns whether the row needs no further look once it has these answers.

    A prefilled cell never changes, so one that is in doubt must agree with them.
    """
    if cells.keys() != row.cells.keys():  # A later version may have other columns.
        return False
    return all(is_unchanged(cells[header], row.cells[header]) for header in row.in_doubt)


@dataclass(frozen=True)
class Corrector:
    """Draws the buttons of a sheet's rows, for a user who may change the assistant."""

    name: str
    shown: ShownSheet
    shape: AnswerShape  # With the labels as they are now, after any renaming.
    change: Change | None

    @classmethod
    def of(cls, shown: ShownSheet, name: str) -> "Corrector":
        changes = session.workspace().changes
        labels, pending = changes.labels(name), changes.pending(name)
        shape = tuple(
            replace(column, labels=tuple(sorted(labels.get(column.header, ()), key=str.casefold)))
            for column in shown.shape
        )
        return cls(name, shown, shape, pending.labelled.change if pending else None)

    def draw_buttons(self, row: AnsweredRow, corrected: AnsweredRow | None) -> None:
        ids, column = (self.name, self.shown.run.id, row.number), self.shape[0]
        if row.number in _typed_in(self.shown.run.id):  # Its form has the buttons.
            return
        if corrected and self.change and self.change.has(row.case):
            inputs.button(tr("Undo"), _take_back, *ids, key=f"undo-{row.number}", type="tertiary")
            return
        if not corrected and self._may_be_right(row):
            key, icon = f"right-{row.number}", ":material/check:"
            inputs.button(tr("It is right"), _confirm, *ids, key=key, icon=icon)
        is_one_label = len(self.shape) == 1 and column.labels and not column.takes_several
        second_guess = text_of(row.second_guess.get(column.header))
        if is_one_label and second_guess and not corrected:
            label = plain(tr("It is {label}", label=shortened(second_guess, 30)))
            inputs.button(label, _take_second_guess, *ids, key=f"second-{row.number}")
        if is_one_label:
            self._draw_labels(row, column)
        else:
            key, icon = f"correct-{row.number}", ":material/edit:"
            inputs.button(tr("Correct it"), _open_form, *ids[1:], key=key, icon=icon)

    def _may_be_right(self, row: AnsweredRow) -> bool:
        """Returns False for a row that has no answer, or one that is none of its labels."""
        if row.check_this and not any(row.cells.values()):
            return False
        return all(column.is_known(row.cells[column.header]) for column in self.shown.shape)

    def _draw_labels(self, row: AnsweredRow, column: AnswerColumn) -> None:
        """Draws a list in which a pick corrects the row at once."""

        def pick(label: str | None) -> None:
            if label:
                _correct(self.name, self.shown.run.id, row.number, {column.header: label})

        inputs.select_or_type(
            tr("The right label of row {number}", number=row.number),
            Binding(f"label-{self.shown.run.id}-{row.number}", None, pick),
            column.labels,
            placeholder=tr("Another label"),
            label_visibility="collapsed",
            width=150,
        )

    def draw_form(self, row: AnsweredRow, corrected: AnsweredRow | None) -> None:
        """Draws a box for each of the row's cells, if the user has opened it to correct it."""
        typed = _typed_in(self.shown.run.id).get(row.number)
        if typed is None:
            return
        ids = self.shown.run.id, row.number
        with st.container(border=True):
            for column in grid(self.shape, columns=min(len(self.shape), BOXES_IN_A_LINE)):
                cell = inputs.entry(typed, column.header, (corrected or row).cells[column.header])
                _draw_cell(column, cell, disabled=column.header in row.prefilled)
            if row.prefilled:
                st.caption(tr("A cell that your sheet had filled in can be changed only there."))
            with side_by_side():
                label, key = tr("Keep the correction"), f"keep-{row.number}"
                inputs.button(label, _correct_as_typed, self.name, *ids, key=key, type="primary")
                key = f"cancel-{row.number}"
                inputs.button(tr("Cancel"), _close_form, *ids, key=key, type="tertiary")


def _draw_cell(column: AnswerColumn, cell: Binding[str], disabled: bool) -> None:
    label = plain(column.header)
    if column.takes_several:

        def change(picked: Sequence[str]) -> None:
            cell.change(", ".join(picked))

        listed = [one for one in column.labels_in(cell.value) if one in column.labels]
        names = {one: one for one in column.labels}
        several = Binding(cell.name, listed, change)
        inputs.multiselect(label, several, names, placeholder="", disabled=disabled)
    elif column.labels:
        picked = Binding(cell.name, cell.value or None, lambda one: cell.change(one or ""))
        inputs.select_or_type(label, picked, column.labels, placeholder="", disabled=disabled)
    elif column.is_field:
        inputs.text(label, cell, disabled=disabled)
    else:
        inputs.text_area(label, cell, height="content", disabled=disabled)


def _correct(name: str, run_id: str, number: int, cells: Mapping[str, str]) -> None:
    row = shown_sheet(run_id).rows[number]
    session.workspace().changes.correct(name, row, row.cells | dict(cells), user())


def _confirm(name: str, run_id: str, number: int) -> None:
    _correct(name, run_id, number, {})


def _take_second_guess(name: str, run_id: str, number: int) -> None:
    row = shown_sheet(run_id).rows[number]
    cells = {header: text_of(value) for header, value in row.second_guess.items()}
    _correct(name, run_id, number, cells)


def _typed_in(run_id: str) -> dict[int, dict[str, str]]:
    return draft_of(AssistantsDraft).view_of(run_id).typed


def _open_form(run_id: str, number: int) -> None:
    _typed_in(run_id).setdefault(number, {})


def _close_form(run_id: str, number: int) -> None:
    _typed_in(run_id).pop(number, None)


def _correct_as_typed(name: str, run_id: str, number: int) -> None:
    typed = _typed_in(run_id).get(number)
    if typed is None:  # The click came twice.
        return
    earlier = corrections_in(shown_sheet(run_id), name).get(number)
    _correct(name, run_id, number, (earlier.cells if earlier else {}) | typed)
    _close_form(run_id, number)


def _take_back(name: str, run_id: str, number: int) -> None:
    session.workspace().changes.take_back(name, shown_sheet(run_id).rows[number], user())
