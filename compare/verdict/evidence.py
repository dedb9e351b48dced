"""All that is known for one evaluation: marks, a judge's rulings, and speed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from assistants.prompts import wordings_of
from compare.evaluation.store import Evaluation, EvaluationStore
from compare.speed.cells import Cell, cells_of
from compare.verdict import judging
from compare.verdict.judging import JudgedPair, JudgePrompts
from compare.verdict.needs import Needs
from compare.verdict.samples import sample_for
from compare.verdict.scorecards import Scorecard, comparable, scored_alike
from history.answers import Answer, Answers
from history.database import Database
from history.evaluations import EvaluatedVariant
from history.learned import LearnedStore
from history.speed_tests import SpeedTest, SpeedTestStore
from runs.prompts import Prompt
from scoring.baseline import Baseline
from scoring.statistics import PairedTest


@dataclass(frozen=True)
class Speed:
    """A speed test, and its rounds for one variant and workload."""

    run: SpeedTest
    cell: Cell


@dataclass
class Evidence:
    evaluation: Evaluation
    cards: list[Scorecard]  # Of the chosen variants, and of alternatives that have any answer.
    unasked: list[Scorecard]  # Of the other alternatives.
    judged_pairs: list[JudgedPair]
    linked_only: bool  # As for `EvidenceStore.evidence`.

    @cached_property
    def paired_tests(self) -> list[tuple[Scorecard, Scorecard, PairedTest]]:
        pairs = comparable([card for card in self.cards if card.rate])
        return [
            (first, second, PairedTest.of(first.outcomes, second.outcomes))
            for first, second in pairs
        ]

    @cached_property
    def baseline(self) -> Baseline | None:
        return Baseline.of(self.evaluation.cases)

    @property
    def has_samples(self) -> bool:
        """Whether any chosen variant has rows that it is not asked, for lack of time."""
        chosen = (card for card in self.cards if not card.variant.is_alternative)
        return any(card.sample and not card.variant.is_put_off for card in chosen)

    @property
    def has_teaching_put_off(self) -> bool:
        return any(card.variant.is_put_off for card in self.cards)

    @cached_property
    def tallies(self) -> list[judging.Tally]:
        return judging.tallies(self.judged_pairs)

    def cards_of(self, variant: EvaluatedVariant) -> list[Scorecard]:
        """Returns the variant's scorecard for each wording."""
        return [card for card in self.cards if card.variant.id == variant.id]

    def still_to_judge(self) -> Iterator[Prompt]:
        """Yields what the judge has still to be asked about the answers so far."""
        for pair in self.judged_pairs:
            for swapped, reply in zip((False, True), pair.replies, strict=True):
                if not (reply and reply.is_final):
                    yield pair.prompt(swapped)

    def disagree(self, case_index: int) -> bool:
        """Returns whether the scorecards have different results for that question."""
        marks = (card.marks[case_index] for card in self.cards)
        return len({mark.outcome for mark in marks if mark} - {None}) > 1


class EvidenceStore:
    """Finds an evaluation's evidence in the history."""

    def __init__(self, database: Database) -> None:
        self.evaluations = EvaluationStore(database)
        self.answers = Answers(database)
        self.learned = LearnedStore(database)
        self._speed_tests = SpeedTestStore(database)

    def evidence(self, evaluation: Evaluation, linked_only: bool = False) -> Evidence:
        """Returns all the stored answers that the evaluation may use, with their marks.

        With `linked_only` it returns only those that it did use, which is how a past run is shown.
        """
        cards: list[Scorecard] = []
        unasked: list[Scorecard] = []
        for variant in (*evaluation.variants, *(evaluation.alternatives or ())):
            variant_cards = self.scorecards(variant, evaluation, linked_only)
            if variant.is_alternative and not any(any(card.answers) for card in variant_cards):
                unasked += variant_cards
            else:
                cards += variant_cards
        cards = scored_alike(cards)
        judged_pairs = self._judged_pairs(cards, evaluation, linked_only)
        return Evidence(evaluation, cards, unasked, judged_pairs, linked_only)

    def scorecards(
        self, variant: EvaluatedVariant, evaluation: Evaluation, linked_only: bool = False
    ) -> list[Scorecard]:
        """Returns the variant's scorecard for each wording."""
        wordings = wordings_of(evaluation.task_of(variant))
        prompts = [evaluation.prompts(variant, [wording]) for wording in wordings]
        answers = [self.answers_to(one, variant, evaluation, linked_only) for one in prompts]
        rows = sample_for(evaluation, variant, list(chain(*answers)))
        sample = None if rows is None else frozenset(rows)
        cards = [
            Scorecard.of(variant, *asked, sample) for asked in zip(prompts, answers, strict=True)
        ]
        for card in cards:
            label = card.label
            for answer in filter(None, card.answers):
                answer.record.label = label
        return cards

    def _judged_pairs(
        self, cards: list[Scorecard], evaluation: Evaluation, linked_only: bool
    ) -> list[JudgedPair]:
        if not evaluation.judge:
            return []
        chosen = [card for card in cards if not card.variant.is_alternative]
        pairs = list(judging.pairs_to_judge(chosen))
        replies = self.answers_to(JudgePrompts(pairs), evaluation.judge, evaluation, linked_only)
        return [
            replace(pair, replies=tuple(replies[2 * index : 2 * index + 2]))
            for index, pair in enumerate(pairs)
        ]

    def answers_to(
        self,
        prompts: Iterable[Prompt],
        variant: EvaluatedVariant,
        evaluation: Evaluation,
        linked_only: bool = False,
    ) -> list[Answer | None]:
        """Returns the variant's stored answer to each prompt, or None where it has none."""
        keys = [prompt.key(evaluation.seed) for prompt in prompts]
        since = evaluation.since.get("answers", 0)
        linked_to = evaluation.id if linked_only else None
        answers = self.answers.find(variant.answer_key, keys, since, linked_to, variant.speed_key)
        for answer in answers.values():  # Another entry with the same key may have given it.
            answer.record.model, answer.record.label = variant.model, variant.label
        return [answers.get(key) for key in keys]

    def speed(
        self,
        evaluation: Evaluation,
        variant: EvaluatedVariant,
        needs: Needs,
        linked_only: bool = False,
    ) -> Speed | None:
        """Returns the latest speed test that can tell whether the variant meets these needs.

        With `linked_only` it must be one that the evaluation used, unless the needs now call for
        a speed test that the evaluation was never asked to make.
        """
        [workload] = needs.grid(evaluation.input_tokens).workloads
        since = evaluation.since.get("speed", 0)
        original = Needs(**evaluation.needs)
        calls_for_another = needs.timed and not (original.timed and original.users == needs.users)
        found = None
        if linked_only:
            found = self.evaluations.find_speed_test(variant, workload, since, evaluation.id)
        if not found and (calls_for_another or not linked_only):
            found = self.evaluations.find_speed_test(variant, workload, since, None)
        run = self._speed_tests.get(found.run_id) if found else None
        if not (found and run):
            return None
        cells = {(cell.variant, cell.workload): cell for cell in cells_of(run)}
        return Speed(run, cells[found.variant_id, workload])

    def speed_missing(
        self, evaluation: Evaluation, variant: EvaluatedVariant, needs: Needs
    ) -> bool:
        """Returns whether the needs call for a speed test, and none without errors is stored."""
        if not needs.timed or variant.is_taught:
            return False
        speed = self.speed(evaluation, variant, needs)
        return speed is None or bool(speed.cell.errors)
