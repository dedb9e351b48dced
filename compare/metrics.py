"""Each metric of one request, defined once. None means that it cannot be measured."""

from collections.abc import Iterable

from history.records import Record, Timing

LONGEST_GAP_S = 5  # Between two rows. After a longer one, the run had been stopped.


def _seconds_between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else end - start


def queue_s(record: Record) -> float | None:
    """Returns the seconds from submitting until the engine began on the request."""
    return _seconds_between(record.submitted_at, record.started_at)


def ttft_s(record: Record | Timing) -> float | None:
    """Returns the time to first token: the seconds from submitting, queueing included."""
    return _seconds_between(record.submitted_at, record.first_token_at)


def first_answer_s(record: Record) -> float | None:
    """Returns the seconds from submitting to the first token after any reasoning."""
    return _seconds_between(record.submitted_at, record.first_answer_at)


def total_s(record: Record) -> float | None:
    """Returns the seconds from submitting to the last token."""
    return _seconds_between(record.submitted_at, record.last_token_at)


def decode_tokens_per_s(record: Record | Timing) -> float | None:
    """Returns the pace of writing after the first token, whose time is the cost of the prompt."""
    writing_s = _seconds_between(record.first_token_at, record.last_token_at)
    timed_tokens = (record.output_tokens or 0) - (record.untimed_tokens or 1)
    if timed_tokens <= 0 or record.chunks <= 1 or not writing_s:
        return None
    return timed_tokens / writing_s


def of(record: Record) -> dict[str, float | None]:
    """Returns all of the metrics, under the names that they have in JSON."""
    return {
        "ttft_s": ttft_s(record),
        "queue_s": queue_s(record),
        "first_answer_s": first_answer_s(record),
        "decode_tokens_per_s": decode_tokens_per_s(record),
        "total_s": total_s(record),
    }


def rows_a_minute(records: Iterable[Record], longest_gap_s: float = LONGEST_GAP_S) -> float | None:
    """Returns the rate at which these were answered, without loading and without any pause."""
    spans = {  # By id, as equal rows share one answer.
        record.id: (record.created_at, record.created_at + record.ended_at - record.submitted_at)
        for record in records
        if record.submitted_at is not None and record.ended_at is not None and not record.error
    }
    seconds, busy_until = 0.0, None
    for start, end in sorted(spans.values()):
        if busy_until is None or start - busy_until > longest_gap_s:
            busy_until = start
        seconds += max(0, end - busy_until)
        busy_until = max(busy_until, end)
    return 60 * len(spans) / seconds if seconds else None
