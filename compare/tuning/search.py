"""The search for the best variant, in stages, and the test of whether it is really better.

It knows nothing of models. It sees only costs, of which lower is better, and asks for one round
at a time.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import median
from typing import TypeVar

import numpy as np

Candidate = TypeVar("Candidate", bound=Hashable)
# Runs one round and returns its cost, or None if the candidate cannot run or the time is up.
MeasureCost = Callable[[Candidate], float | None]

# After each round of a stage, a candidate that costs more than this times the leader is dropped.
DROPPED_BEYOND = (1.5, 1.25, 1.1)
LEAST_GAIN = 1.05  # Less is not worth a change of settings.
CLOSE = 1.15  # A runner-up this near is measured again too.
MOST_FINALISTS = 2
FALSE_GAINS = 0.02  # How often equal variants may be told apart, over all finalists.


def race(
    holder: Candidate, rivals: Iterable[Candidate], measure: MeasureCost[Candidate]
) -> list[Candidate]:
    """Runs one stage, and returns its winner followed by the candidates that came close.

    The holder is the best so far, and keeps its place unless it is clearly beaten.
    """
    costs: dict[Candidate, list[float]] = {candidate: [] for candidate in (holder, *rivals)}
    if len(costs) < 2:
        return [holder]
    remaining = list(costs)
    for number, margin in enumerate(DROPPED_BEYOND):
        for candidate in in_alternating_order(remaining, number):
            cost = measure(candidate)
            if cost is not None:
                costs[candidate].append(cost)
        medians = {
            candidate: median(costs[candidate]) for candidate in remaining if costs[candidate]
        }
        if not medians:
            return [holder]
        lowest = min(medians.values())
        remaining = [candidate for candidate, cost in medians.items() if cost <= margin * lowest]
        if len(remaining) == 1:
            break

    def cost_favouring_the_holder(candidate: Candidate) -> float:
        return medians[candidate] / LEAST_GAIN if candidate == holder else medians[candidate]

    ranked = sorted(medians, key=cost_favouring_the_holder)
    return [candidate for candidate in ranked if medians[candidate] <= CLOSE * medians[ranked[0]]]


def in_alternating_order(candidates: list[Candidate], round_number: int) -> list[Candidate]:
    """Reverses the order in every second round, so that drift hits all candidates alike."""
    return candidates[::-1] if round_number % 2 else candidates


def search(
    current: Candidate,
    stages: Sequence[Callable[[Candidate], Iterable[Candidate]]],
    measure: MeasureCost[Candidate],
) -> list[Candidate]:
    """Runs the stages in order and returns the finalists, which never include `current`.

    A stage is given the best candidate so far, and returns the rivals to race against it.
    """
    best = current
    runners_up: list[Candidate] = []
    for rivals_of in stages:
        best, *close = race(best, rivals_of(best), measure)
        runners_up += close
    without_repeats = dict.fromkeys([best, *runners_up])
    return [candidate for candidate in without_repeats if candidate != current][:MOST_FINALISTS]


def gain(current_costs: Sequence[float], new_costs: Sequence[float]) -> float:
    """Returns how many times lower the new costs are, from rounds that were measured in turn."""
    return median(_ratios(current_costs, new_costs))


def is_real(current_costs: Sequence[float], new_costs: Sequence[float], finalists: int) -> bool:
    """Whether the gain is large enough to matter, and too steady to be chance.

    This is a one-sided t-test on the logarithms of each round's ratio.
    """
    from scipy.stats import t  # Imported late, as it takes most of a second.

    logs = np.log(_ratios(current_costs, new_costs))
    if len(logs) < 3 or gain(current_costs, new_costs) < LEAST_GAIN:
        return False
    standard_error = logs.std(ddof=1) / np.sqrt(len(logs))
    critical_value = t.ppf(1 - FALSE_GAINS / finalists, len(logs) - 1)
    return bool(logs.mean() > standard_error * critical_value)


def _ratios(current_costs: Sequence[float], new_costs: Sequence[float]) -> list[float]:
    return [old / new for old, new in zip(current_costs, new_costs, strict=False)]
