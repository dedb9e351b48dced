"""Everyday chat timings, gathered by hour, day or week."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from compare import metrics
from compare.speed.cells import Spread
from compare.wording import engine_text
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
    engine: str
    reused: bool  # Whether its prompts were partly reused, which shortens the wait.
    points: list[Point]


def trends(timings: list[Timing]) -> tuple[int, list[Trend]]:
    """The seconds that a point covers, and a line for each way in which a model answered."""
    span = timings[-1].created_at - timings[0].created_at if timings else 0
    step = next((step for step in (HOUR, DAY) if span <= step * MOST_POINTS), WEEK)
    offset = time.localtime().tm_gmtoff  # So that a day begins at local midnight.
    lines: dict[tuple[str, str, bool], dict[float, list[Timing]]] = defaultdict(
        lambda: defaultdict(list)
    )
    engine = cache(engine_text)
    for timing in timings:
        start = timing.created_at - (timing.created_at + offset) % step
        line = timing.model, engine(timing.backend, timing.precision), bool(timing.cached_tokens)
        lines[line][round(start)].append(timing)
    return step, [
        Trend(*line, [_point(*bucket) for bucket in by_start.items()])
        for line, by_start in lines.items()
    ]


def _point(start: float, timings: list[Timing]) -> Point:
    return Point(
        datetime.fromtimestamp(start),
        Spread.of(map(metrics.ttft_s, timings)),
        Spread.of(map(metrics.decode_tokens_per_s, timings)),
    )
