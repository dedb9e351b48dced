"""Asking before a model's files or its entry go, with what goes and what stays."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from catalog.schema import Catalog, Entry
from common.folders import cache_folder
from common.i18n import msg, tr
from common.units import size_text
from manage.models.entries import removing
from manage.models.space import free_space, model_files
from ui import session
from ui.notices import announce
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.tab import held
from ui.text import plain


@dataclass
class _OpenQuestion:
    model: str | None = None
    removing: bool = False  # Whether its entry is to go too.


def ask_to_delete(model: str, removing: bool) -> None:
    question = held(_OpenQuestion)
    question.model, question.removing = model, removing


def _close_question() -> None:
    held(_OpenQuestion).model = None


def draw_question(entry: Entry, catalog: Catalog) -> bool:
    """Draws what is being asked about this model, and returns whether there is anything."""
    question = held(_OpenQuestion)
    if question.model != entry.id:
        return False
    remove = question.removing
    if remove:
        st.markdown(tr("It leaves the list. Its conversations and speed tests stay."))
    has_files = _draw_files(entry, catalog, one_by_one=not remove)
    with st.container(horizontal=True, gap="xsmall"):
        if has_files:
            label = tr("Remove, and delete the files") if remove else tr("Delete the files")
            action = partial(_delete, remove=remove, with_files=True)
            inputs.button(label, action, entry.id, type="primary")
        if remove:
            label = tr("Remove, and keep the files") if has_files else tr("Remove")
            inputs.button(label, partial(_delete, remove=True, with_files=False), entry.id)
        inputs.button(tr("Cancel"), _close_question, type="tertiary", key="keep")
    return True


def _draw_files(entry: Entry, catalog: Catalog, one_by_one: bool) -> bool:
    """Lists the model's files that would go or stay, and returns whether any would go."""
    found = model_files(entry, catalog, session.workspace().model_manager)
    for file in found:
        values = {"what": file.stored.what, "size": size_text(file.size)}
        if file.needed_by:
            values["models"] = ", ".join(file.needed_by)
            said = tr("Stays, as {models} needs it too: {what} ({size})", **values)
        else:
            said = tr("To be deleted: {what} ({size})", **values)
        st.markdown(f"{plain(said)}  \n:gray[:small[{plain(file.stored.folder)}]]")
        # Not the weights alone, without which their copies could be neither used nor found.
        is_a_copy = file.stored.folder.is_relative_to(cache_folder("converted"))
        if one_by_one and is_a_copy and len(found) > 1 and not file.needed_by:
            inputs.button(
                tr("Delete only this"),
                partial(_delete, remove=False, with_files=True, only=file.stored.folder),
                entry.id,
                icon=":material/delete:",
                type="tertiary",
                key=f"delete-{file.stored.folder}",
            )
    if "path" in entry.source:
        st.caption(plain(tr("Your folder {folder} is not touched.", folder=entry.source["path"])))
    any_would_go = any(not file.needed_by for file in found)
    if any_would_go:
        st.caption(tr("What is deleted is fetched or made again at the next use."))
    else:
        st.caption(tr("There are no files to delete."))
    return any_would_go


def _delete(model: str, remove: bool, with_files: bool, only: Path | None = None) -> None:
    _close_question()
    workspace, catalog = session.workspace(), session.catalog_in_use()
    entry = catalog.entry(model)
    edits = [removing(catalog, entry.id)] if remove else []
    workspace.model_manager.unload(entry)
    # The entry goes first: if that is refused, its files are still there.
    saved = catalog_editor().edit(edits) if edits else None
    freed = []
    if with_files:
        size = free_space(entry, workspace.catalog(), workspace.model_manager, user(), only)
        freed.append(msg("Freed {size}.", size=size_text(size)))
        workspace.previews.refresh()
    if saved:
        announce_saved(saved, msg("Saved."), *freed)
    else:
        announce(*freed)
