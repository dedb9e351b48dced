"""The rows that a taught model leaves unmarked: how many there are, and how right they are."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from assistants.held_out import Split
from assistants.learning.lesson import Findings
from common.i18n import Message, joined, msg
from scoring.fields import fields_of
from scoring.scores import Score
from scoring.statistics import Rate

USUALLY_SURE = 0.95


@dataclass(frozen=True)
class UnmarkedRows:
    """What the scored rows showed. Pydantic reads and writes it."""

    sure: float  # How right the user needs them to be.
    scored: int
    unmarked: int
    right: int  # Of the unmarked.
    has_threshold: bool  # Whether the rows that it learned from could support the promise.
    is_cross_validated: bool
    has_fields: bool
    untaught_fields: tuple[str, ...] = ()  # They play no part in the marks, nor in `right`.

    @classmethod
    def of(cls, findings: Findings, split: Split, are_right: Sequence[bool]) -> "UnmarkedRows":
        """`are_right` has an item for each scored row that was left unmarked."""
        return cls(
            sure=findings.sure,
            scored=len(split.scored),
            unmarked=len(are_right),
            right=sum(are_right),
            has_threshold=findings.promise is not None,
            is_cross_validated=split.is_cross_validated,
            has_fields=bool(fields_of(split.to_score[0])),
            untaught_fields=findings.untaught_fields,
        )

    @property
    def rate(self) -> Rate | None:
        """The pass rate of the unmarked rows, if there are any."""
        return Rate(self.right, self.unmarked) if self.unmarked else None

    @property
    def is_promised(self) -> bool:
        """Whether the learned rows support the promise, and the scored ones do not refute it."""
        return bool(self.has_threshold and self.rate and self.rate.interval[1] >= self.sure - 1e-9)

    def sentence(self) -> Message:
        """Says how much it does by itself and how well, or that it cannot promise."""
        sure = percent(self.sure)
        if not self.is_promised:
            return msg("It cannot promise that {sure} of the unmarked rows are right.", sure=sure)
        rows, share_right = _in_ten(self.unmarked / self.scored), self.right / self.unmarked
        if self.has_fields:
            does = msg("It fills in {rows} by itself", rows=rows)
        else:
            does = msg("It sorts {rows} by itself", rows=rows)
        # Cross-validated rows chose the threshold too, so their own figure would flatter it.
        if self.is_cross_validated and share_right >= self.sure:
            claim = msg("{does}, and at least {sure} of those are right.", does=does, sure=sure)
        else:
            right = percent(math.floor(1000 * share_right + 1e-9) / 1000)
            claim = msg("{does}, and those are {right} right.", does=does, right=right)
        sentences = [claim, msg("You check the rest.")]
        if share_right < self.sure:
            sentences.append(msg("Chance can explain that this is below {sure}.", sure=sure))
        if self.untaught_fields:
            names = ", ".join(self.untaught_fields)
            sentences.append(msg("That leaves out {fields}, to check in every row.", fields=names))
        return joined(*sentences)


def passes_as_taught(score: Score | None, untaught_fields: Collection[str]) -> bool:
    """Returns whether an answer is right in all that was taught."""
    if score and score.fields and untaught_fields:
        return all(right for name, right in score.fields if name not in untaught_fields)
    return bool(score and score.passed)


def percent(share: float) -> Message:
    return msg("{number}%", number=f"{100 * share:.4g}")


def _in_ten(share: float) -> Message:
    """Writes a share of the rows in tenths or, near none and near all, in hundredths."""
    tenths = round(10 * share)
    if 1 < tenths < 10:
        return msg("{count} rows in 10", count=tenths)
    return msg("{count} rows in 100", count=math.floor(100 * share))
