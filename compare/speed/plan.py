"""What a speed test is asked to do. A run stores it, so that it can be repeated."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from backends.kinds import BACKENDS, backend_rules
from backends.variant import SET_BY_A_SPEED_TEST
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.speed.grid import Grid
from history.speed_tests import SpeedTest

MAX_MODELS = 8


@dataclass(frozen=True)
class Shortfall:
    """An engine setting that is lower than the grid needs."""

    entry: Entry
    setting: str
    needed: int

    @property
    def blocks(self) -> bool:
        """Whether the test cannot run at all. With too small a batch it can, as users queue."""
        return self.setting == "context_length"

    @property
    def message(self) -> Message:
        has = getattr(self.entry.engine, self.setting)
        values = {"model": self.entry.name, "has": has, "needed": self.needed}
        if self.blocks:
            return msg(
                "{model} is set to hold {has} tokens, and this test needs {needed}.",
                **values,
            )
        return msg(
            "{model} is set to answer {has} at once, so with {needed} users the rest queue.",
            **values,
        )


@dataclass(frozen=True)
class Plan:
    """The models to time, the grid to time them on, and the settings changed for this test."""

    models: tuple[str, ...]
    grid: Grid
    overrides: dict[str, Any] = field(default_factory=dict)  # For every model.
    raise_limits: bool = False  # Whether to raise the settings that are too low for the grid.
    seed: int = 0
    # For a model that takes part more than once: the further overrides of each of its variants.
    variants: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        without_repeats = tuple(dict.fromkeys(self.models))
        object.__setattr__(self, "models", without_repeats)
        if not 1 <= len(self.models) <= MAX_MODELS:
            raise UserError("Choose from 1 to {most} models.", most=MAX_MODELS)
        variants = self._models_with_overrides()
        if len(variants) > MAX_MODELS:
            raise UserError(
                "That makes {count} to measure, and a test takes {most}. "
                "Choose fewer models or precisions.",
                count=len(variants),
                most=MAX_MODELS,
            )
        for _, overrides in variants:
            for setting in overrides:
                if setting in SET_BY_A_SPEED_TEST:
                    raise UserError(
                        "A speed test sets {setting} itself. Leave it out.", setting=setting
                    )

    @staticmethod
    def of(run: SpeedTest) -> "Plan":
        """Returns the plan that a stored speed test followed."""
        return STORED_PLAN.validate_python(run.plan)

    def shortfalls(self, catalog: Catalog) -> list[Shortfall]:
        """Lists the settings of all its variants that are too low for the grid."""
        entries = self._entries_as_asked(catalog)
        return [shortfall for entry in entries for shortfall in self._shortfalls_of(entry)]

    def entries(self, catalog: Catalog) -> list[Entry]:
        """Returns an entry for each variant, as the run uses it. The catalogue does not change."""
        entries = self._entries_as_asked(catalog)
        if self.raise_limits:
            return [self._with_raised_limits(entry) for entry in entries]
        blocking = [shortfall.message for shortfall in self.shortfalls(catalog) if shortfall.blocks]
        if blocking:
            remedy = msg("Raise it for this run alone (--raise-limits), or choose shorter lengths.")
            raise UserError(joined(*blocking, remedy))
        return entries

    def _models_with_overrides(self) -> list[tuple[str, dict[str, Any]]]:
        """Lists each variant as its model's id and all the overrides that apply to it."""
        return [
            (model, self.overrides | own_overrides)
            for model in self.models
            for own_overrides in self.variants.get(model, [{}])
        ]

    def _entries_as_asked(self, catalog: Catalog) -> list[Entry]:
        return [
            with_overrides(catalog.entry(model), overrides, backend_rules())
            for model, overrides in self._models_with_overrides()
        ]

    def _with_raised_limits(self, entry: Entry) -> Entry:
        raised = {shortfall.setting: shortfall.needed for shortfall in self._shortfalls_of(entry)}
        return entry.with_values({"engine": raised})

    def _shortfalls_of(self, entry: Entry) -> list[Shortfall]:
        needs = {"context_length": self.grid.context_length, "max_batch": max(self.grid.users)}
        return [
            Shortfall(entry, setting, needed)
            for setting, needed in needs.items()
            if setting in BACKENDS[entry.backend].honours
            and getattr(entry.engine, setting) < needed
        ]


STORED_PLAN = TypeAdapter(Plan)
