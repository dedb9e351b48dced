"""Each metric of one request, defined once. None means that it cannot be measured."""

from history.records import Record, Timing


def _span(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else end - start


def queue_s(record: Record) -> float | None:
    return _span(record.submitted_at, record.started_at)


def ttft_s(record: Record | Timing) -> float | None:
    """From submitting to the first token, queueing included."""
    return _span(record.submitted_at, record.first_token_at)


def first_answer_s(record: Record) -> float | None:
    """From submitting to the first token after any reasoning."""
    return _span(record.submitted_at, record.first_answer_at)


def total_s(record: Record) -> float | None:
    return _span(record.submitted_at, record.last_token_at)


def decode_tokens_per_s(record: Record | Timing) -> float | None:
    """The pace after the first token, which is the prompt's cost and not the answer's."""
    writing = _span(record.first_token_at, record.last_token_at)
    timed = (record.output_tokens or 0) - (record.untimed_tokens or 1)
    return timed / writing if timed > 0 and record.chunks > 1 and writing else None


def of(record: Record) -> dict[str, float | None]:
    """All of them, under the names that programs know."""
    return {
        "ttft_s": ttft_s(record),
        "queue_s": queue_s(record),
        "first_answer_s": first_answer_s(record),
        "decode_tokens_per_s": decode_tokens_per_s(record),
        "total_s": total_s(record),
    }
