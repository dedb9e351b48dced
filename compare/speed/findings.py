"""What a speed test's figures mean, and what to know before trusting them, in sentences."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise

from common.i18n import Message, joined, msg
from compare import metrics
from compare.speed.cells import READING_TOKENS_PER_S, Cell, Limits
from compare.speed.noise import differ
from compare.speed.series import Series, are_sheets
from compare.speed.sheet_findings import sheet_findings
from compare.speed.users_held import users_held_sentence
from compare.speed.wording import workload_text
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
    # Of two overlaid runs, the question is how each variant changed. Otherwise each is compared
    # with the next slower one.
    reruns = [
        (fast, slow) for fast, slow in combinations(ranked, 2) if fast.variant == slow.variant
    ]
    comparisons = [_comparison(fast, slow, focus) for fast, slow in reruns or pairwise(ranked)]
    return comparisons + [_description(series, focus, limits) for series in answering]


def _median_pace(cell: Cell) -> float:
    """Returns the tokens a second that one user sees, or 0 if no answer had a pace."""
    return cell.spread(metrics.decode_tokens_per_s).p50 or 0


def _comparison(fast: Series, slow: Series, focus: Workload) -> Message:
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
            "The difference between {fast} and {slow} is within the noise: "
            "{high:.1f} against {low:.1f} tokens/s.",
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
    """Yields each variant's failures, notices, disturbed rounds and inexact lengths."""
    for series in all_series:
        cells = list(series.cells.values())
        records = [record for cell in cells for record in cell.records]
        yield from _commonest_failures(series.name, records)
        notices = {str(notice): notice for record in records for notice in record.notices}
        for notice in notices.values():
            yield msg("{model}: {note}", model=series.name, note=notice)
        contended = [cell for cell in cells if cell.contended]
        if contended:
            yield msg(
                "{model}: other programs used the CPU during {count} of {total} combinations, "
                "such as {workload}. Those are marked, and may be too slow.",
                model=series.name,
                count=len(contended),
                total=len(cells),
                workload=workload_text(contended[0].workload),
            )
        if not all(cell.has_exact_lengths for cell in cells):
            inexact = msg("{model}: some lengths could not be forced.", model=series.name)
            yield joined(inexact, msg("The figures use the true counts."))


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
