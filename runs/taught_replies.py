"""Many requests to a taught model at once, each with a finished record of its own."""

from collections.abc import Sequence

from backends.host import activity
from backends.registry import Loaded
from backends.taught.backend import TaughtBackend, require_readable
from catalog.schema import Entry
from common import clock
from common.jobs import Job
from common.units import MB
from history.records import Record
from runs.replies import new_record, outcome_in


def answer_many(loaded: Loaded, entry: Entry, texts: Sequence[str], job: Job) -> list[Record]:
    """Returns a record for each text. One that is too long has an error, and a cancel raises.

    The texts are read together, so each record gets an equal part of the time.
    """
    backend = loaded.backend
    assert isinstance(backend, TaughtBackend)
    records = [new_record(entry, text) for text in texts]
    for record in records:
        with outcome_in(record):
            require_readable(record.prompt)
    readable = [record for record in records if not record.error]
    with activity.working(job) as work:
        started = clock.now()
        answers = backend.answer_many([record.prompt for record in readable], job)
        each_s, contended = (clock.now() - started) / max(len(readable), 1), work.contended
    memory = backend.memory()
    for number, (record, answer) in enumerate(zip(readable, answers, strict=True)):
        record.text, record.confidence, record.check_this, record.second_guess = answer
        record.finish_reason, record.output_tokens, record.chunks = "stop", None, 1
        record.messages = [{"role": "user", "content": record.prompt}]
        record.sent_prompt = record.prompt
        record.settings = dict(backend.built_with)
        record.precision, record.load_s = record.settings["precision"], backend.load_s
        record.created_at += number * each_s
        record.submitted_at = record.started_at = started + number * each_s
        record.ended_at = record.started_at + each_s
        record.first_token_at = record.first_answer_at = record.last_token_at = record.ended_at
        record.contended = contended
        if memory:
            record.rss_mb, record.peak_rss_mb = memory.resident / MB, memory.peak / MB
    return records
