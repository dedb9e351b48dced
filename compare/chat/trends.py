"""The timings of everyday chat, gathered by hour, day or week."""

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
    """The timings of the replies in one hour, day or week."""

    start: datetime
    ttft_s: Spread
    decode_tokens_per_s: Spread


@dataclass(frozen=True)
class Trend:
    """One model's timings on one engine, over time."""

    model: str
    engine: str
    reused: bool  # Whether its prompts were partly reused, which shortens the wait.
    points: list[Point]


def trends(timings: list[Timing]) -> tuple[int, list[Trend]]:
    """Returns the seconds that a point covers, and a trend for each way that a model answered.

    The timings must be in order, oldest first.
    """
    period_s = _period_s(timings)
    engine_name = cache(engine_text)  # There may be very many timings, of only a few engines.
    by_trend: dict[tuple[str, str, bool], list[Timing]] = defaultdict(list)
    for timing in timings:
        engine = engine_name(timing.backend, timing.precision)
        by_trend[timing.model, engine, bool(timing.cached_tokens)].append(timing)
    return period_s, [
        Trend(model, engine, reused, _points(own_timings, period_s))
        for (model, engine, reused), own_timings in by_trend.items()
    ]


def _period_s(timings: list[Timing]) -> int:
    """Picks the shortest period that does not give a chart too many points."""
    span_s = timings[-1].created_at - timings[0].created_at if timings else 0
    for period_s in (HOUR, DAY):
        if span_s <= period_s * MOST_POINTS:
            return period_s
    return WEEK


def _points(timings: list[Timing], period_s: int) -> list[Point]:
    utc_offset_s = time.localtime().tm_gmtoff  # So that a day begins at local midnight.
    by_start: dict[int, list[Timing]] = defaultdict(list)
    for timing in timings:
        start = timing.created_at - (timing.created_at + utc_offset_s) % period_s
        by_start[round(start)].append(timing)
    return [
        Point(
            datetime.fromtimestamp(start),
            Spread.of(map(metrics.ttft_s, in_period)),
            Spread.of(map(metrics.decode_tokens_per_s, in_period)),
        )
        for start, in_period in by_start.items()
    ]
