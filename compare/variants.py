"""Telling apart the variants in one run. A model's first variant has the model's own id."""

from collections import Counter
from collections.abc import Sequence

from backends.variant import Variant
from catalog.precisions import precision_name
from catalog.schema import Entry
from common.i18n import tr

NUMBER_SIGN = "#"  # No model's id holds one.


def model_of(variant_id: str) -> str:
    return variant_id.partition(NUMBER_SIGN)[0]


def label_at(entry: Entry, precision: str | None) -> str:
    if precision in (None, "auto"):
        return entry.name
    return tr("{model}, {precision}", model=entry.name, precision=precision_name(precision))


def labelled(variants: Sequence[Variant]) -> dict[str, str]:
    """Their labels, by id. Each names the settings in which its model's variants differ."""
    found, seen = {}, Counter[str]()
    for variant in variants:
        entry = variant.entry
        # What one backend alone reads, such as the device, is no difference between them.
        alike = (other for other in variants if other.entry.id == entry.id)
        siblings = [one.entry.engine.model_dump(mode="json") | one.settings() for one in alike]
        differing = {
            key: value
            for key, value in variant.settings().items()
            if any(other.get(key) != value for other in siblings)
        }
        name = label_at(entry, differing.pop("precision", None))
        notes = [v if k == "backend" else f"{k}={v!s:.24}" for k, v in differing.items()]
        seen[entry.id] += 1
        number = f"{NUMBER_SIGN}{seen[entry.id]}" if seen[entry.id] > 1 else ""
        found[entry.id + number] = f"{name} ({', '.join(notes)})" if notes else name
    return found
