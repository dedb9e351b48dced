"""The catalogue's own text, checked before it is saved."""

from contextlib import suppress

import streamlit as st

from catalog.saving import in_the_form_of, require_text, text_of
from common.errors import UserError
from common.i18n import tr
from compare.cost import refusal
from manage.settings.changes import changes
from ui import session
from ui.notices import bullets, guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only
from ui.text import plain
from ui.widgets import show_error

TEXT, BASE, KEPT = "yaml-text", "yaml-base", "kept-yaml"


def draw_yaml() -> None:
    workspace, state = session.workspace(), st.session_state
    now, good = workspace.catalog_store.content(), workspace.catalog_store.last_good
    if locked := admins_only():  # A broken file may hold a key that was pasted by mistake.
        now = good.content if good else b""
    try:
        require_text(now)
    except UserError as error:
        show_error(error.message)
        return
    if TEXT not in state and state.get(KEPT) and not locked:
        state[BASE], state[TEXT] = state[KEPT]
    if BASE not in state or TEXT not in state or not _is_edited():
        state[BASE] = state[TEXT] = text_of(now)
    state[KEPT] = [state[BASE], state[TEXT]] if _is_edited() else None
    st.text_area(
        plain(workspace.catalog_file),
        key=TEXT,
        height=460,
        disabled=locked,
        persist_state="session",
        help=tr("It is checked when you click outside it, and saved only if it is valid."),
    )
    if _is_edited():
        _draw_check(changed_elsewhere=text_of(now) != state[BASE])
    with st.container(horizontal=True):
        st.button(tr("Save"), type="primary", key="yaml-save", disabled=locked, on_click=_save)
        st.button(tr("Discard"), key="yaml-discard", disabled=locked, on_click=_discard)


def _is_edited() -> bool:
    return bool(st.session_state[TEXT] != st.session_state[BASE])


def _in_the_files_form(text: str) -> bytes:
    require_text(now := session.workspace().catalog_store.content())
    return in_the_form_of(now, text)


def _typed() -> bytes:
    return _in_the_files_form(st.session_state[TEXT])


def _draw_check(changed_elsewhere: bool) -> None:
    workspace = session.workspace()
    try:
        new = workspace.catalog_store.parse(_typed())
    except UserError as error:
        show_error(error.message)
        return
    with suppress(UserError):  # A broken file has no values to compare with.
        old = workspace.catalog_store.parse(st.session_state[BASE].encode())
        st.markdown(bullets(changes(old, new, workspace.previews.known), most=20))
        if refused := refusal(old, new, workspace.previews):
            show_error(refused)
    if changed_elsewhere:
        st.info(tr("The file has changed elsewhere meanwhile. Saving keeps both changes."))


@guarded
def _save() -> None:
    workspace = session.workspace()
    if not _is_edited():
        return
    new, old = workspace.catalog_store.parse(_typed()), workspace.catalog_store.last_good
    if old and (refused := refusal(old, new, workspace.previews)):
        raise UserError(refused)
    announce_saved(
        catalog_editor().rewrite(_in_the_files_form(st.session_state[BASE]), new.content)
    )
    _discard()


def _discard() -> None:
    st.session_state.pop(BASE, None)
