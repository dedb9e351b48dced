"""A request's record as plain data, for the exports of speed tests and conversations."""

from datetime import UTC, datetime
from typing import Any

from compare import metrics
from history.records import Record


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def record_fields(record: Record) -> dict[str, Any]:
    """Returns all that is stored of a request, with its messages as text, and its metrics."""
    readable = {
        "created_at": iso_time(record.created_at),
        "error": str(record.error) if record.error else None,
        "check_this": str(record.check_this) if record.check_this else None,
        "notices": [str(notice) for notice in record.notices],
    }
    return vars(record) | readable | metrics.of(record)
