"""The one record of a request. Every figure is computed from it."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from common.i18n import Message

LOCAL_OWNER = "local"
AS_ADMIN = "admin-"  # Before a browser's id, for what was written there with the admin password.


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass
class Record:
    model: str
    label: str
    backend: str  # The one that really ran.
    precision: str | None = None  # As it really ran. A server does not say.
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)

    conversation_id: str | None = None
    turn: int | None = None
    column_id: str | None = None
    run_id: str | None = None
    round: int | None = None

    prompt: str = ""
    text: str = ""
    reasoning: str = ""
    finish_reason: str | None = None  # None until it ends.
    error: Message | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None  # Those of the prompt that were reused, and not read again.
    output_tokens: int | None = 0  # None where a server does not say.
    reasoning_tokens: int | None = None
    untimed_tokens: int | None = None  # Not written between the first and last token's times.
    chunks: int = 0

    # Readings of `common.clock`. Only their differences mean anything.
    submitted_at: float | None = None
    started_at: float | None = None
    first_token_at: float | None = None
    first_answer_at: float | None = None
    last_token_at: float | None = None
    ended_at: float | None = None

    contended: bool = False
    load_s: float | None = None
    rss_mb: float | None = None
    peak_rss_mb: float | None = None

    seed: int | None = None
    asked_tokens: int | None = None  # The answer length, before any cut to fit the context.
    origin: str | None = None  # A digest of the entry's source, adapter and prompt format.
    settings: dict[str, Any] = field(default_factory=dict)  # As the engine got them.
    ignored: list[str] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
    messages: list[Any] = field(default_factory=list)  # As sent, after any were dropped.
    sent_prompt: str = ""  # With the template applied, or the body that a server got.
    documents: list[str] = field(default_factory=list)  # The names of a conversation's attachments.

    # Only a taught model gives these.
    confidence: float | None = None  # From 0 to 1.
    check_this: Message | None = None  # Why the answer needs a look, if it does.
    second_guess: str | None = None  # Written as the answer is.


class Timing(NamedTuple):
    """The fields of a record that its timings need. Very many of these can be read quickly."""

    created_at: float
    model: str
    backend: str
    output_tokens: int | None
    chunks: int
    submitted_at: float | None
    first_token_at: float | None
    last_token_at: float | None
    precision: str | None = None
    cached_tokens: int | None = None
    untimed_tokens: int | None = None
