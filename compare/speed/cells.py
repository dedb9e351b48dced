"""The figures of one variant under one workload, computed from its raw records."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from compare import metrics
from history.records import Record
from history.speed_tests import Round, SpeedTest, Workload

READING_TOKENS_PER_S = 5
FIRM_P95_SAMPLES = 20  # With fewer, p95 is little more than the worst that was seen.

Metric = Callable[[Record], float | None]


@dataclass(frozen=True)
class Limits:
    """The longest wait and the slowest answer that a user will put up with."""

    ttft_s: float = 3.0
    tokens_per_s: float = READING_TOKENS_PER_S
    answer_s: float | None = None  # In place of the pace, which says little of short answers.

    def begins_in_time(self, record: Record) -> bool:
        wait = metrics.ttft_s(record)
        return wait is not None and wait <= self.ttft_s

    def keeps_pace(self, record: Record) -> bool:
        """Whether the answer was written quickly enough."""
        if self.answer_s:
            return (metrics.total_s(record) or 0) <= self.answer_s
        pace = metrics.decode_tokens_per_s(record)
        # An answer that came all at once has no pace, and cannot be too slow.
        return pace is None or pace >= self.tokens_per_s

    def are_kept_by(self, record: Record) -> bool:
        return self.begins_in_time(record) and self.keeps_pace(record)


@dataclass(frozen=True)
class Spread:
    """The measured values of one metric, from the lowest to the highest."""

    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        """Sorts the values, and leaves out those that could not be measured."""
        return cls(tuple(sorted(value for value in values if value is not None)))

    def __len__(self) -> int:
        return len(self.values)

    def percentile(self, percent: float) -> float | None:
        return float(np.percentile(self.values, percent)) if self.values else None

    @cached_property
    def p50(self) -> float | None:
        return self.percentile(50)

    @cached_property
    def p95(self) -> float | None:
        return self.percentile(95)

    @property
    def lowest(self) -> float | None:
        return self.percentile(0)

    @property
    def highest(self) -> float | None:
        return self.percentile(100)

    @property
    def is_thin(self) -> bool:
        """Whether it has too few values for its p95 to be trusted."""
        return len(self) < FIRM_P95_SAMPLES


def successes(records: Iterable[Record]) -> list[Record]:
    """Returns the records of the requests that ran to their end."""
    return [record for record in records if record.finish_reason in ("stop", "length")]


def wall_s(round_: Round) -> float:
    """Returns the seconds from a round's first submission to its last token or failure."""
    submitted = [record for record in round_.records if record.submitted_at is not None]
    if not submitted:
        return 0
    return max(map(_end_of, submitted)) - min(record.submitted_at or 0 for record in submitted)


def _end_of(record: Record) -> float:
    if record.error or record.last_token_at is None:
        return record.ended_at or 0
    return record.last_token_at


def throughput(rounds: list[Round]) -> float | None:
    """Returns the tokens a second that all users got together, if every answer has a count."""
    succeeded = successes(record for round_ in rounds for record in round_.records)
    counts = [record.output_tokens for record in succeeded if record.output_tokens is not None]
    seconds = sum(map(wall_s, rounds))
    if not succeeded or not seconds or len(counts) < len(succeeded):
        return None
    return sum(counts) / seconds


def rows_a_minute(rounds: list[Round]) -> float | None:
    """Returns how many requests a minute were answered, as if the rounds had no gaps between."""
    answered = sum(len(successes(round_.records)) for round_ in rounds)
    seconds = sum(map(wall_s, rounds))
    return 60 * answered / seconds if answered and seconds else None


@dataclass
class Cell:
    """The rounds that one variant ran under one workload."""

    model: str
    variant: str  # Its id in the run.
    backend: str
    workload: Workload
    rounds: list[Round] = field(default_factory=list)
    is_sheet: bool = False  # Its prompts all begin alike, as a sheet's rows do.

    @cached_property
    def records(self) -> list[Record]:
        return [record for round_ in self.rounds for record in round_.records]

    @cached_property
    def good(self) -> list[Record]:
        """The records of the requests that succeeded. Only these count in any average."""
        return successes(self.records)

    def spread(self, metric: Metric) -> Spread:
        """Returns the metric's value for each request that succeeded."""
        return Spread.of(map(metric, self.good))

    def by_round(self, metric: Metric) -> Spread:
        """Returns one median for each round, as the requests of a round are not independent."""
        by_round = (Spread.of(map(metric, successes(round_.records))) for round_ in self.rounds)
        return Spread.of(spread.p50 for spread in by_round)

    @property
    def rows_a_minute(self) -> float | None:
        return rows_a_minute(self.rounds)

    @property
    def rows_a_minute_by_round(self) -> Spread:
        return Spread.of(rows_a_minute([round_]) for round_ in self.rounds)

    @property
    def errors(self) -> int:
        """How many requests failed."""
        return len(self.records) - len(self.good)

    @property
    def contended(self) -> bool:
        """Whether another program, or other work of Abreast's, used the CPU during any round."""
        disturbed = any(round_.disturbed for round_ in self.rounds)
        return disturbed or any(record.contended for record in self.records)

    @property
    def has_exact_lengths(self) -> bool:
        """Whether every prompt and answer had just the length that the workload asks for."""
        asked_for = self.workload.input_tokens, self.workload.output_tokens
        return all(
            (record.prompt_tokens, record.output_tokens) == asked_for for record in self.good
        )

    @property
    def rss_mb(self) -> float | None:
        """The memory that the engine held after the last request."""
        readings = [record.rss_mb for record in self.good if record.rss_mb is not None]
        return readings[-1] if readings else None

    @property
    def peak_rss_mb(self) -> float | None:
        return self.spread(lambda record: record.peak_rss_mb).highest

    @property
    def load_s(self) -> float | None:
        return self.good[0].load_s if self.good else None

    def count_within(self, limits: Limits) -> int:
        """Counts the requests that succeeded and kept the limits."""
        return sum(map(limits.are_kept_by, self.good))

    def row(self, limits: Limits) -> dict[str, Any]:
        """Returns all of its figures, as a row of `abreast bench --json`."""
        waits = self.spread(metrics.ttft_s)
        totals = self.spread(metrics.total_s)
        seconds = sum(map(wall_s, self.rounds))
        errors = [record.error for record in self.records if record.error]
        return {
            "model": self.model,
            "variant": self.variant,
            "backend": self.backend,
            **self.workload._asdict(),
            "requests": len(self.records),
            "errors": self.errors,
            "ttft_p50_s": waits.p50,
            "ttft_p95_s": waits.p95,
            "queue_p50_s": self.spread(metrics.queue_s).p50,
            "total_p50_s": totals.p50,
            "total_p95_s": totals.p95,
            "decode_tokens_per_s": self.spread(metrics.decode_tokens_per_s).p50,
            "output_tokens_per_s": throughput(self.rounds),
            "goodput_per_s": self.count_within(limits) / seconds if seconds else None,
            "rss_mb": self.rss_mb,
            "peak_rss_mb": self.peak_rss_mb,
            "load_s": self.load_s,
            "contended": self.contended,
            "other_load_cores": Spread.of(round_.other_load for round_ in self.rounds).highest,
            "exact": self.has_exact_lengths,
            "error": str(errors[0]) if errors else None,
            "precision": self.good[0].precision if self.good else None,
            **({"rows_a_minute": self.rows_a_minute} if self.is_sheet else {}),
        }


def cells_of(run: SpeedTest) -> list[Cell]:
    """Groups a run's rounds into cells: by variant in the order asked for, then by workload."""
    cells = []
    is_sheet = bool(run.plan.get("grid", {}).get("shared_tokens"))
    for variant_id, variant in run.models.items():
        by_workload: dict[Workload, list[Round]] = {}
        for round_ in run.rounds_of(variant_id):
            by_workload.setdefault(round_.workload, []).append(round_)
        for workload in sorted(by_workload):
            rounds = by_workload[workload]
            cells.append(
                Cell(variant.model, variant_id, variant.backend, workload, rounds, is_sheet)
            )
    return cells
