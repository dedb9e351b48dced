"""The list of stored conversations."""

from collections.abc import Callable, Iterable
from datetime import datetime

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare import exports
from compare.wording import INTERRUPTED, moment_text
from history.conversations import StoredConversation
from history.records import Record
from ui import session
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import delete_button, in_this_language, paged, side_by_side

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
    _delete_all(store.count(reader))


def _delete_all(count: int) -> None:
    workspace, times = session.workspace(), st.session_state.setdefault("histories-deleted", 0)
    if not count and not workspace.votes.pairs_decided_by(user().voter):
        return
    label, key = tr("Delete all my history"), f"delete-history-{times}"  # A new key closes it.
    with st.popover(label, icon=":material/delete_forever:", type="tertiary", key=key):
        st.text(
            tr(
                "Delete all your conversations ({count}) and their timings? Speed tests and "
                "question sets are shared, and stay.",
                count=count,
            )
        )
        votes_too = st.checkbox(tr("Take my votes out of the ratings too"), key=f"votes-{key}")
        if st.button(tr("Delete for good"), key=f"confirm-{key}", type="primary"):
            workspace.delete_history(user(), votes_too)
            st.session_state["histories-deleted"] += 1
            st.rerun()


def _row(stored: StoredConversation, catalog: Catalog) -> None:
    names = catalog.names()
    models = ", ".join(names.get(column["model"], column["model"]) for column in stored.columns)
    details = plain(f"{moment_text(stored.updated_at)} · {models}")
    interrupted = session.workspace().conversations.interrupted(stored)
    with side_by_side(border=True, key=f"conversation-{stored.id}"):
        st.markdown(f"{plain(stored.title)}  \n:gray[:small[{details}]]", width="stretch")
        if interrupted:
            st.badge(tr("Interrupted"), color="orange", help=str(INTERRUPTED))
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
    workspace, reader = session.workspace(), user()
    st.download_button(
        name,
        in_this_language(lambda: export(stored, workspace.records_to_export(stored, reader))),
        f"abreast-chat-{datetime.fromtimestamp(stored.created_at):%Y%m%d-%H%M}.{suffix}",
        key=f"{suffix}-{stored.id}",
        on_click="ignore",
    )
