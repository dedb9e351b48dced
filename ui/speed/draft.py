"""The Speed page's draft, and the test that it describes."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from backends.preview import offers
from catalog.schema import Catalog, Entry
from common.errors import UserError
from compare.speed.cells import Limits
from compare.speed.grid import AXES, PRESETS, Grid
from compare.speed.plan import Plan
from ui import session
from ui.pickers import offer_key
from ui.state.drafts import PageDraft

CUSTOM = "custom"
EXAMPLE = PRESETS["quick"].grid  # What a custom test begins as.


class SpeedDraft(PageDraft):
    page = "speed"

    models: list[str] = Field(default_factory=list)
    precisions: list[str] = Field(default_factory=list)  # The keys of offers.
    preset: str = next(iter(PRESETS))
    custom_axes: dict[str, str] = Field(default_factory=dict)  # As they were typed.
    custom_rounds: int = EXAMPLE.rounds
    raise_limits: bool = True

    longest_wait_s: float = Limits.ttft_s
    least_tokens_per_s: float = float(Limits.tokens_per_s)
    whole_answer_s: float | None = None
    # The value that is picked on an axis, by the axis's name and the ids of the runs shown.
    focus: dict[str, int] = Field(default_factory=dict, exclude=True)

    def custom_axis(self, name: str) -> str:
        return self.custom_axes.get(name, ", ".join(map(str, getattr(EXAMPLE, name))))

    def grid(self) -> Grid:
        if self.preset in PRESETS:
            return PRESETS[self.preset].grid
        axes = {name: axis.parse(self.custom_axis(name)) for name, axis in AXES.items()}
        return Grid(**axes, rounds=self.custom_rounds, shared_tokens=0)

    def plan(self, catalog: Catalog) -> Plan:
        """Returns the test as it is set up, or raises the reason why it cannot run."""
        grid = self.grid()
        if not self.models:
            raise UserError("Choose the models to compare")
        by_model = {model: self._variants_of(catalog.entry(model)) for model in self.models}
        variants = {model: changes for model, changes in by_model.items() if changes}
        plan = Plan(tuple(self.models), grid, variants=variants)
        if self.raise_limits and plan.shortfalls(catalog):
            return replace(plan, raise_limits=True)
        return plan

    def _variants_of(self, entry: Entry) -> list[dict[str, Any]]:
        """Returns the changes for each variant to measure, or nothing for the entry alone."""
        own = session.workspace().registry.fallbacks.expected(entry)
        others: list[dict[str, Any]] = [
            offer
            for offer in offers(entry)
            if offer_key(offer) in self.precisions
            and (offer["backend"], offer["precision"]) != (own.backend, own.precision)
        ]
        return [{}, *others] if others else []

    def limits(self) -> Limits:
        return Limits(self.longest_wait_s, self.least_tokens_per_s, self.whole_answer_s or None)
