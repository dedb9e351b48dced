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
from ui.models.preview import draw_preview
from ui.notices import bullets, guarded
from ui.saving import announce_saved, catalog_editor
from ui.settings.editor import SCOPE, chosen_scope, drafts
from ui.sign_in.identity import admins_only, user
from ui.text import plain
from ui.widgets import download_button, named, show_error, show_warning

TAB = "open-tab-settings-tab"


def draw_di_config(catalog: Catalog) -> None:
    bringing, taking = st.columns([2, 1], gap="large")
    with bringing:
        content = _brought()
    if not content:
        with taking:
            _export(catalog)
        return
    try:
        read = transfer.read_import(content)
    except UserError as error:
        show_error(error.message)
        return
    for warning in read.warnings:
        show_warning(warning)
    with st.container(border=True):
        _add(read, catalog)
    _explain(read)


def _brought() -> bytes:
    number = st.session_state.get("imports", 0)  # New keys are the way to empty these widgets.
    st.subheader(tr("Import"), anchor=False)
    label = tr("Bring DashInfer's di_config.json, and read what each line means.")
    locked = admins_only()
    if file := st.file_uploader(label, key=f"upload-{number}", max_upload_size=1, disabled=locked):
        return b"" if locked else file.getvalue() or b" "
    pasted = st.text_area(
        tr("Or paste it"), key=f"pasted-{number}", persist_state="session", disabled=locked
    )
    return pasted.encode() if pasted.strip() and not locked else b""


def _explain(read: Import) -> None:
    st.subheader(tr("What each line means"), anchor=False)
    for row in read.rows:
        with st.container(key=f"line-{row.key}"):
            key, meaning, outcome = st.columns([4, 5, 5])
            key.markdown(f"**{plain(row.key)}**  \n{plain(row.value)}")
            meaning.markdown(plain(row.meaning))
            mark = ":green[:material/check:] {}" if row.used else ":gray[:material/remove: {}]"
            outcome.markdown(mark.format(plain(row.outcome)))


def _add(read: Import, catalog: Catalog) -> None:
    values = None
    try:
        if located := _which_model(read, catalog):
            draw_preview(candidate(catalog, values := transfer.imported_values(read, located)))
    except UserError as error:
        show_error(error.message)
        values = None
    label = tr("Add it as a model")
    st.button(label, type="primary", disabled=not values, on_click=_import, args=(values,))


def _which_model(read: Import, catalog: Catalog) -> dict[str, Any] | None:
    suggested = next(iter(read.suggestion.source.values()), "")
    hint = tr("A hub id, a model's address or a folder")
    st.caption(plain(read.suggestion.remark))
    typed = st.text_input(tr("Which model is this file for?"), suggested, placeholder=hint).strip()
    if typed and typed == suggested:
        return {"source": read.suggestion.source}
    if typed:
        return look_up(typed, catalog, user())
    names = catalog.names()
    hint = tr("A model in the catalogue")
    model = st.selectbox(tr("Or the same one as"), index=None, placeholder=hint, **named(names))
    own = catalog.own[model] if model else {}
    return {key: own[key] for key in ("source", "revision", "licence") if key in own} or None


@guarded
def _import(values: dict[str, Any]) -> None:
    edit = adding(session.workspace().catalog(), values)
    announce_saved(catalog_editor().edit([edit]), msg("Imported. These are its settings."))
    imports = st.session_state.get("imports", 0) + 1
    st.session_state.update({SCOPE: edit.path[-1], TAB: "form", "imports": imports})


def _export(catalog: Catalog) -> None:
    st.subheader(tr("Export"), anchor=False)
    names = catalog.names()
    first = list(names).index(chosen_scope(catalog) or next(iter(names)))
    label = tr("Take a model's settings to DashInfer.")
    model = st.selectbox(label, index=first, **named(names))
    entry = _with_unsaved_changes(catalog, model)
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
    download_button(tr("Download di_config.json"), made.content, "di_config.json")
    if made.notes:
        st.caption(bullets(made.notes, most=20))
    with st.expander(tr("What the file will say")):
        st.code(made.content.decode(), language="json")


def _with_unsaved_changes(catalog: Catalog, model: str) -> Entry:
    for scope in (None, model):
        if draft := drafts().get(scope):
            with suppress(UserError):  # The form says what is wrong with them.
                catalog = draft.proposed(catalog, session.workspace().catalog_store)
    return catalog.models[model]
