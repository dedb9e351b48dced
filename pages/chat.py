"""Chat: one prompt, and up to four models answering side by side."""

import threading

import streamlit as st

from ui import session
from ui.catalogue import current_catalog
from ui.chat.columns import draw_columns, mend_columns
from ui.chat.draft import ChatDraft, keep_conversation, open_conversation
from ui.chat.prompts import draw_prompt_box, draw_suggestions
from ui.chat.toolbar import draw_toolbar
from ui.chat.turns import draw_turns
from ui.live import follow
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.state.drafts import draft_of


def show() -> None:
    catalog = session.catalog_with_assistants(current_catalog())
    conversation = open_conversation(catalog)
    drawn = conversation.drawn = conversation.drawn or threading.Event()
    mend_columns(conversation, catalog)
    conversation.together = draft_of(ChatDraft).order == "together"
    # Each is read once, and in this order, as another thread may end a turn and begin the next.
    waiting = len(conversation.waiting)
    was_running = conversation.running
    if waiting and not (was_running or conversation.paused):
        toasting(conversation.ask_next)(catalog, user())
        st.rerun()
    keep_conversation(conversation)
    draw_toolbar(conversation, catalog)
    awaited = draw_columns(conversation, catalog)
    live = draw_turns(conversation, catalog)
    if not conversation.turns:
        draw_suggestions(conversation, catalog)
    draw_prompt_box(conversation, catalog)
    previews = session.workspace().previews
    if was_running:
        follow(
            live,
            until=lambda: not conversation.running or len(conversation.waiting) != waiting,
            laid_out=drawn.set,
        )
    elif awaited:
        follow([], until=lambda: any(previews.get(entry) for entry in awaited))
