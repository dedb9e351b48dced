"""The charts of a speed test that follow one axis of its grid."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Cell, Limits, Metric, Spread, throughput
from compare.speed.series import Series
from history.speed_tests import Workload
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers

# A cell's figure, and the samples behind it.
Measure = Callable[[Cell], tuple[float | None, Spread]]


def _median_of(metric: Metric) -> Measure:
    return lambda cell: ((spread := cell.spread(metric)).p50, spread)


def _total(cell: Cell) -> tuple[float | None, Spread]:
    return throughput(cell.rounds), Spread.of(throughput([one]) for one in cell.rounds)


def _lines(
    series: list[Series], focus: Workload, axis: str, measure: Measure, catalogue: Sequence[str]
) -> go.Figure:
    traces, counts = [], defaultdict(set)
    for one in series:
        cells = [cell for cell in one.along(axis, focus) if measure(cell)[0] is not None]
        places = [getattr(cell.workload, axis) for cell in cells]
        middles, spreads = [measure(c)[0] for c in cells], [measure(c)[1] for c in cells]
        for place, spread in zip(places, spreads, strict=True):
            counts[place].add(len(spread))
        colour = colour_of(one.variant, catalogue)
        traces.append(
            go.Scatter(
                name=label(one.name),
                x=places,
                y=middles,
                error_y=whiskers(middles, spreads) | {"color": colour},
                mode="lines+markers",
                line={"color": colour, "dash": "dash" if one.run_number else "solid"},
                marker_symbol=["x" if cell.contended else "circle" for cell in cells],
                marker_size=[12 if cell.contended else 8 for cell in cells],
                customdata=list(map(len, spreads)),
                hovertemplate="%{y:.3~f} (n=%{customdata})",
            )
        )
    ticks = [f"{place}<br>n={'/'.join(map(str, sorted(ns)))}" for place, ns in counts.items()]
    title = tr("Simultaneous users") if axis == "users" else tr("Prompt length (tokens)")
    chart = figure(traces, title).update_layout(showlegend=True, hovermode="x unified")
    scale = "log" if axis == "users" else "linear"  # Users usually double from step to step.
    return chart.update_xaxes(tickvals=list(counts), ticktext=ticks, tickangle=0, type=scale)


def _with_limit(chart: go.Figure, limit: float) -> go.Figure:
    """Left out where it is so far above the figures that it would flatten them."""
    if limit > 1.5 * max((y for trace in chart.data for y in trace.y), default=0):
        return chart
    # On the left, as the lines come near the limit on the right.
    label = {"annotation_text": tr("your limit"), "annotation_position": "top left"}
    return chart.add_hline(limit, line=GUIDE, **label)


def first_token(
    series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> Chart:
    chart = _lines(series, focus, "input_tokens", _median_of(metrics.ttft_s), catalogue)
    return Chart(
        "first-token",
        tr("Time to first token"),
        tr("Less is better. The median of n requests, with the lowest and highest."),
        _with_limit(chart, limits.ttft_s).update_yaxes(title_text=tr("Seconds")),
    )


def total_throughput(series: list[Series], focus: Workload, catalogue: Sequence[str]) -> Chart:
    chart = _lines(series, focus, "users", _total, catalogue)
    return Chart(
        "throughput",
        tr("Total throughput"),
        tr("All users together, waiting included. Over n rounds, with the lowest and highest."),
        chart.update_yaxes(title_text=tr("Tokens/s in all")),
    )


def speed_per_user(
    series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> Chart:
    chart = _lines(series, focus, "users", _median_of(metrics.decode_tokens_per_s), catalogue)
    return Chart(
        "per-user",
        tr("Speed for each user"),
        tr("More is better. The median of n requests, with the lowest and highest."),
        _with_limit(chart, limits.tokens_per_s).update_yaxes(title_text=tr("Tokens/s each")),
    )
