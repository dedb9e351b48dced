"""All that is known for one evaluation: marks, a judge's rulings, and speed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from compare.evaluation import judging
from compare.evaluation.judging import JudgedPair
from compare.evaluation.marks import Scorecard, question_key, scorecards
from compare.evaluation.needs import Needs
from compare.evaluation.statistics import PairedTest
from compare.speed.cells import Cell, cells_of
from history.answers import Answer, Answers
from history.database import Database
from history.evaluations import EvaluatedVariant, Evaluation, EvaluationStore
from history.question_sets import Case
from history.speed_tests import SpeedTest, SpeedTestStore

FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Speed:
    run: SpeedTest
    cell: Cell


@dataclass
class Evidence:
    evaluation: Evaluation
    cards: list[Scorecard]
    judged_pairs: list[JudgedPair]

    @cached_property
    def paired_tests(self) -> list[tuple[EvaluatedVariant, EvaluatedVariant, PairedTest]]:
        scored = [card for card in self.cards if card.rate]
        pairs = combinations(scored, 2)
        return [(a.model, b.model, PairedTest.of(a.outcomes, b.outcomes)) for a, b in pairs]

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
        return {True, False} <= {mark.passed for mark in marks if mark}


class EvidenceStore:
    """Finds the evidence in the history."""

    def __init__(self, database: Database) -> None:
        self.evaluations, self.answers = EvaluationStore(database), Answers(database)
        self._runs = SpeedTestStore(database)

    def evidence(self, evaluation: Evaluation, own_only: bool = False) -> Evidence:
        """With every answer that it may use, or with only those that it did use."""
        cases, within = evaluation.cases, evaluation.id if own_only else None
        found = [
            (m, self.answers_to(list(cases), m, evaluation, within)) for m in evaluation.models
        ]
        cards = scorecards(cases, found)
        judged_pairs = list(judging.judged_pairs(cards)) if evaluation.judge else []
        if evaluation.judge:
            judge_cases = [case for pair in judged_pairs for case in pair.judge_cases]
            replies = iter(self.answers_to(judge_cases, evaluation.judge, evaluation, within))
            for pair in judged_pairs:
                pair.replies = next(replies), next(replies)
        return Evidence(evaluation, cards, judged_pairs)

    def answers_to(
        self,
        cases: list[Case],
        model: EvaluatedVariant,
        evaluation: Evaluation,
        within: str | None = None,
    ) -> list[Answer | None]:
        keys = [question_key(case, evaluation.seed) for case in cases]
        since = evaluation.since.get("answers", 0)
        return list(map(self.answers.find(model.answer_setup, keys, since, within).get, keys))

    def speed(self, evaluation: Evaluation, model: EvaluatedVariant, needs: Needs) -> Speed | None:
        workload = needs.grid(evaluation.input_tokens).workloads[0]
        since = evaluation.since.get("speed", 0)
        run = self._runs.get(
            self.evaluations.speed_run(model, workload, FEWEST_ROUNDS, since) or ""
        )
        if run is None:
            return None
        return Speed(run, {(c.model, c.workload): c for c in cells_of(run)}[model.id, workload])

    def speed_missing(self, evaluation: Evaluation, model: EvaluatedVariant, needs: Needs) -> bool:
        speed = self.speed(evaluation, model, needs)
        return needs.timed and not (speed and not speed.cell.errors)
