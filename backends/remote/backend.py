"""What the backends for servers have in common. Each adds its request and its events."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from tokenizers import Tokenizer

from backends.contract import Backend, ChatMessage, Footprint, Request, Room
from backends.events import Chunk, Done, Event, FinishReason, Started, Usage
from backends.prompts.prompter import read_tokenizer
from backends.remote.connection import Connection
from backends.remote.filler import Filler
from backends.worker.text import StopTexts
from catalog.schema import Entry
from catalog.settings import Generation
from common.errors import UserError
from common.i18n import Message, msg
from common.jobs import Cancelled, Job
from weights.checkpoint import Checkpoint, generation_defaults
from weights.hubs.sources import small_files

CONNECTING = {"url", "api_key_env", "timeout_s"}
REMOTE_SETTINGS = frozenset(Generation.model_fields) | CONNECTING | {"source", "revision"}
STOPPED = ("stop", "eos_token", "stop_sequence")
FINISH_REASONS: dict[str, FinishReason] = {"length": "length", **dict.fromkeys(STOPPED, "stop")}


@dataclass(frozen=True)
class Call:
    body: dict[str, Any]
    shown: str  # What a reply shows as its prompt.
    stops: tuple[str, ...]  # All that end the answer. Each is also looked for here.
    sent_stops: tuple[str, ...]
    prompt: str | None = None  # Set when Abreast applied the template.


@dataclass(frozen=True)
class Piece:
    """One of the server's events."""

    text: str = ""
    reasoning: str = ""
    usage: Usage | None = None
    finish_reason: FinishReason | None = None
    last: bool = False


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
        self._filler = Filler(self._prompt_tokens)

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

    def ending(self, reason: str | None) -> FinishReason | None:
        """Any other reason, such as `abort`, is the server's failure."""
        if reason and reason not in FINISH_REASONS:
            self.connection.explain.require_no_error({"error": f"finish_reason {reason}"})
        return FINISH_REASONS.get(reason or "")

    def footprint(self, job: Job) -> Footprint:
        with closing(self):
            self._connect(job)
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
        generation = Generation.model_validate(self.checkpoint_defaults | entry.generation.given())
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
        call = self.call_for(request)
        yield Started(None, None, request.generation.max_new_tokens, prompt=call.shown)
        job.report(msg("Waiting for the server"))
        stops, usage, counted = StopTexts(call.stops), Usage(), 0
        pieces: list[Piece] = []
        reason: FinishReason | None = None
        failure: BaseException | None = None
        try:
            for at, piece in self._pieces(call, job, retry=not request.measuring):
                usage, reason = piece.usage or usage, piece.finish_reason or reason
                if (piece.text or piece.reasoning) and not stops.found:
                    pieces.append(piece)
                    so_far = piece.usage.output_tokens if piece.usage else None
                    new, counted = so_far and so_far - counted, so_far or counted
                    yield Chunk(at, new or None, stops.push(piece.text), piece.reasoning)
                if stops.found and stops.found not in call.sent_stops:
                    usage = usage if piece.usage else Usage(usage.prompt_tokens)
                    break
        except (UserError, Cancelled) as error:
            failure = None if reason and not job.cancelled else error  # Only the counts were lost.
        if stops.held:
            yield Chunk(0, 0, stops.held)
        yield self._counted(usage, call, pieces)
        if failure:
            raise failure
        if not (reason or stops.found):
            raise self.connection.explain.ended_early()
        yield Done("stop" if stops.found or not reason else reason)

    def _pieces(self, call: Call, job: Job, retry: bool) -> Iterator[tuple[float, Piece]]:
        with closing(self.connection.events(self.route, call.body, job, retry)) as events:
            for at, event in events:
                try:
                    piece = Piece(last=True) if event is None else self.read(event)
                except (AttributeError, KeyError, TypeError, IndexError):
                    raise self.connection.explain.stranger() from None
                yield at, piece
                if piece.last:
                    return

    def _counted(self, usage: Usage, call: Call, pieces: list[Piece]) -> Usage:
        """The server's counts, else the tokenizer's. Events are never counted."""
        if (tokenizer := self.tokenizer) is None:
            return usage
        sent, out = usage.prompt_tokens, usage.output_tokens
        if sent is None and call.prompt is not None:
            sent = len(tokenizer.encode(call.prompt))
        texts = "".join(p.reasoning for p in pieces), "".join(p.text for p in pieces)
        thought, said = (len(tokenizer.encode(text, add_special_tokens=False)) for text in texts)
        written = thought + said if out is None else out
        return Usage(sent, written, usage.reasoning_tokens or thought or None, usage.cached_tokens)

    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        return self._filler.make(tokens, seed, number)

    def _prompt_tokens(self, messages: list[ChatMessage]) -> int | None:
        one_token = self.entry.generation.model_copy(update={"max_new_tokens": 1})
        events = self.stream(Request(messages, one_token, measuring=True), Job())
        return next(event.prompt_tokens for event in list(events) if isinstance(event, Usage))


def count_in(values: dict[str, Any], key: str) -> int | None:
    count = values.get(key)
    return count if isinstance(count, int) and 0 <= count < 2**31 else None


def text_in(values: dict[str, Any], *keys: str) -> str:
    """Without half characters, which JSON can hold and nothing else can."""
    text: str = next((values[key] for key in keys if values.get(key)), "")
    return text.encode(errors="ignore").decode()
