"""One request, from a catalogue entry to a finished record."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from backends import activity
from backends.contract import Backend, ChatMessage, Chunk, Done, Request, Started
from catalog.schema import Entry
from catalog.settings import Generation
from common import clock
from common.errors import UserError, explain
from common.i18n import msg
from common.jobs import Cancelled, Job
from common.units import MB
from history.records import Record


def new_record(entry: Entry, prompt: str) -> Record:
    return Record(model=entry.id, label=entry.name, backend=entry.backend, prompt=prompt)


def with_system_prompt(entry: Entry, messages: list[ChatMessage]) -> list[ChatMessage]:
    system: list[ChatMessage] = [{"role": "system", "content": entry.system_prompt}]
    return system + messages if entry.system_prompt.strip() else messages


def draw_seed() -> int:
    return secrets.randbits(31)


def generation_for(entry: Entry, backend: Backend) -> Generation:
    """The entry's settings over the checkpoint's, with a seed drawn if none is set."""
    values = backend.checkpoint_defaults | entry.generation.given()
    if values.get("seed") is None:
        values["seed"] = draw_seed()
    return Generation.model_validate(values)


@contextmanager
def outcome_in(record: Record) -> Iterator[None]:
    """A failure or a cancellation ends up in the record, beside the text so far."""
    try:
        yield
    except Cancelled:
        record.finish_reason = "cancelled"
    except Exception as error:
        record.finish_reason, record.error = "error", explain(error)


def answer(
    backend: Backend, entry: Entry, messages: list[ChatMessage], record: Record, job: Job
) -> None:
    """Fill `record` as the reply streams."""
    request = Request(messages, generation_for(entry, backend))
    record.backend, record.load_s, record.messages = backend.name, backend.load_s, messages
    record.seed, record.ignored = request.generation.seed, backend.ignored(request.generation)
    record.settings = request.generation.model_dump(mode="json") | backend.built_with
    record.notices = list(backend.notices)
    with activity.working(job) if backend.local else nullcontext() as work:
        job.check()
        job.report(msg("Waiting for a free place in the model's queue"))
        record.submitted_at = clock.now()
        try:
            _follow(backend, request, record, job)
        finally:
            record.ended_at, record.contended = clock.now(), bool(work and work.contended)
    if memory := backend.memory():
        record.rss_mb, record.peak_rss_mb = memory.resident / MB, memory.peak / MB


def _follow(backend: Backend, request: Request, record: Record, job: Job) -> None:
    for event in backend.stream(request, job):
        match event:
            case Started():
                job.report(msg("Reading the prompt"))
                _note_start(record, event)
            case Chunk():
                job.progress = None
                _note_chunk(record, event)
            case Done():
                _note_end(record, event, request)
    if record.finish_reason is None:
        raise UserError(msg("The engine ended the answer early. Try again."))


def _note_start(record: Record, start: Started) -> None:
    record.started_at, record.prompt_tokens = start.at, start.prompt_tokens
    record.settings["max_new_tokens"] = start.max_new_tokens
    if start.dropped_messages:
        first = 1 if record.messages[0]["role"] == "system" else 0
        kept_from = first + start.dropped_messages
        dropped = sum(message["role"] == "user" for message in record.messages[first:kept_from])
        record.messages = record.messages[:first] + record.messages[kept_from:]
        record.notices.append(
            msg(
                "The conversation has outgrown the context. The model kept the system prompt, "
                "and did not see the oldest turns ({count}).",
                count=dropped,
            )
        )


def _note_chunk(record: Record, chunk: Chunk) -> None:
    if chunk.tokens:
        record.output_tokens += chunk.tokens
        record.chunks += 1
        record.last_token_at = chunk.at
        if record.first_token_at is None:
            record.first_token_at = chunk.at
        if record.first_answer_at is None and (
            chunk.text or not chunk.reasoning + record.reasoning
        ):
            record.first_answer_at = chunk.at
    record.reasoning += chunk.reasoning
    record.text += chunk.text


def _note_end(record: Record, done: Done, request: Request) -> None:
    if done.finish_reason == "stop" and not record.text and not record.reasoning:
        record.first_token_at = record.first_answer_at = None  # No token had any content.
    allowed = record.settings["max_new_tokens"]
    if done.finish_reason == "length" and allowed < request.generation.max_new_tokens:
        record.notices.append(
            msg(
                "The answer was cut to {count} tokens, to fit the context. "
                "Raise context_length for a longer one.",
                count=allowed,
            )
        )
    record.finish_reason = done.finish_reason
