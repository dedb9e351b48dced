"""How fast a variant answered the scored rows, and how much memory that took."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from compare.metrics import LONGEST_GAP_S, rows_a_minute
from compare.verdict.samples import first_rows_of
from compare.verdict.scorecards import Scorecard
from history.answers import Answer
from history.records import Record

FEWEST_TIMED = 8  # Of a larger set. Fewer than a batch say nothing of a sheet.
CONTENDED_SHARE = 0.1  # Of the rows. Fewer slowed ones hardly change the pace.
LONGEST_WAIT_S = 1  # Between two rows. In a longer one, repeats or another wording were asked.


@dataclass(frozen=True)
class Answering:
    rows_an_hour: float
    error: float  # The factor, from 1 up, by which other such rows might be faster or slower.
    contended: bool
    peak_rss_mb: float | None


def answering_of(card: Scorecard) -> Answering | None:
    """Derives it from the answers that were given with the variant's settings, on its machine."""
    # By id, as equal rows share one answer.
    given = {answer.record.id: answer for answer in _timed_answers(card).values()}
    own = [answer.record for answer in given.values() if answer.speed_key == card.variant.speed_key]
    if len(own) < (min(FEWEST_TIMED, len(given)) if card.is_complete else FEWEST_TIMED):
        return None
    return answering_in(own)


def to_time_again(card: Scorecard) -> list[int]:
    """Returns the indexes of the answered prompts to ask again, if it lacks a pace of its own.

    They are those of the first rows, whose times hold for other settings or another machine.
    """
    timed, own_key = _timed_answers(card), card.variant.speed_key
    foreign = [index for index, answer in timed.items() if answer.speed_key != own_key]
    if not foreign or answering_of(card):
        return []
    first_rows = set(first_rows_of(card.cases))
    return [index for index in foreign if index // card.prompts.task.repeats in first_rows]


def _timed_answers(card: Scorecard) -> dict[int, Answer]:
    """Returns each row's first answer by its prompt's index, as a repeat may come quicker."""
    firsts = range(0, len(card.answers), card.prompts.task.repeats)
    return {
        index: answer
        for index in firsts
        if (answer := card.answers[index]) and _is_timed(answer.record)
    }


def lacks_pace(card: Scorecard) -> bool:
    """Returns whether it has no pace, and asking its first rows may give it one."""
    if card.variant.is_taught:
        return not card.variant.timing
    if answering_of(card):
        return False
    return bool(to_time_again(card)) or not all(
        card.marks[row] for row in first_rows_of(card.cases)
    )


def answering_in(records: Sequence[Record]) -> Answering | None:
    """Returns None unless any of the records was timed."""
    records = sorted(filter(_is_timed, records), key=lambda record: record.created_at)
    steady = list(_after_first_batches(records))
    counted = steady if len(steady) >= FEWEST_TIMED else records
    rate = rows_a_minute(counted, LONGEST_WAIT_S)
    if rate is None:
        return None
    seconds = list(map(_seconds, counted))
    peaks = [record.peak_rss_mb for record in records if record.peak_rss_mb]
    return Answering(
        rows_an_hour=60 * rate,
        error=1 + 2 * pstdev(seconds) / fmean(seconds) / math.sqrt(len(seconds)),
        contended=fmean(record.contended for record in counted) > CONTENDED_SHARE,
        peak_rss_mb=max(peaks, default=None),
    )


def _after_first_batches(records: Sequence[Record]) -> Iterator[Record]:
    """Leaves out the rows that were asked first, at the start and after each pause.

    They waited for the engine to read what all rows begin with, which a sheet pays for only once.
    """
    busy_until = first_ended_at = -math.inf
    for record in records:
        ended_at = record.created_at + _seconds(record)
        if record.created_at - busy_until > LONGEST_GAP_S:
            first_ended_at = ended_at
        elif record.created_at < first_ended_at:
            first_ended_at = min(first_ended_at, ended_at)
        else:
            yield record
        busy_until = max(busy_until, ended_at)


def _is_timed(record: Record) -> bool:
    return not record.error and _seconds(record) > 0


def _seconds(record: Record) -> float:
    if record.submitted_at is None or record.ended_at is None:
        return 0
    return record.ended_at - record.submitted_at
