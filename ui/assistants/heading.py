"""The top of an opened assistant: what it is, and the buttons that concern all its versions."""

from functools import partial

import streamlit as st

from access.passwords import has_sign_in
from access.roles import ADMINS_ONLY, name_of
from assistants.saved import SavedAssistant
from common.i18n import joined, msg, tr
from ui import session
from ui.assistants.card import chat_button, facts, heading, purpose
from ui.navigation import set_address
from ui.notices import announce
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import delete_button, show_warning, side_by_side


def draw_heading(saved: SavedAssistant) -> None:
    with side_by_side():
        icon = ":material/arrow_back:"
        inputs.button(tr("All assistants"), set_address, icon=icon, type="tertiary")
        st.markdown(heading(saved), width="stretch")
        chat_button(saved.name, key="try-in-chat")
        if has_sign_in():
            _draw_sharing(saved)
        question = tr(
            "Delete “{name}” with all its versions? Programs that ask it will get an error.",
            name=saved.name,
        )
        refusal = None if user().admin else ADMINS_ONLY
        delete_button("assistant", question, _delete, saved.name, refusal=refusal)
    details = plain(joined(*facts(saved)))
    st.markdown(f"{plain(purpose(saved.assistant))}  \n:gray[:small[{details}]]")
    if changed := saved.change_since_scoring():
        show_warning(changed)


def _draw_sharing(saved: SavedAssistant) -> None:
    if not (user().admin and user().owns(saved.owner)):
        st.caption(tr("Shared by {name}", name=name_of(saved.owner)), width="content")
        return
    label, icon = (tr("Shared"), "group") if saved.shared else (tr("Not shared"), "lock")
    with st.popover(label, icon=f":material/{icon}:", type="tertiary", key="sharing"):
        st.markdown(
            tr(
                "Sharing lets everyone who signs in, and programs, use this assistant. That "
                "discloses its instructions, examples and documents. Its rows stay private, "
                "unless you share the run that scored it."
            ),
            width=380,
        )
        shared = Binding(f"shared-{saved.name}", saved.shared, partial(_set_shared, saved.name))
        inputs.toggle(tr("Share with the team"), shared)


def _set_shared(name: str, shared: bool) -> None:
    session.workspace().assistants.set_shared(name, shared, user())


def _delete(name: str) -> None:
    session.workspace().assistants.delete(name, user())
    announce(msg("“{name}” is deleted.", name=name))
    set_address()
