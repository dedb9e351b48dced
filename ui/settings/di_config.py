"""Bringing a `di_config.json` in, explained line by line, and taking one away."""

from typing import Any

import streamlit as st

from catalog.addresses import locate
from catalog.di_config.importing import Import
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from compare.models import transfer
from compare.models.entries import adding, candidate
from ui import session
from ui.models.needs import draw_needs
from ui.saving import announce_saved, bullets, guarded
from ui.settings.editor import SCOPE, chosen_scope
from ui.text import plain

TAB = "settings-tab"


def draw_di_config(catalog: Catalog) -> None:
    bringing, taking = st.columns([2, 1], gap="large")
    with bringing:
        content = _brought()
    with taking:
        _export(catalog)
    if not content:
        return
    try:
        read = transfer.read_import(content)
    except UserError as error:
        st.error(plain(error.message), icon=":material/error:")
        return
    if read.warnings:
        st.warning(bullets(read.warnings, most=30), icon=":material/warning:")
    with st.container(border=True):
        _add(read, catalog)
    _explain(read)


def _brought() -> bytes:
    number = st.session_state.get("imports", 0)  # New keys are the way to empty these widgets.
    st.subheader(tr("Import"), anchor=False)
    label = tr("Bring DashInfer's di_config.json, and read what each line means.")
    if file := st.file_uploader(label, key=f"upload-{number}", max_upload_size=1):
        return file.getvalue() or b" "
    pasted = st.text_area(tr("Or paste it"), key=f"pasted-{number}", persist_state="session")
    return pasted.encode() if pasted.strip() else b""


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
    suggested = next(iter(read.suggestion.source.values()), "")
    typed = st.text_input(
        tr("Which model is this file for?"),
        suggested,
        placeholder=tr("A hub id, a model's address or a folder"),
    )
    st.caption(plain(read.suggestion.remark))

    def values() -> dict[str, Any]:
        as_suggested = suggested and typed == suggested
        located = (
            {"source": read.suggestion.source}
            if as_suggested
            else locate(typed, catalog.file.parent)
        )
        return transfer.imported_values(read, located)

    try:
        ready = values() if typed.strip() else None
        if ready:
            draw_needs(candidate(catalog, ready))
    except UserError as error:
        st.error(plain(error.message), icon=":material/error:")
        ready = None
    st.button(
        tr("Add it as a model"), type="primary", disabled=not ready, on_click=_import, args=(ready,)
    )


@guarded
def _import(values: dict[str, Any]) -> None:
    workspace = session.workspace()
    edit = adding(workspace.catalog(), values)
    announce_saved(workspace.keeper.edit([edit]), msg("Imported. These are its settings."))
    imports = st.session_state.get("imports", 0) + 1
    st.session_state.update({SCOPE: edit.path[-1], TAB: tr("Settings"), "imports": imports})


def _export(catalog: Catalog) -> None:
    st.subheader(tr("Export"), anchor=False)
    names = catalog.names()
    first = list(names).index(chosen_scope(catalog) or next(iter(names)))
    model = st.selectbox(
        tr("Take a model's saved settings to DashInfer."),
        names,
        first,
        format_func=names.__getitem__,
    )
    entry = catalog.models[model]
    outlook = session.workspace().outlooks.get(entry)
    if outlook is None and transfer.needs_preview(entry):
        st.caption(tr("Finding out what this model needs…"))
        return
    try:
        made = transfer.export(entry, outlook.preview if outlook else None)
    except UserError as error:
        st.caption(plain(error.message))
        return
    st.download_button(
        tr("Download di_config.json"),
        made.content,
        "di_config.json",
        icon=":material/download:",
        on_click="ignore",
    )
    if made.notes:
        st.caption(bullets(made.notes, most=10))
