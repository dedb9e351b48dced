"""What to do with a verdict: the winner as an entry to save, or a larger model to try."""

import math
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
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant


def changes_from(entry: Entry, measured: EvaluatedVariant) -> Changes:
    """Returns what the entry needs to run as that variant did, whatever was saved since."""
    current_settings = entry.to_json()
    changes: Changes = {}
    for key in SECTION_OF:
        then, now = value_in(measured.settings, key), value_in(current_settings, key)
        # A form that has been set since must be unset. Any other unset value is left alone.
        matters = bool(then or now) if key in FORMS else then is not None
        if matters and then != now:
            changes[key] = then
    if measured.local:  # Neither a fallback nor `auto` is left to chance.
        changes["backend"] = measured.runs_on
        if measured.precision and not entry.ready_made:
            changes["precision"] = measured.precision
    return changes


def prompting_of(card: Scorecard, task: Task) -> Changes:
    """Returns the entry's settings that send a question as this scorecard's wording did.

    `question_format` is None where the wording takes other columns too, as a question alone
    cannot fill it.
    """
    if not (task.wordings or task.examples or task.document):
        return {}
    model_system_prompt = card.prompts.model_system_prompt
    settings: Changes = {
        "system_prompt": prompts.system_prompt_for(task, card.wording, model_system_prompt)
    }
    if task.wordings:
        template = instructions.split(card.wording.instructions).template
        settings["question_format"] = instructions.question_format(template, card.cases[0])
    if task.wordings or task.examples:
        settings["examples"] = [
            {"question": question, "answer": answer} for question, answer in task.examples
        ]
    return settings


def variant_of(
    measured: EvaluatedVariant, catalog: Catalog, prompting: Mapping[str, Any] = {}
) -> Variant:
    """Returns the variant that was measured, ready to run, with any settings of `prompting_of`."""
    entry = catalog.entry(measured.model)
    prompt_settings = {key: "" if value is None else value for key, value in prompting.items()}
    return changed(entry, changes_from(entry, measured) | prompt_settings)


def values_to_save(
    measured: EvaluatedVariant, catalog: Catalog, label: str, prompting: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Returns what to write into the catalogue for a new model that runs as the variant did."""
    entry = catalog.entry(measured.model)
    changes = changes_from(entry, measured) | dict(prompting)
    values = {"label": label}  # It is written first.
    for key, value in overlay(catalog.own[entry.id], nested(changes)).items():
        # An empty system prompt is written too, as it overrides the catalogue's default.
        if key != "label" and (value or key == "system_prompt"):
            values[key] = value
    return values


def larger_model(
    verdict: Verdict, catalog: Catalog, preview_of: Callable[[Entry], Preview | None]
) -> Message | None:
    """Suggests the next larger model, if the largest one tried failed on its answers alone."""
    tried = [
        assessment
        for assessment in verdict.assessments
        if assessment.measured and assessment.variant.local
    ]
    if verdict.winner or not tried:
        return None
    most_parameters = max(assessment.variant.parameters for assessment in tried)
    if all(
        assessment.missed_in_speed_test
        for assessment in tried
        if assessment.variant.parameters == most_parameters
    ):
        return None
    taking_part = {variant.model for variant in verdict.evidence.evaluation.variants}
    memory_limit = (verdict.needs.memory_gb or math.inf) * GB
    candidates = []
    for entry in catalog.models.values():
        preview = None if entry.id in taking_part else preview_of(entry)
        if preview is None or (preview.problem and not preview.lighter):
            continue
        parameters = preview.footprint.parameters
        least_memory = min(preview.footprint.peak_memory, parameters)  # A byte each, at 8 bits.
        if parameters > most_parameters and least_memory <= memory_limit:
            candidates.append((parameters, entry.name))
    if not candidates:
        return msg(
            "No larger model of the catalogue is known to fit. Relax a need, or add a server."
        )
    _, name = min(candidates)
    return msg("Or try {model}, the next larger model that fits this machine.", model=name)
