"""A speed test as one HTML file that needs no network."""

from collections.abc import Sequence

from common.i18n import tr
from compare.speed.cells import Limits
from compare.speed.differences import conditions
from compare.speed.findings import cautions, findings
from compare.speed.series import plainest, series_of
from compare.speed.table import footnote, limits_text, table
from compare.wording import UNFINISHED_RUNS, run_text, workload_text
from history.speed_tests import SpeedTest, Workload
from ui.reports import render
from ui.speed.charts import charts


def report(
    run: SpeedTest, limits: Limits, catalogue: Sequence[str], focus: Workload | None = None
) -> bytes:
    series = series_of(run)
    focus = focus or (plainest(series) if series else None)
    return render(
        "speed.html",
        charts=charts(series, focus, limits, catalogue) if focus else [],
        title=tr("Speed test: {run}", run=run_text(run)),
        focus=tr("At {workload}:", workload=workload_text(focus)) if focus else "",
        findings=findings(series, focus, limits) if focus else [],
        cautions=filter(None, [UNFINISHED_RUNS.get(run.status), *cautions(series)]),
        headings=(tr("All figures"), tr("Machine, versions and settings")),
        rows=table(series, limits),
        limits=limits_text(limits),
        footnote=footnote(),
        conditions=conditions(run),
    )
