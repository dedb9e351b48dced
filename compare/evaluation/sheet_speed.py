"""How fast a sheet is answered, in rows a minute: before it starts, and afterwards."""

from collections.abc import Iterable, Sequence

from backends.preview import Preview
from common.durations import duration_text, per_minute_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.estimate import estimate
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.spec import EvaluationSpec
from compare.metrics import rows_a_minute
from compare.verdict.evidence import Evidence
from history.records import Record

FEWEST_ROWS = 8  # With less than a batch, the rate says nothing of a larger sheet.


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


def rate_sentence(records: Iterable[Record]) -> Message | None:
    """Says how many rows a minute were answered, if there were enough to tell."""
    records = list(records)
    rate = rows_a_minute(records) if len(records) >= FEWEST_ROWS else None
    return msg("That was {rate} rows a minute.", rate=per_minute_text(rate)) if rate else None
