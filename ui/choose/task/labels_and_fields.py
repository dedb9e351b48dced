"""A task's labels as a list, and its fields as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from assistants.closed_fields import RepeatingField, repeating_fields
from assistants.field_table import Field
from assistants.kinds import SHEET_KINDS
from assistants.proposal.outline import Outline
from common.digests import digest
from common.i18n import tr
from scoring import words
from scoring.case import Case
from ui.choose.task.draft import TaskDraft
from ui.row_editor import Row, row_editor
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.text import plain
from ui.widgets import show_warning, side_by_side


@dataclass
class _View:
    shows_text: bool = False


def draw_labels(task: TaskDraft) -> None:
    listed = task.choices if task.choices.strip() else "\n".join(task.outline.labels)
    labels = Binding(f"labels-{id(task):x}", listed, partial(setattr, task, "choices"))
    inputs.text_area(tr("Labels, one on each line"), labels, height=130)


def draw_fields(task: TaskDraft, cases: Sequence[Case]) -> None:
    outline, view = task.outline, held(_View)
    if outline.fields is None or view.shows_text:
        text = task.json_schema if task.json_schema.strip() else outline.schema
        schema = Binding(f"schema-{id(task):x}", text, partial(setattr, task, "json_schema"))
        inputs.text_area(plain(explanation("json_schema")), schema, height=130)
    else:
        _draw_table(task, outline.fields)
    if outline.fields is None:
        st.caption(tr("A table cannot show these fields, so they are edited as text."))
    else:
        inputs.toggle(tr("Edit the fields as text"), inputs.field(view, "shows_text"))
    for field in repeating_fields(cases):
        if field.is_in(outline.schema):
            _draw_closing(task, field)


def _draw_table(task: TaskDraft, fields: Sequence[Field]) -> None:
    kinds = {
        "text": tr("Text"),
        "whole number": tr("Whole number"),
        "number": tr("Number"),
        "text or number": tr("Text or number"),
        "yes or no": tr("Yes or no"),
        "list": tr("List"),
    }
    config = st.column_config
    columns = {
        "name": config.TextColumn(tr("Field")),
        "kind": config.SelectboxColumn(
            tr("Kind of value"),
            options=list(kinds),
            format_func=lambda kind: kinds[str(kind)],
            default="text",
            required=True,
        ),
        "allowed": config.ListColumn(tr("Allowed values"), help=tr("Left empty, any is allowed.")),
        "may_be_empty": config.CheckboxColumn(tr("May be empty"), default=True),
        "meaning": config.TextColumn(tr("What it means")),
    }

    def change(rows: Sequence[Row]) -> None:
        task.change_fields([field for field in map(_field_in, rows) if field.name])

    rows = [vars(field) | {"allowed": list(field.allowed)} for field in fields]
    row_editor(Binding[Sequence[Row]]("task-fields", rows, change), columns)


def _field_in(row: Row) -> Field:
    def text(cell: Any) -> str:
        return str(cell or "").strip()

    allowed = tuple(dict.fromkeys(filter(None, map(text, row["allowed"] or ()))))
    may_be_empty = row["may_be_empty"] is not False
    return Field(
        text(row["name"]), row["kind"] or "text", allowed, may_be_empty, text(row["meaning"])
    )


def _draw_closing(task: TaskDraft, field: RepeatingField) -> None:
    """Says whether a field is closed to the rows' values, with a button to change that."""
    schema = task.outline.schema
    is_closed = field.allowed_by(schema) is not None
    with side_by_side():
        inputs.button(
            tr("Allow any text") if is_closed else tr("Allow only my values"),
            partial(_change_closing, task, field, is_closed=not is_closed),
            icon=":material/lock_open:" if is_closed else ":material/lock:",
            key=f"field-{digest(field.path, is_closed)}",
            width=200,
        )
        st.markdown(plain(field.described(schema)), width="stretch")


def _change_closing(task: TaskDraft, field: RepeatingField, is_closed: bool) -> None:
    task.json_schema = field.changed_in(task.json_schema or task.outline.schema, is_closed)


def draw_mismatches(task: TaskDraft, cases: Sequence[Case]) -> None:
    """Warns where the user's labels or fields are not those by which the rows are scored."""
    edited = task.outline
    if edited.kind not in SHEET_KINDS or not (task.choices or task.json_schema):
        return
    of_rows = Outline.of(cases, edited.kind)
    if lacking := _lacking(of_rows.labels, edited.labels):
        show_warning(tr("These expected answers are not in the list: {labels}.", labels=lacking))
    if not (edited.field_names and of_rows.field_names):
        return
    if lacking := _lacking(of_rows.field_names, edited.field_names):
        said = tr(
            "These columns are scored, but no field asks for them: {names}. Add the fields, or "
            "untick the columns.",
            names=lacking,
        )
        show_warning(said)
    if added := _lacking(edited.field_names, of_rows.field_names):
        said = tr(
            "Your sheet has no answers for these fields, so they are not scored: {names}. Fill "
            "them in under Examples.",
            names=added,
        )
        show_warning(said)


def _lacking(wanted: Sequence[str], present: Sequence[str]) -> str:
    known = set(map(words.standard_spelling, present))
    lacking = ", ".join(name for name in wanted if words.standard_spelling(name) not in known)
    return words.shortened(lacking, 300)
