"""One model's part in a speed test: load, warm up, and time a round."""

from contextlib import suppress
from functools import partial
from itertools import count

from backends.contract import Backend, ChatMessage
from backends.host.other_load import OtherLoad
from backends.registry import Registry
from common.errors import UserError, explain
from common.i18n import Message, msg
from common.jobs import Job
from compare.replies import answer, generation_for, new_record, outcome_in
from compare.setups import speed_setup
from compare.speed.estimate import SpeedEstimate
from compare.speed.plan import SET_BY_THE_TEST
from history.records import Record
from history.speed_tests import Round, Workload

WARM_UP_TOKENS = 8


class TimedVariant:
    def __init__(self, estimate: SpeedEstimate, registry: Registry, seed: int) -> None:
        self.estimate, self.entry = estimate, estimate.entry
        self._registry, self._seed = registry, seed
        self.facts: dict[str, object] = {}  # What the run stores about it, once it has loaded.
        self._failure = estimate.problem  # Once set, it is not tried again.
        self._warm: Backend | None = None
        self._numbers = count()

    def download(self, job: Job) -> None:
        try:
            if not self._failure:
                self._registry.fetch(self.entry, job)
        except Exception as error:
            self._failure = explain(error)

    def get_ready(self, workload: Workload, job: Job) -> None:
        """Load and warm up, at first and again after the engine has died."""
        if self._failure or (self._warm and self._warm is self._registry.loaded(self.entry)):
            return
        try:
            with self._registry.use(self.entry, job) as backend:
                self.facts = self._describe(backend, job)
                job.report(msg("Warming up {model}", model=self.entry.name))
                with suppress(UserError):  # The round itself will show it.
                    self._send(backend, Workload(workload.input_tokens, WARM_UP_TOKENS, 1), job)
                    self._warm = backend
        except Exception as error:
            self._failure = explain(error)

    def round(self, workload: Workload, job: Job) -> Round:
        if self._failure:
            return self._failed(workload, self._failure)
        try:
            with self._registry.use(self.entry, job) as backend:
                return self._send(backend, workload, job)
        except Exception as error:
            return self._failed(workload, explain(error))

    def _failed(self, workload: Workload, error: Message) -> Round:
        records = [new_record(self.entry, "") for _ in range(workload.users)]
        for record in records:
            record.finish_reason, record.error = "error", error
        return Round(self.entry.id, workload, records)

    def _send(self, backend: Backend, workload: Workload, job: Job) -> Round:
        forced = {"max_new_tokens": workload.output_tokens, "ignore_eos": True, "stop": ()}
        entry = self.entry.with_values({"generation": forced | {"seed": self._seed}})
        prompts = [
            backend.exact_prompt(workload.input_tokens, self._seed, next(self._numbers))
            for _ in range(workload.users)
        ]

        def ask(messages: list[ChatMessage], record: Record, user: Job) -> None:
            with job.on_cancel(user.cancel), outcome_in(record):
                answer(backend, entry, messages, record, user, measuring=True)

        records = [new_record(entry, "") for _ in prompts]
        other_load = OtherLoad(backend)
        asked = zip(prompts, records, strict=True)
        for user in [Job(job.team).start(partial(ask, *pair)) for pair in asked]:
            user.wait()
        job.check()  # A round that was cut short would flatter whoever finished.
        return Round(entry.id, workload, records, *other_load.read())

    def _describe(self, backend: Backend, job: Job) -> dict[str, object]:
        sampling = generation_for(self.entry, backend).model_dump(exclude=set(SET_BY_THE_TEST))
        return {
            "backend": backend.name,
            "source": self.entry.source,
            "setup": speed_setup(self.entry),
            **backend.provenance(job),
            "settings": backend.built_with | sampling,
        }
