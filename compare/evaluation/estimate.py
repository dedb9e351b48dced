"""What an evaluation has still to do, and about how long that takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from assistants.tokens import TEMPLATE_TOKENS, prompt_tokens, rough_tokens, usual_answer_tokens
from backends.preview import Preview
from catalog.schema import Entry
from common.durations import duration_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.spec import EvaluationSpec
from compare.speed.run import SpeedTests
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.scorecards import Scorecard, comparable
from history.speed_tests import Workload
from runs.asking import batch_size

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

    prompt_lengths: list[int]
    answer_tokens: float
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
            [prompt_tokens(card.prompts[index]) for card in cards for index in card.still_to_ask],
            _expected_answer_tokens(entry, cards),
            store.speed_missing(evaluation, variant, spec.needs),
        )
        total.answers += len(work.prompt_lengths)
        if work.needs_speed_test:
            total.speed_tests += 1
        work_by_model.append(work)
    if spec.judge:
        work = _WorkLeft(_judge_prompt_lengths(evidence), RULING_TOKENS, needs_speed_test=False)
        total.rulings = len(work.prompt_lengths)
        work_by_model.append(work)

    grid = spec.needs.grid(evaluation.input_tokens)
    for entry, preview, work in zip(spec.everyone, previews, work_by_model, strict=True):
        if not preview.inspected or not (work.prompt_lengths or work.needs_speed_test):
            continue
        speed = speed_tests.estimate(entry, grid, preview)
        total.download += speed.download
        total.seconds += speed.seconds(grid) if work.needs_speed_test else speed.load_s
        if work.prompt_lengths:
            batch = _typical_batch(work, entry, preview, evaluation.shared_tokens)
            batches = math.ceil(len(work.prompt_lengths) / batch.users)
            total.answering_s += batches * speed.pace.seconds(batch)
    total.seconds += total.answering_s
    return total


def _expected_answer_tokens(entry: Entry, cards: Sequence[Scorecard]) -> float:
    lengths = (mark.record.output_tokens for card in cards for mark in card.answered)
    known = [length for length in lengths if length]
    if known:
        return mean(known)
    return usual_answer_tokens(cards[0].cases) if entry.generation.form else USUAL_ANSWER_TOKENS


def _typical_batch(work: _WorkLeft, entry: Entry, preview: Preview, shared_tokens: int) -> Workload:
    """Returns the workload of the questions that are asked at once."""
    questions = len(work.prompt_lengths)
    at_once = min(batch_size(preview, questions, shared_tokens), questions)
    tokens_to_read = mean(work.prompt_lengths)
    kind = preview.variant.kind
    if kind.reuses_prompts:  # Only the first row, or the first batch, reads what all prompts share.
        tokens_to_read -= shared_tokens * (1 - (1 if kind.shares_prompts else at_once) / questions)
    answer_tokens = min(round(work.answer_tokens), entry.generation.max_new_tokens)
    return Workload(round(max(tokens_to_read, TEMPLATE_TOKENS)), answer_tokens, at_once)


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
