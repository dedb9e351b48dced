"""One variant's marks on all questions, under one wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from assistants.task import Wording
from common.i18n import tr
from compare.verdict.marks import Mark
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from scoring.case import Case
from scoring.fields import fields_of
from scoring.statistics import Rate


@dataclass
class Scorecard:
    variant: EvaluatedVariant
    wording: Wording
    has_rivals: bool  # Whether the task has other wordings.
    cases: tuple[Case, ...]
    asked: list[Case]  # As the model gets them, each followed by its repeats.
    answers: list[Answer | None]  # To those.
    outcomes: list[float | None] = field(default_factory=list)  # Of the marks that count.

    @property
    def id(self) -> str:
        return f"{self.variant.id} {self.wording.name}".strip()

    @property
    def label(self) -> str:
        if not self.has_rivals:
            return self.variant.label
        return tr("{model} with wording {name}", model=self.variant.label, name=self.wording.name)

    @property
    def _repeats(self) -> int:
        return len(self.asked) // len(self.cases)

    @property
    def first_asked(self) -> list[Case]:
        """By question."""
        return self.asked[:: self._repeats]

    @cached_property
    def marks(self) -> list[Mark | None]:
        """By question. None until it is answered."""
        count = self._repeats
        return [
            Mark.of_all(case, self.answers[number * count : (number + 1) * count])
            for number, case in enumerate(self.cases)
        ]

    @cached_property
    def answered(self) -> list[Mark]:
        """One for each answer, with repeats too."""
        return [one for mark in self.marks if mark for one in mark.every]

    @cached_property
    def unsettled(self) -> list[Case]:
        """What a run has still to ask."""
        pairs = zip(self.asked, self.answers, strict=True)
        return [case for case, answer in pairs if not (answer and answer.settled)]

    @cached_property
    def unsteady(self) -> list[int]:
        """The questions' numbers, from 1."""
        return [number for number, mark in enumerate(self.marks, 1) if mark and mark.unsteady]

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
    def by_field(self) -> dict[str, Rate]:
        """A question that ended in an error has every field wrong."""
        grouped = defaultdict(list)
        for case, mark in zip(self.cases, self.marks, strict=True):
            for name in fields_of(case) if mark else ():
                scores = [one.score for one in mark.every] if mark else []
                right = [bool(score and (name, True) in score.fields) for score in scores]
                grouped[name].append(sum(right) / len(right))
        return {name: rate for name, group in grouped.items() if (rate := Rate.of(group))}

    @cached_property
    def counts(self) -> dict[str, int]:
        return {
            "answered": len(self.marks) - self.marks.count(None),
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


def with_outcomes(cards: list[Scorecard]) -> list[Scorecard]:
    """An open question counts once people have marked it for every model, and not before."""
    rows = zip(cards[0].cases, *(card.marks for card in cards), strict=True) if cards else ()
    counting = [
        case.check or all(mark and mark.outcome is not None for mark in row) for case, *row in rows
    ]
    for card in cards:
        pairs = zip(card.marks, counting, strict=True)
        card.outcomes = [mark.outcome if mark and counts else None for mark, counts in pairs]
    return cards


def comparable(cards: Sequence[Scorecard]) -> Iterator[tuple[Scorecard, Scorecard]]:
    """The pairs that differ in one thing: the model, or the wording."""
    pairs = combinations(cards, 2)
    return ((a, b) for a, b in pairs if a.variant is b.variant or a.wording == b.wording)
