"""Fingerprints of all that a figure depends on. Figures are reused only where these are equal."""

from typing import Any

from backends.host import environment
from backends.kinds import BACKENDS
from catalog.schema import Entry
from compare.speed.plan import SET_BY_THE_TEST
from history.records import digest

NO_EFFECT = {"label", "licence", "di_config", "api_key_env", "timeout_s"}
SPEED_ONLY = ("max_batch", "threads", "cpus")


def settings_of(entry: Entry) -> dict[str, Any]:
    """Generation settings only where written, as the checkpoint may supply the others."""
    written = {"generation": entry.generation.model_dump(mode="json", exclude_unset=True)}
    return entry.model_dump(mode="json", exclude=NO_EFFECT) | written


def _setup(entry: Entry, without: tuple[str, ...], *more: object) -> str:
    settings = settings_of(entry)
    flat = settings | settings.pop("engine") | settings.pop("generation")
    ignored = (*without, "engine", "generation")
    kept = {key: value for key, value in flat.items() if key not in ignored}
    return digest(entry.id, kept, BACKENDS[entry.backend](entry).stamp(), *more)


def answer_setup(entry: Entry) -> str:
    return _setup(entry, ("seed", *SPEED_ONLY))


def speed_setup(entry: Entry) -> str:
    return _setup(entry, SET_BY_THE_TEST, environment.hardware(), environment.versions())
