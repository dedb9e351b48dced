"""How each engine's pace on this machine differs from the first guess. Each is timed only once."""

from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from pydantic import PositiveFloat, TypeAdapter

from backends.host import environment
from backends.variant import Variant
from common.digests import digest
from common.folders import data_folder, write_atomically


class Correction(NamedTuple):
    """The times that were measured, divided by those that were guessed."""

    reading: PositiveFloat = 1
    writing: PositiveFloat = 1


_CORRECTIONS = TypeAdapter(dict[str, Correction])


def _file(variant: Variant) -> Path:
    """Another machine, or another number of threads, has a file of its own."""
    key = digest(environment.hardware(), variant.engine.get("threads"))
    return data_folder("engine-timings") / f"{key}.json"


def _kept(variant: Variant) -> dict[str, Correction]:
    """Returns all engines' corrections. If the file is damaged, they are timed again."""
    try:
        return _CORRECTIONS.validate_json(_file(variant).read_bytes())
    except (OSError, ValueError):
        return {}


def _engine_key(variant: Variant) -> str:
    return f"{variant.backend} {variant.precision} {digest(variant.kind.versions())}"


def is_timed(variant: Variant) -> bool:
    return _engine_key(variant) in _kept(variant)


def keep(variant: Variant, correction: Correction) -> None:
    kept = _kept(variant) | {_engine_key(variant): correction}
    write_atomically(_file(variant), _CORRECTIONS.dump_json(kept))


def correction_for(variant: Variant) -> Correction:
    """An engine that was not timed gets the others' mean, so that it is not flattered."""
    kept = _kept(variant)
    if not kept:
        return Correction()
    if own := kept.get(_engine_key(variant)):
        return own
    return Correction(*map(geometric_mean, zip(*kept.values(), strict=True)))
