"""Whether each answer passed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from common.digests import digest
from common.errors import UserError
from common.i18n import Message, msg
from history.answers import Answer, Overrule
from history.records import Record
from scoring.case import Case
from scoring.checks import score
from scoring.scores import Score


def criterion(case: Case) -> str:
    """Returns the key of an overrule, which holds for one expected answer and check."""
    return digest(case.expected, case.check)


def _overrule_of(case: Case, answer: Answer) -> Overrule | None:
    """Returns a person's mark on the answer, if there is one for this case."""
    if not answer.overrules:
        return None
    overrule = answer.overrules.get(criterion(case))
    if overrule is None and case.check == "label":
        # An answer has the check `contains` until its set shows that it is a label.
        return answer.overrules.get(criterion(replace(case, check="contains")))
    return overrule


@lru_cache(maxsize=2**17)
def _run_check(case: Case, text: str, is_cut_off: bool) -> tuple[Score | None, Message | None]:
    """Returns the text's score, and the reason if the check itself failed."""
    try:
        return score(case, text, is_cut_off), None
    except UserError as error:
        return Score(False, error.message), error.message


@dataclass(frozen=True)
class Mark:
    """An answer with its result. The mark of a question's first answer holds its repeats too."""

    answer: Answer
    score: Score | None  # What the check said. None for an open question.
    overrule: Overrule | None
    problem: Message | None  # An error of the model, or of the check.
    repeats: tuple["Mark", ...] = ()

    @classmethod
    def of(cls, case: Case, answer: Answer) -> "Mark":
        record = answer.record
        overrule = _overrule_of(case, answer)
        if record.error:
            failed = Score(False, msg("The question ended in an error."))
            return cls(answer, failed if case.check else None, overrule, record.error)
        checked, problem = _run_check(case, record.text, record.finish_reason == "length")
        return cls(answer, checked, overrule, problem)

    @classmethod
    def of_repeats(cls, case: Case, answers: Sequence[Answer | None]) -> "Mark | None":
        """Marks all the answers to one question. Returns None until every repeat is answered."""
        if not all(answers):
            return None
        first, *repeats = (cls.of(case, answer) for answer in answers if answer)
        return replace(first, repeats=tuple(repeats)) if repeats else first

    @property
    def record(self) -> Record:
        return self.answer.record

    @property
    def overruled(self) -> bool | None:
        """Whether a person marked it as right, or None if nobody has marked it."""
        return self.overrule.passed if self.overrule else None

    @property
    def passed(self) -> bool | None:
        """A person's mark, or else the check's. None for an open question that has neither."""
        if self.overruled is not None:
            return self.overruled
        return self.score.passed if self.score else None

    def is_right_in(self, field: str) -> bool:
        """Returns whether one expected field counts as right.

        A person's mark that contradicts the check holds for every field. If the two agree, the
        check says which fields are right.
        """
        if self.overruled is not None and self.score and self.overruled != self.score.passed:
            return self.overruled
        return bool(self.score and (field, True) in self.score.fields)

    @property
    def each_answer(self) -> tuple["Mark", ...]:
        """A mark for each answer to the question: the first by itself, and then its repeats."""
        if not self.repeats:
            return (self,)
        return replace(self, repeats=()), *self.repeats

    @property
    def outcome(self) -> float | None:
        """The share of the question's answers that passed."""
        if not self.repeats:
            return self.passed
        results = [mark.passed for mark in self.each_answer if mark.passed is not None]
        return sum(results) / len(results) if results else None

    @property
    def unsteady(self) -> bool:
        """Whether the question passed only at times or, with no check, got different answers."""
        if self.score:
            return len({mark.passed for mark in self.each_answer}) > 1
        return len({mark.record.text for mark in self.each_answer}) > 1

    @property
    def reason(self) -> str:
        return str(self.score.reason) if self.score else ""

    @property
    def flagged(self) -> bool:
        """Whether it failed but may be right, and nobody has looked yet."""
        return bool(self.score and self.score.flagged) and self.overruled is None

    @property
    def reply(self) -> str:
        """The answer's text, or the error where it has none."""
        return self.record.text or str(self.problem or "")

    @property
    def cut_off(self) -> bool:
        return self.record.finish_reason == "length"
