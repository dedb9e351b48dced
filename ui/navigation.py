"""Going to another page, and changing the address, from a button's action."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from ui.state.tab import held, postpone


@dataclass
class Navigation:
    pages: dict[str, st.Page] = field(default_factory=dict)  # By their paths.
    open_page: str | None = None
    new_address: dict[str, str] | None = None  # Until a run has drawn the whole page for it.


def go_to(page: str, **query: str) -> None:
    """Opens a page, once the actions are over."""
    held(Navigation).new_address = None
    postpone(lambda: st.switch_page(held(Navigation).pages[page], query_params=query))


def set_address(**query: str) -> None:
    """Replaces what follows the question mark in the address, once the actions are over."""
    held(Navigation).new_address = query


@contextmanager
def at_new_address() -> Iterator[None]:
    """Wraps the drawing of a page, and first writes any address that an action has set.

    A second click can end this run, and the next then comes with the browser's old address. So
    the new one is kept until a run gets to its end.
    """
    address = held(Navigation).new_address
    if address is not None:
        st.query_params.from_dict(address)
    try:
        yield
    except Exception:  # The page shows it. Streamlit ends a run with a `BaseException`.
        _forget(address)
        raise
    _forget(address)


def _forget(address: dict[str, str] | None) -> None:
    navigation = held(Navigation)
    if navigation.new_address is address:  # A later run's action may have set another.
        navigation.new_address = None


def open_run(page: str, run_id: str) -> None:
    go_to(page, run=run_id)
