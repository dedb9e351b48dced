"""What the figures mean, in plain sentences."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise, takewhile

import numpy as np

from common.i18n import Message, joined, msg
from compare import metrics
from compare.speed.cells import READING_TOKENS_PER_S, Cell, Limits, Spread
from compare.speed.series import Series
from compare.wording import workload_text
from history.speed_tests import Workload

SIGNIFICANCE = 0.05
LEAST_NOISE = 0.01  # A few rounds can agree by luck more closely than any machine repeats.
REQUIRED_SHARE = 0.95


def differ(one: Spread, other: Spread) -> bool | None:
    """Welch's t-test on the rounds' logarithms. None where there are too few to tell."""
    if min(len(one), len(other)) < 2:
        return None
    from scipy.stats import ttest_ind_from_stats  # Late: it takes most of a second.

    logs = [np.log(spread.values) for spread in (one, other)]
    moments = [(log.mean(), max(log.std(ddof=1), LEAST_NOISE), len(log)) for log in logs]
    result = ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False)
    return bool(result.pvalue < SIGNIFICANCE)


def findings(series: list[Series], focus: Workload, limits: Limits) -> list[Message]:
    timed = [(s, rate) for s in series if focus in s.cells and (rate := _rate(s.cells[focus]))]
    ranked = [one for one, _ in sorted(timed, key=lambda pair: -pair[1])]
    # Of two runs, the question is how each model changed.
    reruns = [(a, b) for a, b in combinations(ranked, 2) if a.variant == b.variant]
    return [
        *(_comparison(fast, slow, focus) for fast, slow in reruns or pairwise(ranked)),
        *(_verdict(one, focus, limits) for one in series if one.answered(focus)),
    ]


def _rate(cell: Cell) -> float | None:
    return cell.spread(metrics.decode_tokens_per_s).p50


def _comparison(fast: Series, slow: Series, focus: Workload) -> Message:
    cells = fast.cells[focus], slow.cells[focus]
    high, low = (_rate(cell) or 0 for cell in cells)
    values = {"fast": fast.name, "slow": slow.name, "high": high, "low": low}
    real = differ(*(cell.by_round(metrics.decode_tokens_per_s) for cell in cells))
    if real is None:
        return msg(
            "{fast} wrote {high:.1f} tokens/s and {slow} {low:.1f}. "
            "One round cannot tell whether that difference is real.",
            **values,
        )
    if not real:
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


def _verdict(one: Series, focus: Workload, limits: Limits) -> Message:
    cell = one.cells[focus]
    values = {"model": one.name, "wait": cell.spread(metrics.ttft_s).p50 or 0}
    if rate := _rate(cell):
        pace = _against_reading(rate / READING_TOKENS_PER_S)
        opening = msg("{model} begins after {wait:.2f} s, and writes {pace}.", pace=pace, **values)
    else:
        opening = msg("{model} begins after {wait:.2f} s.", **values)
    return joined(opening, _capacity_text(one.along("users", focus), limits))


def _against_reading(times: float) -> Message:
    if times < 0.9:
        return msg("more slowly than people read ({share:.0%} of their pace)", share=times)
    if times < 1.2:
        return msg("about as fast as people read")
    return msg("{times:.1f} times as fast as people read", times=times)


def capacity(cells: list[Cell], limits: Limits) -> tuple[int, Cell | None]:
    """The most users that kept the limits, as did all fewer; and the first cell that did not."""
    held = list(takewhile(lambda c: c.within(limits) >= REQUIRED_SHARE * len(c.records), cells))
    return held[-1].workload.users if held else 0, next(iter(cells[len(held) :]), None)


def _capacity_text(cells: list[Cell], limits: Limits) -> Message:
    users, broken = capacity(cells, limits)
    if broken is None and users == 1:
        return msg("It keeps your limits for one user. More were not tried.")
    if broken is None:
        return msg(
            "It holds at least {users} simultaneous users within your limits. More were not tried.",
            users=users,
        )
    values = {"more": broken.workload.users, "reason": _reason(broken, limits)}
    if users > 1:
        return msg(
            "It holds {users} simultaneous users within your limits. With {more}, {reason}.",
            users=users,
            **values,
        )
    if users:
        return msg("It holds one user within your limits. With {more}, {reason}.", **values)
    if broken.workload.users == 1:
        return msg("It misses your limits even for one user: {reason}.", reason=values["reason"])
    return msg("It misses your limits with {more} users: {reason}.", **values)


def _reason(cell: Cell, limits: Limits) -> Message:
    if not all(map(limits.begins_in_time, cell.good)):
        longest = cell.spread(metrics.ttft_s).percentile(100)
        return msg("the first token took up to {wait:.2f} s", wait=longest)
    if not all(map(limits.keeps_pace, cell.good)):
        slowest = cell.spread(metrics.decode_tokens_per_s).percentile(0)
        whole = cell.spread(metrics.total_s).percentile(100)
        if limits.answer_s:
            return msg("a whole answer took up to {time:.1f} s", time=whole)
        return msg(
            "the slowest answer came at {pace:.1f} tokens/s, though all were whole "
            "within {time:.1f} s",
            pace=slowest,
            time=whole,
        )
    return msg("requests failed")


def cautions(series: list[Series]) -> Iterator[Message]:
    """What to know before trusting the figures."""
    for one in series:
        cells = list(one.cells.values())
        records = [record for cell in cells for record in cell.records]
        errors = {str(record.error): record.error for record in records if record.error}
        for text, count in Counter(str(r.error) for r in records if r.error).most_common(3):
            yield msg(
                "{model}: {count} of {total} requests failed, and are in no average. {error}",
                model=one.name,
                count=count,
                total=len(records),
                error=errors[text],
            )
        notices = {str(notice): notice for record in records for notice in record.notices}
        yield from (msg("{model}: {note}", model=one.name, note=note) for note in notices.values())
        if touched := [cell for cell in cells if cell.contended]:
            yield msg(
                "{model}: other programs used the CPU during {count} of {total} combinations, "
                "such as {workload}. Those are marked, and may be too slow.",
                model=one.name,
                count=len(touched),
                total=len(cells),
                workload=workload_text(touched[0].workload),
            )
        if not all(cell.exact for cell in cells):
            inexact = msg("{model}: some lengths could not be forced.", model=one.name)
            yield joined(inexact, msg("The figures use the true counts."))
