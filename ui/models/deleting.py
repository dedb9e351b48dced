"""Asking before a model's files or its entry go, with what goes and what stays."""

from pathlib import Path

import streamlit as st

from catalog.schema import Catalog, Entry
from common.folders import cache_folder
from common.i18n import msg, tr
from common.units import size_text
from manage.models.entries import removing
from manage.models.space import free_space, model_files
from ui import session
from ui.notices import announce, guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.text import plain

QUESTION = "deleting"


def ask_to_delete(entry: Entry, removing: bool) -> None:
    st.session_state[QUESTION] = (entry.id, removing)


def _answered() -> None:
    st.session_state.pop(QUESTION, None)


def draw_question(entry: Entry, catalog: Catalog) -> bool:
    """False when nothing is being asked about this model."""
    model, remove = st.session_state.get(QUESTION, (None, False))
    if model != entry.id:
        return False
    if remove:
        st.markdown(tr("It leaves the list. Its conversations and speed tests stay."))
    going = _draw_files(entry, catalog, one_by_one=not remove)
    with st.container(horizontal=True, gap="xsmall"):
        if going:
            label = tr("Remove, and delete the files") if remove else tr("Delete the files")
            st.button(label, type="primary", on_click=_delete, args=(entry, catalog, remove, True))
        if remove:
            label = tr("Remove, and keep the files") if going else tr("Remove")
            st.button(label, on_click=_delete, args=(entry, catalog, True, False))
        st.button(tr("Cancel"), type="tertiary", key="keep", on_click=_answered)
    return True


def _draw_files(entry: Entry, catalog: Catalog, one_by_one: bool) -> bool:
    found = model_files(entry, catalog)
    for one in found:
        values = {"what": one.stored.what, "size": size_text(one.size)}
        if one.needed_by:
            values["models"] = ", ".join(one.needed_by)
            said = tr("Stays, as {models} needs it too: {what} ({size})", **values)
        else:
            said = tr("To be deleted: {what} ({size})", **values)
        st.markdown(f"{plain(said)}  \n:gray[:small[{plain(one.stored.folder)}]]")
        # Not the weights alone, without which their copies could be neither used nor found.
        is_a_copy = one.stored.folder.is_relative_to(cache_folder("converted"))
        if one_by_one and is_a_copy and len(found) > 1 and not one.needed_by:
            st.button(
                tr("Delete only this"),
                icon=":material/delete:",
                type="tertiary",
                key=f"delete-{one.stored.folder}",
                on_click=_delete,
                args=(entry, catalog, False, True, one.stored.folder),
            )
    if "path" in entry.source:
        st.caption(plain(tr("Your folder {folder} is not touched.", folder=entry.source["path"])))
    if going := any(not one.needed_by for one in found):
        st.caption(tr("What is deleted is fetched or made again at the next use."))
    else:
        st.caption(tr("There are no files to delete."))
    return going


@guarded
def _delete(
    entry: Entry, catalog: Catalog, remove: bool, with_files: bool, only: Path | None = None
) -> None:
    _answered()
    workspace = session.workspace()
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
