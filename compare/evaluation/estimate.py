"""What an evaluation has still to do, and about how long that takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from assistants.task import Task
from assistants.tokens import prompt_tokens, rough_tokens
from backends.preview import Preview
from catalog.schema import Entry
from common.durations import duration_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.rows import Rows, guessed_answer_tokens
from compare.evaluation.spec import EvaluationSpec
from compare.speed.run import SpeedTests
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.scorecards import Scorecard, comparable

USUAL_ANSWER_TOKENS = 60  # It is assumed until the model has given answers of its own.
RULING_TOKENS = 8


@dataclass
class EvaluationEstimate:
    """The work that an evaluation has left. As a condition, it is false if there is none."""

    answers: int = 0
    rulings: int = 0
    speed_tests: int = 0
    seconds: float = 0
    answering_s: float = 0  # Of `seconds`, those that are not for loading or for speed tests.
    download: int = 0  # In bytes.

    def __bool__(self) -> bool:
        return bool(self.answers or self.rulings or self.speed_tests)

    def describe(self) -> Message:
        sentences = (
            (self.answers, msg("Answers to get: {count}.", count=self.answers)),
            (self.speed_tests, msg("Speed tests: {count}.", count=self.speed_tests)),
            (self.rulings, msg("Questions to the judge: {count}.", count=self.rulings)),
            (self.seconds, msg("Takes about {time}.", time=duration_text(self.seconds))),
            (self.download, msg("Downloading {size} comes on top.", size=size_text(self.download))),
        )
        return joined(*(sentence for amount, sentence in sentences if amount))


@dataclass(frozen=True)
class _WorkLeft:
    """What one model has still to do."""

    rows: list[Rows]
    needs_speed_test: bool


def estimate(
    spec: EvaluationSpec,
    evidence: Evidence,
    previews: Sequence[Preview],
    store: EvidenceStore,
    speed_tests: SpeedTests,
) -> EvaluationEstimate:
    """Adds up what the evidence lacks. `previews` has one for each of `spec.everyone`."""
    evaluation, total = evidence.evaluation, EvaluationEstimate()
    work_by_model = []
    for entry, variant in zip(spec.entries, evaluation.variants, strict=True):
        cards = evidence.cards_of(variant)
        work = _WorkLeft(
            _rows_left(entry, spec.task, cards),
            store.speed_missing(evaluation, variant, spec.needs),
        )
        total.answers += sum(rows.count for rows in work.rows)
        if work.needs_speed_test:
            total.speed_tests += 1
        work_by_model.append(work)
    if spec.judge:
        lengths = _judge_prompt_lengths(evidence)
        total.rulings = len(lengths)
        rulings = [Rows(len(lengths), 0, round(mean(lengths)), RULING_TOKENS)] if lengths else []
        work_by_model.append(_WorkLeft(rulings, needs_speed_test=False))

    grid = spec.needs.grid(evaluation.input_tokens)
    for entry, preview, work in zip(spec.everyone, previews, work_by_model, strict=True):
        if not preview.inspected or not (work.rows or work.needs_speed_test):
            continue
        speed = speed_tests.estimate(entry, grid, preview)
        total.download += speed.download
        total.seconds += speed.first_use_s + speed.load_s
        if work.needs_speed_test:
            total.seconds += speed.rounds_s(grid, evaluation.shared_tokens)
        total.answering_s += sum(rows.seconds(preview, speed.pace) for rows in work.rows)
    total.seconds += total.answering_s
    return total


def _rows_left(entry: Entry, task: Task, cards: Sequence[Scorecard]) -> list[Rows]:
    """Returns the rows that the model has still to answer, for each wording that has any."""
    lengths = (mark.record.output_tokens for card in cards for mark in card.answered)
    known = [length for length in lengths if length]
    tokens = round(mean(known)) if known else guessed_answer_tokens(entry, task, cards[0].cases)
    return [
        Rows.like(card.prompts, len(card.still_to_ask), tokens)
        for card in cards
        if card.still_to_ask
    ]


def _judge_prompt_lengths(evidence: Evidence) -> list[int]:
    """Returns the lengths of the judge's prompts, also for the answers that are still to come."""
    lengths = [prompt_tokens(prompt) for prompt in evidence.still_to_judge()]
    chosen = [card for card in evidence.cards if not card.variant.is_alternative]
    for first, second in comparable(chosen):
        for case, *marks in zip(first.cases, first.marks, second.marks, strict=True):
            if not case.check and not all(marks):
                length = rough_tokens(case.transcript) + 4 * USUAL_ANSWER_TOKENS
                lengths += [length, length]  # It is asked in both orders.
    return lengths
