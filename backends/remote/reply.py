"""One reply from a server, as its pieces arrive: where it ends, and what it counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tokenizers import Tokenizer

from backends.events import Chunk, Event, FinishReason, Notice, ToolCallPart, Usage
from backends.remote.forms import SentForm
from backends.remote.pieces import Piece, least_tokens, most_tokens
from backends.remote.timing import untimed_tokens
from backends.worker.text import StopTexts
from common import clock
from common.i18n import msg

SPARE_EVENTS = 1000  # Without text, beyond one for each token.


@dataclass(frozen=True)
class Call:
    body: dict[str, Any]
    shown: str  # What a reply shows as its prompt.
    stops: tuple[str, ...]  # All that end the answer. Each is also looked for here.
    sent_stops: tuple[str, ...]
    prompt: str | None = None  # Set when Abreast applied the template.
    form: SentForm | None = None


class StreamedReply:
    def __init__(self, call: Call, limit: int, tokenizer: Tokenizer | None) -> None:
        self._call, self._limit, self._tokenizer = call, limit, tokenizer
        self._stops = StopTexts(call.stops)
        self._arrivals: list[tuple[float, Piece]] = []
        self._asked_at = self._grew_at = clock.now()
        self._counted, self._guessed, self._empty = 0, 0.0, 0
        self._reason: FinishReason | None = None
        self._overran = self._has_called = False
        self.usage = Usage()
        self.cut = False  # Abreast ends it, as the server would go on.

    @property
    def begun(self) -> bool:
        return bool(self._arrivals) or self._has_called

    @property
    def finish_reason(self) -> FinishReason | None:
        return "stop" if self._stops.found else self._reason

    def take(self, at: float, piece: Piece) -> Iterator[Chunk | ToolCallPart]:
        self.usage, self._reason = piece.usage or self.usage, piece.finish_reason or self._reason
        self._empty += 1
        if piece.written and not self._stops.found:
            self._arrivals.append((at, piece))
            self._grew_at, self._empty = at, 0
            so_far = piece.usage.output_tokens if piece.usage else None
            new, self._counted = so_far and so_far - self._counted, so_far or self._counted
            yield Chunk(at, new or None, self._stops.push(piece.text), piece.reasoning)
        if piece.tool_calls and "tools" in self._call.body:
            self._grew_at, self._empty, self._has_called = at, 0, True
            self._guessed += sum(_tokens_guessed(part.arguments) for part in piece.tool_calls)
            yield from piece.tool_calls
        self._guessed += _tokens_guessed(piece.written)
        if not self._reason and max(self._counted, self._guessed / 2) > self._limit + 1:
            self._reason, self._overran = "length", True
        found = self._stops.found
        self.cut = self._overran or bool(found and found not in self._call.sent_stops)
        if self.cut and not piece.usage:
            self.usage = Usage(self.usage.prompt_tokens)

    def stalled(self, at: float, idle_s: float) -> bool:
        """Events come, but no text does."""
        return self._empty > self._limit + SPARE_EVENTS or at - self._grew_at > idle_s

    def end(self) -> Iterator[Event]:
        if self._stops.held:
            yield Chunk(0, 0, self._stops.held)
        usage = self._with_own_counts()
        untimed, doubt = untimed_tokens(usage, self._arrivals, self._asked_at, self._most_tokens)
        yield replace(usage, untimed_tokens=untimed)
        if self._overran:
            yield Notice(msg("The server wrote past the answer length, so Abreast cut it off."))
        elif doubt and not self._stops.found:
            yield Notice(doubt)

    def _with_own_counts(self) -> Usage:
        """The server's counts, else the tokenizer's. Events are never counted."""
        if (tokenizer := self._tokenizer) is None:
            return self.usage
        sent, out = self.usage.prompt_tokens, self.usage.output_tokens
        if sent is None and self._call.prompt is not None:
            sent = len(tokenizer.encode(self._call.prompt))
        pieces = [piece for _, piece in self._arrivals]
        texts = "".join(p.reasoning for p in pieces), "".join(p.text for p in pieces)
        thought, said = (len(tokenizer.encode(text, add_special_tokens=False)) for text in texts)
        return replace(
            self.usage,
            prompt_tokens=sent,
            output_tokens=thought + said if out is None else out,
            reasoning_tokens=self.usage.reasoning_tokens or thought or None,
        )

    def _most_tokens(self, text: str) -> float:
        """A model may spell a text in a few more tokens than its tokenizer would."""
        return 1.25 * len(self._tokenizer.encode(text)) if self._tokenizer else most_tokens(text)


def _tokens_guessed(text: str) -> float:
    """On the low side. Some proxies send each letter as an event of its own."""
    return len(text) / 4 if len(text) < 4 else max(1, least_tokens(text), len(text) / 128)
