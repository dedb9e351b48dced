"""The catalogue's kept versions, each with what it changed."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import streamlit as st

from access.roles import ADMINS_ONLY
from catalog.saving import text_of
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import Message, msg, tr
from common.wording import moment_text
from history.catalog_versions import Version
from manage.settings.catalog_store import Saved
from manage.settings.changes import changes
from ui import session
from ui.notices import bullets
from ui.saving import announce_saved, catalog_editor, undo
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.widgets import paged, side_by_side

Parse = Callable[[bytes], Catalog]

ORIGINS = {
    "saved": msg("Saved in Abreast"),
    "found": msg("Written outside Abreast"),
    "broken": msg("A broken file, which was replaced"),
}


def draw_versions() -> None:
    catalog_store = session.workspace().catalog_store
    st.caption(tr("Undo takes back one change. Restore goes back to a whole version."))
    parse = cache(catalog_store.parse)  # Rows share versions.
    row = partial(_row, now=catalog_store.content(), parse=parse)
    paged("versions-page", catalog_store.versions.latest, row)


def _row(version: Version, now: bytes, parse: Parse) -> None:
    catalog_store = session.workspace().catalog_store
    usable = version.origin != "broken"
    earlier = catalog_store.versions.last_good(before=version) if usable else None
    with st.container(border=True, key=f"version-{version.id}"):
        with side_by_side():
            heading = f"**{moment_text(version.created_at)}** · {plain(ORIGINS[version.origin])}"
            same = f" :green-badge[{tr('Same as now')}]" if version.content == now else ""
            st.markdown(heading + same, width="stretch")
            if earlier and earlier.content != version.content:
                take_back = partial(undo, Saved(earlier.content, version.content))
                allowed = _may_go(version.content, earlier.content, parse)
                _button(tr("Undo"), f"undo-{version.id}", allowed, take_back)
            if usable and not same:
                restore = partial(_restore, now, version.content)
                allowed = _may_go(now, version.content, parse)
                _button(tr("Restore"), f"restore-{version.id}", allowed, restore)
            hidden = not (usable or user().admin)  # A broken file may hold a pasted key.
            key = f"view-{version.id}"
            view = st.popover(
                tr("Its text"), type="tertiary", key=key, on_change="rerun", disabled=hidden
            )
            if view.open and not hidden:
                view.code(text_of(version.content), language="yaml")
        if earlier:
            st.markdown(bullets(_changes(earlier, version, parse)))


def _may_go(old: bytes, new: bytes, parse: Parse) -> bool:
    with suppress(UserError):
        return catalog_editor().may_go(parse(old), parse(new))
    return user().admin


def _button(label: str, key: str, allowed: bool, action: Callable[[], None]) -> None:
    reason = None if allowed else str(ADMINS_ONLY)
    inputs.button(label, action, key=key, help=reason, disabled=not allowed)


def _changes(earlier: Version, version: Version, parse: Parse) -> list[Message]:
    try:
        return changes(parse(earlier.content), parse(version.content))
    except UserError as error:  # It may name a backend that is gone.
        return [error.message]


def _restore(seen: bytes, wanted: bytes) -> None:
    announce_saved(catalog_editor().restore(seen, wanted), msg("Restored."))
