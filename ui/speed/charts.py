"""All that is drawn for a speed test, on a page or in a report."""

from collections.abc import Sequence

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Limits
from compare.speed.series import Series, are_sheets, workloads_in
from history.speed_tests import Workload
from ui.charting import Chart
from ui.speed import bars, lines
from ui.speed.bars import ChartRow
from ui.speed.timeline import timeline

FIRST_CHARTS = 3  # A page or a report opens with so many, and folds the others.
# The keys of the charts that answer a test best. The next one stands in for any that a test lacks.
_FOR_MANY_USERS = ("first-token", "per-user", "throughput")
_FOR_OTHER_TESTS = ("rows", "speed", "first-token", "memory", "per-user")


def charts(
    all_series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> list[Chart]:
    """Returns the charts for the workload in focus, with those that best answer the test first.

    The `catalogue`'s ids decide the colours.
    """
    rows = bars.rows_at(all_series, focus, catalogue)
    if not rows:
        return []
    if all(row.cell.is_sheet for row in rows):
        shown = [bars.rows_a_minute(rows)]
    else:
        shown = _for_people(rows, all_series, focus, limits, catalogue)
    busiest_rows = _rows_with_most_users(all_series, focus, catalogue)
    local_rows = [row for row in busiest_rows if row.cell.rss_mb is not None]
    if local_rows:
        shown += [bars.memory(local_rows), bars.load_time(local_rows)]
    shown.append(timeline(busiest_rows))
    first_keys = _FOR_MANY_USERS if _is_about_users(all_series) else _FOR_OTHER_TESTS
    first = [chart for key in first_keys for chart in shown if chart.key == key][:FIRST_CHARTS]
    taken = {chart.key for chart in first}
    return first + [chart for chart in shown if chart.key not in taken]


def _is_about_users(all_series: list[Series]) -> bool:
    """Returns whether the test tried more numbers of users than lengths of prompts."""
    workloads = workloads_in(all_series)
    users = {workload.users for workload in workloads}
    lengths = {workload.input_tokens for workload in workloads}
    return len(users) > len(lengths) and not are_sheets(all_series)


def _for_people(
    rows: list[ChartRow],
    all_series: list[Series],
    focus: Workload,
    limits: Limits,
    catalogue: Sequence[str],
) -> list[Chart]:
    """Returns the charts of what someone who waits for an answer sees."""
    axis = "users" if _is_about_users(all_series) else "input_tokens"
    shown = [bars.speed(rows), lines.first_token(all_series, focus, axis, limits, catalogue)]
    if any(len(series.along("users", focus)) > 1 for series in all_series):
        shown.append(lines.total_throughput(all_series, focus, catalogue))
        shown.append(lines.speed_per_user(all_series, focus, limits, catalogue))
    shown.append(bars.distribution(rows, "waits", tr("Each wait for a first word"), metrics.ttft_s))
    shown.append(
        bars.distribution(rows, "totals", tr("Each wait for a whole answer"), metrics.total_s)
    )
    return shown


def _rows_with_most_users(
    all_series: list[Series], focus: Workload, catalogue: Sequence[str]
) -> list[ChartRow]:
    """Returns the rows at the focus's lengths, with the most users that leave no variant out."""
    most_users_first = [
        workload
        for workload in reversed(workloads_in(all_series))
        if workload._replace(users=focus.users) == focus
    ]
    candidates = [bars.rows_at(all_series, workload, catalogue) for workload in most_users_first]
    return max(candidates, key=len)
