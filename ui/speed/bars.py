"""The charts of a speed test that give each model, or each request, a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.speed.cells import READING_TOKENS_PER_S, Cell, Metric, Spread, successes
from compare.speed.series import Series
from compare.wording import workload_text
from history.records import Record
from history.speed_tests import Workload
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers

MOST_TIMELINE_ROWS = 64


@dataclass(frozen=True)
class ChartRow:
    name: str
    colour: str
    cell: Cell


def rows_at(series: list[Series], workload: Workload, catalogue: Sequence[str]) -> list[ChartRow]:
    return [
        ChartRow(label(one.name), colour_of(one.variant, catalogue), one.cells[workload])
        for one in series
        if one.answered(workload)
    ]


def _bars(rows: list[ChartRow], values: list[float | None], digits: str, **more: object) -> go.Bar:
    bars = go.Bar(
        x=values,
        y=[row.name for row in rows],
        orientation="h",
        marker_color=[row.colour for row in rows],
        texttemplate=f"%{{x:{digits}}}",
        insidetextanchor="start",
        textangle=0,
        hovertemplate=f"%{{y}}: %{{x:{digits}}}<extra></extra>",
        showlegend=False,
    )
    return bars.update(**more)


def speed(rows: list[ChartRow]) -> Chart:
    spreads = [row.cell.spread(metrics.decode_tokens_per_s) for row in rows]
    middles = [spread.p50 for spread in spreads]
    bars = _bars(
        rows,
        middles,
        ".1f",
        y=[f"{row.name}<br>{_median_text(s)}" for row, s in zip(rows, spreads, strict=True)],
        texttemplate="",  # Stripes and whiskers would hide a figure on the bar.
        width=min(0.8, 0.25 * len(rows)),
        error_x=whiskers(middles, spreads) | {"color": GUIDE["color"]},
        marker_pattern_shape=["/" if row.cell.contended else "" for row in rows],
    )
    chart = figure([bars], tr("Tokens/s"), rows=len(rows))
    chart.update_layout(height=max(320, 60 * len(rows)))
    note_on_line = {"annotation_text": tr("reading speed"), "annotation_position": "top"}
    chart.add_vline(READING_TOKENS_PER_S, line=GUIDE, layer="below", **note_on_line)
    note = tr("More is better. The median of n requests, with the lowest and highest.")
    return Chart("speed", tr("Writing speed"), note, chart)


def _median_text(spread: Spread) -> str:
    count = f"n={len(spread)}"
    return count if spread.p50 is None else f"<b>{spread.p50:.1f}</b> ({count})"


def distribution(rows: list[ChartRow], key: str, title: str, metric: Metric) -> Chart:
    traces = []
    for place, row in enumerate(rows):
        spread = row.cell.spread(metric)
        count = tr("n={n}, thin for p95", n=len(spread)) if spread.thin else f"n={len(spread)}"
        name = f"{row.name}<br>{count}"
        symbol = "x" if row.cell.contended else "circle"
        traces.append(
            go.Scatter(
                x=spread.values,
                y=[name] * len(spread),
                mode="markers",
                marker={"color": row.colour, "size": 9, "opacity": 0.6, "symbol": symbol},
                hovertemplate="%{x:.3f}<extra></extra>",
                showlegend=False,
            )
        )
        for mark, value, side in (("p50", spread.p50, "top"), ("p95", spread.p95, "bottom")):
            traces.append(
                go.Scatter(
                    name=f"{mark}-{place}",
                    x=[value],
                    y=[name],
                    mode="markers+text",
                    marker={"symbol": "line-ns-open", "size": 14, "color": row.colour},
                    texttemplate=f"{mark} %{{x:.2f}}",
                    textposition=f"{side} center",
                    cliponaxis=False,
                    hoverinfo="skip",
                    showlegend=False,
                )
            )
    chart = figure(traces, tr("Seconds"), rows=len(rows))
    chart.update_layout(height=110 + 70 * len(rows), margin_r=30)
    chart.update_yaxes(autorange=False, range=[len(rows) - 0.5, -0.5])
    note = tr("A dot is a request. Half took less than p50, and 19 in 20 less than p95.")
    return Chart(key, title, note, chart)


def _moment(record: Record, name: str) -> float:
    """A server does not say when its queue ended, so all of its wait shows as reading."""
    return getattr(record, name) or record.submitted_at or 0


def timeline(rows: list[ChartRow]) -> Chart:
    """Each model's last round, from the moment that it was sent."""
    shown = []
    for row in rows:
        records = next(good for one in row.cell.rounds[::-1] if (good := successes(one.records)))
        zero = min(record.submitted_at or 0 for record in records)
        ordered = sorted(records, key=lambda record: record.first_token_at or 0)
        stride = -(-len(ordered) * len(rows) // MOST_TIMELINE_ROWS)
        shown += [(row, n, record, zero) for n, record in list(enumerate(ordered, 1))[::stride]]
    phases: tuple[tuple[str, str, str, dict[str, object]], ...] = (
        (tr("In the queue"), "submitted_at", "started_at", {"opacity": 0.25}),
        (tr("Reading prompts"), "started_at", "first_token_at", {"marker_pattern_shape": "x"}),
        (tr("Answering"), "first_token_at", "last_token_at", {}),
    )
    traces = []
    for name, start, end, look in phases:
        spans = [(_moment(r, start), _moment(r, end), zero) for *_, r, zero in shown]
        traces.append(
            go.Bar(
                name=name,
                base=[begin - zero for begin, _, zero in spans],
                x=[max(0, finish - begin) for begin, finish, _ in spans],
                y=[f"{row.name} #{number}" for row, number, *_ in shown],
                orientation="h",
                marker_color=[row.colour for row, *_ in shown],
                hovertemplate="%{base:.2f} – %{x:.2f}",
                **look,
            )
        )
    chart = figure(traces, tr("Seconds"), rows=len(shown))
    chart.update_layout(barmode="overlay", height=130 + max(14 * len(shown), 120))
    note = tr(
        "The last round of each model, at {workload}. The models ran one after the other.",
        workload=workload_text(rows[0].cell.workload),
    )
    return Chart("timeline", tr("Request timeline"), note, chart)


def memory(rows: list[ChartRow]) -> Chart:
    peaks = [row.cell.peak_rss_mb for row in rows]
    shared = {"showlegend": True, "textposition": "outside", "cliponaxis": False}
    traces = [
        _bars(rows, [row.cell.rss_mb for row in rows], ",.0f", name=tr("After the work"), **shared),
        _bars(rows, peaks, ",.0f", name=tr("Peak"), opacity=0.55, **shared),
    ]
    at = workload_text(rows[0].cell.workload)
    note = tr("The engine's memory at {workload}. Its peak includes loading.", workload=at)
    chart = figure(traces, tr("MB"), rows=len(rows)).update_layout(margin_r=40)
    return Chart("memory", tr("Memory"), note, chart)


def load_time(rows: list[ChartRow]) -> Chart:
    bars = _bars(rows, [row.cell.load_s for row in rows], ".1f")
    note = tr("One load, without downloading or converting. No other figure includes it.")
    return Chart("load", tr("Load time"), note, figure([bars], tr("Seconds"), rows=len(rows)))
