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
from scoring import words
from scoring.case import Case
from ui.choose.task.draft import Form, TaskDraft
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import show_warning, side_by_side


def draw_answer_form(task: TaskDraft, cases: Sequence[Case]) -> None:
    labels, schema = forms.choices_for(cases), forms.schema_for(cases)

    def pick(form: Form) -> None:
        """Picks the form, and fills it in from the expected answers unless something is typed."""
        task.form = form
        if form == "choices":
            task.choices = task.choices or "\n".join(labels)
        elif form == "json_schema":
            task.json_schema = task.json_schema or schema or ""

    names = {"free": tr("Not forced")} | {form: str(label_of(form)) for form in FORMS}
    picked = Binding("answer-form", task.form, pick)
    inputs.segments(tr("The answer's form"), picked, names, label_visibility="collapsed")
    if task.form == "free":
        if labels or schema:
            offered = names["choices" if labels else "json_schema"]
            st.caption(
                tr("Your expected answers have a form. Pick “{kind}” to force it.", kind=offered)
            )
        return
    inputs.text_area(plain(explanation(task.form)), inputs.field(task, task.form), height=130)
    if task.form == "json_schema":
        for field in repeating_fields(cases):
            if field.is_in(task.json_schema):
                _draw_field(task, field)
    allowed = set(map(words.standard_spelling, task.as_typed().choices))
    lacking = [label for label in labels if words.standard_spelling(label) not in allowed]
    if allowed and lacking:
        show_warning(
            tr("These expected answers are not in the list: {labels}.", labels=", ".join(lacking))
        )


def _draw_field(task: TaskDraft, field: RepeatingField) -> None:
    """Says whether the schema closes a field to the rows' values, with a button to change that."""
    is_closed = field.allowed_by(task.json_schema) is not None
    with side_by_side():
        inputs.button(
            tr("Allow any text") if is_closed else tr("Allow only my values"),
            partial(_change_field, task, field, is_closed=not is_closed),
            icon=":material/lock_open:" if is_closed else ":material/lock:",
            key=f"field-{digest(field.path, is_closed)}",
            width=200,
        )
        st.markdown(plain(field.described(task.json_schema)), width="stretch")


def _change_field(task: TaskDraft, field: RepeatingField, is_closed: bool) -> None:
    task.json_schema = field.changed_in(task.json_schema, is_closed)
