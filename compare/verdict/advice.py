"""What to do with a verdict: the variants to go on with, or a larger model to try."""

import math
from collections.abc import Callable

from backends.preview import Preview
from backends.variant import ONLY_CONNECT, Variant
from catalog.schema import Catalog, Entry
from common.i18n import Message, msg
from common.units import GB
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant


def variant_of(measured: EvaluatedVariant, catalog: Catalog) -> Variant:
    """Returns the variant as it was measured, whatever has become of its entry since."""
    described = {"id": measured.model, "label": measured.label, "licence": measured.licence or ""}
    entry = Entry.model_validate(measured.settings | described | {"learned": measured.learned})
    current = catalog.models.get(measured.model)
    if current and current.url == entry.url:  # An evaluation does not store how to connect.
        entry = entry.with_values(current.model_dump(include=ONLY_CONNECT))
    if measured.local:  # Neither a fallback nor `auto` is left to chance.
        entry = entry.with_values({"backend": measured.runs_on})
        if measured.precision and not entry.ready_made:
            entry = entry.with_values({"engine": {"precision": measured.precision}})
    return Variant.of(entry)


def candidates(verdict: Verdict) -> list[Scorecard]:
    """Returns every scorecard that has answers: the winner's or the nearest, and then the best."""
    best_first = sorted(
        verdict.assessments,
        key=lambda assessment: (assessment is verdict.named, verdict.merit(assessment)),
        reverse=True,
    )
    return [
        assessment.card
        for assessment in best_first
        if any(not mark.record.error for mark in assessment.card.answered)
    ]


def larger_model(
    verdict: Verdict, catalog: Catalog, preview_of: Callable[[Entry], Preview | None]
) -> Message | None:
    """Suggests the next larger model, if the largest one tried failed on its answers alone."""
    tried = [
        assessment
        for assessment in verdict.assessments
        if assessment.measured and assessment.variant.local and not assessment.variant.is_taught
    ]
    if verdict.winner or not (tried and verdict.scored):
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
    return msg("The next larger model that fits this machine is {model}.", model=name)
