"""One request, from a catalogue entry to a finished record."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from backends.contract import Backend, ChatMessage, Request
from backends.events import Event, Started
from backends.host import activity
from backends.registry import Loaded
from backends.variant import Variant
from catalog.schema import QUESTION, Entry
from catalog.settings import Generation
from common import clock
from common.digests import digest
from common.errors import UserError, explain
from common.i18n import msg
from common.jobs import Cancelled, Job, Progress
from common.units import MB
from history.records import Record
from runs.forcing import require_forcing, require_form
from runs.recording import Recorder

NOT_SWITCHED = {  # By whether the server's reply had reasoning.
    True: msg("Reasoning is set to off, but the model reasoned. Check the server's dialect."),
    False: msg(
        "Reasoning is set to on, but the reply has none. Check that the model can reason, and "
        "the server's dialect."
    ),
}


def new_record(entry: Entry, prompt: str) -> Record:
    return Record(model=entry.id, label=entry.name, backend=entry.backend, prompt=prompt)


def prompted(entry: Entry, messages: list[ChatMessage]) -> list[ChatMessage]:
    """After the entry's system prompt and examples, with each question in its format."""
    turns = [("system", entry.system_prompt)] if entry.system_prompt.strip() else []
    for example in entry.examples:
        turns += [("user", example.question), ("assistant", example.answer)]
    turns += [(message["role"], message["content"]) for message in messages]
    around = entry.question_format or QUESTION
    return [
        {"role": role, "content": around.replace(QUESTION, text) if role == "user" else text}
        for role, text in turns
    ]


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
    loaded: Loaded,
    entry: Entry,
    messages: list[ChatMessage],
    record: Record,
    job: Job,
    on_change: Callable[[], None] = lambda: None,
    **manner: bool,
) -> None:
    """Fill `record` as the reply streams. `manner` has the `Request`'s flags."""
    backend = loaded.backend
    require_forcing(Variant(entry, loaded.variant.backend, loaded.variant.obstacles))
    asked = generation_for(entry, backend)
    request = Request(messages, asked.in_force(), **manner)
    record.asked_tokens = request.generation.max_new_tokens
    weights = entry.source, entry.revision, entry.adapter
    record.origin = digest(*weights, entry.chat_format, entry.url, *filter(None, [entry.gguf]))
    record.backend, record.load_s, record.messages = backend.name, backend.load_s, messages
    record.settings, record.notices = backend.settings_used(request.generation), loaded.notices
    record.precision = record.settings.get("precision")
    recorder = Recorder(record, request)
    with activity.working(job) if backend.local else nullcontext() as work:
        job.check()
        record.submitted_at = clock.now()
        try:
            with backend.queue.turn(job):
                for event in backend.stream(request, job):
                    recorder.note(event)
                    job.progress = _progress(event, record)
                    on_change()
        finally:
            record.ended_at, record.contended = clock.now(), bool(work and work.contended)
            recorder.flush()
            _note_ignored(backend, entry, request, record)
            record.ignored += [
                key for key, value in request.generation if getattr(asked, key) != value
            ]
    if record.finish_reason is None:
        raise UserError("The engine ended the answer early. Try again.")
    require_form(request.generation, record)
    if memory := backend.memory():
        record.rss_mb, record.peak_rss_mb = memory.resident / MB, memory.peak / MB


def _progress(event: Event, record: Record) -> Progress | None:
    if record.reasoning and not record.text:
        return Progress(msg("Reasoning"))
    return Progress(msg("Reading the prompt")) if isinstance(event, Started) else None


def _note_ignored(backend: Backend, entry: Entry, request: Request, record: Record) -> None:
    """Afterwards, as a server's answer may show what it passed over."""
    record.ignored = backend.ignored(entry, request.generation)
    record.seed = None if "seed" in record.ignored else request.generation.seed
    if record.seed is None and entry.generation.seed is None:  # Nobody asked for the one drawn.
        record.ignored.remove("seed")
        record.settings.pop("seed", None)
    reasoned = bool(record.reasoning or record.reasoning_tokens)
    unheeded = request.generation.thinking not in (None, reasoned) and not request.measuring
    if unheeded and record.text and not backend.local and "thinking" not in record.ignored:
        record.notices.append(NOT_SWITCHED[reasoned])
