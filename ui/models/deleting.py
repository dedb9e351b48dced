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
from manage.models.space import ModelFiles, free_space, model_files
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
    others_downloads: bool = False  # Whether the user has asked for those to go too.


def ask_to_delete(model: str, removing: bool) -> None:
    question = held(_OpenQuestion)
    question.model, question.removing, question.others_downloads = model, removing, False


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
    has_files = _draw_files(entry, catalog, question)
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


def _draw_files(entry: Entry, catalog: Catalog, question: _OpenQuestion) -> bool:
    """Lists the model's files that would go or stay, and returns whether any would go."""
    workspace = session.workspace()
    assistants = workspace.assistants.entries_in_use()
    found = model_files(entry, catalog, workspace.model_manager, assistants)
    for file in found:
        said = _fate_of(file, question.others_downloads)
        st.markdown(f"{plain(said)}  \n:gray[:small[{plain(file.stored.folder)}]]")
        # Not the weights alone, without which their copies could be neither used nor found.
        is_a_copy = file.stored.folder.is_relative_to(cache_folder("converted"))
        if not question.removing and is_a_copy and len(found) > 1 and file.may_go():
            inputs.button(
                tr("Delete only this"),
                partial(_delete, remove=False, with_files=True, only=file.stored.folder),
                entry.id,
                icon=":material/delete:",
                type="tertiary",
                key=f"delete-{file.stored.folder}",
            )
    if any(file.may_go(others_downloads=True) and not file.may_go() for file in found):
        inputs.checkbox(
            tr("Also delete what other programs may use"),
            inputs.field(question, "others_downloads"),
            help=tr(
                "Another program, or an older Abreast, downloaded these files, or they have "
                "changed since. Whatever uses them would have to download them again."
            ),
        )
    if "path" in entry.source:
        st.caption(plain(tr("Your folder {folder} is not touched.", folder=entry.source["path"])))
    any_would_go = any(file.may_go(question.others_downloads) for file in found)
    if any_would_go:
        st.caption(tr("What is deleted is fetched or made again at the next use."))
    else:
        st.caption(tr("There are no files to delete."))
    return any_would_go


def _fate_of(file: ModelFiles, others_downloads: bool) -> str:
    values = {"what": file.stored.what, "size": size_text(file.size)}
    if file.may_go(others_downloads):
        return tr("To be deleted: {what} ({size})", **values)
    if file.needed_by:
        models = ", ".join(file.needed_by)
        return tr("Stays, as {models} needs it too: {what} ({size})", models=models, **values)
    return tr("Stays, as another program may use it: {what} ({size})", **values)


def _delete(model: str, remove: bool, with_files: bool, only: Path | None = None) -> None:
    question = held(_OpenQuestion)
    others_downloads = question.model == model and question.others_downloads
    _close_question()
    workspace, catalog = session.workspace(), session.catalog_in_use()
    entry = catalog.entry(model)
    edits = [removing(catalog, entry.id)] if remove else []
    workspace.model_manager.unload(entry)
    # The entry goes first: if that is refused, its files are still there.
    saved = catalog_editor().edit(edits) if edits else None
    freed = []
    if with_files:
        manager, assistants = workspace.model_manager, workspace.assistants.entries_in_use()
        size = free_space(
            entry, workspace.catalog(), manager, user(), only, others_downloads, assistants
        )
        freed.append(msg("Freed {size}.", size=size_text(size)))
        workspace.previews.refresh()
    if saved:
        announce_saved(saved, msg("Saved."), *freed)
    else:
        announce(*freed)
