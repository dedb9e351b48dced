"""All that is drawn for a speed test, on a page or in a report."""

from collections.abc import Sequence

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Limits
from compare.speed.series import Series, workloads_in
from history.speed_tests import Workload
from ui.charting import Chart
from ui.speed import bars, lines
from ui.speed.bars import ChartRow
from ui.speed.timeline import timeline


def charts(
    all_series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> list[Chart]:
    """Returns the charts for the workload in focus. The `catalogue`'s ids decide the colours."""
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
    return [*shown, timeline(busiest_rows)]


def _for_people(
    rows: list[ChartRow],
    all_series: list[Series],
    focus: Workload,
    limits: Limits,
    catalogue: Sequence[str],
) -> list[Chart]:
    """Returns the charts of what someone who waits for an answer sees."""
    shown = [bars.speed(rows), lines.first_token(all_series, focus, limits, catalogue)]
    if any(len(series.along("users", focus)) > 1 for series in all_series):
        shown.append(lines.total_throughput(all_series, focus, catalogue))
        shown.append(lines.speed_per_user(all_series, focus, limits, catalogue))
    shown.append(bars.distribution(rows, "waits", tr("Latency: first token"), metrics.ttft_s))
    shown.append(bars.distribution(rows, "totals", tr("Latency: whole answer"), metrics.total_s))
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
