"""Questions that the user brings: typed, uploaded, or from a conversation."""

from functools import partial
from pathlib import PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from assistants.task import Task
from common.errors import UserError
from common.i18n import tr
from common.units import MB, size_text
from compare.chat.turns import questions_in, turns_from
from compare.questions.draft import QuestionDraft
from compare.wording import moment_text
from files.questions.cases import MAX_BYTES, MAX_CASES, cases_from
from files.questions.conversations import turns_text
from files.questions.layout import WhichColumns, WhichNumbering, WhichSheet
from files.questions.reading import read_cases, read_text
from history.question_sets import QuestionSet
from ui import session
from ui.choose.questions.asking import ask_columns, ask_numbering, ask_sheet, show_notes
from ui.choose.questions.state import Intake, Picked, choosing, showing
from ui.choose.task.state import take_wordings
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.widgets import if_changed, show_error

CONVERSATIONS = 100


def draw_typed(state: Picked) -> QuestionDraft | None:
    @guarded
    def take(text: str) -> None:
        state.typed = Intake(content=text if text.strip() else "")
        _read(state, state.typed)

    intake = state.typed
    if intake.content and not (
        intake.draft or intake.fault or intake.which_columns or intake.which_numbering
    ):
        _read(
            state, intake
        )  # It comes from before a reload, and something about it is to be asked.
    intake.draft = intake.draft or (None if intake.content else QuestionDraft(_nothing()))
    st.text_area(
        tr("Your questions"),
        intake.content,
        placeholder=tr(
            "One question on each line, or rows copied from a spreadsheet. "
            "You can add the expected answers in the table below."
        ),
        label_visibility="collapsed",
        disabled=bool(intake.draft and intake.draft.edited),  # It would replace the edits.
        **showing("text", intake.content, take),
    )
    if not intake.content and intake.draft and not intake.draft.edited:
        st.button(tr("Use these questions"))  # A click anywhere sends the text.
    return _draw_outcome(state, intake)


def draw_upload(state: Picked) -> QuestionDraft | None:
    @guarded
    def take() -> None:
        file: UploadedFile | None = st.session_state["questions-file"]
        state.file = Intake(file.name, file.getvalue()) if file else Intake()
        _read(state, state.file)

    st.file_uploader(
        tr("A file of questions"),
        label_visibility="collapsed",
        max_upload_size=MAX_BYTES // MB + 1,  # In smaller megabytes than ours.
        key="questions-file",
        on_change=if_changed("questions-file", st.session_state.get("questions-file"), take),
    )
    if not state.file.draft:
        st.caption(
            tr(
                "XLSX, CSV, TSV, JSONL, YAML or plain lines, up to {size} and {most:,} questions. "
                "Head the columns “question” and “answer”.",
                size=size_text(MAX_BYTES),
                most=MAX_CASES,
            )
        )
    return _draw_outcome(state, state.file)


def draw_conversations(state: Picked) -> QuestionDraft | None:
    store = session.workspace().conversations
    listed = {one.id: one for one in store.latest(user(), CONVERSATIONS)}

    @guarded
    def take(chosen: str) -> None:
        one, state.chat = listed[chosen], Intake(chosen)
        turns, to_come = turns_from(one, *store.contents(chosen, user())), store.next_turns(one)
        rows = (
            {
                "prompt": prompt,
                "system_prompt": one.system_prompt,
                "earlier_turns": turns_text(earlier),
            }
            for prompt, earlier in questions_in(turns)
        )
        try:
            task = Task(document=to_come and to_come.document)
            cases = cases_from(enumerate(rows, 1))
            state.chat.draft = QuestionDraft(QuestionSet(one.title, cases, task=task))
        except UserError as error:
            state.chat.fault = error.message
        state.table_open = True

    if not listed:
        st.info(tr("You have no conversations yet. What you ask in Chat can be used here."))
        return None
    st.selectbox(
        tr("Conversation"),
        format_func=lambda key: f"{listed[key].title} · {moment_text(listed[key].updated_at)}",
        placeholder=tr("Pick a conversation"),
        label_visibility="collapsed",
        **choosing("chat", listed, state.chat.name, take),
    )
    st.caption(
        tr(
            "Each of your messages becomes a question. It is asked after the turns before it, "
            "with the first column's replies."
        )
    )
    return _draw_outcome(state, state.chat)


def _nothing() -> QuestionSet:
    return QuestionSet(tr("My questions"), ())


def _read(state: Picked, intake: Intake) -> None:
    intake.draft = intake.fault = intake.reading = None
    if not intake.content and not intake.name:
        return
    try:
        if isinstance(intake.content, str):
            cases = read_text(intake.content, intake.columns)
        else:
            cases = read_cases(intake.name, intake.content, intake.columns)
    except WhichSheet as question:
        intake.which_sheet = question
    except WhichColumns as question:
        intake.fault = question.cause if intake.which_columns else None
        intake.which_columns = intake.which_columns or question
    except WhichNumbering as question:
        intake.which_numbering = question
    except UserError as error:
        intake.fault = error.message
    else:
        intake.reading = cases
        name = PurePath(intake.name).stem.strip() or tr("My questions")
        take_wordings(name, cases.task.wordings)
        intake.draft, state.table_open = (
            QuestionDraft(QuestionSet(name, cases, task=cases.task)),
            True,
        )


def _draw_outcome(state: Picked, intake: Intake) -> QuestionDraft | None:
    read = partial(guarded(_read), state, intake)
    if not (intake.draft and intake.draft.edited):
        if intake.which_sheet:
            ask_sheet(intake, intake.which_sheet, read)
        if intake.which_columns:
            ask_columns(intake, intake.which_columns, read)
        if intake.which_numbering:
            ask_numbering(intake, intake.which_numbering, read)
    if intake.draft and intake.reading:
        show_notes(intake, intake.reading, may_change=not intake.draft.edited)
    if intake.fault:
        show_error(intake.fault)
    return intake.draft
