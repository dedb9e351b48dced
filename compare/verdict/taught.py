"""What an evaluation knows of a taught variant beside its marks."""

from dataclasses import dataclass, replace

from assistants.learning.lesson import FINDINGS_JSON, Findings
from assistants.unmarked_rows import UnmarkedRows, passes_as_taught
from compare.evaluation.store import Evaluation
from compare.verdict.scorecards import Scorecard
from history.evaluations import EvaluatedVariant


@dataclass(frozen=True)
class Timing:
    """A taught model's speed. It writes no text, so this takes the place of a speed test."""

    measured_at: float
    speed_key: str
    answer_s: float  # For one row by itself. 19 in 20 take no longer.
    rows_a_minute: float  # In a sheet.
    rss_mb: float | None
    contended: bool = False


def timing_of(variant: EvaluatedVariant) -> Timing | None:
    return Timing(**variant.timing) if variant.timing else None


def findings_of(variant: EvaluatedVariant) -> Findings | None:
    """Returns what teaching it found, if that was done in an evaluation."""
    return FINDINGS_JSON.validate_python(variant.findings) if variant.findings else None


def marks_of_unmarked(card: Scorecard) -> list[bool]:
    """Returns whether each of a taught model's answers passed, of those that need no look."""
    findings = findings_of(card.variant)
    untaught = findings.untaught_fields if findings else ()
    return [
        passes_as_taught(mark.score, untaught) if mark.overruled is None else mark.overruled
        for mark in card.answered
        if mark.passed is not None and not (mark.record.error or mark.record.check_this)
    ]


def unmarked_rows(card: Scorecard, evaluation: Evaluation) -> UnmarkedRows | None:
    """Returns None unless the evaluation taught it, and it has answered all its rows."""
    findings = findings_of(card.variant)
    if not (findings and evaluation.split and card.is_complete):
        return None
    found = UnmarkedRows.of(findings, evaluation.split, marks_of_unmarked(card))
    return replace(found, scored=len(card.sample)) if card.sample else found
