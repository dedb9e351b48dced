"""Figures as the verdict's opening shows them. Its sentences are made from these same numbers."""

import math
from dataclasses import replace
from typing import NamedTuple

from common.i18n import Message, msg
from compare.reports.sentences import number, two_digits
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Need

SAME_WITHIN = 1.1  # A ratio between this and its inverse is "about the same".
NAMED_WITHIN = 0.05  # A ratio is "half" or "twice" if it is off by no more than this share.


class Costs(NamedTuple):
    """A candidate's speed and memory, rounded as they are shown. None is not known."""

    rows_an_hour: float | None
    memory_gb: float | None

    @classmethod
    def of(cls, assessment: Assessment) -> "Costs":
        return cls(_rounded(assessment, "rows_an_hour"), _rounded(assessment, "memory_gb"))

    @property
    def speed_text(self) -> str:
        """The rows an hour, which must be known, as in "7,000" or "7.5"."""
        return f"{self.rows_an_hour:,.10g}"


def _rounded(assessment: Assessment, need: Need) -> float | None:
    """Rounds a figure to two digits, or to more where it would else cross the user's limit."""
    figure, check = assessment.figures.get(need), assessment.checks.get(need)
    if figure is None:
        return None
    for digits in range(2, 6):
        rounded = float(f"{figure.value:.{digits}g}")
        if not check or replace(check, figure=replace(figure, value=rounded)).met == check.met:
            break
    return rounded


def in_100(share: float) -> int:
    """Rounds down, so that a score never seems to reach a limit that it misses."""
    return math.floor(100 * share + 1e-9)


def ratio_text(ratio: float, what: Message) -> Message:
    """Words a ratio as a part of a sentence, such as "half the speed"."""
    if 1 / SAME_WITHIN <= ratio <= SAME_WITHIN:
        return msg("about the same {what}", what=what)
    named = {
        2: msg("twice the {what}", what=what),
        1 / 2: msg("half the {what}", what=what),
        1 / 3: msg("a third of the {what}", what=what),
        1 / 4: msg("a quarter of the {what}", what=what),
    }
    for exact, text in named.items():
        if abs(exact / ratio - 1) <= NAMED_WITHIN:
            return text
    if ratio > 1:
        return msg("{times} times the {what}", times=number(two_digits(ratio)), what=what)
    return msg("{percent}% of the {what}", percent=number(two_digits(100 * ratio)), what=what)
