"""Forcing a task's answers, with the form that its expected answers suggest."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from assistants import forms
from assistants.task import Task
from catalog.answer_forms import FORMS, listed_choices
from catalog.fields import label_of
from common.i18n import tr
from scoring import words
from scoring.case import Case
from ui.choose.questions.state import showing
from ui.choose.task.state import change_task, shown_task
from ui.settings_widgets import explanation
from ui.text import plain
from ui.widgets import named, show_warning


def draw_answer_form(task: Task, cases: Sequence[Case]) -> None:
    offers = choices, schema = forms.choices_for(cases), forms.schema_for(cases)
    typed = st.session_state.setdefault("task-forms-typed", {})

    def pick(kind: str) -> None:
        """What was typed for another kind comes back with it."""
        now, (was_listed, was_written) = shown_task(), typed.get(offers, offers)
        typed[offers] = listed, written = now.choices or was_listed, now.json_schema or was_written
        st.session_state["task-form"] = kind
        change_task(
            choices=listed if kind == "choices" else (),
            json_schema=written if kind == "json_schema" else None,
        )

    unfilled = st.session_state.get("task-form", "free")
    kind = "json_schema" if task.json_schema else "choices" if task.choices else unfilled
    kinds = {"free": tr("Not forced")} | {name: str(label_of(name)) for name in FORMS}
    st.segmented_control(
        tr("The answer's form"),
        **named(kinds),
        default=kind,
        required=True,
        label_visibility="collapsed",
        **showing("form", kind, pick),
    )
    if kind == "free":
        if choices or schema:
            offered = kinds["choices" if choices else "json_schema"]
            st.caption(
                tr("Your expected answers have a form. Pick “{kind}” to force it.", kind=offered)
            )
        return
    text = task.json_schema or "" if kind == "json_schema" else "\n".join(task.choices)
    st.text_area(
        plain(explanation(kind)),
        text,
        height=130,
        **showing(f"form-{kind}", text, partial(_take_form, kind)),
    )
    allowed = set(map(words.spelt, task.choices))
    if allowed and (lacking := [one for one in choices if words.spelt(one) not in allowed]):
        show_warning(
            tr("These expected answers are not in the list: {labels}.", labels=", ".join(lacking))
        )


def _take_form(kind: str, typed: str) -> None:
    st.session_state["task-form"] = kind
    if kind == "json_schema":
        change_task(json_schema=typed.strip() or None)
    elif isinstance(listed := listed_choices(typed), list):
        change_task(choices=tuple(map(str, listed)))
