"""Pass rates with their intervals, and the test between two models.

An *outcome* is how one question went: the share of its answers that passed, or None if it was
not scored.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

ALPHA = 0.05


def _critical_z(candidates: int) -> float:
    """Returns how many standard errors an interval's end lies from the estimate.

    Each end errs 1 time in 40. More than two candidates share 1 time in 20 (Bonferroni).
    """
    return NormalDist().inv_cdf(1 - ALPHA / max(2, candidates))


@lru_cache(maxsize=4096)
def _sign_test(wins: int, trials: int) -> float:
    from scipy.stats import binomtest  # Imported late, as that takes half a second.

    return float(binomtest(wins, trials).pvalue)


def _wilson_low(successes: int, trials: int, z: float) -> float:
    """Returns the lower end of Wilson's interval. Importing SciPy's would delay every score."""
    spread = z * math.sqrt(z**2 + 4 * successes * (trials - successes) / trials)
    return (2 * successes + z**2 - spread) / (2 * (trials + z**2)) if successes else 0.0


@dataclass(frozen=True)
class Rate:
    """How many of the scored questions passed."""

    passed: float  # A question that is asked several times counts by the share that passed.
    scored: int

    @classmethod
    def of(cls, outcomes: Iterable[float | None]) -> "Rate | None":
        """Returns the pass rate of these outcomes, or None if no question was scored."""
        scored = [outcome for outcome in outcomes if outcome is not None]
        if not scored:
            return None
        passed = round(math.fsum(scored), 9)  # So that three thirds are exactly 1.
        return cls(int(passed) if passed.is_integer() else passed, len(scored))

    @property
    def share(self) -> float:
        return self.passed / self.scored

    @property
    def fraction(self) -> str:
        """The rate as it is shown, such as 9/10 or 8.7/10."""
        return f"{round(self.passed, 1):g}/{self.scored}"

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the true rate."""
        return self._wilson_interval(_critical_z(1))

    def _wilson_interval(self, z: float) -> tuple[float, float]:
        # Part of a question is rounded outwards, which errs on the wide side.
        passed, failed = math.floor(self.passed), self.scored - math.ceil(self.passed)
        return _wilson_low(passed, self.scored, z), 1 - _wilson_low(failed, self.scored, z)

    def lower_bound(self, candidates: int) -> float:
        """Returns the interval's lower end, given that this rate is the best of `candidates`.

        Luck has probably flattered the best, so the more there are, the lower the end.
        """
        return self._wilson_interval(_critical_z(candidates))[0]

    def questions_to_settle(self, limit: float, candidates: int = 1) -> int | None:
        """Returns how many more questions it would take to put `limit` outside the interval.

        That assumes that the same share of them pass. None means that no number would do. Wilson's
        interval holds the rates that a score test accepts, so this solves that test for the number
        of questions.
        """
        if math.isclose(self.share, limit):
            return None
        z = _critical_z(candidates if self.share > limit else 1)
        needed = z**2 * limit * (1 - limit) / (self.share - limit) ** 2
        return max(0, math.floor(needed) + 1 - self.scored)


@dataclass(frozen=True)
class PairedTest:
    """Two models on the same questions. Only those on which they differ tell them apart."""

    first_won: int
    second_won: int
    level: int  # The questions on which they did equally well.

    @classmethod
    def of(cls, first: Iterable[float | None], second: Iterable[float | None]) -> "PairedTest":
        """Counts each model's wins, over the questions that were scored for both."""
        first_won = second_won = level = 0
        for first_outcome, second_outcome in zip(first, second, strict=True):
            if first_outcome is None or second_outcome is None:
                continue
            if first_outcome > second_outcome:
                first_won += 1
            elif first_outcome < second_outcome:
                second_won += 1
            else:
                level += 1
        return cls(first_won, second_won, level)

    @property
    def p_value(self) -> float:
        """The p-value of McNemar's exact test, two-sided. With repeats, that is the sign test."""
        decided = self.first_won + self.second_won
        return _sign_test(self.first_won, decided) if decided else 1.0

    @property
    def too_close(self) -> bool:
        """Whether chance could well explain the difference."""
        return self.p_value >= ALPHA


def fixed_and_broken(
    before: Iterable[float | None], after: Iterable[float | None]
) -> tuple[list[int], list[int]]:
    """Returns the numbers, from 1, of the questions that did better and of those that did worse."""
    fixed, broken = [], []
    for number, (old, new) in enumerate(zip(before, after, strict=True), 1):
        if old is None or new is None:
            continue
        if new > old:
            fixed.append(number)
        elif new < old:
            broken.append(number)
    return fixed, broken
