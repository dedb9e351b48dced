"""The chart of a tuning, which sets each engine's figure for the goal against its faithfulness."""

from statistics import median
from typing import NamedTuple

import plotly.graph_objects as go

from common.i18n import Message, joined, msg, tr
from compare.tuning.outcome import Outcome, VariantResult
from ui.charting import PALETTE, Chart, figure, label


class _Wording(NamedTuple):
    title: Message
    axis: Message
    direction: Message  # Which corner is the better one.


_SPEED = _Wording(
    msg("Speed, and how alike the answers stay"),
    msg("Whole answers a minute"),
    msg("Up and to the right is better."),
)
_MEMORY = _Wording(
    msg("Memory, and how alike the answers stay"),
    msg("Memory (MB)"),
    msg("Up and to the left is better."),
)


class _Dot(NamedTuple):
    name: str
    value: float  # Megabytes if the goal is memory, and otherwise answers a minute.
    same_word_percent: float
    is_best: bool


def goal_against_faithfulness(outcome: Outcome) -> Chart | None:
    """Returns the chart, or None if fewer than two engines were measured."""
    dots = _dots(outcome)
    if len(dots) < 2:
        return None
    traces = [
        go.Scatter(
            x=[dot.value],
            y=[dot.same_word_percent],
            mode="markers",
            name=label(dot.name),
            marker={"size": 16, "color": colour, "symbol": "star" if dot.is_best else "circle"},
            cliponaxis=False,
        )
        for dot, colour in zip(dots, PALETTE, strict=False)
    ]
    wording = _MEMORY if outcome.plan.goal == "memory" else _SPEED
    chart = figure(traces, str(wording.axis), tr("Same next word (%)"))
    lowest = min(dot.same_word_percent for dot in dots)
    chart.update_layout(yaxis_range=[min(90, lowest - 3), 101], height=280)
    note = wording.direction
    if any(dot.is_best for dot in dots):
        note = joined(note, msg("A star marks the best found."))
    return Chart("tuning", str(wording.title), str(note), chart)


def _best(outcome: Outcome) -> VariantResult | None:
    """Returns the variant that the tuning's sentence calls the best, if it calls any so."""
    current = outcome.current
    if outcome.run.status != "finished" or current is None:
        return None
    return outcome.better or (None if current.variant.over_limit else current)


def _dots(outcome: Outcome) -> list[_Dot]:
    """Returns a dot for each backend and precision: the best found, or else its first variant."""
    plan, best = outcome.plan, _best(outcome)
    dots: dict[tuple[str, str | None], _Dot] = {}
    for result in outcome.results:
        cost = median(result.costs(plan.goal) or [0])
        if not (result.same_top_token and cost):
            continue
        engine = result.variant.backend, result.variant.precision
        if engine not in dots or result is best:
            value = cost if plan.goal == "memory" else 60 * plan.users / cost
            percent = 100 * result.same_top_token
            dots[engine] = _Dot(result.variant.label, value, percent, result is best)
    return list(dots.values())
