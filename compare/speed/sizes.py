"""Which variants of a speed test are compared in words, and what a larger size costs in memory."""

from itertools import pairwise
from typing import NamedTuple

from common.i18n import Message, joined, msg
from compare.speed.series import Series
from history.speed_tests import Workload


class Pair(NamedTuple):
    """Two variants that one sentence compares."""

    fast: Series
    slow: Series
    larger: Series | None = None  # Set if the two are neighbouring sizes of one family.


def pairs_of(fastest_first: list[Series], focus: Workload) -> list[Pair]:
    """Pairs each size with the next larger one, and then each variant with the next slower one."""
    pairs = []
    for small, large in _size_steps(fastest_first, focus):
        fast, slow = (series for series in fastest_first if series is small or series is large)
        pairs.append(Pair(fast, slow, larger=large))
    paired = {(pair.fast.name, pair.slow.name) for pair in pairs}
    neighbours = pairwise(fastest_first)
    return pairs + [Pair(a, b) for a, b in neighbours if (a.name, b.name) not in paired]


def _size_steps(all_series: list[Series], focus: Workload) -> list[tuple[Series, Series]]:
    """Lists the neighbouring sizes that ran alike, as otherwise the cost is not that of size."""
    alike: dict[object, dict[float, Series]] = {}  # By how they ran, and then by their size.
    for series in all_series:
        if name := series.family_and_size:
            cell = series.cells[focus]
            how = name.family_key, series.run_number, cell.backend, cell.good[0].precision
            alike.setdefault(how, {}).setdefault(name.parameters, series)
    return [
        (by_size[small], by_size[large])
        for by_size in alike.values()
        for small, large in pairwise(sorted(by_size))
    ]


def with_memory_cost(comparison: Message, pair: Pair, focus: Workload) -> Message:
    """Adds what the larger size takes in memory, if the two are sizes that ran on this machine."""
    if pair.larger is None:
        return comparison
    smaller = pair.fast if pair.larger is pair.slow else pair.slow
    before, after = smaller.cells[focus].peak_rss_mb, pair.larger.cells[focus].peak_rss_mb
    if not (before and after):
        return comparison
    cost = msg("The larger takes {times:.1f} times the memory.", times=after / before)
    return joined(comparison, cost)
