"""Pass rates with their intervals, and the test between two models."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

ALPHA = 0.05


def _z(among: int) -> float:
    """Each end of an interval errs 1 time in 40. With more than two, they share 1 in 20."""
    return NormalDist().inv_cdf(1 - ALPHA / max(2, among))


@lru_cache(maxsize=4096)
def _binomial(successes: int, trials: int) -> Any:
    from scipy.stats import binomtest  # Late: it takes half a second.

    return binomtest(successes, trials)


@dataclass(frozen=True)
class Rate:
    passed: float  # A question that is asked several times counts by the share that passed.
    scored: int

    @classmethod
    def of(cls, outcomes: Iterable[float | None]) -> "Rate | None":
        scored = [outcome for outcome in outcomes if outcome is not None]
        passed = round(math.fsum(scored), 9)
        return cls(passed if passed % 1 else int(passed), len(scored)) if scored else None

    @property
    def share(self) -> float:
        return self.passed / self.scored

    @property
    def fraction(self) -> str:
        return f"{round(self.passed, 1):g}/{self.scored}"

    @property
    def interval(self) -> tuple[float, float]:
        return self._wilson(1 - ALPHA)

    def _wilson(self, level: float) -> tuple[float, float]:
        """Part of a question is rounded outwards, which errs on the wide side."""
        low, high = (
            _binomial(whole(self.passed), self.scored).proportion_ci(level, "wilson")
            for whole in (math.floor, math.ceil)
        )
        return float(low.low), float(high.high)

    def least(self, among: int) -> float:
        """The interval's lower end for the best of so many, which luck has probably flattered."""
        return self._wilson(2 * NormalDist().cdf(_z(among)) - 1)[0]

    def more_to_settle(self, limit: float, among: int = 1) -> int | None:
        """Further questions until the interval leaves `limit`, if the share holds. None: never.

        Wilson's interval is the limits that a score test accepts, so this solves that test for n.
        """
        if math.isclose(self.share, limit):
            return None
        needed = (
            _z(among if self.share > limit else 1) ** 2
            * limit
            * (1 - limit)
            / (self.share - limit) ** 2
        )
        return max(0, math.floor(needed) + 1 - self.scored)


@dataclass(frozen=True)
class PairedTest:
    """Two models on the same questions. Only those on which they differ tell them apart."""

    first_won: int
    second_won: int
    level: int

    @classmethod
    def of(cls, first: Iterable[float | None], second: Iterable[float | None]) -> "PairedTest":
        both = zip(first, second, strict=True)
        pairs = [(one, other) for one, other in both if one is not None and other is not None]
        won, lost = sum(a > b for a, b in pairs), sum(a < b for a, b in pairs)
        return cls(won, lost, len(pairs) - won - lost)

    @property
    def p_value(self) -> float:
        """McNemar's exact test, two-sided. With repeats, that is the sign test."""
        decided = self.first_won + self.second_won
        return float(_binomial(self.first_won, decided).pvalue) if decided else 1.0

    @property
    def too_close(self) -> bool:
        return self.p_value >= ALPHA


def fixed_and_broken(
    before: Iterable[float | None], after: Iterable[float | None]
) -> tuple[list[int], list[int]]:
    """The places, from 1, of the questions that did better, and of those that did worse."""
    pairs = enumerate(zip(before, after, strict=True), 1)
    gains = {place: new - old for place, (old, new) in pairs if old is not None and new is not None}
    return [n for n in gains if gains[n] > 0], [n for n in gains if gains[n] < 0]
