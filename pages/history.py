"""History: stored conversations, speed tests, evaluations, chat timings and ratings."""

from collections.abc import Callable

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from ui.catalogue import current_catalog
from ui.history.conversations import draw_conversations
from ui.history.evaluations import draw_evaluations
from ui.history.speed_tests import draw_speed_tests
from ui.history.timings import draw_timings
from ui.votes.ratings import draw_ratings


def show() -> None:
    catalog = current_catalog()
    views: dict[str, Callable[[Catalog], None]] = {
        tr("Conversations"): draw_conversations,
        tr("Speed tests"): draw_speed_tests,
        tr("Evaluations"): draw_evaluations,
        tr("Chat timings"): draw_timings,
        tr("Ratings"): lambda _: draw_ratings(),
    }
    tabs = st.tabs(list(views), key="history-tab", on_change="rerun")
    for tab, draw in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                draw(catalog)
