"""One request, from a catalogue entry to a finished record."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from backends.contract import Backend, ChatMessage, Request
from backends.events import Chunk, Done, Event, Started
from backends.host import activity
from backends.registry import Loaded
from backends.variant import Variant
from catalog.schema import Entry
from catalog.settings import Generation
from common import clock
from common.digests import digest
from common.errors import UserError, explain
from common.i18n import msg
from common.jobs import Cancelled, Job, Progress
from common.units import MB
from history.records import Record
from runs.forcing import FormCheck, require_forcing
from runs.long_reasoning import forget_reply, further_tries, ran_out_reasoning
from runs.passages import not_covered, passages_in
from runs.recording import Recorder

NOT_SWITCHED = {  # By whether the server's reply had reasoning.
    True: msg("Reasoning is set to off, but the model reasoned. Check the server's dialect."),
    False: msg(
        "Reasoning is set to on, but the reply has none. Check that the model can reason, and "
        "the server's dialect."
    ),
}
GIVEN_PASSAGES = msg(
    "The documents are too long to send whole, so it was given the passages that match."
)
NOT_ASKED = msg("No passage of the documents matches the question, so the model was not asked.")


def new_record(entry: Entry, prompt: str) -> Record:
    return Record(model=entry.id, label=entry.name, backend=entry.backend, prompt=prompt)


def draw_seed() -> int:
    return secrets.randbits(31)


def generation_for(entry: Entry, backend: Backend) -> Generation:
    """Returns the entry's settings over the checkpoint's, with a seed drawn if none is set."""
    values = backend.defaults_for(entry) | entry.generation.given()
    if values.get("seed") is None:
        values["seed"] = draw_seed()
    return Generation.model_validate(values)


@contextmanager
def outcome_in(record: Record) -> Iterator[None]:
    """Catches a failure or a cancel, and notes it in the record beside the text so far."""
    try:
        yield
    except Cancelled:
        record.finish_reason = "cancelled"
    except Exception as error:
        record.finish_reason, record.error = "error", explain(error)


def answer(
    loaded: Loaded,
    entry: Entry,
    messages: list[ChatMessage],
    record: Record,
    job: Job,
    on_event: Callable[[Event], None] = lambda _: None,
    **request_fields: Any,
) -> None:
    """Sends the messages, and fills `record` as the reply streams in."""
    require_forcing(Variant(entry, loaded.variant.backend, loaded.variant.obstacles))
    asked = generation_for(entry, loaded.backend)
    request = Request(messages, asked.in_force(), **request_fields)
    if not request.tools and reply_unasked(entry, messages, record, on_event):
        record.backend = loaded.backend.name
        return
    _ask(loaded, entry, asked, request, record, job, on_event)
    for changes, notice in further_tries(loaded.backend, entry, request):
        if not ran_out_reasoning(record):
            break
        forget_reply(record)
        changed = asked.model_copy(update=changes)
        try:
            again = replace(request, generation=changed.in_force())
            _ask(loaded, entry, changed, again, record, job, on_event)
        finally:
            record.notices.append(notice)


def reply_unasked(
    entry: Entry,
    messages: list[ChatMessage],
    record: Record,
    on_event: Callable[[Event], None] = lambda _: None,
) -> bool:
    """Replies in the model's place if no passage matches, and returns whether it did.

    A small model with no passages makes an answer up. This reply needs no model to be loaded.
    """
    reply = not_covered(messages)
    if reply is None or entry.generation.form:
        return False
    record.origin = _origin_of(entry)
    record.messages, record.notices, record.prompt_tokens = messages, [NOT_ASKED], 0
    on_event(Started(None, prompt_tokens=0, max_new_tokens=entry.generation.max_new_tokens))
    record.text = reply
    on_event(Chunk(clock.now(), tokens=0, text=reply))
    record.finish_reason = "stop"
    on_event(Done("stop"))
    return True


def _ask(
    loaded: Loaded,
    entry: Entry,
    asked: Generation,
    request: Request,
    record: Record,
    job: Job,
    on_event: Callable[[Event], None],
) -> None:
    backend, messages = loaded.backend, request.messages
    record.asked_tokens = request.generation.max_new_tokens
    record.origin = _origin_of(entry)
    record.backend = backend.name
    record.load_s = backend.load_s
    record.messages = messages
    record.notices = loaded.notices + ([] if passages_in(messages) is None else [GIVEN_PASSAGES])
    record.settings = backend.settings_used(request.generation)
    record.precision = record.settings.get("precision")
    recorder = Recorder(record, request)
    form_check = FormCheck(request.generation, record)
    with activity.working(job) if backend.local else nullcontext() as work:
        job.check()
        record.submitted_at = clock.now()
        try:
            with backend.queue.turn(job):
                for event in backend.stream(request, job):
                    recorder.note(event)
                    form_check.so_far()
                    job.progress = _progress(event, record)
                    on_event(event)
        finally:
            record.ended_at, record.contended = clock.now(), bool(work and work.contended)
            recorder.flush()
            _note_ignored(backend, entry, request, record)
            record.ignored += [
                key for key, value in request.generation if getattr(asked, key) != value
            ]
    if record.finish_reason is None:
        raise UserError("The engine ended the answer early. Try again.")
    form_check.at_the_end()
    memory = backend.memory()
    if memory:
        record.rss_mb, record.peak_rss_mb = memory.resident / MB, memory.peak / MB


def _origin_of(entry: Entry) -> str:
    """Returns a digest of where the entry's weights come from, and of its prompt format."""
    parts: list[object] = [
        entry.source,
        entry.revision,
        entry.adapter,
        entry.chat_format,
        entry.url,
    ]
    if entry.gguf:
        parts.append(entry.gguf)
    return digest(*parts)


def _progress(event: Event, record: Record) -> Progress | None:
    if record.reasoning and not record.text:
        return Progress(msg("Reasoning"))
    return Progress(msg("Reading the prompt")) if isinstance(event, Started) else None


def _note_ignored(backend: Backend, entry: Entry, request: Request, record: Record) -> None:
    """Records the settings that had no effect. For a server, only its reply may show them."""
    record.ignored = backend.ignored(entry, request.generation)
    record.seed = None if "seed" in record.ignored else request.generation.seed
    if record.seed is None and entry.generation.seed is None:  # Nobody asked for the one drawn.
        record.ignored.remove("seed")
        record.settings.pop("seed", None)
    reasoned = bool(record.reasoning or record.reasoning_tokens)
    went_against_setting = request.generation.thinking not in (None, reasoned)
    is_server_reply = record.text and not backend.local and not request.measuring
    if went_against_setting and is_server_reply and "thinking" not in record.ignored:
        record.notices.append(NOT_SWITCHED[reasoned])
