"""The first step of Choose: which questions to ask."""

from dataclasses import dataclass, replace

import streamlit as st

from access.passwords import has_sign_in
from common.i18n import tr
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import MAX_NAME, QuestionSet
from ui.choose.draft import ChooseDraft, Intake
from ui.choose.questions import intake, sets
from ui.choose.questions.chosen import (
    choose_version,
    chosen_questions,
    is_unsaved,
    save_set,
    stored_sets,
)
from ui.choose.questions.columns import draw_header_row, draw_rarer_columns, may_have_header
from ui.choose.questions.first_rows import draw_first_questions
from ui.choose.questions.table import draw_table
from ui.choose.task.chosen import task_for
from ui.choose.task.documents import draw_waiting_documents, waiting_documents
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.text import plain
from ui.widgets import fold, show_error, side_by_side

_EDITED_IN_VIEW = ("typed", "chat")  # Their answers are typed into the table.


@dataclass
class _Address:
    has_been_read: bool = False


def draw_questions(draft: ChooseDraft) -> None:
    _read_address(draft)
    sources = {
        "file": (tr("Upload a file"), intake.draw_upload),
        "typed": (tr("Type or paste"), intake.draw_typed),
        "sets": (tr("Starter and saved sets"), sets.draw_sets),
        "chat": (tr("From a conversation"), intake.draw_conversations),
    }
    source = inputs.segments(
        tr("Where the questions come from"),
        inputs.field(draft, "source"),
        {source: label for source, (label, _) in sources.items()},
        label_visibility="collapsed",
    )
    _, draw_source = sources[source]
    above = st.container()  # Filled last, when it is known whether there are questions.
    with st.container(key=f"questions-from-{source}"):
        draw_source(draft)
    questions = chosen_questions(draft)
    with st.container():
        if questions:
            _draw_chosen(draft, questions)
    _draw_more(draft, questions)
    with above:
        _ask_for_questions(draft, questions)
    _write_address(draft)


def _read_address(draft: ChooseDraft) -> None:
    """Picks the set that the address names, when a tab first comes to the page."""
    address, named = held(_Address), st.query_params.get("set")
    if named and not address.has_been_read:
        number = st.query_params.get("version", "")[:9]
        if version := stored_sets().version_with(named):
            choose_version(draft, version)
        else:
            draft.choose_set(named, int(number) if number.isdecimal() else 0)
    address.has_been_read = True


def _write_address(draft: ChooseDraft) -> None:
    """Names a stored set by its id, as its name may be private and a browser keeps addresses."""
    chosen = draft.chosen_set
    named = chosen.name if chosen.name in starters.names() else chosen.id
    st.query_params.pop("version", None)
    if not named or draft.source != "sets":
        st.query_params.pop("set", None)
    elif st.query_params.get("set") != named:
        st.query_params["set"] = named


def _ask_for_questions(draft: ChooseDraft, questions: QuestionDraft | None) -> None:
    """Says what comes next to someone who has brought only a document."""
    if not (questions and questions.rows) and waiting_documents(draft):
        draw_waiting_documents(draft)
        st.markdown(
            tr(
                "The models will answer from this. Now bring some questions about it, "
                "with their right answers: upload a sheet, or type them."
            )
        )


def _draw_chosen(draft: ChooseDraft, questions: QuestionDraft) -> None:
    if draft.source in _EDITED_IN_VIEW:
        draw_table(questions)
    elif draft.source == "sets":
        draw_first_questions(questions.rows)
    with side_by_side():
        if questions.questions:
            st.caption(plain(_summary(questions.questions)), width="content")
        if questions.edited:
            inputs.button(tr("Discard the edits"), _discard_edits, type="tertiary")
    if questions.fault:
        show_error(questions.fault)


def _draw_more(draft: ChooseDraft, questions: QuestionDraft | None) -> None:
    """Draws the fold with the rarer columns, the header, the table to edit and the set's name."""
    brought = draft.intake
    if not (questions and (questions.rows or questions.edited)) and not brought.outcome.rows:
        return
    label = tr("More about the file") if draft.source == "file" else tr("More about the questions")
    if (opened := fold(label, "more-questions")) is None:
        return
    with opened:
        _draw_layout(draft, brought)
        if questions and draft.source not in _EDITED_IN_VIEW:
            with st.container():
                draw_table(questions)
        if questions and (questions.edited or is_unsaved(questions.original)):
            _draw_saving(questions)


def _draw_layout(draft: ChooseDraft, brought: Intake) -> None:
    layout = brought.outcome.layout
    with st.container(horizontal=True):
        if may_have_header(brought):
            draw_header_row(draft, brought)
        if layout and layout.has_several_columns:
            draw_rarer_columns(draft, brought, layout)


def _summary(questions: QuestionSet) -> str:
    count = len(questions.cases)
    scored = sum(case.check is not None for case in questions.cases)
    if scored == count:
        counts = tr("Rows: {count:,}, all with a right answer", count=count)
    elif scored:
        counts = tr(
            "Rows: {count:,}, {some:,} of them with a right answer", count=count, some=scored
        )
    else:
        counts = tr("Rows: {count:,}, none with a right answer", count=count)
    if is_unsaved(questions):
        return f"{counts} · {tr('They will be saved when you press Measure')}"
    return counts


def _draw_saving(questions: QuestionDraft) -> None:
    is_next_version = questions.original.version and questions.name == questions.original.name
    with side_by_side():
        inputs.text(
            tr("Name of the set"),
            Binding("set-name", questions.name[:MAX_NAME], questions.rename),
            max_chars=MAX_NAME,
            label_visibility="collapsed",
            icon=":material/label:",
            width=380,
        )
        inputs.button(
            tr("Save as a new version") if is_next_version else tr("Save the set"),
            _save,
            icon=":material/save:",
            disabled=not questions.questions,
            help=tr("Only you see a saved set until you share it.") if has_sign_in() else None,
            key="questions-save",
        )


def _save() -> None:
    draft = draft_of(ChooseDraft)
    chosen = chosen_questions(draft)
    if chosen and chosen.questions:  # Otherwise the page says what is wrong with them.
        task_for(draft, chosen)  # So that the task follows the questions to their new name.
        save_set(draft, replace(chosen.questions, name=chosen.name))


def _discard_edits() -> None:
    if chosen := chosen_questions(draft_of(ChooseDraft)):
        chosen.reset()
