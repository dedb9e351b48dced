"""All that is known for one evaluation: marks, a judge's rulings, and speed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from assistants import prompts
from compare.speed.cells import Cell, cells_of
from compare.variants import model_of
from compare.verdict import judging
from compare.verdict.judging import JudgedPair
from compare.verdict.marks import question_key
from compare.verdict.needs import Needs
from compare.verdict.scorecards import Scorecard, comparable, with_outcomes
from history.answers import Answer, Answers
from history.database import Database
from history.evaluations import EvaluatedVariant, Evaluation, EvaluationStore
from history.speed_tests import SpeedTest, SpeedTestStore
from scoring.baseline import Baseline
from scoring.case import Case
from scoring.statistics import PairedTest


@dataclass(frozen=True)
class Speed:
    run: SpeedTest
    cell: Cell


@dataclass
class Evidence:
    evaluation: Evaluation
    cards: list[Scorecard]
    judged_pairs: list[JudgedPair]
    own_only: bool
    unasked: list[Scorecard] = field(default_factory=list)  # Of alternatives with no answer.

    @cached_property
    def paired_tests(self) -> list[tuple[Scorecard, Scorecard, PairedTest]]:
        pairs = comparable([card for card in self.cards if card.rate])
        return [(a, b, PairedTest.of(a.outcomes, b.outcomes)) for a, b in pairs]

    @cached_property
    def baseline(self) -> Baseline | None:
        return Baseline.of(self.evaluation.cases)

    def cards_of(self, variant: EvaluatedVariant) -> list[Scorecard]:
        return [card for card in self.cards if card.variant.id == variant.id]

    @cached_property
    def tallies(self) -> list[judging.Tally]:
        return judging.tallies(self.judged_pairs)

    @property
    def unjudged(self) -> list[Case]:
        """What the judge has still to be asked."""
        asked = (zip(pair.judge_cases, pair.replies, strict=True) for pair in self.judged_pairs)
        return [case for pairs in asked for case, reply in pairs if not (reply and reply.settled)]

    def disagree(self, number: int) -> bool:
        marks = (card.marks[number] for card in self.cards)
        return len({mark.outcome for mark in marks if mark} - {None}) > 1


class EvidenceStore:
    """Finds the evidence in the history."""

    def __init__(self, database: Database) -> None:
        self.evaluations, self.answers = EvaluationStore(database), Answers(database)
        self._runs = SpeedTestStore(database)

    def evidence(self, evaluation: Evaluation, own_only: bool = False) -> Evidence:
        """With all that it may use, or with only what it did use."""
        within = evaluation.id if own_only else None
        found = [
            card for one in evaluation.variants for card in self.cards(one, evaluation, within)
        ]
        begun, unasked = list[Scorecard](), list[Scorecard]()
        for one in evaluation.alternatives or ():
            own = self.cards(one, evaluation, within)
            (begun if any(any(card.answers) for card in own) else unasked).extend(own)
        cards, unasked = with_outcomes(found + begun), with_outcomes(unasked)
        judged_pairs = list(judging.judged_pairs(found)) if evaluation.judge else []
        if evaluation.judge:
            judge_cases = [case for pair in judged_pairs for case in pair.judge_cases]
            replies = iter(self.answers_to(judge_cases, evaluation.judge, evaluation, within))
            for pair in judged_pairs:
                pair.replies = next(replies), next(replies)
        return Evidence(evaluation, cards, judged_pairs, own_only, unasked)

    def cards(
        self, variant: EvaluatedVariant, evaluation: Evaluation, within: str | None = None
    ) -> list[Scorecard]:
        """One for each wording."""
        task, cases, found = evaluation.task, evaluation.cases, []
        for wording in prompts.wordings_of(task):
            asked = prompts.requests(
                task, wording, cases, variant.settings.get("system_prompt", "")
            )
            answers = self.answers_to(asked, variant, evaluation, within)
            found.append(Scorecard(variant, wording, len(task.wordings) > 1, cases, asked, answers))
            for answer in filter(None, answers):
                answer.record.label = found[-1].label
        return found

    def answers_to(
        self,
        cases: Sequence[Case],
        variant: EvaluatedVariant,
        evaluation: Evaluation,
        within: str | None = None,
    ) -> list[Answer | None]:
        keys = [question_key(case, evaluation.seed) for case in cases]
        since = evaluation.since.get("answers", 0)
        found = self.answers.find(variant, keys, since, within)
        for answer in found.values():  # Another entry with the same key may have given it.
            answer.record.model, answer.record.label = model_of(variant.id), variant.label
        return list(map(found.get, keys))

    def speed(
        self,
        evaluation: Evaluation,
        variant: EvaluatedVariant,
        needs: Needs,
        own_only: bool = False,
    ) -> Speed | None:
        """With `own_only`, others' speed tests count only for needs that it did not measure."""
        workload, own = needs.grid(evaluation.input_tokens).workloads[0], Needs(**evaluation.needs)
        since = evaluation.since.get("speed", 0)
        find = partial(self.evaluations.find_speed, variant, workload, since)
        found = find(evaluation.id) if own_only else None
        if not own_only or (needs.timed and not (own.timed and own.users == needs.users)):
            found = found or find(None)
        if not (found and (run := self._runs.get(found[0]))):
            return None
        return Speed(run, {(c.variant, c.workload): c for c in cells_of(run)}[found[1], workload])

    def speed_missing(
        self, evaluation: Evaluation, variant: EvaluatedVariant, needs: Needs
    ) -> bool:
        speed = self.speed(evaluation, variant, needs)
        return needs.timed and not (speed and not speed.cell.errors)
