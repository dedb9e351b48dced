"""What a tuning found. A gain is only ever taken from the finalists' second measurement."""

from dataclasses import dataclass
from functools import cached_property

from compare import metrics
from compare.alternatives import bits_of
from compare.speed.cells import Cell, Spread, wall_s
from compare.tuning import search
from compare.tuning.plan import TuningPlan
from history.run_variants import TriedVariant
from history.speed_tests import Round, Tuning


def peak_memory_mb(round_: Round) -> float:
    return max(record.peak_rss_mb or 0 for record in round_.records)


def cost_of(round_: Round, goal: str) -> float:
    """Returns the figure of a round that the goal wants to be low."""
    if goal == "memory":
        return peak_memory_mb(round_)
    if goal == "users":  # The time until everyone has their answer.
        return wall_s(round_)
    return Spread.of(map(metrics.total_s, round_.records)).p50 or 0


@dataclass
class VariantResult:
    """A variant that a tuning tried, with the rounds that are reported for it."""

    variant: TriedVariant
    cell: Cell  # If it was measured again, this has only that second measurement.
    measured_again: bool

    @property
    def same_top_token(self) -> float | None:
        """How often it picks the same next token as the original weights, if that was measured.

        This is the lower of English and Chinese.
        """
        agreement = self.variant.agreement
        return min(agreement.english, agreement.chinese) if agreement else None

    def costs(self, goal: str) -> list[float]:
        return [cost_of(round_, goal) for round_ in self.cell.rounds]


class Outcome:
    """Derives from a stored tuning whether any variant is better than the current one."""

    def __init__(self, run: Tuning) -> None:
        self.run = run
        self.plan = TuningPlan.of(run)
        self.results = [self._result_of(variant_id) for variant_id in run.models]

    @property
    def current(self) -> VariantResult | None:
        """The catalogue's settings, or None if the run ended before it got to them."""
        return self.results[0] if self.results else None

    @cached_property
    def better(self) -> VariantResult | None:
        """The finalist to change to. None if the run is unfinished, or no gain is real."""
        if self.run.status != "finished" or self.current is None:
            return None
        winners = self._finalists_that_beat(self.current)
        if not winners:
            return None
        gains = [self.gain_of(winner, self.plan.goal) for winner in winners]
        about_as_good = [
            winner
            for winner, gain in zip(winners, gains, strict=True)
            if gain * search.LEAST_GAIN >= max(gains)
        ]
        return _most_faithful(about_as_good)

    def gain_of(self, finalist: VariantResult, goal: str) -> float:
        """Returns how many times better than the current settings a finalist is for that goal."""
        return search.gain(self.results[0].costs(goal), finalist.costs(goal))

    def _finalists_that_beat(self, current: VariantResult) -> list[VariantResult]:
        finalists = [result for result in self.results[1:] if result.measured_again]
        usable = [finalist for finalist in finalists if not finalist.variant.skipped]
        if current.variant.over_limit:  # Then any that keeps the limit is better, however slow.
            return usable
        goal = self.plan.goal
        return [
            finalist
            for finalist in usable
            if search.is_real(current.costs(goal), finalist.costs(goal), len(finalists))
        ]

    def _result_of(self, variant_id: str) -> VariantResult:
        variant, rounds = self.run.models[variant_id], self.run.rounds_of(variant_id)
        second_measurement = rounds[variant.search_rounds :] if variant.is_finalist else []
        reported = second_measurement or rounds
        cell = Cell(variant.model, variant_id, variant.backend, self.plan.workload, reported)
        return VariantResult(variant, cell, measured_again=bool(second_measurement))


def _most_faithful(results: list[VariantResult]) -> VariantResult:
    """Picks the most faithful, in whole percent, and among equals the one with fewest changes.

    If any of them was not measured, the bits that they keep decide in place of the percent.
    """
    all_measured = all(result.same_top_token is not None for result in results)

    def merit(result: VariantResult) -> tuple[int, int]:
        percent = round(100 * (result.same_top_token or 0))
        faithfulness = percent if all_measured else bits_of(result.variant.precision)
        return faithfulness, -len(result.variant.changes)

    return max(results, key=merit)
