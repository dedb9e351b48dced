"""The loop that asks rows: many prompts to one model, several at once, keeping each answer."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

from backends.preview import Preview
from backends.registry import Registry
from backends.variant import Variant
from common.errors import BadRequest, UserError
from common.jobs import Job
from history.answers import Answer
from runs.prompts import Prompt
from runs.replies import answer, new_record, outcome_in

AT_ONCE_ON_A_SERVER = 4
FAILURES_IN_A_ROW = 3
# An engine may reuse prompts, yet read their shared start once for each request in its batch.
# A further request at once pays for that only if it gets about this many questions.
QUESTIONS_FOR_A_PLACE = 40
# If the model answers this after several failures, those were caused by the questions.
TEST_PROMPT = Prompt("Say OK.")


def batch_size(preview: Preview, questions: int = 0, shared_tokens: int = 0) -> int:
    """Returns how many to ask at once: as many as the engine decodes together, and memory holds."""
    variant = preview.variant
    if not variant.kind.local:
        return AT_ONCE_ON_A_SERVER
    most: int = variant.engine.get("max_batch", 1)
    if shared_tokens and variant.kind.reuses_prompts and not variant.kind.shares_prompts:
        most = min(most, questions // QUESTIONS_FOR_A_PLACE)
    for size in range(most, 1, -1):
        if preview.unloaded.memory_with(variant.entry.engine, size) <= preview.free_memory:
            return size
    return 1


def ask(registry: Registry, variant: Variant, prompt: Prompt, seed: int, job: Job) -> Answer:
    """Asks one prompt. A failure ends up in the answer's record, and a cancel raises."""
    entry, messages = prompt.request(variant.entry, seed)
    record = new_record(entry, prompt.text)
    was_refused = False
    with outcome_in(record), registry.use(variant, job) as loaded:
        try:
            answer(loaded, entry, messages, record, job)
        except BadRequest:  # Such as too long a question. Asking again would change nothing.
            was_refused = True
            raise
    if record.finish_reason == "cancelled":
        job.cancel()
        job.check()
    return Answer(record, is_final=was_refused or not record.error)


class Asker:
    """Asks rows by their index in `prompts`, which may make each prompt only when it is needed.

    `keep` gets each index with its answer, one call at a time. Once `should_stop` returns True,
    no further row is begun.
    """

    def __init__(
        self,
        registry: Registry,
        variant: Variant,
        seed: int,
        prompts: Sequence[Prompt],
        keep: Callable[[int, Answer], None],
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        self._registry = registry
        self._variant = variant
        self._seed = seed
        self._prompts = prompts
        self._keep = keep
        self._should_stop = should_stop
        self._lock = threading.Lock()

    def ask_all(self, indexes: Iterable[int], at_once: int, job: Job) -> None:
        """Asks those rows, and raises if the model keeps failing. What was answered stays kept."""
        self._registry.load(self._variant, job)
        waiting = list(indexes)
        if at_once > 1:
            waiting = self._ask_until_failing(waiting, at_once, job, is_last_try=False)
        while waiting:  # One at a time, as asking several at once may be what failed them.
            waiting = self._ask_until_failing(waiting, 1, job, is_last_try=True)

    def _ask_until_failing(
        self, indexes: list[int], at_once: int, job: Job, is_last_try: bool
    ) -> list[int]:
        """Asks the rows until several fail in a row, and returns those that are still to ask."""
        waiting = deque(indexes)
        to_retry: list[int] = []
        recent_failures: list[Answer] = []

        def work(worker: Job) -> None:
            while len(recent_failures) < FAILURES_IN_A_ROW:
                with self._lock:
                    if self._should_stop():
                        waiting.clear()
                    if not waiting:
                        return
                    index = waiting.popleft()
                given = self._ask(self._prompts[index], worker)
                with self._lock:
                    if given.is_final or is_last_try:
                        self._keep(index, given)
                    else:
                        to_retry.append(index)
                    if given.is_final:
                        recent_failures.clear()
                    else:
                        recent_failures.append(given)

        _run_in_threads(work, at_once, job)
        if is_last_try and recent_failures and not self._ask(TEST_PROMPT, job).is_final:
            error = recent_failures[-1].record.error
            assert error
            raise UserError(error)
        return [*to_retry, *waiting]

    def _ask(self, prompt: Prompt, job: Job) -> Answer:
        return ask(self._registry, self._variant, prompt, self._seed, job)


def _run_in_threads(work: Callable[[Job], None], count: int, job: Job) -> None:
    """Runs the work that many times at once, passes on a cancel, and raises the first error."""
    workers = [Job(job.team, job.owner) for _ in range(count)]
    with ExitStack() as stack:
        for worker in workers:
            stack.enter_context(job.on_cancel(worker.cancel))
            worker.start(work)
        for worker in workers:
            worker.wait()
    job.check()
    for worker in workers:
        if worker.error:
            raise worker.error
