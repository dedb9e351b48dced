"""The time that an evaluation is given, and the samples that fit into it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from common import clock
from common.jobs import POLL_S, Cancelled, Job
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.evaluation.work import Work, rows_that_fit

PLANNED_SHARE = 0.85  # Of the time. The rest is for a pace that varies, and for the verdict.
# Of the planned time, where a model may turn out too slow and other settings are then tried.
SHARE_FOR_CHOSEN = 0.7
MOST_CORRECTION = 4  # Beyond this, one model's surprise is no guide to the others.

T = TypeVar("T")


def planned_s(spec: EvaluationSpec, for_chosen: bool = True) -> float:
    """Returns the seconds within which the chosen variants, or any others, are to be done."""
    assert spec.minutes
    leaves_time = for_chosen and spec.search and spec.needs.limit_speed_or_memory
    return 60 * spec.minutes * PLANNED_SHARE * (SHARE_FOR_CHOSEN if leaves_time else 1)


def unless_time_is_up(is_up: Callable[[], bool], work: Callable[[Job], T], job: Job) -> T | None:
    """Returns the work's result, or cancels it and returns None once the time is up."""
    worker, results = Job(job.team, job.owner), list[T]()
    gave_up = False
    with job.on_cancel(worker.cancel):
        worker.start(lambda _: results.append(work(worker)))
        while not worker.wait(POLL_S):
            job.progress = worker.progress
            if is_up():
                gave_up = True
                worker.cancel()
    job.check()
    if results:
        return results[0]
    if gave_up:
        return None
    raise worker.error or Cancelled


class Stopwatch:
    """Counts on from the seconds that earlier runs of the evaluation took."""

    def __init__(self, spent_s: float) -> None:
        self._zero = clock.now() - spent_s
        self._paused_at: float | None = None

    @property
    def spent_s(self) -> float:
        return (clock.now() if self._paused_at is None else self._paused_at) - self._zero

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_at = clock.now()
        try:
            yield
        finally:
            self._zero += clock.now() - self._paused_at
            self._paused_at = None


@dataclass
class SamplePlan:
    """Decides one variant's sample, so that those after it have time for as many rows."""

    evaluation: Evaluation
    variant_id: str
    own: Work
    later: Sequence[Work]
    most_rows: int
    planned_s: float
    stopwatch: Stopwatch

    @property
    def rows(self) -> int:
        return self.evaluation.sample_rows[self.variant_id]

    def estimate(self) -> None:
        """Decides it from the estimates alone."""
        self._fit([self.own, *self.later])

    def correct(self, rows_an_hour: float) -> None:
        """Decides it again, now that the variant has answered its first rows at this pace."""
        # The later models' estimates are likely to be off as much as this one's was.
        factor = 3600 / rows_an_hour / self.own.guessed_row_s if self.own.guessed_row_s else 1
        factor = max(1 / MOST_CORRECTION, min(MOST_CORRECTION, factor))
        own = self.own.left_after(self._fewest, rows_an_hour)
        self._fit([own, *(work.slowed_by(factor) for work in self.later)])

    def cut_short(self) -> None:
        """Leaves it at the first rows."""
        self.evaluation.sample_rows[self.variant_id] = self._fewest

    def _fit(self, works: Sequence[Work]) -> None:
        seconds = self.planned_s - self.stopwatch.spent_s
        rows = rows_that_fit(works, seconds, self._fewest, self.most_rows)
        self.evaluation.sample_rows[self.variant_id] = rows

    @property
    def _fewest(self) -> int:
        assert self.evaluation.fewest_rows
        return self.evaluation.fewest_rows
