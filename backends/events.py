"""A reply's stream: Started, any of the others, then Done. A failure is a raised UserError.

Each `at` is read from `common.clock`, as near to the engine as the backend can get.
"""

from dataclasses import dataclass
from typing import Literal

from common.i18n import Message

FinishReason = Literal["stop", "length", "cancelled", "error"]
OPEN, CLOSE = "<think>", "</think>"  # Around the reasoning in a reply's text.


@dataclass(frozen=True)
class Started:
    """The request has left the queue. A server does not say when.

    It comes again where a server refused a parameter, and the request goes out anew.
    """

    at: float | None
    prompt_tokens: int | None
    max_new_tokens: int  # After any cut to fit the context.
    dropped_messages: int = 0  # The oldest ones, after the system prompt.
    prompt: str = ""  # Exactly as it was sent.


@dataclass(frozen=True)
class Chunk:
    """Text may lag behind its tokens, while a character or a stop text is incomplete."""

    at: float
    tokens: int | None  # None for some, but nobody knows how many.
    text: str = ""
    reasoning: str = ""


@dataclass(frozen=True)
class ToolCallPart:
    """A part of a server's call of a tool. Only the first part has the id and the name."""

    index: int  # Which of the reply's calls it belongs to.
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Usage:
    """The counts so far, from a backend whose chunks have none."""

    prompt_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    untimed_tokens: int | None = None  # Those that came with the first, or were never sent.


@dataclass(frozen=True)
class Reused:
    """This many of the prompt's first tokens were kept from an earlier request, and not read."""

    tokens: int


@dataclass(frozen=True)
class ReasoningCut:
    """The reasoning was closed after this many tokens, to leave room for the answer."""

    tokens: int


@dataclass(frozen=True)
class Notice:
    """Something to show with this reply."""

    message: Message


@dataclass(frozen=True)
class Doubt:
    """How sure a taught model is of its answer."""

    confidence: float
    check_this: Message | None
    second_guess: str | None


@dataclass(frozen=True)
class Done:
    finish_reason: FinishReason


Event = Started | Chunk | ToolCallPart | Usage | Reused | ReasoningCut | Notice | Doubt | Done
