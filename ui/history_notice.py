"""Saying that a damaged history was set aside, on every page, until that has been seen."""

from contextlib import suppress
from dataclasses import dataclass, field

from common.errors import UserError
from common.i18n import tr
from history.database import damage_notice
from ui import session
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.tab import held
from ui.widgets import show_warning, side_by_side


@dataclass
class _ClosedNotices:
    file_names: set[str] = field(default_factory=set)


def draw_history_notice() -> None:
    database = session.workspace().database
    with suppress(UserError), database.transaction():  # Or the page would find the damage too late.
        pass
    for copy in database.unseen_copies():
        if copy.name not in held(_ClosedNotices).file_names:
            with side_by_side():
                show_warning(damage_notice(copy))
                key = f"damaged-{copy.name}"
                inputs.button(tr("Close"), _close, copy.name, key=key, type="tertiary")


def _close(file_name: str) -> None:
    """Hides the notice in this tab. Only an admin hides it for everyone, so that admins see it."""
    held(_ClosedNotices).file_names.add(file_name)
    database = session.workspace().database
    if user().admin:
        database.mark_seen(database.file.with_name(file_name))
