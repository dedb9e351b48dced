"""The charts of a speed test that give each variant a row, at one workload."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from common.i18n import tr
from common.wording import figure_text
from compare import metrics
from compare.speed.cells import READING_TOKENS_PER_S, Cell, Metric, Spread
from compare.speed.series import Series
from compare.speed.wording import users_text
from history.speed_tests import Workload
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers


@dataclass(frozen=True)
class ChartRow:
    name: str
    colour: str
    cell: Cell


def rows_at(
    all_series: list[Series], workload: Workload, catalogue: Sequence[str]
) -> list[ChartRow]:
    """Returns a row for each variant that has figures for the workload."""
    return [
        ChartRow(
            label(series.name),
            colour_of(series.model, catalogue, series.variant_number),
            series.cells[workload],
        )
        for series in all_series
        if series.answered(workload)
    ]


def _bars(
    rows: list[ChartRow], values: list[float | None], number_format: str, **options: object
) -> go.Bar:
    """Returns a horizontal bar for each row, with its value on it. `options` are Plotly's."""
    bars = go.Bar(
        x=values,
        y=[row.name for row in rows],
        orientation="h",
        marker_color=[row.colour for row in rows],
        texttemplate=f"%{{x:{number_format}}}",
        insidetextanchor="start",
        textangle=0,
        hovertemplate=f"%{{y}}: %{{x:{number_format}}}<extra></extra>",
        showlegend=False,
    )
    return bars.update(**options)


def speed(rows: list[ChartRow]) -> Chart:
    """Charts each variant's writing speed against the speed at which people read."""
    spreads = [row.cell.spread(metrics.decode_tokens_per_s) for row in rows]
    chart = _with_whiskers(rows, [spread.p50 for spread in spreads], spreads, tr("Tokens/s"))
    chart.add_vline(
        READING_TOKENS_PER_S,
        line=GUIDE,
        layer="below",
        annotation_text=tr("reading speed"),
        annotation_position="top",
    )
    note = tr("More is better. Thin lines reach from the worst try to the best.")
    return Chart("speed", tr("Writing speed"), note, chart)


def rows_a_minute(rows: list[ChartRow]) -> Chart:
    """Charts how many of a sheet's rows each variant answers in a minute."""
    rates = [row.cell.rows_a_minute for row in rows]
    spreads = [row.cell.rows_a_minute_by_round for row in rows]
    chart = _with_whiskers(rows, rates, spreads, tr("Rows a minute"))
    note = tr("More is better. Thin lines reach from the worst try to the best.")
    return Chart("rows", tr("Rows a minute"), note, chart)


def _with_whiskers(
    rows: list[ChartRow], values: list[float | None], spreads: list[Spread], axis_title: str
) -> go.Figure:
    # The figure stands under the name, as stripes and whiskers would hide it on the bar.
    names_with_figures = [
        f"{row.name}<br><b>{figure_text(value, 1)}</b>"
        for row, value in zip(rows, values, strict=True)
    ]
    bars = _bars(
        rows,
        values,
        ".1f",
        y=names_with_figures,
        texttemplate="",
        customdata=[len(spread) for spread in spreads],
        hovertemplate=tr("times measured: {count}", count="%{customdata}") + "<extra></extra>",
        width=min(0.8, 0.25 * len(rows)),
        error_x=whiskers(values, spreads) | {"color": GUIDE["color"]},
        marker_pattern_shape=["/" if row.cell.contended else "" for row in rows],
    )
    return figure([bars], axis_title, rows=len(rows)).update_layout(height=max(320, 60 * len(rows)))


def distribution(rows: list[ChartRow], key: str, title: str, metric: Metric) -> Chart:
    """Charts a latency with a dot for each request, and a tick at each variant's p50 and p95."""
    traces = []
    for number, row in enumerate(rows):
        traces += _dots_and_ticks(row, number, row.cell.spread(metric))
    chart = figure(traces, tr("Seconds"), rows=len(rows))
    chart.update_layout(height=110 + 70 * len(rows), margin_r=30)
    chart.update_yaxes(autorange=False, range=[len(rows) - 0.5, -0.5])
    note = tr(
        "A dot is one answer. The marks show the time within which half came, and 19 in 20. "
        "A star means too few answers to be sure."
    )
    return Chart(key, title, note, chart)


def _dots_and_ticks(row: ChartRow, row_number: int, spread: Spread) -> list[go.Scatter]:
    name = f"{row.name}<br>{tr('times measured: {count}', count=len(spread))}"
    symbol = "x" if row.cell.contended else "circle"
    dots = go.Scatter(
        x=spread.values,
        y=[name] * len(spread),
        mode="markers",
        marker={"color": row.colour, "size": 9, "opacity": 0.6, "symbol": symbol},
        hovertemplate="%{x:.3f}<extra></extra>",
        showlegend=False,
    )
    marks = (
        ("p50", tr("half"), spread.p50, "top"),
        ("p95", tr("19 in 20") + ("*" if spread.is_thin else ""), spread.p95, "bottom"),
    )
    ticks = [
        go.Scatter(
            name=f"{percentile}-{row_number}",
            x=[value],
            y=[name],
            mode="markers+text",
            marker={"symbol": "line-ns-open", "size": 14, "color": row.colour},
            texttemplate=f"{share}: %{{x:.2f}}",
            textposition=f"{side} center",
            cliponaxis=False,
            hoverinfo="skip",
            showlegend=False,
        )
        for percentile, share, value, side in marks
    ]
    return [dots, *ticks]


def memory(rows: list[ChartRow]) -> Chart:
    """Charts the memory that each engine held after the work, and at its peak."""
    after_work = [row.cell.rss_mb for row in rows]
    peaks = [row.cell.peak_rss_mb for row in rows]
    options = {"showlegend": True, "textposition": "outside", "cliponaxis": False}
    traces = [
        _bars(rows, after_work, ",.0f", name=tr("After the work"), **options),
        _bars(rows, peaks, ",.0f", name=tr("Peak"), opacity=0.55, **options),
    ]
    users = users_text(rows[0].cell.workload.users)
    note = tr("Less is better. Measured with {users}. The peak includes loading.", users=users)
    chart = figure(traces, tr("MB"), rows=len(rows)).update_layout(margin_r=40)
    return Chart("memory", tr("Memory"), note, chart)


def load_time(rows: list[ChartRow]) -> Chart:
    """Charts the seconds that each engine took to load."""
    bars = _bars(rows, [row.cell.load_s for row in rows], ".1f")
    note = tr("One load, without downloading or converting. No other figure includes it.")
    return Chart("load", tr("Load time"), note, figure([bars], tr("Seconds"), rows=len(rows)))
