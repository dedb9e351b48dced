"""What to do with a verdict: the winner as an entry to save, or a larger model to try."""

from collections.abc import Callable, Mapping
from typing import Any

from assistants import instructions, prompts
from assistants.task import Task
from backends.preview import Preview
from backends.variant import Variant
from catalog.answer_forms import FORMS
from catalog.fields import nested, value_in
from catalog.overrides import SECTION_OF
from catalog.schema import Catalog, Entry, overlay
from common.i18n import Message, msg
from common.units import GB
from compare.alternatives import Changes, changed
from compare.variants import model_of
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant


def changes_from(entry: Entry, measured: EvaluatedVariant) -> Changes:
    """What the entry needs to run as that variant did, whatever has been saved since."""
    now = entry.to_json()
    pairs = ((key, value_in(measured.settings, key)) for key in SECTION_OF)
    found = {
        key: value
        for key, value in pairs
        if value != value_in(now, key)
        and ((value or value_in(now, key)) if key in FORMS else value is not None)
    }
    if measured.local and measured.runs_on:  # Neither a fallback nor `auto` is left to chance.
        found["backend"] = measured.runs_on
        found |= (
            {"precision": measured.precision} if measured.precision and not entry.ready_made else {}
        )
    return found


def prompting_of(card: Scorecard, task: Task) -> Changes:
    """The settings that send a question as this wording did.

    Where it takes other columns too, no question alone can fill it, and its format is None.
    """
    if not (task.wordings or task.examples or task.document):
        return {}
    usual = card.variant.settings.get("system_prompt", "")
    found: Changes = {"system_prompt": prompts.standing(task, card.wording, usual)}
    template = instructions.split(card.wording.instructions)[1]
    if task.wordings:
        found["question_format"] = instructions.question_format(template, card.cases[0])
    if task.wordings or task.examples:
        found["examples"] = [{"question": q, "answer": answer} for q, answer in task.examples]
    return found


def _settable(prompting: Mapping[str, Any]) -> Changes:
    return {key: "" if value is None else value for key, value in prompting.items()}


def variant_of(
    measured: EvaluatedVariant, catalog: Catalog, prompting: Mapping[str, Any] = {}
) -> Variant:
    entry = catalog.entry(model_of(measured.id))
    return changed(entry, changes_from(entry, measured) | _settable(prompting))


def values_to_save(
    measured: EvaluatedVariant, catalog: Catalog, label: str, prompting: Mapping[str, Any] = {}
) -> dict[str, Any]:
    entry = catalog.entry(model_of(measured.id))
    values = overlay(catalog.own[entry.id], nested(changes_from(entry, measured) | dict(prompting)))
    own = {key: value for key, value in values.items() if value or key == "system_prompt"}
    return {"label": label} | own | {"label": label}


def larger_model(
    verdict: Verdict, catalog: Catalog, preview_of: Callable[[Entry], Preview | None]
) -> Message | None:
    """Where even the largest that was tried misses on its answers, and not on its speed."""
    tried = [one for one in verdict.assessments if one.measured and one.variant.local]
    if verdict.winner or not tried:
        return None
    largest = max(one.variant.parameters for one in tried)
    if all(one.too_slow for one in tried if one.variant.parameters == largest):
        return None
    taking_part = {model_of(one.id) for one in verdict.evidence.evaluation.variants}
    others = ((e, preview_of(e)) for e in catalog.models.values() if e.id not in taking_part)
    limit = (verdict.needs.memory_gb or float("inf")) * GB
    fitting = [
        (seen.footprint.parameters, entry.name)
        for entry, seen in others
        if seen and seen.footprint.parameters > largest and (seen.lighter or not seen.problem)
        if min(seen.footprint.peak_memory, seen.footprint.parameters) <= limit  # At 8 bits.
    ]
    if not fitting:
        return msg(
            "No larger model of the catalogue is known to fit. Relax a need, or add a server."
        )
    return msg(
        "Or try {model}, the next larger model that fits this machine.", model=min(fitting)[1]
    )
