"""Telling apart the variants in one run. A model's first variant has the model's own id."""

from collections import Counter
from collections.abc import Sequence

from backends.variant import Variant

NUMBER_SIGN = "#"  # No model's id holds one.


def model_of(variant_id: str) -> str:
    return variant_id.partition(NUMBER_SIGN)[0]


def labelled(variants: Sequence[Variant]) -> dict[str, str]:
    """Their labels, by id. Each names the settings in which its model's variants differ."""
    found, seen = {}, Counter[str]()
    for variant in variants:
        entry = variant.entry
        # What one backend alone reads, such as the device, is no difference between them.
        alike = (other for other in variants if other.entry.id == entry.id)
        siblings = [one.entry.engine.model_dump(mode="json") | one.settings() for one in alike]
        notes = [
            value if key in ("backend", "precision") else f"{key}={value!s:.24}"
            for key, value in variant.settings().items()
            if any(other.get(key) != value for other in siblings)
        ]
        seen[entry.id] += 1
        number = f"{NUMBER_SIGN}{seen[entry.id]}" if seen[entry.id] > 1 else ""
        found[entry.id + number] = f"{entry.name} ({', '.join(notes)})" if notes else entry.name
    return found
