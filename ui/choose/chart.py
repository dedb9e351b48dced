"""Quality against speed, with memory as size, the best trade-offs joined and the needs drawn in."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from common.i18n import tr
from compare.reports.sentences import NAMES, amount
from compare.reports.tables import figure_text
from compare.speed.cells import Spread
from compare.verdict.assessment import Assessment
from compare.verdict.verdict import Verdict
from ui.charting import GUIDE, Chart, colour_of, figure, label, whiskers

LARGEST, SMALLEST, UNKNOWN = 46, 7, 16  # Diameters, in pixels.


def _place(one: Assessment) -> tuple[float, float]:
    return one.figures["tokens_per_s"].value, 100 * one.figures["pass_rate"].value


def trade_offs(verdict: Verdict, catalogue: Sequence[str]) -> list[Chart]:
    """No chart until some model has both figures."""
    if not (placed := verdict.placed):
        return []
    memories = (one.figures.get("memory_gb") for one in placed)
    most = max((memory.value for memory in memories if memory), default=0)
    paces, rates = zip(*map(_place, verdict.best_trade_offs), strict=True)
    line = {"color": GUIDE["color"], "width": 1.5}
    front = go.Scatter(
        x=paces, y=rates, mode="lines", line=line, name=tr("Best trade-offs"), hoverinfo="skip"
    )
    bubbles = (_bubble(one, most, colour_of(one.variant.id, catalogue)) for one in placed)
    drawn = figure([front, *bubbles], tr("Speed for each person (tokens/s)"), tr("Pass rate (%)"))
    least_pace, least_rate = verdict.needs.tokens_per_s or 0, 100 * verdict.needs.pass_rate
    right = 1.2 * max(least_pace, *(_place(one)[0] for one in placed))
    drawn.add_shape(
        type="rect",
        x0=least_pace,
        x1=right,
        y0=least_rate,
        y1=112,
        fillcolor="rgba(0, 158, 115, 0.1)",
        line=GUIDE,
        layer="below",
    )
    needed = [amount("pass_rate", least_rate / 100)]
    needed += [amount("tokens_per_s", least_pace)] if least_pace else []
    text = tr("Your needs: {limits}", limits=" · ".join(f"≥ {limit}" for limit in needed))
    drawn.add_annotation(x=right, y=112, text=text, showarrow=False, xanchor="right", yanchor="top")
    drawn.update_layout(height=420, xaxis_range=[0, right], yaxis_range=[-8, 112])
    note = tr(
        "Up and to the right is better. A circle's area is its memory, and a diamond is a server. "
        "Whiskers show the 95% interval. A hollow mark misses a need."
    )
    return [Chart("trade-offs", tr("Quality against speed"), note, drawn)]


def _bubble(one: Assessment, most_memory: float, colour: str) -> go.Scatter:
    (pace, share), rate = _place(one), one.figures["pass_rate"]
    memory, name = one.figures.get("memory_gb"), label(one.label)
    size = max(SMALLEST, LARGEST * math.sqrt(memory.value / most_memory)) if memory else UNKNOWN
    symbol = ("circle" if memory else "diamond") + ("" if one.qualifies else "-open")
    facts = [label(f"{title}: {figure_text(one, need)}") for need, title in NAMES.items()]
    return go.Scatter(
        x=[pace],
        y=[share],
        mode="markers+text",
        name=name,
        text=[name],
        textposition="middle right",
        cliponaxis=False,
        showlegend=False,
        marker={"size": size, "color": colour, "symbol": symbol, "line_width": 2.5},
        error_y=whiskers([share], [Spread((100 * rate.low, 100 * rate.high))]),
        hovertext=["<br>".join([name, *facts])],
        hoverinfo="text",
    )
