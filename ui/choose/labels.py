"""Each label's precision and recall, and which label a model took for which."""

from collections.abc import Sequence

import streamlit as st

from compare.reports.confusion import EXPLANATION, confusions_in
from compare.verdict.scorecards import Scorecard
from scoring.labels import FEW_LABELS
from ui.text import plain
from ui.widgets import grid, text_table


def draw_labels(cards: Sequence[Scorecard]) -> None:
    confusions = confusions_in(cards)
    if not confusions:
        return
    st.caption(plain(EXPLANATION))
    are_narrow = all(len(confusion.labels) <= FEW_LABELS // 2 for confusion in confusions)
    for confusion in grid(confusions, columns=2 if are_narrow else 1):
        st.markdown(f"**{plain(confusion.heading)}**")
        for rows in confusion.tables():
            text_table(rows)
