"""Changing the catalogue from a page, and saying what happened, with Undo."""

from functools import partial

from common.errors import UserError
from common.i18n import Message, msg
from manage.settings.catalog_editor import CatalogEditor
from manage.settings.catalog_store import Saved
from manage.settings.changes import changes
from ui import session
from ui.notices import announce, dismiss_all
from ui.sign_in.identity import user


def catalog_editor() -> CatalogEditor:
    """Returns what pages save through. Unlike the store itself, it enforces the user's role."""
    workspace = session.workspace()
    return CatalogEditor(user(), workspace.catalog_store, workspace.registry)


def announce_saved(saved: Saved, heading: Message | None = None, *more: Message) -> None:
    workspace = session.workspace()
    new = workspace.catalog_store.parse(saved.after)
    try:
        told = changes(workspace.catalog_store.parse(saved.before), new, workspace.previews.known)
    except UserError:  # What it replaced was broken, which is nothing to go back to.
        dismiss_all()
        announce(
            msg("The catalogue works again. The broken file is kept under Settings, Versions.")
        )
    else:
        lines = [heading or msg("Saved. It applies from the next reply."), *told, *more]
        announce(*lines, undo=partial(undo, saved))


def undo(saved: Saved) -> None:
    announce_saved(catalog_editor().undo(saved), msg("Undone."))
