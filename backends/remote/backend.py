"""What the backends for servers have in common. Each adds its request and its events."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

from tokenizers import Tokenizer

from backends.contract import Backend, ChatMessage, Footprint, Request, Room, ToolsRefused
from backends.events import Done, Event, FinishReason, Notice, Started, Usage
from backends.prompts.prompter import read_tokenizer
from backends.remote import key_test
from backends.remote.connection import Connection
from backends.remote.failures import FormRefused, KeyRefused, Refused, Unsupported, blames_the_tools
from backends.remote.filler import Filler
from backends.remote.pieces import Piece
from backends.remote.reply import Call, StreamedReply
from catalog.answer_forms import UNFORCED
from catalog.schema import Entry
from catalog.settings import Generation
from common.errors import BadRequest, UserError
from common.i18n import Message, msg
from common.jobs import Cancelled, Job
from weights.checkpoint import Checkpoint, generation_defaults
from weights.hubs.sources import small_files

CONNECTING = {"url", "api_key_env", "timeout_s"}
REMOTE_SETTINGS = frozenset(Generation.model_fields) | CONNECTING | {"source", "revision"}
STOPPED = ("stop", "eos", "end", "eos_token", "end_turn", "stop_sequence")
FINISH_REASONS: dict[str, FinishReason] = dict.fromkeys(STOPPED, "stop")
FINISH_REASONS |= dict.fromkeys(("length", "max_tokens", "model_length"), "length")


class RemoteBackend(Backend):
    local = False
    route: ClassVar[str]
    needs_one_of: ClassVar[tuple[str, ...]] = ("url",)

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.connection: Connection
        self.folder: Path | None = None
        self.tokenizer: Tokenizer | None = None
        self._open = False
        self._filler = Filler()

    @abstractmethod
    def introduce(self, job: Job) -> None:
        """Reach the server, and learn what it is."""

    @abstractmethod
    def call_for(self, request: Request) -> Call: ...

    @abstractmethod
    def read(self, event: dict[str, Any]) -> Piece: ...

    @abstractmethod
    def dropped(self, generation: Generation) -> set[str]:
        """The settings that the server does not get, or would pass over, at these values."""

    @staticmethod
    @abstractmethod
    def shortest_request(model: str) -> dict[str, Any]:
        """A valid one for one token, to test a key with."""

    def give_way(self, refusal: Unsupported, call: Call) -> bool:
        """Changes, from now on, what the server refused. Returns False if nothing can change."""
        return False

    def remarks(self, request: Request, usage: Usage, job: Job) -> Iterator[Message]:
        """What the server may have done to a request that it answered."""
        return iter(())

    def ending(self, reason: str | None) -> FinishReason | None:
        """Any other reason, such as `abort`, is the server's failure."""
        if (reason := reason and reason.lower()) and reason not in FINISH_REASONS:
            self.connection.explain.require_no_error({"error": f"finish_reason {reason}"})
        return FINISH_REASONS.get(reason or "")

    def footprint(self, job: Job) -> Footprint:
        with closing(self):
            self._connect(job)
            whole = self.shortest_request(self.built_with.get("remote_model", ""))
            key_test.run(
                self.connection, self.route, whole if self.entry.api_key_env else None, job
            )
        return Footprint(folder=self.folder)

    def load(self, job: Job, room: Room) -> None:
        try:
            self._connect(job)
        except BaseException:
            self.close()
            raise

    def _connect(self, job: Job) -> None:
        entry = self.entry
        if entry.source:
            self.folder = small_files(entry, job)
            self.checkpoint_defaults = generation_defaults(self.folder)
            if Checkpoint(self.folder).has("tokenizer.json"):
                self.tokenizer = read_tokenizer(Checkpoint(self.folder))
        job.report(msg("Connecting to the server"))
        self.connection = Connection(entry.url or "", entry.api_key_env, entry.timeout_s)
        self._open, self.built_with = True, {"url": entry.url}
        self.introduce(job)

    def close(self) -> None:
        if self._open:
            self._open = False
            self.connection.close()

    @property
    def usable(self) -> bool:
        return self._open

    def caveats(self, entry: Entry) -> dict[str, Message]:
        generation = entry.generation_over(self.checkpoint_defaults)
        said = msg("This kind of server does not apply this setting.")
        return dict.fromkeys(self.dropped(generation), said) | super().caveats(entry)

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        neutral = Generation()
        changed = (
            k for k in self.dropped(generation) if getattr(generation, k) != getattr(neutral, k)
        )
        return [*sorted(changed), *super().ignored(entry, generation)]

    def settings_used(self, generation: Generation) -> dict[str, Any]:
        unsaid = self.dropped(generation) - set(self.ignored(self.entry, generation))
        return {k: v for k, v in super().settings_used(generation).items() if k not in unsaid}

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        while True:
            call = self.call_for(request)
            try:
                events = self._attempt(call, request, job)
                yield from call.form.as_asked(events) if call.form else events
                return
            except KeyRefused:
                key_test.forget(self.connection)
                raise
            except Unsupported as refusal:
                if not self.give_way(refusal, call):
                    raise

    def _attempt(self, call: Call, request: Request, job: Job) -> Iterator[Event]:
        limit = request.generation.max_new_tokens
        yield Started(None, None, limit, prompt=call.shown)
        job.report(msg("Waiting for the server"))
        reply, connection = StreamedReply(call, limit, self.tokenizer), self.connection
        failure: BaseException | None = None
        try:
            for at, piece in self._pieces(call, job, retry=not request.measuring):
                yield from reply.take(at, piece)
                if reply.cut:
                    break
                if reply.stalled(at, connection.idle_s):
                    raise connection.explain.stalled()
        except (UserError, Cancelled) as error:
            if isinstance(error, Unsupported) and not reply.begun:
                raise
            if job.cancelled or not reply.finish_reason:  # Otherwise only the counts were lost.
                failure = BadRequest(error.message) if isinstance(error, Unsupported) else error
        yield from reply.end()
        if failure or not reply.finish_reason:
            raise failure or connection.explain.ended_early()
        yield from map(Notice, self.remarks(request, reply.usage, job))
        yield Done(reply.finish_reason)

    def _pieces(self, call: Call, job: Job, retry: bool) -> Iterator[tuple[float, Piece]]:
        with closing(self._events(call, job, retry)) as events:
            for at, event in events:
                try:
                    piece = Piece(last=True) if event is None else self.read(event)
                except (AttributeError, KeyError, TypeError, IndexError):
                    raise self.connection.explain.stranger() from None
                yield at, piece
                if piece.last:
                    return

    def _events(
        self, call: Call, job: Job, retry: bool
    ) -> Generator[tuple[float, Any], None, None]:
        """Yields the server's events, and tells a refusal of the form or the tools from others."""
        try:
            yield from self.connection.events(self.route, call.body, job, retry)
        except UserError as failure:
            if "tools" in call.body and blames_the_tools(failure):
                raise ToolsRefused(failure.message) from None
            if call.form and isinstance(failure, Refused) and failure.is_about_the_form:
                raise FormRefused(failure) from None
            raise

    def calibrate(self, job: Job) -> None:
        def prompt_tokens(messages: list[ChatMessage]) -> int | None:
            one_token = self.entry.generation.model_copy(update={"max_new_tokens": 1, **UNFORCED})
            events = list(self.stream(Request(messages, one_token, measuring=True), job))
            return next(event.prompt_tokens for event in events if isinstance(event, Usage))

        self._filler.calibrate(prompt_tokens)

    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        self.calibrate(Job())
        return self._filler.make(tokens, seed, number)
