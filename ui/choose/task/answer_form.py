"""Forcing a task's answers, with the form that its expected answers suggest."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from assistants import forms
from assistants.closed_fields import RepeatingField, repeating_fields
from catalog.answer_forms import FORMS
from catalog.fields import label_of
from common.digests import digest
from common.i18n import tr
from scoring.case import Case
from ui.choose.task.draft import Form, TaskDraft, form_of
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import side_by_side


def draw_answer_form(task: TaskDraft, cases: Sequence[Case]) -> None:
    outline, form = task.outline, task.form or form_of(task.in_use())

    def pick(picked: Form) -> None:
        """Picks the form. What the proposal lacks for it comes from the expected answers."""
        task.form = picked
        if picked == "choices" and not outline.form.choices:
            task.choices = task.choices or "\n".join(forms.choices_for(cases))
        elif picked == "json_schema" and not outline.schema:
            task.json_schema = task.json_schema or forms.schema_for(cases) or ""

    names = {"free": tr("Not forced")} | {name: str(label_of(name)) for name in FORMS}
    picked = Binding("answer-form", form, pick)
    inputs.segments(tr("The answer's form"), picked, names, label_visibility="collapsed")
    if form == "free":
        has_labels = forms.choices_for(cases)
        if has_labels or outline.schema or forms.schema_for(cases):
            offered = names["choices" if has_labels else "json_schema"]
            st.caption(
                tr("Your expected answers have a form. Pick “{kind}” to force it.", kind=offered)
            )
    elif (outline.kind, form) in (("labels", "choices"), ("fields", "json_schema")):
        st.caption(tr("The models can write nothing but what is listed above."))
    else:
        inputs.text_area(plain(explanation(form)), inputs.field(task, form), height=130)
    for field in repeating_fields(cases):
        if field.is_in(_schema_of(task)):
            _draw_closing(task, field)


def _schema_of(task: TaskDraft) -> str:
    is_used = task.outline.kind == "fields" or task.form == "json_schema"
    return (task.json_schema or task.outline.schema) if is_used else ""


def _draw_closing(task: TaskDraft, field: RepeatingField) -> None:
    """Says whether a field is closed to the rows' values, with a button to change that."""
    schema = _schema_of(task)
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
    task.json_schema = field.changed_in(_schema_of(task), is_closed)
