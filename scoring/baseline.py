"""The score that takes no model: always giving the commonest answer, or guessing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from common.i18n import Message, msg
from scoring import fields, labels, options, words
from scoring.case import Case
from scoring.statistics import Rate

MIN_QUESTIONS = 4


@dataclass(frozen=True)
class Baseline:
    """A pass rate that a model must beat to be of any use."""

    share: float
    answer: str | None  # None for guessing among each question's options.

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Baseline | None":
        """Returns the score of the commonest answer or of guessing, whichever is higher.

        Only a set whose answers are labels or options has a baseline.
        """
        scored = [case for case in cases if case.check]
        answers = [case.expected or "" for case in scored]
        checks = {case.check for case in scored}
        is_multiple_choice = checks == {"choice"}
        if len(scored) < MIN_QUESTIONS or not (is_multiple_choice or _is_sorting(checks, answers)):
            return None
        baselines = []
        commonest, count = _commonest(answers)
        if count < len(scored):
            baselines.append(cls(count / len(scored), commonest))
        if is_multiple_choice:
            baselines.append(cls(fmean(map(_chance_of_guessing, scored)), None))
        return max(baselines, key=lambda baseline: baseline.share, default=None)

    @property
    def method(self) -> Message:
        """How this score is reached, as part of a sentence."""
        if self.answer is None:
            return msg("guessing among the options")
        if fields.is_object(self.answer):
            return msg("always giving the commonest row's fields")
        return msg("always answering “{answer}”", answer=words.shortened(self.answer))

    def is_not_beaten_by(self, rate: Rate | None) -> bool:
        """Returns whether a model's pass rate is no better than this baseline."""
        return rate is not None and rate.share <= self.share + 1e-9

    def may_not_be_beaten_by(self, rate: Rate | None) -> bool:
        """Returns whether a model might be no better, as its interval reaches down this far."""
        return rate is not None and rate.interval[0] <= self.share


def _is_sorting(checks: set[str | None], answers: Sequence[str]) -> bool:
    """Returns whether a set with these checks expects the same few answers again and again."""
    if checks == {"label"}:
        return True
    if checks == {"fields"}:
        return len(set(answers)) < len(answers)
    return checks <= {"label", "contains", "equals", "number"} and labels.are_labels(answers)


def _commonest(answers: Sequence[str]) -> tuple[str, int]:
    """Returns the commonest answer as it was first written, and how often it comes."""
    spelling, count = Counter(map(words.standard_spelling, answers)).most_common(1)[0]
    return next(answer for answer in answers if words.standard_spelling(answer) == spelling), count


def _chance_of_guessing(case: Case) -> float:
    """Returns the chance that one option, picked at random, is the whole right answer."""
    offered = options.options_in(case.prompt)
    right = options.right_letters(case.expected or "", offered)
    return 1 / len(offered) if offered and len(right) == 1 else 0
