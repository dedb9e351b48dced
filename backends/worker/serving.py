"""A worker's request loop, the same for every local engine."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from typing import Any, NoReturn

from backends.contract import Request
from backends.events import Chunk, Done, Event, FinishReason, Started
from backends.prompts.exact_prompts import ExactPrompts
from backends.prompts.prompter import EncodedPrompt, Prompter
from backends.worker.channel import Channel, told
from backends.worker.memory import MemoryTrimmer
from backends.worker.reasoning import leaving_room_to_answer
from backends.worker.steps import Engine, Step, Steps
from backends.worker.text import StopTexts
from catalog.settings import Generation
from common import clock
from common.errors import UserError
from common.jobs import Job


class RequestLoop:
    def __init__(
        self, engine: Engine, prompter: Prompter, spec: dict[str, Any], channel: Channel
    ) -> None:
        self.engine, self.prompter, self.channel = engine, prompter, channel
        self.context: int = spec["context_length"]
        # The parent queues. This is the bound, as one in the engine's queue could not be stopped.
        self.pool = ThreadPoolExecutor(spec["max_batch"])
        self.requests: dict[int, tuple[Job, Future[None]]] = {}
        self._trimmer = MemoryTrimmer()
        self._exact_prompts = lru_cache(1)(partial(ExactPrompts, prompter))

    def serve(self) -> NoReturn:
        has_system = self.prompter.format.default_system is not None
        abilities = {"thinking": self.prompter.can_switch_thinking, "system_prompt": has_system}
        self.channel.send({"result": abilities})
        while True:
            message = self.channel.inbox.get()
            self._forget_finished()
            if message.get("cancel"):
                self._cancel(message["id"])
            elif "exact_prompt" in message:
                self._exact_prompt(message["id"], *message["exact_prompt"])
            elif "reserve" in message:
                self.pool.submit(self._reserve, message["id"], *message["reserve"])
            else:
                job = Job()
                self.requests[message["id"]] = (job, self.pool.submit(self._answer, message, job))

    def _forget_finished(self) -> None:
        self.requests = {key: pair for key, pair in self.requests.items() if not pair[1].done()}

    def _cancel(self, request_id: int) -> None:
        if request_id in self.requests:
            job, future = self.requests[request_id]
            job.cancel()
            if future.cancel():
                self._send(request_id, Done("cancelled"))

    @contextmanager
    def _reporting_failure(self, request_id: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.channel.send({"id": request_id, **told(error)})

    def _exact_prompt(
        self, request_id: int, tokens: int, seed: int, number: int, thinking: bool | None
    ) -> None:
        with self._reporting_failure(request_id):
            messages = self._exact_prompts(seed, thinking).make(tokens, number)
            self.channel.send({"id": request_id, "messages": messages})

    def _reserve(self, request_id: int, tokens: int, keep_prompts: bool) -> None:
        with self._reporting_failure(request_id):
            self.engine.reserve(tokens, keep_prompts)
            self.channel.send({"id": request_id})

    def _send(self, request_id: int, event: Event, more_follow: bool = False) -> None:
        message = {"id": request_id, "event": type(event).__name__, "fields": vars(event)}
        self.channel.send(message, more_follow)

    def _answer(self, message: dict[str, Any], job: Job) -> None:
        with self._reporting_failure(message["id"]):
            settings = Generation.model_validate(message["generation"])
            request = Request(
                message["messages"], settings, message["measuring"], message["may_rearrange"]
            )
            with self._trimmer.request():
                reason = self._generate(message["id"], request, job)
            self._send(message["id"], Done(reason))

    def _steps(self, prompt: EncodedPrompt, limit: int, request: Request, job: Job) -> Steps:
        write = partial(self.engine.write, request=request, job=job)
        if request.measuring or request.generation.ignore_eos or request.generation.form:
            return write(prompt.ids, limit)
        return leaving_room_to_answer(write, self.prompter, prompt, limit)

    def _generate(self, request_id: int, request: Request, job: Job) -> FinishReason:
        started, settings = clock.now(), request.generation
        answer, may_drop = settings.longest_answer, request.may_rearrange
        thinking = False if settings.form else settings.thinking  # The form leaves it no room.
        prompt = self.prompter.fit(request.messages, self.context, answer, thinking, may_drop)
        if not prompt.ids or max(prompt.ids) >= self.engine.vocabulary:
            raise UserError(
                "The model's tokenizer does not match its weights. Get a fresh copy of it."
            )
        left = min(settings.max_new_tokens, self.context - len(prompt.ids))
        start = Started(started, len(prompt.ids), left, prompt.dropped_messages, prompt.text)
        self._send(request_id, start)
        end_texts = () if settings.ignore_eos else self.prompter.end_texts
        stops, limit = StopTexts(settings.stop + end_texts), left
        reason: FinishReason | None = None
        with closing(self._steps(prompt, limit, request, job)) as steps:
            for step in steps:
                if not isinstance(step, Step):
                    self._send(request_id, step, more_follow=True)
                    continue
                chunk = Chunk(step.at, step.tokens, stops.push(step.text))
                self._send(request_id, chunk, more_follow=left < limit)
                left -= step.tokens
                if step.ended or stops.found or not left:
                    reason = "stop" if step.ended or stops.found else "length"
                if reason or job.cancelled:
                    break
        if stops.held:
            self._send(request_id, Chunk(clock.now(), 0, stops.held))
        if not reason and not job.cancelled:
            raise UserError("The engine ended the answer early. Try again.")
        return reason or "cancelled"
