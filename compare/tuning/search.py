"""The search for the best variant, in stages, and the test of whether it is really better.

It sees only costs, of which lower is better, and asks for one round at a time.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import median
from typing import TypeVar

import numpy as np

K = TypeVar("K", bound=Hashable)
Measure = Callable[[K], float | None]  # None where it cannot run, or the time is up.

# After each round of a stage, a variant that costs this many times the leader is dropped.
BEHIND = (1.5, 1.25, 1.1)
LEAST_GAIN = 1.05  # Less is not worth a change of settings.
CLOSE = 1.15  # A runner-up this near is measured again too.
FALSE_GAINS = 0.02  # How often equal variants may be told apart, over all finalists.


def race(holder: K, others: Iterable[K], measure: Measure[K]) -> list[K]:
    """The best first, and those close to it. The holder keeps its place unless clearly beaten."""
    costs: dict[K, list[float]] = {one: [] for one in (holder, *others)}
    if len(costs) < 2:
        return [holder]
    running = list(costs)
    for number, behind in enumerate(BEHIND):
        for one in running[:: -1 if number % 2 else 1]:  # So that drift hits all alike.
            if (cost := measure(one)) is not None:
                costs[one].append(cost)
        if not (known := {one: median(costs[one]) for one in running if costs[one]}):
            return [holder]
        running = [one for one, cost in known.items() if cost <= behind * min(known.values())]
        if len(running) == 1:
            break
    ranked = sorted(known, key=lambda one: known[one] / (LEAST_GAIN if one == holder else 1))
    return [one for one in ranked if known[one] <= CLOSE * known[ranked[0]]]


def search(
    current: K, stages: Sequence[Callable[[K], Iterable[K]]], measure: Measure[K]
) -> list[K]:
    """The finalists, two at most. Each stage gives the rivals of the best so far."""
    best, runners_up = current, list[K]()
    for rivals in stages:
        best, *close = race(best, rivals(best), measure)
        runners_up += close
    return [one for one in dict.fromkeys([best, *runners_up]) if one != current][:2]


def gain(current: Sequence[float], other: Sequence[float]) -> float:
    """From rounds that were measured in turn."""
    return median(old / new for old, new in zip(current, other, strict=False))


def is_real(current: Sequence[float], other: Sequence[float], finalists: int) -> bool:
    """A one-sided t-test on the logarithms of each round's ratio."""
    from scipy.stats import t  # Late: it takes most of a second.

    ratios = np.log([old / new for old, new in zip(current, other, strict=False)])
    if len(ratios) < 3 or gain(current, other) < LEAST_GAIN:
        return False
    error = ratios.std(ddof=1) / np.sqrt(len(ratios))
    return bool(ratios.mean() > error * t.ppf(1 - FALSE_GAINS / finalists, len(ratios) - 1))
