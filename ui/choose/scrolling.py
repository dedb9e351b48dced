"""Scrolling down to a run's progress, and again to its verdict. `page.js` does that."""

from dataclasses import dataclass

import streamlit as st

from history.records import new_id
from ui.state.tab import held


@dataclass
class _Scrolling:
    request: str = ""  # An id. The browser scrolls when it sees a new one.


def scroll_to_outcome() -> None:
    held(_Scrolling).request = new_id()


def mark_outcome(is_running: bool) -> None:
    """Marks the container `outcome` as the place to scroll to, if this tab has asked for that."""
    if request := held(_Scrolling).request:
        st.html(f'<i id="bring-into-view" title="{request} {is_running}"></i>')
