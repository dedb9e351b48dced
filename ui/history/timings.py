"""Everyday chat timings over time."""

import time
from collections.abc import Callable
from datetime import timedelta

import plotly.graph_objects as go
import streamlit as st

from catalog.schema import Catalog
from common.i18n import msg, tr
from compare.chat.trends import DAY, HOUR, WEEK, Point, Trend, trends
from compare.speed.cells import Spread
from ui import session
from ui.charting import Chart, colour_of, figure, label
from ui.history.draft import HistoryDraft
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.widgets import draw_charts

PERIODS = {7: msg("Week"), 30: msg("Month"), 365: msg("Year"), 0: msg("All")}
NOTES = {
    HOUR: msg("Each hour's usual figure. Half of its replies lie on the thin line."),
    DAY: msg("Each day's usual figure. Half of its replies lie on the thin line."),
    WEEK: msg("Each week's usual figure. Half of its replies lie on the thin line."),
}


def draw_timings(catalog: Catalog) -> None:
    names = {days: str(name) for days, name in PERIODS.items()}
    days = inputs.segments(tr("Period"), inputs.field(draft_of(HistoryDraft), "period_days"), names)
    since = time.time() - days * DAY if days else 0
    step, lines = trends(session.workspace().conversations.timings(user(), since))
    if not lines:
        st.info(tr("No reply in this period has fair timings. Chat a little, and come back."))
        return
    unit = tr("Tokens (parts of words) a second")
    speed = _figure(lines, lambda point: point.decode_tokens_per_s, unit, catalog)
    wait = _figure(lines, lambda point: point.ttft_s, tr("Seconds"), catalog)
    starts = [point.start for line in lines for point in line.points]
    margin = timedelta(seconds=step)
    for chart in (speed, wait):  # In digits, which need no translation.
        chart.update_xaxes(
            range=[min(starts) - margin, max(starts) + margin],
            tickformat="%H:%M<br>%m-%d" if step == HOUR else "%Y-%m-%d",
            nticks=6,
        )
    draw_charts(
        [
            Chart("daily-speed", tr("Writing speed"), str(NOTES[step]), speed),
            Chart("daily-wait", tr("Wait for the first word"), str(NOTES[step]), wait),
        ]
    )
    st.caption(
        tr(
            "Replies that were stopped, failed or were slowed by other work are left out. "
            "Questions vary in length, so compare models on the Speed page."
        )
    )


def _figure(
    lines: list[Trend], metric: Callable[[Point], Spread], unit: str, catalog: Catalog
) -> go.Figure:
    several_engines, names, traces = len({line.engine for line in lines}) > 1, catalog.names(), []
    for number, line in enumerate(lines):
        points = {point.start: metric(point) for point in line.points if metric(point)}
        quartiles = [[s.percentile(share) or 0 for share in (25, 50, 75)] for s in points.values()]
        notes = [line.engine] if several_engines else []
        if line.reused:
            notes.append(tr("follow-ups"))
        notes.append(tr("replies: {count}", count=sum(map(len, points.values()))))
        earlier_lines = sum(earlier.model == line.model for earlier in lines[:number])
        colour = colour_of(line.model, catalog.models, earlier_lines + 1)
        traces.append(
            go.Scatter(
                name=label(f"{names.get(line.model, line.model)} ({', '.join(notes)})"),
                x=list(points),
                y=[middle for _, middle, _ in quartiles],
                error_y={
                    "array": [high - middle for _, middle, high in quartiles],
                    "arrayminus": [middle - low for low, middle, _ in quartiles],
                    "color": colour,
                    "thickness": 1,
                    "width": 0,
                },
                mode="lines+markers",
                line={"color": colour, "dash": "dash" if earlier_lines else "solid"},
                customdata=[tr("replies: {count}", count=len(one)) for one in points.values()],
                hovertemplate="%{x}: %{y:.2f} (%{customdata})<extra></extra>",
            )
        )
    return figure(traces, "", unit).update_layout(showlegend=True, height=400)
