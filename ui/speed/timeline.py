"""The chart of a speed test that shows when each request queued, read its prompt and answered."""

import math
from typing import NamedTuple

import plotly.graph_objects as go

from common.i18n import tr
from compare.speed.cells import Cell, successes
from compare.speed.wording import workload_text
from history.records import Record
from ui.charting import Chart, figure
from ui.speed.bars import ChartRow

MOST_LANES = 64  # With more requests than that, only every nth is drawn.


class _Lane(NamedTuple):
    """One request. Its moments are in seconds from the start of its round."""

    name: str
    colour: str
    submitted: float
    started: float
    first_token: float
    last_token: float


def timeline(rows: list[ChartRow]) -> Chart:
    """Charts the requests of each variant's last round, from the moment that it was sent."""
    lanes = [lane for row in rows for lane in _lanes_of(row, row_count=len(rows))]
    queueing = [(lane.submitted, lane.started) for lane in lanes]
    reading = [(lane.started, lane.first_token) for lane in lanes]
    answering = [(lane.first_token, lane.last_token) for lane in lanes]
    traces = [
        _phase(tr("In the queue"), lanes, queueing, opacity=0.25),
        _phase(tr("Reading prompts"), lanes, reading, marker_pattern_shape="x"),
        _phase(tr("Answering"), lanes, answering),
    ]
    chart = figure(traces, tr("Seconds"), rows=len(lanes))
    chart.update_layout(barmode="overlay", height=130 + max(14 * len(lanes), 120))
    note = tr(
        "The last round of each model, with {workload}. The models ran one after the other.",
        workload=workload_text(rows[0].cell.workload),
    )
    return Chart("timeline", tr("Request timeline"), note, chart)


def _lanes_of(row: ChartRow, row_count: int) -> list[_Lane]:
    """Returns a variant's share of the lanes, in the order in which the answers began."""
    records = sorted(_latest_successes(row.cell), key=lambda record: record.first_token_at or 0)
    round_start = min(record.submitted_at or 0 for record in records)
    lanes = []
    for number, record in enumerate(records, 1):
        submitted = record.submitted_at or 0
        # A server does not say when its queue ended, so all of its wait shows as reading.
        moments = submitted, record.started_at, record.first_token_at, record.last_token_at
        seconds = [(moment or submitted) - round_start for moment in moments]
        lanes.append(_Lane(f"{row.name} #{number}", row.colour, *seconds))
    every_nth = math.ceil(len(lanes) * row_count / MOST_LANES)
    return lanes[::every_nth]


def _latest_successes(cell: Cell) -> list[Record]:
    """Returns the requests that succeeded in the last round in which any did."""
    by_round = (successes(round_.records) for round_ in reversed(cell.rounds))
    return next(records for records in by_round if records)


def _phase(
    name: str, lanes: list[_Lane], spans: list[tuple[float, float]], **options: object
) -> go.Bar:
    """Returns a bar in each lane, from the start of its span to the end."""
    return go.Bar(
        name=name,
        base=[start for start, _ in spans],
        x=[max(0, end - start) for start, end in spans],
        y=[lane.name for lane in lanes],
        orientation="h",
        marker_color=[lane.colour for lane in lanes],
        hovertemplate="%{base:.2f} – %{x:.2f}",
        **options,
    )
