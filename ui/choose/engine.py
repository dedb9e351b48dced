"""The engine that the chosen models run on: the one that the user names, or else a pick."""

from collections.abc import Sequence

from assistants.prompts import applied
from assistants.task import Task
from catalog.schema import Catalog, Entry
from common.i18n import tr
from compare.evaluation.spec import EvaluationSpec
from compare.picking.options import engines_to_name, on_engine
from compare.picking.picker import EnginePicker
from ui import session
from ui.choose.draft import ChooseDraft
from ui.state import inputs


def _engines(task: Task, entries: Sequence[Entry]) -> list[str]:
    return engines_to_name([applied(task, entry) for entry in entries])


def draw_engine(draft: ChooseDraft, task: Task, entries: Sequence[Entry]) -> None:
    if engines := _engines(task, entries):
        inputs.select(
            tr("Engine"),
            inputs.field(draft, "engine"),
            {"": tr("Automatic")} | {name: name for name in engines},
            help=tr(
                "Automatic picks the fastest for your questions on this machine, at 8 bits or "
                "more. A model keeps any other engine, or any precision, that its settings name."
            ),
            width=220,
        )


def on_named_engine(draft: ChooseDraft, task: Task, entries: list[Entry]) -> list[Entry]:
    """Returns the entries on the engine that the user has named, if they have."""
    if draft.engine and draft.engine in _engines(task, entries):
        return [on_engine(entry, draft.engine) for entry in entries]
    return entries


def picker_for(draft: ChooseDraft, spec: EvaluationSpec, catalog: Catalog) -> EnginePicker | None:
    """Returns what picks the spec's engines, unless the user has named one."""
    if draft.engine and draft.engine in engines_to_name(spec.entries):
        return None
    return EnginePicker(session.workspace().evaluations, spec, catalog)
