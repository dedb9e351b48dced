"""Questions that the user brings: typed, uploaded, or from a conversation."""

from functools import partial

import streamlit as st

from assistants.task import Task
from common.errors import UserError
from common.i18n import msg, tr
from common.units import MB, size_text
from common.wording import moment_text
from compare.chat.turns import questions_in, turns_from
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from files.documents import Attachment
from files.questions.cases import MAX_BYTES, MAX_CASES, cases_from
from files.questions.conversations import turns_text
from history.conversations import StoredConversation
from ui import session
from ui.choose.draft import ChooseDraft, Intake, ReadingOutcome
from ui.choose.questions.asking import ask_columns, ask_numbering, ask_sheet, show_notes
from ui.choose.questions.reading import read_intake
from ui.choose.task.chosen import task_for
from ui.documents import draw_file_name
from ui.encodings import ask_encoding
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.inputs import Binding
from ui.widgets import show_error

CONVERSATIONS = 100


def draw_typed(draft: ChooseDraft) -> None:
    def take(text: str) -> None:
        draft.typed = Intake(text=text if text.strip() else "")
        read_intake(draft, draft.typed)

    intake = draft.typed
    if intake.questions is None and not intake.text:  # An empty table, to type into.
        intake.questions = QuestionDraft(QuestionSet(tr("My questions"), ()))
    elif intake.questions is None and intake.outcome == ReadingOutcome():
        intake.columns.clear()  # It is from before a reload, so what was unclear is asked again.
        read_intake(draft, intake)
    is_edited = bool(intake.questions and intake.questions.edited)
    inputs.text_area(
        tr("Your questions"),
        Binding("typed-questions", intake.text, take),
        placeholder=tr(
            "One question on each line, or rows copied from a spreadsheet. "
            "You can add the expected answers in the table below."
        ),
        label_visibility="collapsed",
        disabled=is_edited,  # It would replace the edits.
    )
    if not intake.text and not is_edited:
        inputs.button(tr("Use these questions"), lambda: None)  # A click anywhere sends the text.
    _draw_outcome(draft, intake)


def draw_upload(draft: ChooseDraft) -> None:
    def take(name: str, content: bytes) -> None:
        draft.file = Intake(name=name, content=content)
        read_intake(draft, draft.file)

    def remove() -> None:
        draft.file = Intake()

    inputs.upload(
        tr("A file of questions"),
        "questions-file",
        take,
        label_visibility="collapsed",
        max_upload_size=MAX_BYTES // MB + 1,  # In smaller megabytes than ours.
    )
    intake = draft.file
    if intake.name:
        draw_file_name(intake.name, remove)
    if intake.name and intake.questions is None and intake.content is None:
        lost = msg("The questions from {name} were not kept. Bring them again.", name=intake.name)
        show_error(lost)
    if intake.questions is None:
        st.caption(
            tr(
                "XLSX, CSV, TSV, JSONL, YAML or plain lines, up to {size} and {most:,} questions. "
                "Head the columns “question” and “answer”.",
                size=size_text(MAX_BYTES),
                most=MAX_CASES,
            )
        )
    _draw_outcome(draft, intake)


def draw_conversations(draft: ChooseDraft) -> None:
    listed = session.workspace().conversations.latest(user(), CONVERSATIONS)
    if not listed:
        st.info(tr("You have no conversations yet. What you ask in Chat can be used here."))
        return
    names = {stored.id: f"{stored.title} · {moment_text(stored.updated_at)}" for stored in listed}
    picked = draft.chat.name if draft.chat.name in names else None
    inputs.select(
        tr("Conversation"),
        Binding("conversation", picked, partial(_take_conversation, draft)),
        names,
        placeholder=tr("Pick a conversation"),
        label_visibility="collapsed",
    )
    st.caption(
        tr(
            "Each of your messages becomes a question. It is asked after the turns before it, "
            "with the first column's replies."
        )
    )
    _draw_outcome(draft, draft.chat)


def _take_conversation(draft: ChooseDraft, conversation_id: str | None) -> None:
    stored = session.workspace().conversations.get(conversation_id or "", user())
    draft.chat = Intake(name=conversation_id or "")
    if stored is None:
        return
    try:
        draft.chat.questions = QuestionDraft(_questions_in(stored))
    except UserError as error:
        draft.chat.outcome.fault = error.message
    draft.table_open = True


def _questions_in(stored: StoredConversation) -> QuestionSet:
    """Returns a conversation's messages as questions, with its documents as their task."""
    store = session.workspace().conversations
    turns = turns_from(stored, *store.contents(stored.id, user()))
    rows = (
        {
            "prompt": prompt,
            "system_prompt": stored.system_prompt,
            "earlier_turns": turns_text(earlier),
        }
        for prompt, earlier in questions_in(turns)
    )
    next_turns = store.next_turns(stored)
    documents = tuple(map(Attachment.from_json, next_turns.documents if next_turns else ()))
    return QuestionSet(stored.title, cases_from(enumerate(rows, 1)), task=Task(documents=documents))


def _draw_outcome(draft: ChooseDraft, intake: Intake) -> None:
    """Asks about what is ambiguous, and says how the text or the file was read."""
    outcome = intake.outcome
    is_edited = bool(intake.questions and intake.questions.edited)

    def take_encoding(encoding: str | None) -> None:
        intake.columns = {"encoding": encoding} if encoding else {}
        outcome.which_columns = outcome.which_numbering = None
        read_intake(draft, intake)

    if not is_edited:  # Reading it again would replace the edits.
        if intake.content is not None:
            encoding = Binding("encoding", intake.columns.get("encoding"), take_encoding)
            ask_encoding(intake.content, encoding)
        if outcome.which_sheet:
            ask_sheet(draft, intake, outcome.which_sheet)
        if outcome.which_columns:
            ask_columns(draft, intake, outcome.which_columns)
        if outcome.which_numbering:
            ask_numbering(draft, intake, outcome.which_numbering)
    if intake.questions and outcome.reading:
        task = task_for(draft, intake.questions).in_use()
        show_notes(intake, outcome.reading, task, may_change=not is_edited)
    if outcome.fault:
        show_error(outcome.fault)
