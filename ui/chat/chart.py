"""The small chart that compares the columns of one turn."""

from collections import Counter
from collections.abc import Iterable

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.wording import ran_on
from history.records import Record
from ui.charting import colour_of, label

# Each panel's axis in Plotly, its metric, and the format of its numbers.
PANELS = (("x", metrics.ttft_s, ".2f"), ("x2", metrics.decode_tokens_per_s, ".1f"))


def turn_chart(records: list[Record], catalogue: Iterable[str]) -> go.Figure | None:
    """Charts each reply's wait and pace side by side, if at least two replies were timed."""
    timed = _timed_replies_by_name(records)
    if len(timed) < 2:
        return None
    bars = [
        go.Bar(
            x=[metric(record) for record in timed.values()],
            y=list(timed),
            xaxis=axis,
            orientation="h",
            marker_color=[colour_of(record.model, catalogue) for record in timed.values()],
            marker_pattern_shape=["/" if record.contended else "" for record in timed.values()],
            texttemplate=f"%{{x:{number_format}}}",
            hovertemplate=f"%{{y}}: %{{x:{number_format}}}<extra></extra>",
        )
        for axis, metric, number_format in PANELS
    ]
    style = {"rangemode": "tozero", "fixedrange": True, "title_font_size": 12, "title_standoff": 4}
    return go.Figure(bars).update_layout(
        height=70 + 28 * len(timed),
        margin={"l": 0, "r": 0, "t": 4, "b": 0},
        showlegend=False,
        xaxis={**style, "domain": [0, 0.47], "title_text": tr("First token (s), less is better")},
        xaxis2={**style, "domain": [0.53, 1], "title_text": tr("Tokens/s, more is better")},
        yaxis={"autorange": "reversed", "fixedrange": True, "type": "category"},
    )


def _timed_replies_by_name(records: list[Record]) -> dict[str, Record]:
    """Names the replies that have timings. Those with one label get their column's number."""
    label_counts = Counter(record.label for record in records)
    engines = {ran_on(record) for record in records if record.chunks}
    by_name = {}
    for column_number, record in enumerate(records, 1):
        if record.error or metrics.ttft_s(record) is None:
            continue
        name = record.label
        if label_counts[record.label] > 1:
            name = f"{column_number}. {name}"
        notes = _notes(record, with_engine=len(engines) > 1)
        by_name[label(f"{name} ({', '.join(notes)})" if notes else name)] = record
    return by_name


def _notes(record: Record, with_engine: bool) -> list[str]:
    """Lists what to bear in mind when comparing this reply's timings with the others'."""
    notes = []
    if with_engine:
        notes.append(ran_on(record))
    if record.contended:
        notes.append(tr("contended"))
    if record.cached_tokens:
        notes.append(tr("prompt reused"))
    return notes
