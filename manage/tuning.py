"""Acting on what a tuning found: saving its settings, and freeing the copies that lost."""

from pathlib import Path
from typing import Any

from access.roles import User
from backends.variant import Variant
from catalog.saving import Edit
from catalog.schema import Catalog
from common.errors import UserError
from compare.alternatives import changed
from compare.tuning.outcome import Outcome
from manage.models.space import ModelFiles, free_space, model_files
from manage.settings.draft import Draft
from manage.workspace import Workspace


def is_applied(outcome: Outcome, catalog: Catalog) -> bool:
    entry, better = catalog.entry(outcome.plan.model), outcome.better
    return bool(better and changed(entry, better.changes).load_key == Variant.of(entry).load_key)


def edits_for(outcome: Outcome, catalog: Catalog, user: User) -> list[Edit]:
    if not outcome.better:
        raise UserError("The current settings are already the best found.")
    draft = Draft(catalog.entry(outcome.plan.model).id, user)
    for name, value in outcome.better.changes.items():
        draft.change(name, value, catalog)
    return list(draft.edits.values())


def losers_files(outcome: Outcome, catalog: Catalog) -> list[ModelFiles]:
    """The copies that this tuning made, and that neither its winner nor the catalogue runs on."""
    if (entry := catalog.models.get(outcome.plan.model)) is None:
        return []
    in_use = [(entry.backend, Variant.of(entry).precision)]
    in_use += [_engine(one.facts) for one in (outcome.current, outcome.better) if one]
    lost = (one.facts for one in outcome.tried if _engine(one.facts) not in in_use)
    made = {Path(folder) for facts in lost for folder in facts.get("made", ())}
    return [
        one
        for one in model_files(entry, catalog)
        if one.stored.folder in made and not one.needed_by
    ]


def _engine(facts: dict[str, Any]) -> tuple[str, str | None]:
    return facts["backend"], facts["engine"].get("precision")


def free_losers(outcome: Outcome, workspace: Workspace, user: User) -> int:
    catalog, manager = workspace.catalog(), workspace.model_manager
    entry, folders = catalog.entry(outcome.plan.model), losers_files(outcome, catalog)
    return sum(free_space(entry, catalog, manager, user, one.stored.folder) for one in folders)
