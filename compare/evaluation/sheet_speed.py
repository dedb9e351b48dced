"""How fast a sheet is answered, in rows a minute: before it starts, and afterwards."""

from collections.abc import Iterable, Sequence

from backends.preview import Preview
from common.durations import duration_text, per_minute_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.estimate import estimate
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.spec import EvaluationSpec
from compare.verdict.evidence import Evidence
from history.records import Record

FEWEST_ROWS = 8  # With less than a batch, the rate says nothing of a larger sheet.
LONGEST_GAP_S = 5  # Between two rows. After a longer one, the run had been stopped.


def sheet_estimate(
    spec: EvaluationSpec, evidence: Evidence, previews: Sequence[Preview], evaluations: Evaluations
) -> Message | None:
    """Says how long the rows that the evidence lacks will take, or None if that is not known."""
    left = estimate(spec, evidence, previews, evaluations.store, evaluations.speed_tests)
    if not left.answering_s:
        return None
    takes = msg(
        "Takes about {time}, at about {rate} rows a minute.",
        time=duration_text(left.seconds),
        rate=per_minute_text(60 * left.answers / left.answering_s),
    )
    download = msg("Downloading {size} comes on top.", size=size_text(left.download))
    return joined(takes, download) if left.download else takes


def rows_a_minute(records: Iterable[Record]) -> float | None:
    """Returns the rate at which these were answered, without loading and without any pause."""
    spans = {  # By id, as equal rows share one answer.
        record.id: (record.created_at, record.created_at + record.ended_at - record.submitted_at)
        for record in records
        if record.submitted_at is not None and record.ended_at is not None and not record.error
    }
    seconds, busy_until = 0.0, None
    for start, end in sorted(spans.values()):
        if busy_until is None or start - busy_until > LONGEST_GAP_S:
            busy_until = start
        seconds += max(0, end - busy_until)
        busy_until = max(busy_until, end)
    return 60 * len(spans) / seconds if seconds else None


def rate_sentence(records: Iterable[Record]) -> Message | None:
    """Says how many rows a minute were answered, if there were enough to tell."""
    records = list(records)
    rate = rows_a_minute(records) if len(records) >= FEWEST_ROWS else None
    return msg("That was {rate} rows a minute.", rate=per_minute_text(rate)) if rate else None
