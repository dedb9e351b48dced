"""Quality against speed, with memory as size, the best trade-offs joined and the needs drawn in."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from common.i18n import tr
from compare.reports.sentences import NAMES, amount
from compare.reports.tables import figure_text
from compare.reports.teaching import TaughtReport
from compare.speed.cells import Spread
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers

# The diameters of the marks, in pixels.
LARGEST_MARK = 46
SMALLEST_MARK = 7
SERVER_MARK = 16
# The axis of pass rates goes beyond 0 and 100, so that marks there are not cut off.
BOTTOM_PERCENT = -8
TOP_PERCENT = 112


def trade_offs(verdict: Verdict, catalogue: Sequence[str]) -> list[Chart]:
    """Returns the one chart, or none until some model has both a speed and a pass rate."""
    shown = verdict.with_rate_and_speed
    if not shown:
        return []
    memories = (assessment.figures.get("memory_gb") for assessment in shown)
    most_memory = max((memory.value for memory in memories if memory), default=0)
    marks = [
        _mark(assessment, most_memory, _colour(assessment, verdict, catalogue))
        for assessment in shown
    ]
    drawn = figure(
        [_line_through(verdict.best_trade_offs), *marks],
        tr("Speed for each person (tokens/s)"),
        tr("Pass rate (%)"),
    )
    right_edge = 1.2 * max(verdict.needs.tokens_per_s or 0, *map(_speed, shown))
    _shade_needs(drawn, verdict.needs, right_edge)
    drawn.update_layout(
        height=420, xaxis_range=[0, right_edge], yaxis_range=[BOTTOM_PERCENT, TOP_PERCENT]
    )
    note = tr(
        "Up and to the right is better. A circle's area is its memory, and a diamond is a server. "
        "Whiskers show the 95% interval. A hollow mark misses a need."
    )
    return [Chart("trade-offs", tr("Quality against speed"), note, drawn)]


def learning_curves(verdict: Verdict, catalogue: Sequence[str]) -> list[Chart]:
    """Returns the one chart of the taught models' scores by their rows, if any was taught."""
    lines = [
        go.Scatter(
            x=[rows for rows, _ in report.findings.curve],
            y=[round(100 * share, 1) for _, share in report.findings.curve],
            mode="lines+markers",
            name=label(report.card.label),
            line={"color": colour_of(report.card.variant.model, catalogue)},
            showlegend=True,
        )
        for report in TaughtReport.all_in(verdict)
    ]
    if not lines:
        return []
    drawn = figure(lines, tr("Rows learned from"), tr("Pass rate (%)"))
    drawn.update_layout(yaxis_range=[0, 105])
    note = tr("While a line still rises, labelling more rows will pay.")
    return [Chart("learning", tr("The score against the rows learned from"), note, drawn)]


def _speed(assessment: Assessment) -> float:
    return assessment.figures["tokens_per_s"].value


def _percent_passed(assessment: Assessment) -> float:
    return 100 * assessment.figures["pass_rate"].value


def _line_through(assessments: Sequence[Assessment]) -> go.Scatter:
    return go.Scatter(
        x=tuple(map(_speed, assessments)),
        y=tuple(map(_percent_passed, assessments)),
        mode="lines",
        line={"color": GUIDE["color"], "width": 1.5},
        name=tr("Best trade-offs"),
        hoverinfo="skip",
    )


def _shade_needs(drawn: go.Figure, needs: Needs, right_edge: float) -> None:
    """Shades the corner in which the needs of pass rate and speed are met, and labels it."""
    drawn.add_shape(
        type="rect",
        x0=needs.tokens_per_s or 0,
        x1=right_edge,
        y0=100 * needs.pass_rate,
        y1=TOP_PERCENT,
        fillcolor="rgba(0, 158, 115, 0.1)",
        line=GUIDE,
        layer="below",
    )
    limits = [amount("pass_rate", needs.pass_rate)]
    if needs.tokens_per_s:
        limits.append(amount("tokens_per_s", needs.tokens_per_s))
    text = tr("Your needs: {limits}", limits=" · ".join(f"≥ {limit}" for limit in limits))
    drawn.add_annotation(
        x=right_edge, y=TOP_PERCENT, text=text, showarrow=False, xanchor="right", yanchor="top"
    )


def _mark(assessment: Assessment, most_memory: float, colour: str) -> go.Scatter:
    memory, rate = assessment.figures.get("memory_gb"), assessment.figures["pass_rate"]
    symbol = "circle" if memory else "diamond"
    if not assessment.qualifies:
        symbol += "-open"
    size: float = SERVER_MARK
    if memory:
        size = max(SMALLEST_MARK, LARGEST_MARK * math.sqrt(memory.value / most_memory))
    name, percent = label(assessment.label), _percent_passed(assessment)
    facts = [label(f"{title}: {figure_text(assessment, need)}") for need, title in NAMES.items()]
    return go.Scatter(
        x=[_speed(assessment)],
        y=[percent],
        mode="markers+text",
        name=name,
        text=[name],
        textposition="middle right",
        cliponaxis=False,
        showlegend=False,
        marker={"size": size, "color": colour, "symbol": symbol, "line_width": 2.5},
        error_y=whiskers([percent], [Spread((100 * rate.low, 100 * rate.high))]),
        hovertext=["<br>".join([name, *facts])],
        hoverinfo="text",
    )


def _colour(assessment: Assessment, verdict: Verdict, catalogue: Sequence[str]) -> str:
    """Returns the colour for the variant's place among its model's, which a search never moves."""
    evaluation, model = verdict.evidence.evaluation, assessment.variant.model
    variants = [*evaluation.variants, *(evaluation.alternatives or ())]
    ids = [variant.id for variant in variants if variant.model == model]
    return colour_of(model, catalogue, ids.index(assessment.variant.id) + 1)
