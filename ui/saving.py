"""Changing the catalogue from a page, and saying what happened, with Undo."""

from functools import partial

from common.errors import UserError
from common.i18n import Message, msg
from manage.settings.author import Author
from manage.settings.changes import changes
from manage.settings.keeper import Saved
from ui import session
from ui.notices import announce, guarded
from ui.sign_in.identity import user


def author() -> Author:
    """Pages save through this, and never through the keeper itself."""
    workspace = session.workspace()
    return Author(user(), workspace.keeper, workspace.registry)


def announce_saved(saved: Saved, heading: Message | None = None, *more: Message) -> None:
    workspace = session.workspace()
    new = workspace.keeper.parse(saved.after)
    try:
        told = changes(workspace.keeper.parse(saved.before), new, workspace.outlooks.known)
    except UserError:  # What it replaced was broken, which is nothing to go back to.
        announce(
            msg("The catalogue works again. The broken file is kept under Settings, Versions.")
        )
    else:
        lines = [heading or msg("Saved. It applies from the next reply."), *told, *more]
        announce(*lines, undo=partial(undo, saved))


@guarded
def undo(saved: Saved) -> None:
    announce_saved(author().undo(saved), msg("Undone."))
