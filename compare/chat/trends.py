"""Everyday chat timings, gathered by hour, day or week."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from compare import metrics
from compare.speed.cells import Spread
from history.records import Timing

HOUR, DAY, WEEK = 3600, 24 * 3600, 7 * 24 * 3600
MOST_POINTS = 120


@dataclass(frozen=True)
class Point:
    start: datetime
    ttft_s: Spread
    decode_tokens_per_s: Spread


@dataclass(frozen=True)
class Trend:
    model: str
    backend: str
    points: list[Point]


def trends(timings: list[Timing]) -> tuple[int, list[Trend]]:
    """The seconds that a point covers, and a line for each model and engine."""
    span = timings[-1].created_at - timings[0].created_at if timings else 0
    step = next((step for step in (HOUR, DAY) if span <= step * MOST_POINTS), WEEK)
    offset = time.localtime().tm_gmtoff  # So that a day begins at local midnight.
    buckets: dict[tuple[str, str], dict[float, list[Timing]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for timing in timings:
        start = timing.created_at - (timing.created_at + offset) % step
        buckets[timing.model, timing.backend][round(start)].append(timing)
    return step, [
        Trend(model, backend, [_point(*bucket) for bucket in by_start.items()])
        for (model, backend), by_start in buckets.items()
    ]


def _point(start: float, timings: list[Timing]) -> Point:
    return Point(
        datetime.fromtimestamp(start),
        Spread.of(map(metrics.ttft_s, timings)),
        Spread.of(map(metrics.decode_tokens_per_s, timings)),
    )
