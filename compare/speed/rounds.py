"""One variant's part in a speed test: load, warm up, and time a round."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, islice

from backends.contract import Backend, ChatMessage
from backends.host.other_load import OtherLoad
from backends.registry import Loaded, Registry
from backends.variant import SET_BY_A_SPEED_TEST, Variant
from catalog.answer_forms import UNFORCED
from common.errors import UserError, explain
from common.i18n import Message, msg
from common.jobs import Job
from compare.speed.estimate import SpeedEstimate
from history.records import Record
from history.speed_tests import Round, Workload
from runs.replies import answer, generation_for, new_record, outcome_in

WARM_UP_TOKENS = 8


class TimedVariant:
    def __init__(
        self,
        id_: str,
        variant: Variant,
        estimate: SpeedEstimate,
        registry: Registry,
        seed: int,
        shared_tokens: int = 0,
    ) -> None:
        """Prompts begin alike for `shared_tokens`, which the engine may then reuse."""
        self._shared_tokens = shared_tokens
        self.id, self.variant, self.entry = id_, variant, variant.entry
        self.estimate, self._registry, self._seed = estimate, registry, seed
        self.facts: dict[str, object] = {}  # What the run stores about it, once it has loaded.
        self._failure = estimate.problem  # Once set, it is not tried again.
        self._warm: Backend | None = None
        self._numbers = count()

    def download(self, job: Job) -> None:
        self._prepare(partial(self._registry.fetch, job=job))

    def get_ready(self, workload: Workload, job: Job) -> None:
        """Load and warm up, at first and again after the engine has died."""

        def warm_up(variant: Variant) -> None:
            with self._registry.use(variant, job) as loaded:
                self.facts = self._describe(loaded, job)
                job.report(msg("Warming up {model}", model=self.entry.name))
                with suppress(UserError):  # The round itself will show it.
                    self._send(loaded, Workload(workload.input_tokens, WARM_UP_TOKENS, 1), job)
                    self._warm = loaded.backend

        if not (self._warm and self._warm is self._registry.loaded(self.variant)):
            self._prepare(warm_up)

    def _prepare(self, step: Callable[[Variant], object]) -> None:
        """It may fall back until it has first loaded. After that, all rounds are one engine's."""
        try:
            if self.facts and not self._failure:
                step(self.variant)
            elif not self._failure:
                self.variant, _ = self._registry.fallbacks.attempt(self.variant, step)
        except Exception as error:
            self._failure = explain(error)

    def round(self, workload: Workload, job: Job) -> Round:
        if self._failure:
            return self._failed(workload, self._failure)
        try:
            with self._registry.use(self.variant, job) as loaded:
                return self._send(loaded, workload, job)
        except Exception as error:
            return self._failed(workload, explain(error))

    def _failed(self, workload: Workload, error: Message) -> Round:
        records = [new_record(self.entry, "") for _ in range(workload.users)]
        for record in records:
            record.finish_reason, record.error = "error", error
        return Round(self.id, workload, records)

    def _send(self, loaded: Loaded, workload: Workload, job: Job) -> Round:
        full = {"max_new_tokens": workload.output_tokens, "ignore_eos": True, "stop": ()}
        entry = self.entry.with_values({"generation": full | UNFORCED | {"seed": self._seed}})
        numbers, length = islice(self._numbers, workload.users), workload.input_tokens
        loaded.backend.calibrate(job)
        prompts = [loaded.backend.exact_prompt(length, self._seed, number) for number in numbers]
        if self._shared_tokens:
            common = loaded.backend.exact_prompt(length, self._seed, 0)
            prompts = [_beginning_like(common, own, self._shared_tokens) for own in prompts]

        loaded.backend.reserve(workload.users * (length + workload.output_tokens))

        def ask(messages: list[ChatMessage], record: Record, user: Job) -> None:
            with job.on_cancel(user.cancel), outcome_in(record):
                answer(loaded, entry, messages, record, user, measuring=not self._shared_tokens)

        records = [new_record(entry, "") for _ in prompts]
        other_load = OtherLoad(loaded.backend)
        asked = zip(prompts, records, strict=True)
        for user in [Job(job.team).start(partial(ask, *pair)) for pair in asked]:
            user.wait()
        job.check()  # A round that was cut short would flatter whoever finished.
        return Round(self.id, workload, records, *other_load.read())

    def _describe(self, loaded: Loaded, job: Job) -> dict[str, object]:
        variant, backend = loaded
        sampling = generation_for(self.entry, backend).model_dump(exclude=SET_BY_A_SPEED_TEST)
        return {
            "backend": backend.name,
            "source": self.entry.source,
            "speed_key": variant.speed_key(self._shared_tokens),
            **backend.provenance(job),
            "settings": backend.built_with | sampling,
        }


def _beginning_like(
    common: list[ChatMessage], own: list[ChatMessage], tokens: int
) -> list[ChatMessage]:
    """Each word of an exact prompt is one token."""
    first, rest = (prompt[-1]["content"].split(" ") for prompt in (common, own))
    tokens = min(tokens, len(rest) - 1)
    return [*own[:-1], {"role": "user", "content": " ".join(first[:tokens] + rest[tokens:])}]
