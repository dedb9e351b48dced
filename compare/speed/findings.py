"""What a speed test's figures mean, and what to know before trusting them, in sentences."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from common.i18n import Message, joined, msg
from compare import metrics
from compare.speed.cells import READING_TOKENS_PER_S, Cell, Limits
from compare.speed.noise import differ
from compare.speed.series import Series, are_sheets
from compare.speed.sheet_findings import sheet_findings
from compare.speed.sizes import Pair, pairs_of, with_memory_cost
from compare.speed.users_held import users_held_sentence
from history.records import Record
from history.speed_tests import Workload

MOST_ERRORS_NAMED = 3  # For each variant.


def findings(all_series: list[Series], focus: Workload, limits: Limits) -> list[Message]:
    """Compares the variants at the workload in focus, and then describes each by itself."""
    answering = [series for series in all_series if series.answered(focus)]
    if are_sheets(answering):
        return sheet_findings(answering, focus)
    with_a_pace = [series for series in answering if _median_pace(series.cells[focus])]
    ranked = sorted(with_a_pace, key=lambda series: -_median_pace(series.cells[focus]))
    # Of two overlaid runs, the question is how each variant changed.
    reruns = [
        Pair(fast, slow) for fast, slow in combinations(ranked, 2) if fast.variant == slow.variant
    ]
    pairs = reruns or pairs_of(ranked, focus)
    comparisons = [with_memory_cost(_comparison(pair, focus), pair, focus) for pair in pairs]
    return comparisons + [_description(series, focus, limits) for series in answering]


def _median_pace(cell: Cell) -> float:
    """Returns the tokens a second that one user sees, or 0 if no answer had a pace."""
    return cell.spread(metrics.decode_tokens_per_s).p50 or 0


def _comparison(pair: Pair, focus: Workload) -> Message:
    fast, slow = pair.fast, pair.slow
    fast_cell, slow_cell = fast.cells[focus], slow.cells[focus]
    high, low = _median_pace(fast_cell), _median_pace(slow_cell)
    values = {"fast": fast.name, "slow": slow.name, "high": high, "low": low}
    is_real = differ(
        fast_cell.by_round(metrics.decode_tokens_per_s),
        slow_cell.by_round(metrics.decode_tokens_per_s),
    )
    if is_real is None:
        return msg(
            "{fast} wrote {high:.1f} tokens/s and {slow} {low:.1f}. "
            "One round cannot tell whether that difference is real.",
            **values,
        )
    if not is_real:
        return msg(
            "The difference between {fast} and {slow} is too small to tell: "
            "{high:.1f} against {low:.1f} tokens/s.",
            **values,
        )
    if pair.larger is slow:
        return msg(
            "{slow} writes at {share:.0%} of the speed of {fast}: "
            "{low:.1f} against {high:.1f} tokens/s.",
            share=low / high,
            **values,
        )
    if high / low < 1.5:
        return msg(
            "{fast} writes {gain:.0%} faster than {slow}: {high:.1f} against {low:.1f} tokens/s.",
            gain=high / low - 1,
            **values,
        )
    return msg(
        "{fast} writes {times:.1f} times as fast as {slow}: {high:.1f} against {low:.1f} tokens/s.",
        times=high / low,
        **values,
    )


def _description(series: Series, focus: Workload, limits: Limits) -> Message:
    """Says how soon the variant begins, how fast it writes, and how many users it holds."""
    cell = series.cells[focus]
    wait, pace = cell.spread(metrics.ttft_s).p50 or 0, _median_pace(cell)
    if pace:
        speed = msg(
            "{model} begins after {wait:.2f} s, and writes {pace}.",
            model=series.name,
            wait=wait,
            pace=_compared_with_reading(pace),
        )
    else:
        speed = msg("{model} begins after {wait:.2f} s.", model=series.name, wait=wait)
    return joined(speed, users_held_sentence(series.along("users", focus), limits))


def _compared_with_reading(tokens_per_s: float) -> Message:
    times = tokens_per_s / READING_TOKENS_PER_S
    if times < 0.9:
        return msg("more slowly than people read ({share:.0%} of their pace)", share=times)
    if times < 1.2:
        return msg("about as fast as people read")
    return msg("{times:.1f} times as fast as people read", times=times)


def cautions(all_series: list[Series]) -> Iterator[Message]:
    """Yields each variant's failures, notices and inexact lengths, and then who was slowed."""
    for series in all_series:
        cells = list(series.cells.values())
        records = [record for cell in cells for record in cell.records]
        yield from _commonest_failures(series.name, records)
        notices = {str(notice): notice for record in records for notice in record.notices}
        for notice in notices.values():
            yield msg("{model}: {note}", model=series.name, note=notice)
        if not all(cell.has_exact_lengths for cell in cells):
            yield msg(
                "{model}: some questions or answers were not of the length asked for. "
                "The figures use the true lengths.",
                model=series.name,
            )
    slowed = [one.name for one in all_series if any(c.contended for c in one.cells.values())]
    if slowed:
        yield msg(
            "Other programs kept the machine busy while measuring {models}. "
            "Figures with a cross, stripes or a note may be too slow.",
            models=", ".join(slowed),
        )


def _commonest_failures(name: str, records: list[Record]) -> Iterator[Message]:
    errors = [record.error for record in records if record.error]
    by_text = {str(error): error for error in errors}  # A message cannot be a key itself.
    for text, count in Counter(map(str, errors)).most_common(MOST_ERRORS_NAMED):
        yield msg(
            "{model}: {count} of {total} requests failed, and are in no average. {error}",
            model=name,
            count=count,
            total=len(records),
            error=by_text[text],
        )
