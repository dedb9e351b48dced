"""The charts of a speed test that follow one axis of its grid, with a line for each variant."""

from collections.abc import Callable, Sequence
from functools import partial

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Cell, Limits, Metric, Spread, throughput
from compare.speed.series import Series
from history.speed_tests import Workload
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers

# Returns the figure to plot for a cell, and the samples behind it.
CellFigure = Callable[[Cell], tuple[float | None, Spread]]
# The markers of two overlaid runs, in which a model has one colour: usually, and where slowed.
MARKERS = (("circle", "x"), ("diamond-open", "cross-open"))


def first_token(
    all_series: list[Series], focus: Workload, axis: str, limits: Limits, catalogue: Sequence[str]
) -> Chart:
    """Charts the wait for the first token against the prompt's length or the number of users."""
    chart = _lines(all_series, focus, axis, partial(_median, metrics.ttft_s), catalogue)
    _add_limit(chart, limits.ttft_s)
    chart.update_yaxes(title_text=tr("Seconds"))
    note = tr("Less is better. Thin lines reach from the best try to the worst.")
    return Chart("first-token", tr("Wait for the first word"), note, chart)


def total_throughput(all_series: list[Series], focus: Workload, catalogue: Sequence[str]) -> Chart:
    """Charts the tokens a second of all users together against the number of users."""
    chart = _lines(all_series, focus, "users", _throughput, catalogue)
    chart.update_yaxes(title_text=tr("Tokens/s in all"))
    note = tr("More is better. It counts all that was written, and the waiting too.")
    return Chart("throughput", tr("Speed for everyone together"), note, chart)


def speed_per_user(
    all_series: list[Series], focus: Workload, limits: Limits, catalogue: Sequence[str]
) -> Chart:
    """Charts the tokens a second that each user sees against the number of users."""
    median_pace = partial(_median, metrics.decode_tokens_per_s)
    chart = _lines(all_series, focus, "users", median_pace, catalogue)
    _add_limit(chart, limits.tokens_per_s)
    chart.update_yaxes(title_text=tr("Tokens/s each"))
    note = tr("More is better. Thin lines reach from the worst try to the best.")
    return Chart("per-user", tr("Speed for each user"), note, chart)


def _median(metric: Metric, cell: Cell) -> tuple[float | None, Spread]:
    spread = cell.spread(metric)
    return spread.p50, spread


def _throughput(cell: Cell) -> tuple[float | None, Spread]:
    return throughput(cell.rounds), Spread.of(throughput([round_]) for round_ in cell.rounds)


def _lines(
    all_series: list[Series],
    focus: Workload,
    axis: str,
    figure_of: CellFigure,
    catalogue: Sequence[str],
) -> go.Figure:
    """Draws a line for each series along the axis."""
    traces = []
    for series in all_series:
        cells = [cell for cell in series.along(axis, focus) if figure_of(cell)[0] is not None]
        colour = colour_of(series.model, catalogue, series.variant_number)
        traces.append(_line(series, cells, axis, figure_of, colour))
    places = sorted({place for trace in traces for place in trace.x})
    title = tr("People at once") if axis == "users" else tr("Length of the question (tokens)")
    scale = "log" if axis == "users" else "linear"  # Users usually double from step to step.
    chart = figure(traces, title).update_layout(showlegend=True, hovermode="x unified")
    return chart.update_xaxes(tickvals=places, tickformat="d", tickangle=0, type=scale)


def _line(
    series: Series, cells: list[Cell], axis: str, figure_of: CellFigure, colour: str
) -> go.Scatter:
    figures = [figure_of(cell) for cell in cells]
    values = [value for value, _ in figures]
    spreads = [spread for _, spread in figures]
    usual, slowed = MARKERS[series.run_number]
    return go.Scatter(
        name=label(series.name),
        x=[getattr(cell.workload, axis) for cell in cells],
        y=values,
        error_y=whiskers(values, spreads) | {"color": colour},
        mode="lines+markers",
        line={"color": colour, "dash": "dash" if series.run_number else "solid"},
        marker_symbol=[slowed if cell.contended else usual for cell in cells],
        marker_size=[12 if cell.contended else 8 for cell in cells],
        customdata=[len(spread) for spread in spreads],
        hovertemplate="%{y:.3~f} · " + tr("times measured: {count}", count="%{customdata}"),
    )


def _add_limit(chart: go.Figure, limit: float) -> None:
    """Draws the user's limit, unless it is so far above the figures that it would flatten them."""
    highest = max((y for trace in chart.data for y in trace.y), default=0)
    if limit <= 1.5 * highest:
        # Named on the left, as the lines come near the limit on the right.
        chart.add_hline(
            limit, line=GUIDE, annotation_text=tr("your limit"), annotation_position="top left"
        )
