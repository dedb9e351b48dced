"""What to do with a verdict: the winner as an entry to save, or a larger model to try."""

from collections.abc import Callable
from typing import Any

from backends.preview import Preview
from backends.variant import Variant
from catalog.fields import nested, value_in
from catalog.overrides import SECTION_OF
from catalog.schema import Catalog, Entry, overlay
from common.i18n import Message, msg
from common.units import GB
from compare.alternatives import Changes, changed
from compare.evaluation.verdict import Verdict
from compare.variants import model_of
from history.evaluations import EvaluatedVariant


def changes_from(entry: Entry, measured: EvaluatedVariant) -> Changes:
    """What the entry needs to run as that variant did, whatever has been saved since."""
    now = entry.to_json()
    pairs = ((key, value_in(measured.settings, key)) for key in SECTION_OF)
    found = {key: value for key, value in pairs if value not in (None, value_in(now, key))}
    if measured.local and measured.runs_on:  # Neither a fallback nor `auto` is left to chance.
        found["backend"] = measured.runs_on
        found |= (
            {"precision": measured.precision} if measured.precision and not entry.ready_made else {}
        )
    return found


def variant_of(measured: EvaluatedVariant, catalog: Catalog) -> Variant:
    entry = catalog.entry(model_of(measured.id))
    return changed(entry, changes_from(entry, measured))


def values_to_save(measured: EvaluatedVariant, catalog: Catalog, label: str) -> dict[str, Any]:
    entry = catalog.entry(model_of(measured.id))
    values = overlay(catalog.own[entry.id], nested(changes_from(entry, measured)))
    own = {key: value for key, value in values.items() if value not in ({}, None)}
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
