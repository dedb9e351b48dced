"""The first step of Choose: which questions to ask."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from common.errors import UserError
from common.i18n import tr
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from history.question_sets import MAX_NAME, QuestionSet
from ui.choose.questions import intake, sets
from ui.choose.questions.state import Picked, keep_picked, picked, showing, write_address
from ui.choose.questions.table import draw_table
from ui.text import plain
from ui.widgets import show_error, side_by_side


def pick_questions(beside: Callable[[QuestionDraft], None] = lambda _: None) -> QuestionSet | None:
    """The set as it is shown, edits included. It is the same object until something changes."""
    state = picked()
    sources = {
        "sets": (tr("Starter and saved sets"), sets.draw_sets),
        "typed": (tr("Type or paste"), intake.draw_typed),
        "file": (tr("Upload a file"), intake.draw_upload),
        "chat": (tr("From a conversation"), intake.draw_conversations),
    }
    st.segmented_control(
        tr("Where the questions come from"),
        list(sources),
        format_func=lambda source: sources[source][0],
        default=state.source,
        required=True,
        label_visibility="collapsed",
        **showing("source", state.source, partial(setattr, state, "source")),
    )
    with st.container(key=f"questions-from-{state.source}"):
        draft = sources[state.source][1](state)
    if draft:
        _draw_draft(state, draft, beside)
    write_address(state)
    keep_picked(state)
    st.session_state.questions_draft = draft
    return draft.questions if draft else None


def keep(questions: QuestionSet) -> QuestionSet:
    """Stores a set that is not stored yet, and selects it. A starter needs no storing."""
    state = picked()
    if questions.version:
        state.select_saved(questions)
    elif questions.name in starters.names():
        state.select(questions.name, 0)
    else:
        draft: QuestionDraft | None = st.session_state.get("questions_draft")
        shown = draft if draft and draft.questions is questions else None
        questions = sets.save(state, shown, questions)
    write_address(state)
    return questions


def _draw_draft(
    state: Picked, draft: QuestionDraft, beside: Callable[[QuestionDraft], None]
) -> None:
    with side_by_side():
        switch = showing("open", state.table_open, partial(setattr, state, "table_open"))
        st.toggle(tr("Show and edit"), state.table_open, **switch)
        beside(draft)
        if draft.questions:
            st.caption(plain(_summary(draft.questions)), width="content")
    if state.table_open:
        draw_table(draft)
    if draft.fault:
        show_error(draft.fault)
    if draft.edited or (draft.questions and _is_unsaved(draft.questions)):
        _draw_saving(state, draft)


def _is_unsaved(questions: QuestionSet) -> bool:
    return not questions.version and questions.name not in starters.names()


def _summary(questions: QuestionSet) -> str:
    scored = sum(case.check is not None for case in questions.cases)
    counts = tr(
        "Questions: {count:,} ({scored:,} checked, {open:,} open)",
        count=len(questions.cases),
        scored=scored,
        open=len(questions.cases) - scored,
    )
    return f"{counts} · {tr('Not saved yet')}" if _is_unsaved(questions) else counts


def _draw_saving(state: Picked, draft: QuestionDraft) -> None:
    is_next = draft.original.version and draft.name == draft.original.name
    with side_by_side():
        st.text_input(
            tr("Name of the set"),
            draft.name[:MAX_NAME],
            max_chars=MAX_NAME,
            label_visibility="collapsed",
            icon=":material/label:",
            width=380,
            **showing("name", draft.name[:MAX_NAME], draft.rename),
        )
        saving = st.button(
            tr("Save as a new version") if is_next else tr("Save the set"),
            icon=":material/save:",
            disabled=not draft.questions,
            help=tr("Everyone who uses this dashboard can see saved sets."),
            key="questions-save",
        )
        if draft.edited:
            st.button(tr("Discard the edits"), type="tertiary", on_click=draft.reset)
    if saving and draft.questions:
        try:
            sets.save(state, draft, replace(draft.questions, name=draft.name))
        except UserError as error:
            show_error(error.message)
        else:
            st.rerun()
