"""One fully decided way to run a model, and the keys under which its results are kept."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from backends.contract import Backend
from backends.host import environment
from backends.kinds import BACKENDS
from backends.taught.backend import TaughtBackend
from catalog.answer_forms import FORMS
from catalog.schema import PROMPTING, Entry
from catalog.settings import without_unset_forms
from common.digests import digest
from common.i18n import Message, joined, msg

ONLY_DESCRIBE = {"label", "licence", "di_config"}
ONLY_CONNECT = {"api_key_env", "timeout_s"}
ONLY_GUESS = {"speculation", "draft_model"}
NOT_IN_ANSWERS = {*ONLY_CONNECT, "seed", "max_batch", "threads", "cpus", *ONLY_GUESS}
SET_BY_A_SPEED_TEST = {"max_new_tokens", "ignore_eos", "stop", "seed", *PROMPTING, *FORMS}


@dataclass(frozen=True)
class Variant:
    """It starts as an entry's own backend. `Fallbacks` finds the one that runs."""

    entry: Entry  # As it was asked for.
    backend: str
    obstacles: tuple[Message, ...] = ()  # Why the backends before this one cannot run it.

    @classmethod
    def of(cls, entry: Entry) -> "Variant":
        return cls(entry, entry.backend)

    @property
    def kind(self) -> type[Backend]:
        return BACKENDS[self.backend] if self.entry.learned is None else TaughtBackend

    @cached_property
    def engine(self) -> dict[str, Any]:
        return self.kind(self.entry).decided()

    @property
    def precision(self) -> str | None:
        return self.engine["precision"] if self.kind.precisions else None

    @property
    def notices(self) -> list[Message]:
        instead = msg("Running on {backend}.", backend=self.backend)
        if self.kind.slow:
            instead = msg("Running on {backend}, which is slower.", backend=self.backend)
        return [joined(instead, *self.obstacles)] if self.obstacles else []

    def settings(self, without: Collection[str] = ()) -> dict[str, Any]:
        """By bare name. What is unset is left out, so that a new setting changes no key."""
        sections = {"engine", "generation", *ONLY_DESCRIBE}
        found = self.entry.model_dump(mode="json", exclude=sections, exclude_defaults=True)
        found |= {"backend": self.backend, **self.engine}
        found |= without_unset_forms(self.entry.generation.given())
        return {name: value for name, value in found.items() if name not in without}

    @cached_property
    def load_key(self) -> str:
        settings = self.settings({*PROMPTING, *self.entry.generation.model_fields_set})
        if "learned" in settings:  # One engine serves all that was taught on the same weights.
            settings["learned"] = ""
            settings.pop("for_other_fields", None)
        return digest(settings)

    def answer_key(self) -> str:
        backend = self.kind(self.entry)
        parts = [self.settings(NOT_IN_ANSWERS), backend.stamp(), *backend.answers_depend_on()]
        if other := self.entry.other_fields_entry:
            parts.append(Variant.of(other).answer_key())
        return digest(*parts)

    def speed_key(self, shared_tokens: int = 0) -> str:
        """With the workload, which each round holds, this is all that a speed depends on."""
        settings = self.settings(ONLY_CONNECT | SET_BY_A_SPEED_TEST)
        stamp = self.kind(self.entry).stamp()
        reused = [shared_tokens] if shared_tokens else []
        return digest(settings, stamp, environment.hardware(), self.kind.versions(), *reused)


def in_order_tried(entry: Entry) -> Iterator[Variant]:
    name: str | None = entry.backend
    while name:
        yield Variant(entry, name)
        name = BACKENDS[name].fallback


def with_its_precision(entry: Entry) -> Variant:
    """Returns the first variant whose backend has the entry's precision. It reads no files.

    A preview knows more, such as whether that backend can run on this machine.
    """
    for variant in in_order_tried(entry):
        if entry.engine.precision in ("auto", *variant.kind.precisions):
            return variant
    return Variant.of(entry)


def load_keys(entry: Entry) -> tuple[str, ...]:
    """Equal for two entries if going from one to the other reloads nothing."""
    return tuple(variant.load_key for variant in in_order_tried(entry))
