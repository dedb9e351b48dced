"""How far one model is with its questions."""

from time import perf_counter

from common.i18n import joined, msg
from common.jobs import Job, Progress
from compare.wording import duration_text

PROGRESS_STEPS = 10
PROGRESS_EVERY_S = 10
FEWEST_FOR_A_PACE = 10


class AnswerCounter:
    """Progress in coarse steps, as each one is a redraw of a page or a line in a log."""

    def __init__(self, model: str, total: int, done: int, job: Job) -> None:
        self._model, self._total, self._done, self._job = model, total, done, job
        self._times: list[float] = []
        self._show()

    def count(self) -> None:
        self._done += 1
        self._times.append(now := perf_counter())
        step = max(1, self._total // PROGRESS_STEPS)
        if self._done % step == 0 or now - self._shown_at > PROGRESS_EVERY_S:
            self._show()

    def _show(self) -> None:
        self._shown_at, done, total = perf_counter(), self._done, self._total
        model = self._model
        step = msg("{model}: {done} of {total} answered.", model=model, done=done, total=total)
        if len(self._times) >= FEWEST_FOR_A_PACE and done < total:
            each_s = (self._times[-1] - self._times[0]) / (len(self._times) - 1)
            left = duration_text(each_s * (total - done))
            step = joined(step, msg("About {time} left for this model.", time=left))
        self._job.progress = Progress(step, done, total, counts_itself=True)
