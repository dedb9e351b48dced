"""A task's labels as a list, and its fields as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from assistants.field_table import Field
from common.i18n import tr
from ui.choose.task.draft import TaskDraft
from ui.row_editor import Row, row_editor
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.text import plain


@dataclass
class _View:
    shows_text: bool = False


def draw_labels(task: TaskDraft) -> None:
    listed = task.choices if task.choices.strip() else "\n".join(task.outline.labels)
    labels = Binding(f"labels-{id(task):x}", listed, partial(setattr, task, "choices"))
    inputs.text_area(tr("Labels, one on each line"), labels, height=130)


def draw_fields(task: TaskDraft) -> None:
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
