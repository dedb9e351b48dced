"""The small chart that compares the columns of one turn."""

from collections import Counter
from collections.abc import Iterable

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.wording import ran_on
from history.records import Record
from ui.charting import colour_of, label


def turn_chart(records: list[Record], catalogue: Iterable[str]) -> go.Figure | None:
    repeated = Counter(record.label for record in records)
    several_engines = len({ran_on(record) for record in records if record.chunks}) > 1
    timed = {
        _name(record, place if repeated[record.label] > 1 else None, several_engines): record
        for place, record in enumerate(records, 1)
        if metrics.ttft_s(record) is not None and not record.error
    }
    if len(timed) < 2:
        return None
    panels = (("x", metrics.ttft_s, ".2f"), ("x2", metrics.decode_tokens_per_s, ".1f"))
    bars = [
        go.Bar(
            x=[metric(record) for record in timed.values()],
            y=list(timed),
            xaxis=axis,
            orientation="h",
            marker_color=[colour_of(record.model, catalogue) for record in timed.values()],
            marker_pattern_shape=["/" if record.contended else "" for record in timed.values()],
            texttemplate=f"%{{x:{digits}}}",
            hovertemplate=f"%{{y}}: %{{x:{digits}}}<extra></extra>",
        )
        for axis, metric, digits in panels
    ]
    axis = {"rangemode": "tozero", "fixedrange": True, "title_font_size": 12, "title_standoff": 4}
    figure = go.Figure(bars)
    return figure.update_layout(
        height=70 + 28 * len(timed),
        margin={"l": 0, "r": 0, "t": 4, "b": 0},
        showlegend=False,
        xaxis={**axis, "domain": [0, 0.47], "title_text": tr("First token (s), less is better")},
        xaxis2={**axis, "domain": [0.53, 1], "title_text": tr("Tokens/s, more is better")},
        yaxis={"autorange": "reversed", "fixedrange": True, "type": "category"},
    )


def _name(record: Record, column: int | None, with_engine: bool) -> str:
    notes = [ran_on(record)] * with_engine + [tr("contended")] * record.contended
    notes += [tr("prompt reused")] * bool(record.cached_tokens)
    name = f"{column}. {record.label}" if column else record.label
    return label(f"{name} ({', '.join(notes)})" if notes else name)
