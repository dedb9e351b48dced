"""The verdict's chart of right answers, speed and memory, and that of what teaching gained."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from common.i18n import tr
from compare.reports.overview import heading, overview
from compare.reports.plain_figures import Costs, in_100
from compare.reports.teaching import TaughtReport
from compare.verdict.assessment import Assessment
from compare.verdict.verdict import Verdict
from ui.charting import GUIDE, Chart, colour_of, figure, label

# The diameters of the marks, in pixels.
LARGEST_MARK = 30
SMALLEST_MARK = 7
MARK_WITHOUT_MEMORY = 12
# The axis of right answers goes beyond 0 and 100, so that marks and names there are not cut off.
BOTTOM_PERCENT = -12
TOP_PERCENT = 118
WIDE_RANGE = 10  # Where speeds differ by more than this factor, the axis is logarithmic.
LINE_PERCENT = 9  # How much of the axis of right answers a name takes up.


class _Point(NamedTuple):
    assessment: Assessment
    speed: float
    percent: int
    memory_gb: float | None
    facts: dict[str, str]  # Its row of the verdict's table.


def trade_offs(verdict: Verdict, catalogue: Sequence[str]) -> list[Chart]:
    """Returns the one chart, or none until some model has both a speed and a score."""
    points = _points(verdict)
    if not points:
        return []
    speed_axis, across = _speed_axis([point.speed for point in points])
    most_memory = max(point.memory_gb or 0 for point in points)
    drawn = figure(
        [
            _mark(point, most_memory, _colour(point.assessment, verdict, catalogue))
            for point in points
        ],
        heading("rows_an_hour", verdict),
        tr("Fields right, on average") if verdict.has_fields else tr("Right answers"),
    )
    drawn.update_layout(
        height=270,
        margin_t=0,
        xaxis=speed_axis,
        yaxis={"range": [BOTTOM_PERCENT, TOP_PERCENT], "dtick": 25, "ticksuffix": "%"},
        annotations=_names(points, across),
    )
    note = tr("Top right is best. A larger circle takes more memory.")
    if not verdict.has_fields:  # There the need is for whole rows.
        drawn.add_hline(100 * verdict.needs.pass_rate, line=GUIDE, layer="below")
        note = tr("{first} {second}", first=note, second=tr("The line is your need."))
    return [Chart("trade-offs", tr("Right answers, speed and memory"), note, drawn)]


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
    drawn = figure(lines, tr("Rows learned from"), tr("Right answers"))
    drawn.update_layout(yaxis={"range": [0, 105], "ticksuffix": "%"})
    note = tr("While a line still rises, labelling more rows will pay.")
    return [Chart("learning", tr("The score against the rows learned from"), note, drawn)]


def _points(verdict: Verdict) -> list[_Point]:
    points = []
    for assessment, facts in zip(verdict.assessments, overview(verdict), strict=True):
        card, (speed, memory_gb) = assessment.card, Costs.of(assessment)
        if card.rate and speed and not assessment.variant.problem:
            share = card.mean_field_score if verdict.has_fields else card.rate.share
            points.append(_Point(assessment, speed, in_100(share), memory_gb, facts))
    return points


def _speed_axis(speeds: Sequence[float]) -> tuple[dict[str, object], list[float]]:
    """Returns Plotly's axis, and where each speed lies on it, from 0 to 1."""
    slowest, fastest = min(speeds), max(speeds)
    if fastest <= WIDE_RANGE * slowest:
        end = 1.2 * fastest
        return {"range": [0, end], "tickformat": ",~r"}, [speed / end for speed in speeds]
    start, end = math.log10(slowest) - 0.4, math.log10(fastest) + 0.4
    axis = {"type": "log", "range": [start, end], "dtick": 1, "showgrid": True, "tickformat": ",~r"}
    return axis, [(math.log10(speed) - start) / (end - start) for speed in speeds]


def _names(points: Sequence[_Point], across: Sequence[float]) -> list[dict[str, object]]:
    """Returns each mark's name, on the side that has room, and at a height of its own."""
    names: list[dict[str, object]] = []
    highest_free: float = TOP_PERCENT - LINE_PERCENT / 2
    highest_first = sorted(zip(points, across, strict=True), key=lambda pair: -pair[0].percent)
    for place, (point, x) in enumerate(highest_first):
        room_for_the_rest = BOTTOM_PERCENT + LINE_PERCENT * (len(points) - place - 0.5)
        y = min(highest_free, max(point.percent + LINE_PERCENT * 1.2, room_for_the_rest))
        highest_free = y - LINE_PERCENT
        is_on_the_left = x > 0.5
        names.append(
            {
                "text": label(point.assessment.label),
                "font_size": 12,
                "xref": "paper",
                "x": x,
                "y": point.percent,
                "ax": -14 if is_on_the_left else 14,
                "ayref": "y",
                "ay": y,
                "xanchor": "right" if is_on_the_left else "left",
                "arrowwidth": 1,
                "arrowcolor": GUIDE["color"],
            }
        )
    return names


def _mark(point: _Point, most_memory: float, colour: str) -> go.Scatter:
    size: float = MARK_WITHOUT_MEMORY
    if point.memory_gb:
        size = max(SMALLEST_MARK, LARGEST_MARK * math.sqrt(point.memory_gb / most_memory))
    facts = (label(f"{name}: {value}") for name, value in point.facts.items() if value)
    return go.Scatter(
        x=[point.speed],
        y=[point.percent],
        mode="markers",
        name=label(point.assessment.label),
        cliponaxis=False,
        showlegend=False,
        marker={
            "size": size,
            "color": colour,
            "opacity": 0.8,
            "symbol": "circle" if point.memory_gb else "diamond",
        },
        hovertext=["<br>".join(facts)],
        hoverinfo="text",
    )


def _colour(assessment: Assessment, verdict: Verdict, catalogue: Sequence[str]) -> str:
    """Returns the colour for the variant's place among its model's, which a search never moves."""
    evaluation, model = verdict.evidence.evaluation, assessment.variant.model
    variants = [*evaluation.variants, *(evaluation.alternatives or ())]
    ids = [variant.id for variant in variants if variant.model == model]
    return colour_of(model, catalogue, ids.index(assessment.variant.id) + 1)
