"""Acting on what a tuning found: saving its settings, and freeing the copies that lost."""

from pathlib import Path

from access.roles import User
from backends.variant import Variant, with_its_precision
from catalog.saving import Edit
from catalog.schema import Entry
from common.errors import UserError
from compare.alternatives import TUNED, Changes, changed
from compare.tuning.outcome import Outcome
from history.run_variants import TriedVariant
from manage.models.space import ModelFiles, free_space, model_files
from manage.settings.unsaved import UnsavedChanges
from manage.workspace import Workspace


def is_outdated(outcome: Outcome, workspace: Workspace) -> bool:
    """Returns whether anything that the model's speed depends on has changed since the tuning."""
    entry = workspace.catalog().models.get(outcome.plan.model)
    return entry is None or Variant.of(entry).speed_key() != outcome.run.starting_speed_key


def is_applied(outcome: Outcome, workspace: Workspace) -> bool:
    """Returns whether the catalogue already runs the model with the better settings."""
    entry = workspace.catalog().entry(outcome.plan.model)
    return bool(outcome.better and _runs_as(entry, outcome.better.variant, workspace))


def changes_to_apply(outcome: Outcome, workspace: Workspace) -> Changes:
    """Returns what makes the model run with the better settings, whatever was saved since."""
    if outcome.better is None or outcome.current is None:
        raise UserError("This tuning found no better settings.")
    entry, best = workspace.catalog().entry(outcome.plan.model), outcome.better.variant
    if _runs_as(entry, outcome.current.variant, workspace):
        return dict(best.changes)
    changes: Changes = {"backend": best.backend}
    if best.precision and not entry.ready_made:
        changes["precision"] = best.precision
    return changes | _differing(changed(entry, changes), best)


def _runs_as(entry: Entry, tried: TriedVariant, workspace: Workspace) -> bool:
    """Returns whether the entry runs as that variant did, in all that a tuning changes."""
    running = _running(entry, workspace)
    return running.backend == tried.backend and not _differing(running, tried)


def _running(entry: Entry, workspace: Workspace) -> Variant:
    return workspace.model_manager.variant_that_runs(entry) or with_its_precision(entry)


def _differing(variant: Variant, tried: TriedVariant) -> Changes:
    """Returns the tried value of each tuned engine setting in which the variant differs."""
    tuned = {key: value for key, value in tried.engine.items() if key in TUNED}
    return {key: value for key, value in tuned.items() if variant.engine.get(key) != value}


def edits_for(outcome: Outcome, workspace: Workspace, user: User) -> list[Edit]:
    """Returns the edits that put the better settings in the catalogue, if the user may do so."""
    catalog = workspace.catalog()
    unsaved = UnsavedChanges(catalog.entry(outcome.plan.model).id, user)
    for setting, value in changes_to_apply(outcome, workspace).items():
        unsaved.change(setting, value, catalog)
    return list(unsaved.edits.values())


def losers_files(outcome: Outcome, workspace: Workspace) -> list[ModelFiles]:
    """Lists the copies that this tuning made, and on which neither its winner nor another runs."""
    catalog, manager = workspace.catalog(), workspace.model_manager
    entry = catalog.models.get(outcome.plan.model)
    if entry is None:
        return []
    compared = [result.variant for result in (outcome.current, outcome.better) if result]
    kept: list[Variant | TriedVariant] = [_running(entry, workspace), *compared]
    kept_engines = {(variant.backend, variant.precision) for variant in kept}
    losers_folders = {
        Path(folder)
        for variant in outcome.run.models.values()
        if (variant.backend, variant.precision) not in kept_engines
        for folder in variant.converted_folders
    }
    return [
        files
        for files in model_files(entry, catalog, manager, workspace.assistants.entries_in_use())
        if files.stored.folder in losers_folders and files.may_go()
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
