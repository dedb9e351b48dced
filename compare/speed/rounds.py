"""One variant's part in a speed test: load, warm up, and time a round."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from backends.contract import Backend, ChatMessage
from backends.host import activity
from backends.host.other_load import OtherLoad, wait_for_quiet
from backends.registry import Loaded, Registry
from backends.variant import SET_BY_A_SPEED_TEST, Variant
from catalog.answer_forms import UNFORCED
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import Message, msg
from common.jobs import Job
from compare.speed.estimate import SpeedEstimate
from history.records import Record
from history.run_variants import MeasuredVariant
from history.speed_tests import Round, Workload
from runs.replies import answer, generation_for, new_record, outcome_in

WARM_UP_TOKENS = 8
PEAK_TOLERANCE = 1.02  # How far others' requests may raise an engine's peak memory.


class TimedVariant:
    """Runs the rounds of one variant. A failure is not raised, but ends up in their records."""

    def __init__(
        self,
        variant_id: str,
        variant: Variant,
        estimate: SpeedEstimate,
        registry: Registry,
        seed: int,
        shared_tokens: int = 0,
    ) -> None:
        """All prompts begin with the same `shared_tokens`, which the engine may then reuse."""
        self.id = variant_id
        self.variant = variant  # It changes if its backend falls back on another.
        self.entry = variant.entry
        self.estimate = estimate
        self._registry = registry
        self._seed = seed
        self._shared_tokens = shared_tokens
        self._as_loaded: MeasuredVariant | None = None
        self._failure = estimate.problem  # Once it is set, the variant is not tried again.
        self._warm_engine: Backend | None = None
        self._gaps_seen = 0
        self._own_peak = 0  # The engine's peak memory after this variant's latest request.
        self._prompt_numbers = count()  # Each number gives a prompt that no other begins like.

    def described(self, label: str) -> MeasuredVariant:
        """Returns what a run stores about the variant. Its settings are known only once loaded."""
        if self._as_loaded:
            return self._as_loaded.model_copy(update={"label": label})
        return MeasuredVariant(model=self.entry.id, label=label, backend=self.variant.backend)

    def download(self, job: Job) -> None:
        self._prepare(partial(self._registry.fetch, job=job))

    def get_ready(self, workload: Workload, job: Job) -> bool:
        """Answers any waiting requests to the API, and then loads and warms up the engine.

        It returns whether the engine was cold: at first, after such requests, or after it died.
        """
        gaps = activity.let_guests_in(job)
        if gaps != self._gaps_seen:
            self._gaps_seen = gaps
            self._recover_from_guests(job)

        def warm_up(variant: Variant) -> None:
            with self._registry.use(variant, job) as loaded:
                self._as_loaded = self._describe_loaded(loaded, job)
                job.report(msg("Warming up {model}", model=self.entry.name))
                with suppress(UserError):  # The round itself will show it.
                    self._send(loaded, Workload(workload.input_tokens, WARM_UP_TOKENS, 1), job)
                    self._warm_engine = loaded.backend

        is_warm = self._warm_engine and self._warm_engine is self._registry.loaded(self.variant)
        if not is_warm:
            self._prepare(warm_up)
        return not is_warm

    def round(self, workload: Workload, job: Job) -> Round:
        """Times one round of the workload."""
        if self._failure:
            return self._failed_round(workload, self._failure)
        try:
            with self._registry.use(self.variant, job) as loaded:
                return self._send(loaded, workload, job)
        except Exception as error:
            return self._failed_round(workload, explain(error))

    def _recover_from_guests(self, job: Job) -> None:
        """Keeps what other requests left behind out of the next round's figures."""
        engine, self._warm_engine = self._warm_engine, None  # They may have emptied its caches.
        if engine and _peak_of(engine) > PEAK_TOLERANCE * self._own_peak:
            with suppress(UserError):  # Only a new worker forgets its peak.
                self._registry.unload(self.variant)
        wait_for_quiet(job, lasting_s=0.2, at_most_s=1)  # An idle engine's threads spin a while.

    def _prepare(self, step: Callable[[Variant], object]) -> None:
        """Runs a step of getting the variant ready, and remembers if it failed."""
        if self._failure:
            return
        try:
            if self._as_loaded:  # No fallback any more, so that all rounds are one backend's.
                step(self.variant)
            else:
                self.variant, _ = self._registry.fallbacks.attempt(self.variant, step)
        except Exception as error:
            self._failure = explain(error)

    def _failed_round(self, workload: Workload, error: Message) -> Round:
        records = [new_record(self.entry, "") for _ in range(workload.users)]
        for record in records:
            record.finish_reason, record.error = "error", error
        return Round(self.id, workload, records)

    def _send(self, loaded: Loaded, workload: Workload, job: Job) -> Round:
        """Sends a request for each user at the same moment, and waits for all the answers."""
        entry = self._entry_writing(workload.output_tokens)
        loaded.backend.calibrate(job)
        prompts = self._new_prompts(loaded.backend, workload)
        tokens = workload.users * (workload.input_tokens + workload.output_tokens)
        is_warm = loaded.backend is self._warm_engine  # It has read any shared beginning.
        loaded.backend.reserve(tokens, keep_prompts=is_warm and self._shared_tokens > 0)

        def ask(messages: list[ChatMessage], record: Record, user_job: Job) -> None:
            with job.on_cancel(user_job.cancel), outcome_in(record):
                answer(loaded, entry, messages, record, user_job, measuring=not self._shared_tokens)

        records = [new_record(entry, "") for _ in prompts]
        other_load = OtherLoad(loaded.backend)
        user_jobs = [
            Job(job.team).start(partial(ask, prompt, record))
            for prompt, record in zip(prompts, records, strict=True)
        ]
        for user_job in user_jobs:
            user_job.wait()
        job.check()  # A round that was cut short would flatter whoever finished.
        busy_cores, disturbed = other_load.read()
        self._own_peak = _peak_of(loaded.backend)
        return Round(self.id, workload, records, busy_cores, disturbed)

    def _entry_writing(self, tokens: int) -> Entry:
        """Returns the entry, set to write just that many tokens whatever it has to say."""
        full_length = {"max_new_tokens": tokens, "ignore_eos": True, "stop": ()}
        return self.entry.with_values({"generation": full_length | UNFORCED | {"seed": self._seed}})

    def _new_prompts(self, backend: Backend, workload: Workload) -> list[list[ChatMessage]]:
        """Makes a prompt of the exact length for each user, unlike any that was sent before."""
        prompt_numbered = partial(backend.exact_prompt, workload.input_tokens, self._seed)
        prompts = [prompt_numbered(next(self._prompt_numbers)) for _ in range(workload.users)]
        if not self._shared_tokens:
            return prompts
        shared = prompt_numbered(0)
        return [_with_beginning_of(shared, prompt, self._shared_tokens) for prompt in prompts]

    def _describe_loaded(self, loaded: Loaded, job: Job) -> MeasuredVariant:
        variant, backend = loaded
        sampling = generation_for(self.entry, backend).model_dump(exclude=SET_BY_A_SPEED_TEST)
        return MeasuredVariant(
            model=self.entry.id,
            label=self.entry.name,
            backend=backend.name,
            source=self.entry.source,
            speed_key=variant.speed_key(self._shared_tokens),
            settings=backend.built_with | sampling,
            **backend.provenance(job),
        )


def _peak_of(engine: Backend) -> int:
    memory = engine.memory()
    return memory.peak if memory else 0


def _with_beginning_of(
    shared: list[ChatMessage], prompt: list[ChatMessage], tokens: int
) -> list[ChatMessage]:
    """Replaces the first tokens of a prompt's question with those of the shared prompt."""
    # Each word of an exact prompt is one token.
    shared_words = shared[-1]["content"].split(" ")
    own_words = prompt[-1]["content"].split(" ")
    replaced = min(tokens, len(own_words) - 1)
    question = " ".join(shared_words[:replaced] + own_words[replaced:])
    return [*prompt[:-1], {"role": "user", "content": question}]
