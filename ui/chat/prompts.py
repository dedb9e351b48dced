"""Where prompts come from: the box at the bottom, the suggestions, and those that wait."""

from functools import partial

import streamlit as st
from streamlit.elements.widgets.chat import ChatInputValue
from streamlit.runtime.uploaded_file_manager import UploadedFile

from assistants.named import saved_in
from catalog.schema import Catalog
from common.digests import digest
from common.errors import UserError
from common.i18n import msg, tr
from compare.chat.conversation import Conversation, require_text
from files.documents import Attachment, read_document
from ui import session
from ui.chat.draft import ChatDraft, shown_conversation
from ui.chat.expectations import has_room
from ui.chat.rows import draw_cell_boxes, with_cells
from ui.documents import UPLOAD_MB, draw_document
from ui.notices import toast, toasting
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import after_actions
from ui.text import plain
from ui.widgets import side_by_side

FEW_DOCUMENTS = 4
DOCUMENTS_PX = 96  # It cuts through the second row, which shows that there are more.
SUGGESTIONS = (
    msg("Explain in three sentences why the sky is blue."),
    msg("Write a polite email that moves a meeting to Friday."),
    msg("Write a Python function that checks for a leap year."),
    msg("用一句话介绍长城。"),
)


@toasting
def _submit(prompt: str) -> None:
    require_text(prompt)
    conversation = shown_conversation()
    if not conversation.waiting:  # A pause ends with the last prompt that it held back.
        conversation.paused = False
    _queue(prompt, conversation)
    _send_waiting(conversation)


@toasting
def _take_message(sent: ChatInputValue) -> None:
    """Queues what was sent from the box, and attaches any files.

    The question is held back if a file is refused, or if a model has no room for them all.
    """
    if not sent.files:
        _submit(sent.text)
        return
    has_question = bool(sent.text.strip())
    if has_question:
        require_text(sent.text)
    conversation = shown_conversation()
    was_paused = conversation.paused and bool(conversation.waiting)
    conversation.paused = True  # Nothing is asked until it is known that the files fit.
    attached = [_attach(conversation, file) for file in sent.files]
    if has_question:
        _queue(sent.text, conversation)
    if (
        all(attached)
        and not was_paused
        and has_room(conversation, session.catalog_with_assistants())
    ):
        _resume()


def _queue(text: str, conversation: Conversation) -> None:
    conversation.waiting.append(with_cells(text, conversation, session.catalog_with_assistants()))


def _attach(conversation: Conversation, file: UploadedFile) -> bool:
    """Attaches the file or says why not, and returns whether it did."""
    try:
        conversation.attach(read_document(file.name, file.getvalue()), user())
    except UserError as error:
        toast(error.message)
        return False
    return True


def _detach(name: str) -> None:
    conversation = shown_conversation()
    conversation.documents = [file for file in conversation.documents if file.name != name]


def _remove(prompt: str) -> None:
    shown_conversation().withdraw(prompt)


def _stop() -> None:
    shown_conversation().stop()


def _resume() -> None:
    conversation = shown_conversation()
    conversation.paused = False
    _send_waiting(conversation)


def _send_waiting(conversation: Conversation) -> None:
    """Has the prompts sent after this run's other clicks, whichever page is drawn next."""
    conversation.together = draft_of(ChatDraft).order == "together"
    after_actions(partial(conversation.send_waiting, user()))


def draw_suggestions(conversation: Conversation, catalog: Catalog) -> None:
    if all(saved_in(catalog, column.model) for column in conversation.columns):
        st.caption(tr("Type a message below, like the ones that it was scored on."))
        return
    st.subheader(tr("Ask one question, and compare the answers"), anchor=False)
    st.caption(tr("Pick the models above. Then type below, or try one of these:"))
    with st.container(horizontal=True):
        for suggestion in map(str, SUGGESTIONS):
            inputs.button(suggestion, _submit, suggestion)


def draw_prompt_box(conversation: Conversation, catalog: Catalog) -> None:
    waiting = list(conversation.waiting)
    with st.bottom:
        with side_by_side():
            if conversation.running:
                inputs.button(tr("Stop"), _stop, icon=":material/stop:", type="primary")
            elif waiting and conversation.paused:
                inputs.button(
                    tr("Send"), _resume, key="go-on", icon=":material/send:", type="primary"
                )
            if waiting:
                _waiting(waiting, conversation.paused)
        if conversation.documents:
            _documents(conversation.documents)
        # page.js follows the answers, and goes to the end as this title changes.
        shown = conversation.id if conversation.turns else ""
        st.html(f'<i id="open-conversation" title="{shown}"></i>')
        inputs.chat_box(
            draw_cell_boxes(conversation, catalog) or tr("Ask all columns"),
            _take_message,
            "prompt",
            accept_file="multiple",
            max_upload_size=UPLOAD_MB,
        )


def _documents(documents: list[Attachment]) -> None:
    """Draws the documents. Many get a box that scrolls, or they would fill a phone's screen."""
    is_many = len(documents) > FEW_DOCUMENTS
    box = st.container(height=DOCUMENTS_PX if is_many else "content", border=is_many)
    with box, side_by_side(key="documents"):
        for document in documents:
            key, remove = f"chat-{digest(document.name)}", partial(_detach, document.name)
            draw_document(document, key, remove, is_one_of_several=len(documents) > 1)


def _waiting(prompts: list[str], paused: bool) -> None:
    with st.container(key="waiting", gap=None):
        for place, prompt in enumerate(prompts):
            if place:
                said = tr("Then: {prompt}", prompt=prompt[:80])
            elif paused:
                said = tr("Not sent yet: {prompt}", prompt=prompt[:80])
            else:
                said = tr("Sent next: {prompt}", prompt=prompt[:80])
            with side_by_side(gap="xsmall"):
                st.caption(plain(" ".join(said.split())), width="content")
                inputs.button(
                    "",
                    _remove,
                    prompt,
                    icon=":material/close:",
                    type="tertiary",
                    help=tr("Do not send this"),
                    key=f"unsend-{place}",
                )
