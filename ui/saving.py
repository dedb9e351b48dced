"""Changing the catalogue from a page, and saying what happened, with Undo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ParamSpec

import streamlit as st

from common.errors import UserError, explain
from common.i18n import Message, msg, tr
from compare.settings.author import Author
from compare.settings.changes import changes
from compare.settings.keeper import Saved
from ui import session
from ui.language import use_language
from ui.signin import user
from ui.text import plain

P = ParamSpec("P")

MAX_LINES = 6


@dataclass(frozen=True)
class _Notice:
    lines: Sequence[Message]
    failed: bool = False
    saved: Saved | None = None


def guarded(action: Callable[P, object]) -> Callable[P, None]:
    """For a callback. Its failure becomes the notice."""

    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        use_language()
        dismiss()
        try:
            action(*args, **kwargs)
        except Exception as error:
            st.session_state.notice = _Notice([explain(error)], failed=True)

    return call


def author() -> Author:
    """Pages save through this, and never through the keeper itself."""
    workspace = session.workspace()
    return Author(user(), workspace.keeper, workspace.registry)


def announce(*lines: Message) -> None:
    st.session_state.notice = _Notice(lines)


def announce_saved(saved: Saved, heading: Message | None = None, *more: Message) -> None:
    workspace = session.workspace()
    new = workspace.keeper.parse(saved.after)
    try:
        told = changes(workspace.keeper.parse(saved.before), new, workspace.outlooks.known)
    except UserError:  # What it replaced was broken, which is nothing to go back to.
        announce(
            msg("The catalogue works again. The broken file is kept under Settings, Versions.")
        )
    else:
        lines = [heading or msg("Saved. It applies from the next reply."), *told, *more]
        st.session_state.notice = _Notice(lines, saved=saved)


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
    with st.bottom, st.container(horizontal=True, vertical_alignment="center", key="notice"):
        text = f"{plain(notice.lines[0])}\n{bullets(notice.lines[1:])}"
        if notice.failed:
            st.error(text, icon=":material/error:")
        else:
            st.success(text, icon=":material/check:")
        if notice.saved:
            st.button(tr("Undo"), icon=":material/undo:", on_click=undo, args=(notice.saved,))
        st.button(tr("Close"), type="tertiary", on_click=dismiss)


@guarded
def undo(saved: Saved) -> None:
    announce_saved(author().undo(saved), msg("Undone."))
