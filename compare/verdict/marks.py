"""Whether each answer passed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from assistants.prompts import seed_for
from common.digests import digest
from common.errors import UserError
from common.i18n import Message, msg
from history.answers import Answer, Overrule
from history.records import Record
from scoring.case import Case
from scoring.checks import Score, score


def question_key(case: Case, seed: int) -> str:
    """Only what the model sees, so that a corrected expected answer asks nothing again."""
    return digest(case.prompt, case.system_prompt, seed_for(case, seed), *case.earlier_turns)


def criterion(case: Case) -> str:
    """An overrule holds for one expected answer and check."""
    return digest(case.expected, case.check)


@lru_cache(maxsize=2**17)
def _checked(case: Case, text: str) -> tuple[Score | None, Message | None]:
    try:
        return score(case, text), None
    except UserError as error:
        return Score(False, error.message), error.message


@dataclass(frozen=True)
class Mark:
    answer: Answer
    score: Score | None  # What the check said. None for an open question.
    overrule: Overrule | None
    problem: Message | None  # Of the model, or of the check.
    repeats: tuple["Mark", ...] = ()  # The further answers to the same question.

    @classmethod
    def of_all(cls, case: Case, answers: Sequence[Answer | None]) -> "Mark | None":
        """None until every repeat is answered."""
        if not all(answers):
            return None
        first, *repeats = (cls.of(case, answer) for answer in answers if answer)
        return replace(first, repeats=tuple(repeats)) if repeats else first

    @classmethod
    def of(cls, case: Case, answer: Answer) -> "Mark":
        record = answer.record
        overrule = answer.overrules.get(criterion(case)) if answer.overrules else None
        if record.error:
            failed = Score(False, msg("The question ended in an error."))
            return cls(answer, failed if case.check else None, overrule, record.error)
        scored, problem = _checked(case, record.text)
        return cls(answer, scored, overrule, problem)

    @property
    def record(self) -> Record:
        return self.answer.record

    @property
    def overruled(self) -> bool | None:
        return self.overrule.passed if self.overrule else None

    @property
    def passed(self) -> bool | None:
        checked = self.score.passed if self.score else None
        return checked if self.overruled is None else self.overruled

    @property
    def every(self) -> tuple["Mark", ...]:
        return replace(self, repeats=()) if self.repeats else self, *self.repeats

    @property
    def outcome(self) -> float | None:
        """The share of its answers that passed."""
        if not self.repeats:
            return self.passed
        marked = [one.passed for one in self.every if one.passed is not None]
        return sum(marked) / len(marked) if marked else None

    @property
    def unsteady(self) -> bool:
        """Whether it passed only at times or, with no check, got different answers."""
        if self.score:
            return len({one.passed for one in self.every}) > 1
        return len({one.record.text for one in self.every}) > 1

    @property
    def reason(self) -> str:
        return str(self.score.reason) if self.score else ""

    @property
    def flagged(self) -> bool:
        """Whether it failed but may be right, and nobody has looked yet."""
        return bool(self.score and self.score.flagged) and self.overruled is None

    @property
    def reply(self) -> str:
        return self.record.text or str(self.problem or "")

    @property
    def cut_off(self) -> bool:
        return self.record.finish_reason == "length"
