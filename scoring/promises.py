"""Which answers may go unchecked, so that a promised share of those is right.

It works from answers to rows that were not learned from. Each has a *score*, which is higher
where the model is surer, and was right or wrong.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from scoring.statistics import ALPHA

STARTS = (0.1, 0.4)  # As shares of the rows. See `threshold_for`.
STEPS = 100


@dataclass(frozen=True)
class Promise:
    """How the rows came out, with the threshold that keeps the promise."""

    rows: int
    unmarked: int
    right: int  # Of the unmarked.


def rows_needed(sure: float, risk: float = ALPHA) -> int:
    """Returns how many answers, none of them wrong, it takes to promise this share."""
    return math.ceil(math.log(risk) / math.log(sure))


def threshold_for(scores: Sequence[float], right: Sequence[bool], sure: float) -> float | None:
    """Returns the least score at which to trust an answer, or None if no promise can be made.

    The promise is that `sure` of such answers are right, and it is false at most 1 time in 20.

    Trying every threshold and taking the lowest that passes would be fooled by luck far more often.
    So they are tried from high to low, each by the exact binomial test, and the first failure ends
    the search. A search that starts high can be ended by one unlucky answer, and one that starts
    low misses a model that is good at only a few rows. So there are two starts, which share the
    risk. The first passes its share on if it gets as far as the second (Wiens' fallback procedure).
    """
    from scipy.special import bdtr  # Imported late, as that takes a while.

    if not scores or sure >= 1:
        return None
    ranked = sorted(zip(scores, right, strict=True), reverse=True)
    wrong_so_far = list(accumulate(not is_right for _, is_right in ranked))
    count, share_of_risk = len(ranked), ALPHA / len(STARTS)
    fewest = rows_needed(sure, share_of_risk) if sure > 0 else 1
    starts = [min(max(math.ceil(share * count), fewest), count) for share in STARTS]
    steps = range(starts[0], count, max(count // STEPS, 1))
    threshold, risk = None, 0.0
    for size in sorted({*starts, *steps, count}):
        risk += share_of_risk * starts.count(size)
        least = ranked[size - 1][0]
        while size < count and ranked[size][0] == least:  # No threshold can part equal scores.
            size += 1
        if risk and bdtr(wrong_so_far[size - 1], size, 1 - sure) <= risk:
            threshold = least
        else:
            risk = 0.0
    return threshold


def calibration(scores: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """Returns the slope and intercept that turn a score into the log odds of being right.

    This is Platt's method, which never claims more certainty than the number of answers allows.
    """
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import expit

    rights = sum(right)
    targets = np.where(right, (rights + 1) / (rights + 2), 1 / (len(right) - rights + 2))
    inputs = np.column_stack([scores, np.ones(len(scores))])

    def loss_and_gradient(line: Sequence[float]) -> tuple[float, object]:
        odds = inputs @ line
        # Where the answers tell little, as when all are right, the slope stays near 1.
        loss = (np.logaddexp(0, odds) - targets * odds).sum() + (line[0] - 1) ** 2 / 2
        return loss, inputs.T @ (expit(odds) - targets) + [line[0] - 1, 0]

    found = minimize(loss_and_gradient, [1, 0], jac=True, bounds=[(0.01, None), (None, None)])
    return float(found.x[0]), float(found.x[1])
