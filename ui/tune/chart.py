"""The chart of a tuning, which sets each engine's speed against its faithfulness."""

from typing import NamedTuple

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.tuning.outcome import Outcome
from ui.charting import PALETTE, Chart, figure, label


class _Dot(NamedTuple):
    name: str
    answers_per_minute: float
    same_word_percent: float
    is_best: bool


def speed_against_faithfulness(outcome: Outcome) -> Chart | None:
    """Returns the chart, or None if fewer than two engines were measured."""
    dots = _dots(outcome)
    if len(dots) < 2:
        return None
    traces = [
        go.Scatter(
            x=[dot.answers_per_minute],
            y=[dot.same_word_percent],
            mode="markers",
            name=label(dot.name),
            marker={"size": 16, "color": colour, "symbol": "star" if dot.is_best else "circle"},
            cliponaxis=False,
        )
        for dot, colour in zip(dots, PALETTE, strict=False)
    ]
    chart = figure(traces, tr("Whole answers a minute"), tr("Same next word (%)"))
    lowest = min(dot.same_word_percent for dot in dots)
    chart.update_layout(yaxis_range=[min(90, lowest - 3), 101], height=280)
    note = tr("Up and to the right is better. A star marks the best found.")
    return Chart("tuning", tr("Speed against faithfulness"), note, chart)


def _dots(outcome: Outcome) -> list[_Dot]:
    """Returns a dot for each backend and precision: the best found, or else its first variant."""
    dots: dict[tuple[str, str | None], _Dot] = {}
    for result in outcome.results:
        answer_s = result.cell.spread(metrics.total_s).p50
        if not (result.same_top_token and answer_s):
            continue
        engine = result.variant.backend, result.variant.precision
        is_best = result is outcome.better
        if engine not in dots or is_best:
            per_minute = 60 * outcome.plan.users / answer_s
            percent = 100 * result.same_top_token
            dots[engine] = _Dot(result.variant.label, per_minute, percent, is_best)
    return list(dots.values())
