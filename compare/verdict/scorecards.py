"""One variant's marks on all questions, under one wording."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from assistants.prompts import TaskPrompts
from assistants.task import Wording
from common.i18n import tr
from compare.variants import name_and_method
from compare.verdict.field_scores import FieldOutcomes, field_rate, outcomes_by_field
from compare.verdict.marks import Mark
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from scoring.case import Case
from scoring.statistics import Rate

Group = TypeVar("Group")


def scorecard_label(variant: EvaluatedVariant, wording_name: str | None) -> str:
    """Names a scorecard. `wording_name` is None unless the task has several wordings."""
    label = "".join(name_and_method(variant.label))  # In the reader's language.
    if wording_name is None:
        return label
    return tr("{model} with wording {name}", model=label, name=wording_name)


@dataclass(frozen=True)
class Scorecard:
    variant: EvaluatedVariant
    wording: Wording
    prompts: TaskPrompts  # Each question's, followed by its repeats.
    answers: list[Answer | None]  # One for each prompt.
    marks: list[Mark | None]  # One for each question. None until it is answered.
    outcomes: list[float | None]  # One for each question. None unless it counts towards the rate.
    sample: frozenset[int] | None = None  # The questions that it is asked, if not all.

    @classmethod
    def of(
        cls,
        variant: EvaluatedVariant,
        prompts: TaskPrompts,
        answers: list[Answer | None],
        sample: frozenset[int] | None = None,
    ) -> "Scorecard":
        """Marks the answers to the prompts, which must be those of one wording.

        No answer outside the sample counts.
        """
        [wording], repeats = prompts.wordings, prompts.task.repeats
        if sample is not None:
            answers = [
                one if index // repeats in sample else None for index, one in enumerate(answers)
            ]
        marks = [
            Mark.of_repeats(case, answers[index * repeats : (index + 1) * repeats])
            for index, case in enumerate(prompts.cases)
        ]
        outcomes = [mark.outcome if mark else None for mark in marks]
        return cls(variant, wording, prompts, answers, marks, outcomes, sample)

    @property
    def id(self) -> str:
        return f"{self.variant.id} {self.wording.name}".strip()

    @property
    def cases(self) -> Sequence[Case]:
        return self.prompts.cases

    @property
    def wording_name(self) -> str | None:
        """The name of its wording, if the task has others to tell it from."""
        return self.wording.name if len(self.prompts.task.wordings) > 1 else None

    @property
    def label(self) -> str:
        return scorecard_label(self.variant, self.wording_name)

    @cached_property
    def answered(self) -> list[Mark]:
        """A mark for each answer, repeats included, to the questions that are fully answered."""
        return [single for mark in self.marks if mark for single in mark.each_answer]

    @cached_property
    def is_complete(self) -> bool:
        """Whether every question that it is asked has an answer, even if that is an error."""
        return all(self.marks[index] for index in self.asked)

    @property
    def asked(self) -> Collection[int]:
        """The indexes of the questions that it is asked."""
        return range(len(self.cases)) if self.sample is None else self.sample

    @property
    def answers_asked_for(self) -> list[Answer | None]:
        """The answer to each prompt that it is asked, or None where it has none yet."""
        asked, repeats = self.asked, self.prompts.task.repeats
        return [answer for index, answer in enumerate(self.answers) if index // repeats in asked]

    @cached_property
    def still_to_ask(self) -> list[int]:
        """The indexes of the prompts with no answer, or with a failure that is worth a retry."""
        asked, repeats = self.asked, self.prompts.task.repeats
        return [
            index
            for index, answer in enumerate(self.answers)
            if not (answer and answer.is_final) and index // repeats in asked
        ]

    @cached_property
    def unsteady(self) -> list[int]:
        """The numbers, from 1, of the questions whose repeats did not agree."""
        return [number for number, mark in enumerate(self.marks, 1) if mark and mark.unsteady]

    @cached_property
    def rate(self) -> Rate | None:
        return Rate.of(self.outcomes)

    @cached_property
    def by_category(self) -> dict[str | None, Rate]:
        outcomes = defaultdict(list)
        for case, outcome in zip(self.cases, self.outcomes, strict=True):
            outcomes[case.category].append(outcome)
        return _rates(outcomes)

    @cached_property
    def by_field(self) -> dict[str, Rate]:
        """The pass rate of each expected field. An error counts as wrong in every field."""
        rights = {
            name: [outcome.right for outcome in by_row.values()]
            for name, by_row in self.field_outcomes.items()
        }
        return _rates(rights)

    @cached_property
    def field_outcomes(self) -> dict[str, FieldOutcomes]:
        return outcomes_by_field(self.cases, self.marks)

    @cached_property
    def field_scores(self) -> dict[str, Rate]:
        """Like `by_field`, but without the cells that were rightly left empty."""
        rates = {name: field_rate(found, found) for name, found in self.field_outcomes.items()}
        return {name: rate for name, rate in rates.items() if rate}

    @property
    def mean_field_score(self) -> float:
        """It is 0 where there are no fields."""
        return fmean([rate.share for rate in self.field_scores.values()] or [0])

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many questions are answered, and how many answers need a look, as exports say."""
        return {
            "answered": sum(mark is not None for mark in self.marks),
            "cut_off": sum(mark.cut_off for mark in self.answered),
            "errors": sum(mark.problem is not None for mark in self.answered),
            "flagged": sum(mark.flagged for mark in self.answered),
            "overruled": sum(mark.overruled is not None for mark in self.answered),
        }

    @property
    def backend(self) -> str:
        """The backend that gave its answers. Until there are any, the one that its entry names."""
        ran = dict.fromkeys(mark.record.backend for mark in self.answered if not mark.record.error)
        return ", ".join(ran) or self.variant.backend


def _rates(outcomes_by_group: Mapping[Group, Sequence[float | None]]) -> dict[Group, Rate]:
    """Returns the pass rate of each group that has a scored question."""
    rates = {group: Rate.of(outcomes) for group, outcomes in outcomes_by_group.items()}
    return {group: rate for group, rate in rates.items() if rate}


def scored_alike(cards: Sequence[Scorecard]) -> list[Scorecard]:
    """Returns the cards with an open question counted only if people have marked it on them all."""
    if not cards:
        return []
    is_counted = [
        bool(case.check) or all(card.outcomes[index] is not None for card in cards)
        for index, case in enumerate(cards[0].cases)
    ]

    def counted_outcomes(card: Scorecard) -> list[float | None]:
        pairs = zip(card.outcomes, is_counted, strict=True)
        return [outcome if counted else None for outcome, counted in pairs]

    return [replace(card, outcomes=counted_outcomes(card)) for card in cards]


def comparable(cards: Sequence[Scorecard]) -> Iterator[tuple[Scorecard, Scorecard]]:
    """Yields the pairs that differ in only one thing: the variant, or the wording.

    A taught variant has no wording, so it is compared with every other.
    """
    for first, second in combinations(cards, 2):
        has_taught = first.variant.is_taught or second.variant.is_taught
        if has_taught or first.variant.id == second.variant.id or first.wording == second.wording:
            yield first, second
