"""The list of stored conversations."""

from collections.abc import Callable, Iterable
from datetime import datetime

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare import exports
from compare.wording import moment_text
from history.conversations import StoredConversation
from history.records import Record
from ui import session
from ui.signin import user
from ui.text import plain
from ui.widgets import delete_button, in_this_language, paged

MAX_SEARCH = 100

Export = Callable[[StoredConversation, Iterable[Record]], bytes]


def draw_conversations(catalog: Catalog) -> None:
    store, reader = session.workspace().conversations, user()
    words = st.text_input(
        tr("Search"),
        placeholder=tr("Search questions, answers and model names"),
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=MAX_SEARCH,
        key="search",
        persist_state="session",
    ).split()
    found = paged(
        f"conversations-page-{words}",
        lambda limit, offset: store.latest(reader, limit, offset, words),
        lambda stored: _row(stored, catalog),
    )
    if not found and words:
        st.info(tr("No conversation has all of those words."))
    elif not found:
        st.info(tr("Your conversations will be listed here."))


def _row(stored: StoredConversation, catalog: Catalog) -> None:
    names = catalog.names()
    models = ", ".join(names.get(seat["model"], seat["model"]) for seat in stored.seats)
    details = plain(f"{moment_text(stored.updated_at)} · {models}")
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", key=f"conversation-{stored.id}"
    ):
        st.markdown(f"{plain(stored.title)}  \n:gray[:small[{details}]]", width="stretch")
        help_text = tr("Read it, or go on with it, in Chat.")
        if st.button(tr("Open"), key=f"open-{stored.id}", help=help_text):
            session.open_conversation(stored.id)
        with st.popover(tr("Export"), icon=":material/download:", type="tertiary"):
            _download(tr("Text"), "txt", exports.conversation_text, stored)
            _download(tr("Everything (JSON)"), "json", exports.conversation_json, stored)
        if delete_button(stored.id, tr("Delete this conversation and its timings?")):
            session.workspace().delete_conversation(stored.id, user())
            st.rerun()


def _download(name: str, suffix: str, export: Export, stored: StoredConversation) -> None:
    store, reader = session.workspace().conversations, user()
    st.download_button(
        name,
        in_this_language(lambda: export(stored, store.records(stored.id, reader))),
        f"abreast-chat-{datetime.fromtimestamp(stored.created_at):%Y%m%d-%H%M}.{suffix}",
        key=f"{suffix}-{stored.id}",
        on_click="ignore",
    )
