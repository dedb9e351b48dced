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
class _ShownNotice:
    notice: _Notice | None = None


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
    held(_ShownNotice).notice = _Notice(lines, undo=undo)


def announce_failure(problem: Message) -> None:
    held(_ShownNotice).notice = _Notice([problem], failed=True)


def dismiss() -> None:
    held(_ShownNotice).notice = None


def dismiss_failure() -> None:
    """Takes the notice away if it tells of a failure. One that offers Undo stays."""
    notice = held(_ShownNotice).notice
    if notice and notice.failed:
        dismiss()


def bullets(lines: Sequence[Message], most: int = MAX_LINES) -> str:
    rest = [msg("And {count} more.", count=len(lines) - most)] if len(lines) > most else []
    return "\n".join(f"- {plain(line)}" for line in (*lines[:most], *rest))


def draw_notice() -> None:
    """Draws it at the bottom of the window, where it is seen however far the page is scrolled."""
    notice = held(_ShownNotice).notice
    if notice is None:
        return
    with st.bottom, side_by_side(key="notice"):
        text = f"{plain(notice.lines[0])}\n{bullets(notice.lines[1:])}"
        if notice.failed:
            st.error(text, icon=":material/error:")
        else:
            st.success(text, icon=":material/check:")
        if notice.undo:
            inputs.button(tr("Undo"), notice.undo, icon=":material/undo:")
        inputs.button(tr("Close"), dismiss, type="tertiary")
