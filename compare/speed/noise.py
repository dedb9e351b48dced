"""Whether a difference between timings is more than noise."""

import numpy as np

from compare.speed.cells import Spread

SIGNIFICANCE = 0.05
LEAST_NOISE = 0.01  # A few rounds can agree by luck more closely than any machine repeats.


def differ(first: Spread, second: Spread) -> bool | None:
    """Whether two sets of rounds differ by more than noise, or None if too few were run.

    This is Welch's t-test on the logarithms of their values.
    """
    if min(len(first), len(second)) < 2:
        return None
    from scipy.stats import ttest_ind_from_stats  # Imported late, as it takes most of a second.

    result = ttest_ind_from_stats(*_log_moments(first), *_log_moments(second), equal_var=False)
    return bool(result.pvalue < SIGNIFICANCE)


def _log_moments(spread: Spread) -> tuple[float, float, int]:
    """Returns the mean and standard deviation of the values' logarithms, and their count."""
    logs = np.log(spread.values)
    return logs.mean(), max(logs.std(ddof=1), LEAST_NOISE), len(logs)
