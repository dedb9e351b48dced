"""All that is drawn for a speed test, on a page or in a report."""

from collections.abc import Sequence

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Limits
from compare.speed.series import Series, workloads_in
from history.speed_tests import Workload
from ui.charting import Chart
from ui.speed import bars, lines


def charts(
    series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> list[Chart]:
    rows = bars.rows_at(series, focus, catalogue)
    if not rows:
        return []
    alike = (load for load in workloads_in(series) if load[:2] == focus[:2])
    crowds = (bars.rows_at(series, load, catalogue) for load in sorted(alike, reverse=True))
    busiest = max(crowds, key=len)
    found = [bars.speed(rows), lines.first_token(series, focus, limits, catalogue)]
    if any(len(one.along("users", focus)) > 1 for one in series):
        found.append(lines.total_throughput(series, focus, catalogue))
        found.append(lines.speed_per_user(series, focus, limits, catalogue))
    found.append(bars.distribution(rows, "waits", tr("Latency: first token"), metrics.ttft_s))
    found.append(bars.distribution(rows, "totals", tr("Latency: whole answer"), metrics.total_s))
    if local := [row for row in busiest if row.cell.rss_mb is not None]:
        found += [bars.memory(local), bars.load_time(local)]
    return [*found, bars.timeline(busiest)]
