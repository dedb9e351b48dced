"""Going to another page, and changing the address, from a button's action."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from ui.state.tab import held, postpone


@dataclass
class Navigation:
    pages: dict[str, st.Page] = field(default_factory=dict)  # By their paths.
    open_page: str | None = None


def go_to(page: str, **query: str) -> None:
    """Opens a page, once the actions are over."""
    postpone(lambda: st.switch_page(held(Navigation).pages[page], query_params=query))


def set_address(**query: str) -> None:
    """Replaces what follows the question mark in the address, once the actions are over."""
    postpone(partial(st.query_params.from_dict, query))


def open_run(page: str, run_id: str) -> None:
    go_to(page, run=run_id)
