"""Saying that a damaged history was set aside, on every page, until that has been seen."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from common.errors import UserError
from common.i18n import tr
from history.database import damage_notice
from ui import session
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.widgets import show_warning, side_by_side


def draw_history_notice() -> None:
    database = session.workspace().database
    with suppress(UserError), database.transaction():  # Or the page would find the damage too late.
        pass
    closed: set[Path] = st.session_state.setdefault("closed_history_notices", set())
    for kept in database.unseen_copies():
        if kept not in closed:
            key = f"damaged-{kept.name}"
            with side_by_side():
                show_warning(damage_notice(kept))
                st.button(tr("Close"), key, type="tertiary", on_click=_close, args=(kept,))


@guarded
def _close(kept: Path) -> None:
    """An admin closes it for everyone, so that a member cannot keep it from them."""
    st.session_state.closed_history_notices.add(kept)
    if user().admin:
        session.workspace().database.mark_seen(kept)
