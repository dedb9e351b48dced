"""The clock behind every timing."""

import time


def now() -> float:
    """Seconds on a monotonic clock that all processes on this machine share."""
    return time.perf_counter()
