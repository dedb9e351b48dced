"""Where prompts come from: the box at the bottom, the suggestions, and those that wait."""

from contextlib import suppress

import streamlit as st
from streamlit.elements.widgets.chat import ChatInputValue

from common.i18n import msg, tr
from compare.chat.conversation import Conversation, require_text
from files.documents import read_document
from ui import session
from ui.chat.draft import shown_conversation
from ui.chat.expectations import has_room
from ui.documents import UPLOAD_MB, draw_document
from ui.notices import toasting
from ui.state import inputs
from ui.text import plain
from ui.widgets import side_by_side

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
    conversation.waiting.append(prompt)


@toasting
def _take_message(sent: ChatInputValue) -> None:
    """Queues what was sent from the box, and attaches any file.

    The question is held back if the file is refused, or if a model has no room for it.
    """
    conversation = shown_conversation()
    if sent.text.strip() or not sent.files:
        _submit(sent.text)
    for file in sent.files:
        was_paused = conversation.paused
        conversation.paused = bool(conversation.waiting)  # It stays so if the file is refused.
        conversation.document = read_document(file.name, file.getvalue())
        if not was_paused and has_room(conversation, session.catalog_in_use()):
            conversation.paused = False


def _detach() -> None:
    shown_conversation().document = None


def _remove(prompt: str) -> None:
    with suppress(ValueError):  # It has been asked meanwhile.
        shown_conversation().waiting.remove(prompt)


def _stop() -> None:
    shown_conversation().stop()


def _go_on() -> None:
    shown_conversation().paused = False


def draw_suggestions() -> None:
    st.subheader(tr("Ask one question, and compare the answers"), anchor=False)
    st.caption(tr("Pick the models above. Then type below, or try one of these:"))
    with st.container(horizontal=True):
        for suggestion in map(str, SUGGESTIONS):
            inputs.button(suggestion, _submit, suggestion)


def draw_prompt_box(conversation: Conversation) -> None:
    waiting = list(conversation.waiting)
    with st.bottom:
        with side_by_side():
            if conversation.running:
                inputs.button(tr("Stop"), _stop, icon=":material/stop:", type="primary")
            elif waiting and conversation.paused:
                inputs.button(
                    tr("Send"), _go_on, key="go-on", icon=":material/send:", type="primary"
                )
            if waiting:
                _waiting(waiting, conversation.paused)
            if conversation.document:
                draw_document(conversation.document, "chat", _detach)
        # page.js follows the answers, and goes to the end as this title changes.
        shown = conversation.id if conversation.turns else ""
        st.html(f'<i id="open-conversation" title="{shown}"></i>')
        label = tr("Ask all columns")
        inputs.chat_box(label, _take_message, "prompt", accept_file=True, max_upload_size=UPLOAD_MB)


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
