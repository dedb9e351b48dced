"""Saying what came of a click: in a notice that stays at the bottom, or in a passing toast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ParamSpec

import streamlit as st

from common.errors import UserError
from common.i18n import Message, msg, tr
from ui.state import inputs
from ui.state.tab import held, postpone
from ui.text import plain
from ui.widgets import side_by_side

P = ParamSpec("P")
MAX_LINES = 6


@dataclass(frozen=True)
class _Notice:
    lines: Sequence[Message]
    failed: bool = False
    undo: Callable[[], None] | None = None


@dataclass
class _ShownNotices:
    # It outlasts other clicks on the page and what they lead to, so that its Undo stays at hand.
    undoable: _Notice | None = None
    latest: _Notice | None = None


def toasting(action: Callable[P, object]) -> Callable[P, None]:
    """Makes an action tell of a refusal in a toast, where a notice would cover the chat box."""

    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            action(*args, **kwargs)
        except UserError as error:
            toast(error.message)

    return call


def toast(problem: Message) -> None:
    postpone(partial(st.toast, plain(problem), icon=":material/error:", duration="long"))


def announce(*lines: Message, undo: Callable[[], None] | None = None) -> None:
    shown = held(_ShownNotices)
    if undo:
        shown.undoable, shown.latest = _Notice(lines, undo=undo), None
    else:
        shown.latest = _Notice(lines)


def announce_failure(problem: Message) -> None:
    held(_ShownNotices).latest = _Notice([problem], failed=True)


def dismiss() -> None:
    """Takes away what came of the last click, unless it offers Undo."""
    held(_ShownNotices).latest = None


def dismiss_all() -> None:
    shown = held(_ShownNotices)
    shown.undoable = shown.latest = None


def dismiss_failure() -> None:
    """Takes the notice away if it tells of a failure."""
    notice = held(_ShownNotices).latest
    if notice and notice.failed:
        dismiss()


def bullets(lines: Sequence[Message], most: int = MAX_LINES) -> str:
    rest = [msg("And {count} more.", count=len(lines) - most)] if len(lines) > most else []
    return "\n".join(f"- {plain(line)}" for line in (*lines[:most], *rest))


def draw_notice() -> None:
    """Draws the notices at the bottom of the window, where no scrolling hides them."""
    shown = held(_ShownNotices)
    notices = [notice for notice in (shown.undoable, shown.latest) if notice]
    if notices:
        with st.bottom, st.container(key="notice", gap="xsmall"):
            for notice in notices:
                _draw(notice)


def _draw(notice: _Notice) -> None:
    with side_by_side():
        text = f"{plain(notice.lines[0])}\n{bullets(notice.lines[1:])}"
        if notice.failed:
            st.error(text, icon=":material/error:")
        else:
            st.success(text, icon=":material/check:")
        if notice.undo:
            inputs.button(tr("Undo"), notice.undo, icon=":material/undo:")
            inputs.button(tr("Close"), dismiss_all, type="tertiary", key="close-undoable")
        else:
            inputs.button(tr("Close"), dismiss, type="tertiary")
