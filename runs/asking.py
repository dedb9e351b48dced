"""Putting many questions to one model, several at once, and keeping each answer as it ends."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from assistants.prompts import messages_for, seed_for
from backends.preview import Preview
from backends.registry import Registry
from backends.variant import Variant
from common.errors import BadRequest, UserError
from common.jobs import Job
from history.answers import Answer
from runs.replies import answer, new_record, outcome_in
from scoring.case import Case

AT_ONCE_ON_A_SERVER = 4
FAILURES_IN_A_ROW = 3
# Each place in a batch reads what the prompts share for itself, so it must earn that back.
QUESTIONS_FOR_A_PLACE = 40
TEST_QUESTION = Case("Say OK.")  # If it answers this, the failures were the questions' own.

Keep = Callable[[Case, Answer], None]


def batch_size(seen: Preview, questions: int = 0, shared_tokens: int = 0) -> int:
    """As many as the engine decodes together, and as fit into memory with full contexts."""
    if not seen.variant.kind.local:
        return AT_ONCE_ON_A_SERVER
    engine, memory_with = seen.variant.entry.engine, seen.unloaded.memory_with
    most = seen.variant.engine.get("max_batch", 1)
    if shared_tokens and seen.variant.kind.reuses_prompts:
        most = min(most, questions // QUESTIONS_FOR_A_PLACE)
    sizes = range(most, 1, -1)
    return next((n for n in sizes if memory_with(engine, n) <= seen.free_memory), 1)


class Asker:
    def __init__(
        self,
        registry: Registry,
        variant: Variant,
        seed: int,
        keep: Keep,
        enough: Callable[[], bool] = lambda: False,
    ) -> None:
        """Once it is `enough`, no further question is begun."""
        self._enough = enough
        self._registry, self._variant, self._keep = registry, variant, keep
        self._seed = seed
        self._lock = threading.Lock()

    def ask_all(self, cases: Sequence[Case], at_once: int, job: Job) -> None:
        """Raises once the model fails again and again. What was answered stays kept."""
        self._registry.load(self._variant, job)
        waiting = list(cases)
        while waiting and at_once > 1:
            if not (waiting := self._ask(waiting, at_once, job)):
                return
            at_once = 1  # The crowd itself may be what failed them.
        while waiting:
            waiting = self._ask(waiting, 1, job, last_try=True)

    def _ask(self, cases: list[Case], at_once: int, job: Job, last_try: bool = False) -> list[Case]:
        """Returns those that may be tried again, and those not tried as too many had failed."""
        waiting, failed = cases[::-1], list[Case]()
        streak: list[Answer] = []

        def work(worker: Job) -> None:
            while len(streak) < FAILURES_IN_A_ROW:
                with self._lock:
                    if self._enough():
                        waiting.clear()
                    if not waiting:
                        return
                    case = waiting.pop()
                given = self.answer(case, worker)
                with self._lock:
                    if given.settled or last_try:
                        self._keep(case, given)
                    if given.settled:
                        streak.clear()
                    else:
                        streak.append(given)
                        failed.append(case)

        with ExitStack() as stack:
            workers = [Job(job.team, job.owner) for _ in range(at_once)]
            for worker in workers:
                stack.enter_context(job.on_cancel(worker.cancel))
                worker.start(work)
            for worker in workers:
                worker.wait()
        job.check()
        if error := next((worker.error for worker in workers if worker.error), None):
            raise error
        if last_try and streak and not self.answer(TEST_QUESTION, job).settled:
            assert streak[-1].record.error
            raise UserError(streak[-1].record.error)
        return ([] if last_try else failed) + waiting[::-1]

    def answer(self, case: Case, job: Job) -> Answer:
        values: dict[str, Any] = {"generation": {"seed": seed_for(case, self._seed)}}
        values |= {} if case.system_prompt is None else {"system_prompt": case.system_prompt}
        entry, refused = self._variant.entry.with_values(values), False
        record = new_record(entry, case.prompt)
        with outcome_in(record), self._registry.use(self._variant, job) as loaded:
            try:
                answer(loaded, entry, messages_for(entry, case), record, job)
            except BadRequest:  # Such as too long a question. Asking again would change nothing.
                refused = True
                raise
        if record.finish_reason == "cancelled":
            job.cancel()
            job.check()
        return Answer(record, settled=refused or not record.error)
