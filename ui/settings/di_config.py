"""Bringing a `di_config.json` in, explained line by line, and taking one away."""

from contextlib import suppress
from typing import Any

import streamlit as st

from catalog.di_config.importing import Import
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg, tr
from manage.models import transfer
from manage.models.entries import adding, candidate, look_up
from ui import session
from ui.documents import draw_file_name
from ui.models.preview import draw_preview
from ui.notices import bullets
from ui.saving import announce_saved, catalog_editor
from ui.settings.draft import SettingsDraft, UploadedConfig
from ui.sign_in.identity import admins_only, user
from ui.state import inputs
from ui.state.downloads import download_button
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import show_error, show_warning


def draw_di_config(catalog: Catalog) -> None:
    draft = draft_of(SettingsDraft)
    bringing, taking = st.columns([2, 1], gap="large")
    with bringing:
        _draw_import(draft)
    content = _brought(draft)
    if not content:
        with taking:
            _export(draft, catalog)
        return
    try:
        read = transfer.read_import(content)
    except UserError as error:
        show_error(error.message)
        return
    for warning in read.warnings:
        show_warning(warning)
    with st.container(border=True):
        _draw_adding(draft, read, catalog)
    _explain(read)


def _draw_import(draft: SettingsDraft) -> None:
    def take(name: str, content: bytes) -> None:
        draft.uploaded_config = UploadedConfig(name=name, content=content)

    def remove() -> None:
        draft.uploaded_config = None

    st.subheader(tr("Import"), anchor=False)
    label = tr("Bring DashInfer's di_config.json, and read what each line means.")
    locked = admins_only()
    inputs.upload(label, "di-config", take, max_upload_size=1, disabled=locked)
    if draft.uploaded_config:
        draw_file_name(draft.uploaded_config.name, remove)
    else:
        inputs.text_area(tr("Or paste it"), inputs.field(draft, "pasted_config"), disabled=locked)


def _brought(draft: SettingsDraft) -> bytes:
    """Returns the file that was uploaded or pasted, or nothing."""
    if not user().admin:
        return b""
    if draft.uploaded_config:
        return draft.uploaded_config.content or b" "  # So that an empty file gets its error.
    return draft.pasted_config.encode() if draft.pasted_config.strip() else b""


def _explain(read: Import) -> None:
    st.subheader(tr("What each line means"), anchor=False)
    for row in read.rows:
        with st.container(key=f"line-{row.key}"):
            key, meaning, outcome = st.columns([4, 5, 5])
            key.markdown(f"**{plain(row.key)}**  \n{plain(row.value)}")
            meaning.markdown(plain(row.meaning))
            mark = ":green[:material/check:] {}" if row.used else ":gray[:material/remove: {}]"
            outcome.markdown(mark.format(plain(row.outcome)))


def _draw_adding(draft: SettingsDraft, read: Import, catalog: Catalog) -> None:
    st.caption(plain(read.suggestion.remark))
    label, hint = tr("Which model is this file for?"), tr("A hub id, a model's address or a folder")
    if not inputs.text(label, _address(draft, read), placeholder=hint).strip():
        same_as, hint = inputs.field(draft, "config_same_as"), tr("A model in the catalogue")
        inputs.select(tr("Or the same one as"), same_as, catalog.names(), placeholder=hint)
    with st.container():
        try:
            if values := _new_values(draft, read, catalog):
                draw_preview(candidate(catalog, values))
        except UserError as error:
            show_error(error.message)
    inputs.button(tr("Add it as a model"), _import, type="primary")


def _suggested_address(read: Import) -> str:
    return str(next(iter(read.suggestion.source.values()), ""))


def _address(draft: SettingsDraft, read: Import) -> Binding[str]:
    suggested = _suggested_address(read)
    return inputs.entry(draft.config_addresses, suggested, default=suggested)


def _new_values(draft: SettingsDraft, read: Import, catalog: Catalog) -> dict[str, Any] | None:
    """Returns the new entry's values, or None while the draft does not say which model it is."""
    address = _address(draft, read).value.strip()
    located: dict[str, Any]
    if address and address == _suggested_address(read):
        located = {"source": read.suggestion.source}
    elif address:
        located = look_up(address, catalog, user())
    else:
        own = catalog.own.get(draft.config_same_as, {}) if draft.config_same_as else {}
        located = {key: own[key] for key in ("source", "revision", "licence") if key in own}
    return transfer.imported_values(read, located) if located else None


def _import() -> None:
    draft, catalog = draft_of(SettingsDraft), session.workspace().catalog()
    content = _brought(draft)
    if not content:  # The second of a double click.
        return
    values = _new_values(draft, transfer.read_import(content), catalog)
    if values is None:
        raise UserError("Say first which model the file is for.")
    edit = adding(catalog, values)
    announce_saved(catalog_editor().edit([edit]), msg("Imported. These are its settings."))
    draft.scope, draft.tab = str(edit.path[-1]), "form"
    draft.pasted_config, draft.uploaded_config, draft.config_same_as = "", None, None
    draft.config_addresses.clear()


def _export(draft: SettingsDraft, catalog: Catalog) -> None:
    st.subheader(tr("Export"), anchor=False)
    first = draft.chosen_scope(catalog) or next(iter(catalog.models))
    picked = inputs.entry(draft.export_models, first, default=first)
    model = inputs.select(tr("Take a model's settings to DashInfer."), picked, catalog.names())
    entry = _with_unsaved_changes(draft, catalog, model)
    if entry != catalog.models[model]:
        st.info(tr("The file includes your changes that are not saved yet."))
    preview = session.workspace().previews.get(entry)
    if preview is None and transfer.needs_preview(entry):
        st.caption(tr("Finding out what this model needs…"))
        return
    try:
        made = transfer.export(entry, preview)
    except UserError as error:
        st.caption(plain(error.message))
        return
    download_button(tr("Download di_config.json"), lambda: made.content, "di_config.json")
    if made.notes:
        st.caption(bullets(made.notes, most=20))
    with st.expander(tr("What the file will say")):
        st.code(made.content.decode(), language="json")


def _with_unsaved_changes(draft: SettingsDraft, catalog: Catalog, model: str) -> Entry:
    for scope in (None, model):
        with suppress(UserError):  # The form says what is wrong with them.
            catalog = draft.changes_to(scope).proposed(catalog, session.workspace().catalog_store)
    return catalog.models[model]
