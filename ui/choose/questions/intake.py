"""Questions that the user brings: typed, uploaded, or from a conversation."""

from functools import partial

import streamlit as st

from assistants.task import Task
from common.errors import UserError
from common.i18n import msg, tr
from common.wording import moment_text
from compare.chat.turns import questions_in, turns_from
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from files.documents import Attachment
from files.prose import is_document
from files.questions.cases import MAX_CASES, cases_from
from files.questions.conversations import turns_text
from files.questions.reading import require_size
from history.conversations import StoredConversation
from ui import session
from ui.choose.draft import ChooseDraft, ChosenSet, Intake
from ui.choose.questions.asking import ask_numbering, ask_sheet
from ui.choose.questions.chosen import note_if_deleted
from ui.choose.questions.columns import draw_columns
from ui.choose.questions.first_rows import draw_first_questions, draw_first_rows
from ui.choose.questions.reading import read_intake, recall_outcome
from ui.choose.task.documents import take_document, waiting_documents
from ui.documents import UPLOAD_MB, draw_file_name
from ui.encodings import ask_encoding
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import show_error, side_by_side

CONVERSATIONS = 100


def draw_typed(draft: ChooseDraft) -> None:
    def take(text: str) -> None:
        draft.typed = Intake(text=text if text.strip() else "")
        read_intake(draft, draft.typed)

    intake = draft.typed
    if intake.questions is None and not intake.text:  # An empty table, to type into.
        intake.questions = QuestionDraft(QuestionSet(tr("My questions"), ()))
    recall_outcome(draft, intake)
    inputs.text_area(
        tr("Your questions"),
        Binding("typed-questions", intake.text, take),
        placeholder=tr(
            "One question on each line, or rows copied from a spreadsheet. "
            "You can add the expected answers in the table below."
        ),
        label_visibility="collapsed",
        disabled=intake.is_edited,  # It would replace the edits.
    )
    if not intake.text and not intake.is_edited:
        inputs.button(tr("Use these questions"), lambda: None)  # A click anywhere sends the text.
    _draw_outcome(draft, intake)


def draw_upload(draft: ChooseDraft) -> None:
    def take(name: str, content: bytes) -> None:
        if is_document(name, content):
            take_document(draft, name, content)
            if waiting_documents(draft):  # Or a look at the sets would add it to the last one used.
                draft.chosen_set = ChosenSet()
            return
        require_size(len(content))  # Before the draft stores it.
        draft.file = Intake(name=name, content=content)
        read_intake(draft, draft.file)

    def remove() -> None:
        draft.file = Intake()

    intake = draft.file
    recall_outcome(draft, intake)
    if intake.questions:
        note_if_deleted(intake.questions)
    with side_by_side():
        inputs.upload(
            tr("A file of questions"),
            "questions-file",
            take,
            label_visibility="collapsed",
            max_upload_size=UPLOAD_MB,  # A document may be larger than a file of questions.
            width=320 if intake.name else "stretch",
        )
        if intake.name:
            draw_file_name(intake.name, remove)
    if not intake.name and not waiting_documents(draft):
        st.caption(
            tr(
                "An Excel or CSV sheet of past work with its right answers, of up to {most:,} "
                "rows. Or a PDF or Word document to answer questions from.",
                most=MAX_CASES,
            )
        )
    if intake.name and intake.questions is None and intake.content is None:
        lost = msg("The questions from {name} were not kept. Bring them again.", name=intake.name)
        show_error(lost)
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
    """Asks about what is ambiguous, and shows how the text or the file was read."""
    outcome, layout = intake.outcome, intake.outcome.layout

    def take_encoding(encoding: str | None) -> None:
        intake.columns = {"encoding": encoding} if encoding else {}
        outcome.which_numbering = None
        read_intake(draft, intake)

    if not intake.is_edited:  # Reading it again would replace the edits.
        if intake.content is not None:
            encoding = Binding("encoding", intake.columns.get("encoding"), take_encoding)
            ask_encoding(intake.content, encoding)
        if outcome.which_sheet:
            ask_sheet(draft, intake, outcome.which_sheet)
    if draft.source == "file":
        if layout and not intake.is_edited:
            draw_first_rows(layout, outcome.rows)
        elif intake.questions:
            draw_first_questions(intake.questions.rows)
    if layout and layout.has_several_columns:
        draw_columns(draft, intake, layout)
    if outcome.which_numbering and not intake.is_edited:
        ask_numbering(draft, intake, outcome.which_numbering)
    for remark in outcome.remarks:
        st.caption(f":material/info: {plain(remark)}")
    if outcome.fault:
        show_error(outcome.fault)
