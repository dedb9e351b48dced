"""The figures of one variant under one workload, computed from its raw records."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from compare import metrics
from compare.variants import model_of
from history.records import Record
from history.speed_tests import Round, SpeedTest, Workload

READING_TOKENS_PER_S = 5
FIRM_P95_SAMPLES = 20  # With fewer, p95 is little more than the worst that was seen.

Metric = Callable[[Record], float | None]


@dataclass(frozen=True)
class Limits:
    """What a user will put up with."""

    ttft_s: float = 3.0
    tokens_per_s: float = READING_TOKENS_PER_S
    answer_s: float | None = None  # In place of the pace, which says little of short answers.

    def begins_in_time(self, record: Record) -> bool:
        wait = metrics.ttft_s(record)
        return wait is not None and wait <= self.ttft_s

    def keeps_pace(self, record: Record) -> bool:
        """An answer that came all at once has no pace, and cannot be too slow."""
        if self.answer_s:
            return (metrics.total_s(record) or 0) <= self.answer_s
        pace = metrics.decode_tokens_per_s(record)
        return pace is None or pace >= self.tokens_per_s


@dataclass(frozen=True)
class Spread:
    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        return cls(tuple(sorted(value for value in values if value is not None)))

    def __len__(self) -> int:
        return len(self.values)

    def percentile(self, share: float) -> float | None:
        return float(np.percentile(self.values, share)) if self.values else None

    @cached_property
    def p50(self) -> float | None:
        return self.percentile(50)

    @cached_property
    def p95(self) -> float | None:
        return self.percentile(95)

    @property
    def thin(self) -> bool:
        return len(self) < FIRM_P95_SAMPLES


def successes(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.finish_reason in ("stop", "length")]


def wall_s(one: Round) -> float:
    """From the first submission to the last token, or to the last failure."""
    sent = [record for record in one.records if record.submitted_at is not None]
    ends = [r.ended_at if r.error or r.last_token_at is None else r.last_token_at for r in sent]
    starts = [record.submitted_at or 0 for record in sent]
    return max(end or 0 for end in ends) - min(starts) if sent else 0


def throughput(rounds: list[Round]) -> float | None:
    good = successes(record for one in rounds for record in one.records)
    wall = sum(map(wall_s, rounds))
    counts = [record.output_tokens for record in good if record.output_tokens is not None]
    return sum(counts) / wall if good and wall and len(counts) == len(good) else None


@dataclass
class Cell:
    variant: str
    backend: str
    workload: Workload
    rounds: list[Round] = field(default_factory=list)

    @cached_property
    def records(self) -> list[Record]:
        return [record for one in self.rounds for record in one.records]

    @cached_property
    def good(self) -> list[Record]:
        return successes(self.records)

    def spread(self, metric: Metric) -> Spread:
        return Spread.of(map(metric, self.good))

    def by_round(self, metric: Metric) -> Spread:
        """One median for each round, as the requests within a round are not independent."""
        return Spread.of(Spread.of(map(metric, successes(one.records))).p50 for one in self.rounds)

    @property
    def errors(self) -> int:
        return len(self.records) - len(self.good)

    @property
    def contended(self) -> bool:
        return any(one.disturbed for one in self.rounds) or any(r.contended for r in self.records)

    @property
    def exact(self) -> bool:
        return all((r.prompt_tokens, r.output_tokens) == self.workload[:2] for r in self.good)

    @property
    def rss_mb(self) -> float | None:
        return next((r.rss_mb for r in reversed(self.good) if r.rss_mb is not None), None)

    @property
    def peak_rss_mb(self) -> float | None:
        return self.spread(lambda record: record.peak_rss_mb).percentile(100)

    @property
    def load_s(self) -> float | None:
        return self.good[0].load_s if self.good else None

    def within(self, limits: Limits) -> int:
        return sum(limits.begins_in_time(r) and limits.keeps_pace(r) for r in self.good)

    def row(self, limits: Limits) -> dict[str, Any]:
        """The fields of `abreast bench --json`."""
        ttft, total = self.spread(metrics.ttft_s), self.spread(metrics.total_s)
        wall = sum(map(wall_s, self.rounds))
        loads = Spread.of(one.other_load for one in self.rounds)
        return {
            "model": model_of(self.variant),
            "variant": self.variant,
            "backend": self.backend,
            **self.workload._asdict(),
            "requests": len(self.records),
            "errors": self.errors,
            "ttft_p50_s": ttft.p50,
            "ttft_p95_s": ttft.p95,
            "queue_p50_s": self.spread(metrics.queue_s).p50,
            "total_p50_s": total.p50,
            "total_p95_s": total.p95,
            "decode_tokens_per_s": self.spread(metrics.decode_tokens_per_s).p50,
            "output_tokens_per_s": throughput(self.rounds),
            "goodput_per_s": self.within(limits) / wall if wall else None,
            "rss_mb": self.rss_mb,
            "peak_rss_mb": self.peak_rss_mb,
            "load_s": self.load_s,
            "contended": self.contended,
            "other_load_cores": loads.percentile(100),
            "exact": self.exact,
            "error": next((str(record.error) for record in self.records if record.error), None),
            "precision": self.good[0].precision if self.good else None,
        }


def cells_of(run: SpeedTest) -> list[Cell]:
    """By variant in the order asked for, then by workload."""
    found: dict[tuple[str, Workload], Cell] = {}
    for one in run.rounds:
        new = Cell(one.variant, run.models[one.variant]["backend"], one.workload)
        found.setdefault((one.variant, one.workload), new).rounds.append(one)
    order = list(run.models)
    return sorted(found.values(), key=lambda cell: (order.index(cell.variant), cell.workload))
