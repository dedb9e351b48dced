"""Acting on what a tuning found: saving its settings, and freeing the copies that lost."""

from pathlib import Path

from access.roles import User
from backends.variant import Variant
from catalog.saving import Edit
from catalog.schema import Catalog
from common.errors import UserError
from compare.alternatives import changed
from compare.tuning.outcome import Outcome
from manage.models.space import ModelFiles, free_space, model_files
from manage.settings.unsaved import UnsavedChanges
from manage.workspace import Workspace


def is_applied(outcome: Outcome, catalog: Catalog) -> bool:
    """Returns whether the catalogue already runs the model with the better settings."""
    entry = catalog.entry(outcome.plan.model)
    if outcome.better is None:
        return False
    return changed(entry, outcome.better.variant.changes).load_key == Variant.of(entry).load_key


def edits_for(outcome: Outcome, catalog: Catalog, user: User) -> list[Edit]:
    """Returns the edits that put the better settings in the catalogue, if the user may do so."""
    if outcome.better is None:
        raise UserError("The current settings are already the best found.")
    unsaved = UnsavedChanges(catalog.entry(outcome.plan.model).id, user)
    for setting, value in outcome.better.variant.changes.items():
        unsaved.change(setting, value, catalog)
    return list(unsaved.edits.values())


def losers_files(outcome: Outcome, workspace: Workspace) -> list[ModelFiles]:
    """Lists the copies that this tuning made, and that neither its winner nor any model runs on."""
    catalog, manager = workspace.catalog(), workspace.model_manager
    entry = catalog.models.get(outcome.plan.model)
    if entry is None:
        return []
    engines_in_use = {(entry.backend, Variant.of(entry).precision)}
    for result in (outcome.current, outcome.better):
        if result:
            engines_in_use.add((result.variant.backend, result.variant.precision))
    losers_folders = {
        Path(folder)
        for variant in outcome.run.models.values()
        if (variant.backend, variant.precision) not in engines_in_use
        for folder in variant.converted_folders
    }
    return [
        files
        for files in model_files(entry, catalog, manager)
        if files.stored.folder in losers_folders and not files.needed_by
    ]


def losers_size(outcome: Outcome, workspace: Workspace) -> int:
    """Returns the bytes that `free_losers` would free."""
    return sum(files.size for files in losers_files(outcome, workspace))


def free_losers(outcome: Outcome, workspace: Workspace, user: User) -> int:
    """Deletes the copies that lost, and returns the bytes that were freed."""
    catalog = workspace.catalog()
    entry = catalog.entry(outcome.plan.model)
    return sum(
        free_space(entry, catalog, workspace.model_manager, user, files.stored.folder)
        for files in losers_files(outcome, workspace)
    )
