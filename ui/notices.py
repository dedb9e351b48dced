"""Saying what came of a click: in a notice that stays at the bottom, or in a passing toast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ParamSpec

import streamlit as st

from common.errors import UserError, explain
from common.i18n import Message, msg, tr
from ui.language import use_language
from ui.text import plain
from ui.widgets import side_by_side

P = ParamSpec("P")
MAX_LINES = 6


@dataclass(frozen=True)
class _Notice:
    lines: Sequence[Message]
    failed: bool = False
    undo: Callable[[], None] | None = None


def guarded(action: Callable[P, object]) -> Callable[P, None]:
    """For a callback on a page that draws the notice. Its failure becomes the notice."""

    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        use_language()
        dismiss()
        try:
            action(*args, **kwargs)
        except Exception as error:
            st.session_state.notice = _Notice([explain(error)], failed=True)

    return call


def toasting(action: Callable[P, object]) -> Callable[P, None]:
    """For a callback on any page. Its failure becomes a toast."""

    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        use_language()
        try:
            action(*args, **kwargs)
        except UserError as error:
            toast(error.message)

    return call


def toast(problem: Message) -> None:
    st.toast(plain(problem), icon=":material/error:", duration="long")


def announce(*lines: Message, undo: Callable[[], None] | None = None) -> None:
    st.session_state.notice = _Notice(lines, undo=undo)


def dismiss() -> None:
    st.session_state.pop("notice", None)


def bullets(lines: Sequence[Message], most: int = MAX_LINES) -> str:
    rest = [msg("And {count} more.", count=len(lines) - most)] if len(lines) > most else []
    return "\n".join(f"- {plain(line)}" for line in (*lines[:most], *rest))


def draw_notice() -> None:
    """At the bottom of the window, where it is seen however far the page is scrolled."""
    notice: _Notice | None = st.session_state.get("notice")
    if notice is None:
        return
    with st.bottom, side_by_side(key="notice"):
        text = f"{plain(notice.lines[0])}\n{bullets(notice.lines[1:])}"
        if notice.failed:
            st.error(text, icon=":material/error:")
        else:
            st.success(text, icon=":material/check:")
        if notice.undo:
            st.button(tr("Undo"), icon=":material/undo:", on_click=notice.undo)
        st.button(tr("Close"), type="tertiary", on_click=dismiss)
