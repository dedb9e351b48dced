"""How far one model is with its questions."""

from time import perf_counter

from common.durations import duration_text, per_minute_text
from common.i18n import joined, msg
from common.jobs import Job, Progress

PROGRESS_STEPS = 10
PROGRESS_EVERY_S = 10
# No pace is taken from the first answers, which waited for the load and end as one batch.
FIRST_ANSWERS = 8
FEWEST_FOR_A_PACE = 8


class AnswerCounter:
    """Reports progress in coarse steps, as each is a redraw of a page or a line in a log."""

    def __init__(self, model: str, total: int, done: int, job: Job) -> None:
        self._model = model
        self._total = total
        self._done = done
        self._job = job
        self._answered_at: list[float] = []
        self._report()

    def count(self, answers: int = 1) -> None:
        """Counts answers that have just come."""
        now = perf_counter()
        self._done += answers
        self._answered_at += [now] * answers
        step_size = max(1, self._total // PROGRESS_STEPS)
        if self._done % step_size < answers or now - self._reported_at > PROGRESS_EVERY_S:
            self._report()

    def _report(self) -> None:
        self._reported_at = perf_counter()
        model, done, total = self._model, self._done, self._total
        text = msg("{model}: {done} of {total} answered.", model=model, done=done, total=total)
        if (seconds_each := self._seconds_each()) and done < total:
            rate = msg("{rate} rows a minute.", rate=per_minute_text(60 / seconds_each))
            time_left = duration_text(seconds_each * (total - done))
            text = joined(text, rate, msg("About {time} left for this model.", time=time_left))
        self._job.progress = Progress(text, done, total, counts_itself=True)

    def _seconds_each(self) -> float | None:
        times = self._answered_at
        later = len(times) - FIRST_ANSWERS
        if later < FEWEST_FOR_A_PACE:
            return None
        return (times[-1] - times[FIRST_ANSWERS - 1]) / later
