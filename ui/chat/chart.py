"""The small chart that compares the columns of one turn."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping

import plotly.graph_objects as go

from common.i18n import tr
from compare import metrics
from compare.wording import ran_on
from history.records import Record
from ui.charting import colour_of, label

# Each panel's number in the names of Plotly's axes, its metric, and the format of its values.
PANELS = (("", metrics.ttft_s, ".2f"), ("2", metrics.decode_tokens_per_s, ".1f"))
NAME_WIDTH = 24  # Characters in a line. A longer one would leave a phone no room for the bars.
LINE_PX, GAP_PX, TITLE_PX = 16, 8, 24


def turn_chart(records: Mapping[str, Record], catalogue: Iterable[str]) -> go.Figure | None:
    """Charts each reply's wait and pace, if at least two replies were timed.

    `records` is by each reply's letter or number. The panels stand one above the other, as two
    titles do not fit side by side on a phone.
    """
    timed = _timed_replies_by_name(records)
    if len(timed) < 2:
        return None
    names = [label(name) for name in timed]
    bars = [
        go.Bar(
            x=[metric(record) for record in timed.values()],
            y=names,
            xaxis=f"x{panel}",
            yaxis=f"y{panel}",
            orientation="h",
            marker_color=[colour_of(record.model, catalogue) for record in timed.values()],
            marker_pattern_shape=["/" if record.contended else "" for record in timed.values()],
            texttemplate=f"%{{x:{number_format}}}",
            textfont_size=12,
            textangle=0,
            constraintext="none",  # Plotly would shrink a value until it is hard to read.
            hovertemplate=f"%{{y}}: %{{x:{number_format}}}<extra></extra>",
        )
        for panel, metric, number_format in PANELS
    ]
    wrapped = [textwrap.wrap(name, NAME_WIDTH, break_on_hyphens=False) for name in timed]
    panel_px = len(timed) * (LINE_PX * max(map(len, wrapped)) + GAP_PX)
    share = panel_px / (2 * panel_px + TITLE_PX)
    name_axis = {
        "type": "category",
        "autorange": "reversed",
        "fixedrange": True,
        "tickvals": names,
        "ticktext": ["<br>".join(map(label, lines)) for lines in wrapped],
    }
    value_axis = {
        "side": "top",
        "rangemode": "tozero",
        "fixedrange": True,
        "showticklabels": False,  # Each bar has its value on it.
        "automargin": False,
        "title_font_size": 12,
        "title_standoff": 0,
    }
    return go.Figure(bars).update_layout(
        height=2 * (panel_px + TITLE_PX),
        margin={"l": 0, "r": 0, "t": TITLE_PX, "b": 0},
        showlegend=False,
        xaxis={
            **value_axis,
            "anchor": "y",
            "title_text": tr("Seconds to the first word, less is better"),
        },
        xaxis2={
            **value_axis,
            "anchor": "y2",
            "title_text": tr("Writing speed (tokens/s), more is better"),
        },
        yaxis={**name_axis, "domain": [1 - share, 1]},
        yaxis2={**name_axis, "domain": [0, share]},
    )


def _timed_replies_by_name(records: Mapping[str, Record]) -> dict[str, Record]:
    """Names the replies that have timings. Those with one label get their letter or number."""
    label_counts = Counter(record.label for record in records.values())
    engines = {ran_on(record) for record in records.values() if record.chunks}
    by_name = {}
    for side, record in records.items():
        if record.error or metrics.ttft_s(record) is None:
            continue
        name = record.label
        if label_counts[record.label] > 1:
            name = f"{side}. {name}"
        notes = _notes(record, with_engine=len(engines) > 1)
        by_name[f"{name} ({', '.join(notes)})" if notes else name] = record
    return by_name


def _notes(record: Record, with_engine: bool) -> list[str]:
    """Lists what to bear in mind when comparing this reply's timings with the others'."""
    notes = []
    if with_engine:
        notes.append(ran_on(record))
    if record.contended:
        notes.append(tr("slowed"))
    if record.cached_tokens:
        notes.append(tr("had less to read"))
    return notes
