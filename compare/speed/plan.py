"""What a speed test is asked to do. A run stores it, so that it can be repeated."""

from dataclasses import dataclass, field
from typing import Any

from backends.kinds import BACKENDS, backend_rules
from backends.variant import SET_BY_A_SPEED_TEST
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.speed.grid import Grid

MAX_MODELS = 8


@dataclass(frozen=True)
class Shortfall:
    """An engine setting that is lower than the grid needs."""

    entry: Entry
    setting: str
    needed: int

    @property
    def blocks(self) -> bool:
        """Too small a batch can still be measured: the other users queue."""
        return self.setting == "context_length"

    @property
    def message(self) -> Message:
        has = getattr(self.entry.engine, self.setting)
        values = {"model": self.entry.name, "has": has, "needed": self.needed}
        if self.blocks:
            return msg(
                "{model} holds {has} tokens (context_length), and this test needs {needed}.",
                **values,
            )
        return msg(
            "{model} answers {has} at once (max_batch), so with {needed} users the rest queue.",
            **values,
        )


@dataclass(frozen=True)
class Plan:
    models: tuple[str, ...]
    grid: Grid
    overrides: dict[str, Any] = field(default_factory=dict)
    raise_limits: bool = False
    seed: int = 0
    # For a model that takes part more than once: the further overrides of each of its variants.
    variants: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "models", tuple(dict.fromkeys(self.models)))
        if not 1 <= len(self.models) <= MAX_MODELS:
            raise UserError("Choose from 1 to {most} models.", most=MAX_MODELS)
        if len(self._picks()) > MAX_MODELS:
            raise UserError(
                "That makes {count} variants, and a test takes {most}. "
                "Choose fewer models or precisions.",
                count=len(self._picks()),
                most=MAX_MODELS,
            )
        if fixed := [key for _, own in self._picks() for key in own if key in SET_BY_A_SPEED_TEST]:
            raise UserError("A speed test sets {setting} itself. Leave it out.", setting=fixed[0])

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return cls(**{**stored, "grid": Grid(**stored["grid"])})

    def shortfalls(self, catalog: Catalog) -> list[Shortfall]:
        return [short for entry in self._asked(catalog) for short in self._short(entry)]

    def entries(self, catalog: Catalog) -> list[Entry]:
        """As the run uses them. The catalogue does not change."""
        entries = self._asked(catalog)
        if self.raise_limits:
            raised = ({short.setting: short.needed for short in self._short(e)} for e in entries)
            return [e.with_values({"engine": own}) for e, own in zip(entries, raised, strict=True)]
        if blocking := [short.message for short in self.shortfalls(catalog) if short.blocks]:
            remedy = msg("Raise it for this run alone (--raise-limits), or choose shorter lengths.")
            raise UserError(joined(*blocking, remedy))
        return entries

    def _picks(self) -> list[tuple[str, dict[str, Any]]]:
        picks = ((model, own) for model in self.models for own in self.variants.get(model, [{}]))
        return [(model, self.overrides | own) for model, own in picks]

    def _asked(self, catalog: Catalog) -> list[Entry]:
        return [with_overrides(catalog.entry(m), own, backend_rules()) for m, own in self._picks()]

    def _short(self, entry: Entry) -> list[Shortfall]:
        needs = {"context_length": self.grid.context_length, "max_batch": max(self.grid.users)}
        return [
            Shortfall(entry, setting, needed)
            for setting, needed in needs.items()
            if setting in BACKENDS[entry.backend].honours
            and getattr(entry.engine, setting) < needed
        ]
