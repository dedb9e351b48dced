"""The catalogue's own text, checked before it is saved."""

from contextlib import suppress

import streamlit as st

from catalog.saving import in_the_form_of, require_text, text_of
from common.errors import UserError
from common.i18n import tr
from compare.cost import refusal
from manage.settings.changes import changes
from ui import session
from ui.notices import bullets
from ui.saving import announce_saved, catalog_editor
from ui.settings.draft import SettingsDraft, YamlEdit
from ui.sign_in.identity import admins_only
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import show_error


def draw_yaml() -> None:
    workspace, draft = session.workspace(), draft_of(SettingsDraft)
    content, last_good = workspace.catalog_store.content(), workspace.catalog_store.last_good
    locked = admins_only()
    if locked:  # A broken file may hold a key that was pasted by mistake.
        content = last_good.content if last_good else b""
    try:
        require_text(content)
    except UserError as error:
        show_error(error.message)
        return
    in_the_file, edit = text_of(content), None if locked else draft.yaml

    def type_in(text: str) -> None:
        original = draft.yaml.original if draft.yaml else in_the_file
        draft.yaml = None if text == original else YamlEdit(original=original, text=text)

    with st.container(key="yaml-text"):
        inputs.text_area(
            plain(workspace.catalog_file),
            Binding("yaml", edit.text if edit else in_the_file, type_in),
            height=460,
            disabled=locked,
            help=tr("It is checked when you click outside it, and saved only if it is valid."),
        )
    with st.container():  # So that the buttons stay what they are, as its lines come and go.
        if edit:
            _draw_check(edit, changed_elsewhere=in_the_file != edit.original)
    with st.container(horizontal=True):
        inputs.button(tr("Save"), _save, type="primary", key="yaml-save", disabled=locked)
        inputs.button(tr("Discard"), _discard, key="yaml-discard", disabled=locked)


def _in_the_files_form(text: str) -> bytes:
    """Returns the text with the file's own encoding and line ends."""
    content = session.workspace().catalog_store.content()
    require_text(content)
    return in_the_form_of(content, text)


def _draw_check(edit: YamlEdit, changed_elsewhere: bool) -> None:
    workspace = session.workspace()
    try:
        new = workspace.catalog_store.parse(_in_the_files_form(edit.text))
    except UserError as error:
        show_error(error.message)
        return
    with suppress(UserError):  # A broken file has no values to compare with.
        old = workspace.catalog_store.parse(edit.original.encode())
        st.markdown(bullets(changes(old, new, workspace.previews.known), most=20))
        if refused := refusal(old, new, workspace.previews):
            show_error(refused)
    if changed_elsewhere:
        st.info(tr("The file has changed elsewhere meanwhile. Saving keeps both changes."))


def _save() -> None:
    workspace, edit = session.workspace(), draft_of(SettingsDraft).yaml
    if edit is None:
        return
    old = workspace.catalog_store.last_good
    new = workspace.catalog_store.parse(_in_the_files_form(edit.text))
    refused = refusal(old, new, workspace.previews) if old else None
    if refused:
        raise UserError(refused)
    announce_saved(catalog_editor().rewrite(_in_the_files_form(edit.original), new.content))
    _discard()


def _discard() -> None:
    draft_of(SettingsDraft).yaml = None
