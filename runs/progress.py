"""How far one model is with its questions."""

from time import perf_counter

from common.durations import duration_text
from common.i18n import joined, msg
from common.jobs import Job, Progress

PROGRESS_STEPS = 10
PROGRESS_EVERY_S = 10
FEWEST_FOR_A_PACE = 10  # With fewer answers, no time is estimated.


class AnswerCounter:
    """Reports progress in coarse steps, as each is a redraw of a page or a line in a log."""

    def __init__(self, model: str, total: int, done: int, job: Job) -> None:
        self._model = model
        self._total = total
        self._done = done
        self._job = job
        self._answered_at: list[float] = []
        self._report()

    def count(self) -> None:
        """Counts one more answer."""
        now = perf_counter()
        self._done += 1
        self._answered_at.append(now)
        step_size = max(1, self._total // PROGRESS_STEPS)
        if self._done % step_size == 0 or now - self._reported_at > PROGRESS_EVERY_S:
            self._report()

    def _report(self) -> None:
        self._reported_at = perf_counter()
        model, done, total, times = self._model, self._done, self._total, self._answered_at
        text = msg("{model}: {done} of {total} answered.", model=model, done=done, total=total)
        if len(times) >= FEWEST_FOR_A_PACE and done < total:
            seconds_each = (times[-1] - times[0]) / (len(times) - 1)
            time_left = duration_text(seconds_each * (total - done))
            text = joined(text, msg("About {time} left for this model.", time=time_left))
        self._job.progress = Progress(text, done, total, counts_itself=True)
