"""A speed test as one HTML file that needs no network."""

from collections.abc import Sequence

from common.i18n import tr
from compare.speed.cells import Limits
from compare.speed.differences import conditions
from compare.speed.findings import cautions, findings
from compare.speed.series import are_sheets, plainest, series_of
from compare.speed.table import footnote, limits_text, table
from compare.speed.wording import UNFINISHED_RUNS, focus_text, run_text
from history.speed_tests import SpeedTest, Workload
from ui.reports import render
from ui.speed.charts import FIRST_CHARTS, charts


def report(
    run: SpeedTest, limits: Limits, catalogue: Sequence[str], focus: Workload | None = None
) -> bytes:
    """Writes the findings and charts at the workload in focus, and all figures and conditions."""
    all_series = series_of(run)
    if focus is None and all_series:
        focus = plainest(all_series)
    warnings = list(cautions(all_series))
    if run.status in UNFINISHED_RUNS:
        warnings.insert(0, UNFINISHED_RUNS[run.status])
    return render(
        "speed.html",
        charts=charts(all_series, focus, limits, catalogue) if focus else [],
        title=tr("Speed test: {run}", run=run_text(run)),
        focus=focus_text(focus) if focus else "",
        findings=findings(all_series, focus, limits) if focus else [],
        cautions=warnings,
        first_charts=FIRST_CHARTS,
        headings=(tr("More charts"), tr("All figures"), tr("Machine, versions and settings")),
        rows=table(all_series, limits),
        limits="" if are_sheets(all_series) else limits_text(limits),
        footnote=footnote(),
        conditions=conditions(run),
    )
