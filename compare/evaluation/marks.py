"""Whether each answer passed, and one model's marks on all questions."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from common.digests import digest
from common.errors import UserError
from common.i18n import Message, msg
from compare.evaluation.statistics import Rate
from compare.questions.checks import Score, score
from history.answers import Answer, Overrule
from history.evaluations import EvaluatedVariant
from history.question_sets import Case
from history.records import Record


def question_key(case: Case, seed: int) -> str:
    """Only what the model sees, so that a corrected expected answer asks nothing again."""
    return digest(case.prompt, case.system_prompt, seed, *case.earlier_turns)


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


@dataclass
class Scorecard:
    variant: EvaluatedVariant
    cases: tuple[Case, ...]
    marks: list[Mark | None]  # By question. None until it is answered.
    outcomes: list[bool | None]  # Of the marks that count.

    @cached_property
    def answered(self) -> list[Mark]:
        return [mark for mark in self.marks if mark]

    @cached_property
    def unsettled(self) -> list[Case]:
        """What a run has still to ask."""
        pairs = zip(self.cases, self.marks, strict=True)
        return [case for case, mark in pairs if not (mark and mark.answer.settled)]

    @cached_property
    def rate(self) -> Rate | None:
        return Rate.of(self.outcomes)

    @cached_property
    def by_category(self) -> dict[str | None, Rate]:
        grouped = defaultdict(list)
        for case, outcome in zip(self.cases, self.outcomes, strict=True):
            grouped[case.category].append(outcome)
        return {name: rate for name, group in grouped.items() if (rate := Rate.of(group))}

    @cached_property
    def counts(self) -> dict[str, int]:
        return {
            "answered": len(self.answered),
            "cut_off": sum(mark.cut_off for mark in self.answered),
            "errors": sum(mark.problem is not None for mark in self.answered),
            "flagged": sum(mark.flagged for mark in self.answered),
            "overruled": sum(mark.overruled is not None for mark in self.answered),
        }

    @property
    def backend(self) -> str:
        """The one that really ran."""
        ran = dict.fromkeys(m.record.backend for m in self.answered if not m.record.error)
        return ", ".join(ran) or self.variant.backend


def scorecards(
    cases: tuple[Case, ...], answers: list[tuple[EvaluatedVariant, list[Answer | None]]]
) -> list[Scorecard]:
    """An open question counts once people have marked it for every model, and not before."""
    marks = [
        [Mark.of(case, answer) if answer else None for case, answer in zip(cases, own, strict=True)]
        for _, own in answers
    ]
    counting = [
        case.check or all(mark and mark.passed is not None for mark in row)
        for case, *row in zip(cases, *marks, strict=True)
    ]
    cards = []
    for (variant, _), own in zip(answers, marks, strict=True):
        pairs = zip(own, counting, strict=True)
        outcomes = [mark.passed if mark and counts else None for mark, counts in pairs]
        cards.append(Scorecard(variant, cases, own, outcomes))
    return cards
