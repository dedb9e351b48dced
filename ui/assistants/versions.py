"""An assistant's versions, and putting an earlier one back."""

from functools import partial

import streamlit as st

from access.roles import ADMINS_ONLY
from assistants.saved import SavedAssistant
from common.i18n import joined, msg, tr
from common.wording import moment_text
from compare.wording import engine_text
from ui import session
from ui.assistants.card import facts
from ui.navigation import open_run
from ui.notices import announce
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.widgets import paged, side_by_side


def draw_versions(newest: SavedAssistant) -> None:
    versions = session.workspace().assistants.versions(newest.name)
    paged(
        f"versions-of-{newest.name}",
        lambda limit, offset: versions[offset : offset + limit],
        partial(_draw_version, newest=newest.version),
    )


def _draw_version(saved: SavedAssistant, newest: int) -> None:
    number = saved.version
    title = tr("Version {number}, {moment}", number=number, moment=moment_text(saved.saved_at))
    in_use = f" &nbsp; :green-badge[{tr('In use')}]" if number == newest else ""
    details = plain(joined(*facts(saved)))
    box = st.container(border=True, key=f"version-{number}", gap="xsmall")
    with box, side_by_side():
        st.markdown(f"**{plain(title)}**{in_use}", width="stretch")
        if saved.evaluation_id and saved.may_see_rows:
            label, key = tr("See how it was scored"), f"scored-{number}"
            inputs.button(label, open_run, "choose", saved.evaluation_id, key=key, type="tertiary")
        if number != newest:
            inputs.button(
                tr("Put it back"),
                _put_back,
                saved.name,
                number,
                key=f"put-back-{number}",
                disabled=not user().admin,
                help=None if user().admin else str(ADMINS_ONLY),
            )
    entry = saved.assistant.entry
    engine = engine_text(entry.backend, entry.engine.precision)
    box.markdown(f":gray[:small[{details}]]", help=plain(engine), width="content")


def _put_back(name: str, version: int) -> None:
    newest = session.workspace().assistants.put_back(name, version, user())
    announce(
        msg("Version {old} is in use again, as version {new}.", old=version, new=newest.version)
    )
