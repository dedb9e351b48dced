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
    passed: int
    scored: int

    @classmethod
    def of(cls, outcomes: Iterable[bool | None]) -> "Rate | None":
        scored = [outcome for outcome in outcomes if outcome is not None]
        return cls(sum(scored), len(scored)) if scored else None

    @property
    def share(self) -> float:
        return self.passed / self.scored

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's."""
        low, high = _binomial(self.passed, self.scored).proportion_ci(1 - ALPHA, "wilson")
        return float(low), float(high)

    def least(self, among: int) -> float:
        """The interval's lower end for the best of so many, which luck has probably flattered."""
        level = 2 * NormalDist().cdf(_z(among)) - 1
        return float(_binomial(self.passed, self.scored).proportion_ci(level, "wilson").low)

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
    def of(cls, first: Iterable[bool | None], second: Iterable[bool | None]) -> "PairedTest":
        pairs = [pair for pair in zip(first, second, strict=True) if None not in pair]
        won, lost = pairs.count((True, False)), pairs.count((False, True))
        return cls(won, lost, len(pairs) - won - lost)

    @property
    def p_value(self) -> float:
        """McNemar's exact test, two-sided."""
        decided = self.first_won + self.second_won
        return float(_binomial(self.first_won, decided).pvalue) if decided else 1.0

    @property
    def too_close(self) -> bool:
        return self.p_value >= ALPHA
