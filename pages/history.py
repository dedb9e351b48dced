"""History: stored conversations, speed tests and chat timings."""

import streamlit as st

from common.i18n import tr
from ui.catalogue import current_catalog
from ui.stored.conversations import draw_conversations
from ui.stored.runs import draw_runs
from ui.stored.timings import draw_timings


def show() -> None:
    catalog = current_catalog()
    views = {
        tr("Conversations"): draw_conversations,
        tr("Speed tests"): draw_runs,
        tr("Chat timings"): draw_timings,
    }
    tabs = st.tabs(list(views), key="history-tab", on_change="rerun")
    for tab, draw in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                draw(catalog)
