"""What a test of a sheet's rows found, in rows a minute."""

from common.durations import duration_text, per_minute_text
from common.i18n import Message, joined, msg
from compare.speed.cells import Cell
from compare.speed.noise import differ
from compare.speed.series import Series
from compare.speed.sizes import Pair, pairs_of, with_memory_cost
from history.speed_tests import Workload

LARGE_SHEET = 10_000


def sheet_findings(answering: list[Series], focus: Workload) -> list[Message]:
    """Compares the variants in pairs, and then describes each by itself."""
    with_a_rate = [series for series in answering if series.cells[focus].rows_a_minute]
    ranked = sorted(with_a_rate, key=lambda series: -_rate(series.cells[focus]))
    pairs = pairs_of(ranked, focus)
    comparisons = [with_memory_cost(_comparison(pair, focus), pair, focus) for pair in pairs]
    return comparisons + [_description(series.name, series.cells[focus]) for series in ranked]


def _rate(cell: Cell) -> float:
    return cell.rows_a_minute or 0


def _comparison(pair: Pair, focus: Workload) -> Message:
    fast, slow = pair.fast, pair.slow
    fast_cell, slow_cell = fast.cells[focus], slow.cells[focus]
    names = {"fast": fast.name, "slow": slow.name}
    is_real = differ(fast_cell.rows_a_minute_by_round, slow_cell.rows_a_minute_by_round)
    if is_real is None:
        return msg("One round cannot tell whether {fast} is really faster than {slow}.", **names)
    if not is_real:
        return msg("The difference between {fast} and {slow} is too small to tell.", **names)
    times = _rate(fast_cell) / _rate(slow_cell)
    if pair.larger is slow:
        share = 1 / times
        return msg(
            "{slow} answers rows at {share:.0%} of the speed of {fast}.", share=share, **names
        )
    return msg("{fast} answers rows {times:.1f} times as fast as {slow}.", times=times, **names)


def _description(name: str, cell: Cell) -> Message:
    rate = msg(
        "{model} answers {rate} rows a minute, so {count:,} rows take about {time}.",
        model=name,
        rate=per_minute_text(_rate(cell)),
        count=LARGE_SHEET,
        time=duration_text(60 * LARGE_SHEET / _rate(cell)),
    )
    is_local = cell.rss_mb is not None  # A server need not say what it reused.
    rereads = is_local and not any(record.cached_tokens for record in cell.good)
    return joined(rate, msg("It reads the instructions again for each row.")) if rereads else rate
