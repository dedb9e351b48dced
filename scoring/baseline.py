"""The score that takes no model: always giving the commonest answer, or guessing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from common.i18n import Message, msg
from scoring import labels, options, words
from scoring.case import Case
from scoring.statistics import Rate

FEWEST_QUESTIONS = 4


@dataclass(frozen=True)
class Baseline:
    share: float
    answer: str | None  # None for guessing among each question's options.

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Baseline | None":
        """None unless the expected answers come again, or are options."""
        checked = [case for case in cases if case.check]
        answers, kinds = [case.expected or "" for case in checked], {c.check for c in checked}
        are_labels = (
            kinds == {"label"}
            or (kinds == {"fields"} and len(set(answers)) < len(answers))
            or (kinds <= {"label", "contains", "equals", "number"} and labels.are_labels(answers))
        )
        if len(checked) < FEWEST_QUESTIONS or not (are_labels or kinds == {"choice"}):
            return None
        spelling, count = Counter(map(words.spelt, answers)).most_common(1)[0]
        commonest = next(answer for answer in answers if words.spelt(answer) == spelling)
        found = [cls(count / len(checked), commonest)] if count < len(checked) else []
        found += [cls(fmean(map(_by_guessing, checked)), None)] if kinds == {"choice"} else []
        return max(found, key=lambda one: one.share, default=None)

    @property
    def method(self) -> Message:
        if self.answer is None:
            return msg("guessing among the options")
        return msg("always answering “{answer}”", answer=words.shortened(self.answer))

    def is_level_with(self, rate: Rate | None) -> bool:
        """Whether that rate is no better."""
        return rate is not None and rate.share <= self.share + 1e-9

    def may_be_level_with(self, rate: Rate | None) -> bool:
        return rate is not None and rate.interval[0] <= self.share


def _by_guessing(case: Case) -> float:
    listed = options.options_in(case.prompt)
    is_one = len(options.right_letters(case.expected or "", listed)) == 1
    return 1 / len(listed) if listed and is_one else 0
