"""The list of stored conversations."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from common.wording import moment_text
from compare.chat.columns import column_names
from compare.chat.exports import conversation_json, conversation_text
from compare.wording import INTERRUPTED
from history.conversations import StoredConversation
from history.records import Record
from ui import session
from ui.chat.draft import go_to_conversation
from ui.history.draft import HistoryDraft
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.downloads import download_button
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import delete_button, paged, side_by_side

MAX_SEARCH = 100

Export = Callable[[StoredConversation, Iterable[Record]], bytes]


def draw_conversations(catalog: Catalog) -> None:
    store, reader = session.workspace().conversations, user()
    words = inputs.text(
        tr("Search"),
        inputs.field(draft_of(HistoryDraft), "search"),
        placeholder=tr("Search questions, answers and model names"),
        icon=":material/search:",
        label_visibility="collapsed",
        max_chars=MAX_SEARCH,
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


@dataclass
class _Deletions:
    count: int = 0  # In the key of the popover that asks, as only a new key closes it.


def _delete_all(count: int) -> None:
    workspace, draft = session.workspace(), draft_of(HistoryDraft)
    private_count = workspace.count_private_work()
    if not (count or private_count or workspace.votes.pairs_decided_by(user().voter)):
        return
    label, key = tr("Delete all my history"), f"delete-history-{held(_Deletions).count}"
    with st.popover(label, icon=":material/delete_forever:", type="tertiary", key=key):
        st.text(
            tr(
                "Delete all your conversations ({count}) and their timings? Runs and "
                "question sets stay.",
                count=count,
            )
        )
        if private_count:
            inputs.checkbox(
                tr(
                    "Delete my runs, sets and assistants that are not shared too ({count})",
                    count=private_count,
                ),
                inputs.field(draft, "delete_private_work_too"),
            )
        if workspace.assistants.count_private():
            st.caption(
                tr(
                    "Your unsaved corrections go with them. A shared assistant stays, but nobody "
                    "can see or correct its private rows afterwards."
                )
            )
        votes_too = inputs.field(draft, "delete_votes_too")
        inputs.checkbox(tr("Take my votes out of the ratings too"), votes_too)
        inputs.button(tr("Delete for good"), _delete_history, key=f"confirm-{key}", type="primary")


def _delete_history() -> None:
    draft = draft_of(HistoryDraft)
    if draft.delete_private_work_too:
        session.workspace().delete_private_work()
    session.workspace().delete_history(user(), draft.delete_votes_too)
    draft.delete_votes_too = draft.delete_private_work_too = False
    held(_Deletions).count += 1


def _row(stored: StoredConversation, catalog: Catalog) -> None:
    models = " · ".join(column_names(stored.columns, catalog.names()))
    details = plain(f"{moment_text(stored.updated_at)} · {models}")
    interrupted = session.workspace().conversations.interrupted(stored)
    with side_by_side(border=True, key=f"conversation-{stored.id}"):
        st.markdown(f"{plain(stored.title)}  \n:gray[:small[{details}]]", width="stretch")
        if interrupted:
            st.badge(tr("Interrupted"), color="orange", help=str(INTERRUPTED))
        hint = tr("Read it, or go on with it, in Chat.")
        inputs.button(tr("Open"), go_to_conversation, stored.id, key=f"open-{stored.id}", help=hint)
        with st.popover(tr("Export"), icon=":material/download:", type="tertiary"):
            _download(tr("Text"), "txt", conversation_text, stored)
            _download(tr("Everything (JSON)"), "json", conversation_json, stored)
        question = tr("Delete this conversation and its timings?")
        delete_button(stored.id, question, _delete, stored.id)


def _delete(conversation_id: str) -> None:
    session.workspace().delete_conversation(conversation_id, user())


def _download(name: str, suffix: str, export: Export, stored: StoredConversation) -> None:
    download_button(
        name,
        lambda: export(stored, session.workspace().records_to_export(stored, user())),
        f"abreast-chat-{datetime.fromtimestamp(stored.created_at):%Y%m%d-%H%M}.{suffix}",
        key=f"{suffix}-{stored.id}",
        icon=None,
    )
