"""What an evaluation has still to do, and about how long that takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean

from assistants.learning import estimate as learning
from assistants.task import Task
from assistants.tokens import prompt_tokens, rough_tokens, text_tokens
from backends.preview import Preview
from catalog.schema import Entry
from common.durations import duration_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.rows import Rows, guessed_answer_tokens, sample_of
from compare.evaluation.spec import EvaluationSpec
from compare.speed.estimate import Pace
from compare.speed.run import SpeedTests
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.samples import FIRST_ROWS, MINUTES
from compare.verdict.scorecards import Scorecard, comparable

USUAL_ANSWER_TOKENS = 60  # It is assumed until the model has given answers of its own.
RULING_TOKENS = 8


@dataclass
class EvaluationEstimate:
    """The work that an evaluation has left. As a condition, it is false if there is none."""

    to_teach: int = 0  # Models.
    answers: int = 0
    rulings: int = 0
    speed_tests: int = 0
    seconds: float = 0
    answering_s: float = 0  # Of `seconds`, those that are not for loading or for speed tests.
    download: int = 0  # In bytes.

    def __bool__(self) -> bool:
        return bool(self.to_teach or self.answers or self.rulings or self.speed_tests)

    def describe(self) -> Message:
        sentences = (
            (self.to_teach, msg("Models to teach: {count}.", count=self.to_teach)),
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
    rows_if_in_time: int = 0  # Those beyond a sample whose size is not yet known.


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
    for entry, variant, preview in zip(spec.entries, evaluation.variants, previews, strict=False):
        cards = evidence.cards_of(variant)
        if variant.is_taught:
            _add_taught(total, spec, cards[0], preview)
            total.answering_s += _other_fields_s(cards[0], preview)
            work_by_model.append(_WorkLeft([], needs_speed_test=False))
            continue
        work = _WorkLeft(
            _rows_left(entry, spec.task, cards),
            store.speed_missing(evaluation, variant, spec.needs),
            sum(_beyond_the_first_sample(card) for card in cards),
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
        answering_s = sum(rows.seconds(preview, speed.pace) for rows in work.rows)
        if work.rows_if_in_time and answering_s:
            seconds_each = answering_s / sum(rows.count for rows in work.rows)
            spare_s = max(0, 60 * MINUTES - answering_s) if spec.takes_samples else math.inf
            more = int(min(work.rows_if_in_time, spare_s / seconds_each))
            total.answers += more
            answering_s += more * seconds_each
        total.answering_s += answering_s
    total.seconds += total.answering_s
    return total


def _add_taught(
    total: EvaluationEstimate, spec: EvaluationSpec, card: Scorecard, preview: Preview
) -> None:
    """Adds a taught variant's work. Teaching gives the answers of a cross-validation too."""
    variant, split, answers = card.variant, spec.split, len(card.still_to_ask)
    is_cross_validated = bool(split and split.is_cross_validated and variant.learns)
    to_teach = not variant.learned or (is_cross_validated and answers > 0)
    total.to_teach += to_teach
    total.answers += 0 if is_cross_validated else answers
    if variant.learned and spec.needs.timed and not variant.timing:
        total.speed_tests += 1
    if not (preview.inspected and (to_teach or answers)):
        return
    total.download += preview.footprint.download
    if split and to_teach:
        total.seconds += learning.estimate(preview, split.to_learn).seconds
    else:
        total.seconds += learning.STARTING_S
    if not is_cross_validated:
        rows_a_minute = learning.rows_a_minute(preview, sample_of(card.cases))
        total.answering_s += 60 * answers / rows_a_minute


def _other_fields_s(card: Scorecard, preview: Preview) -> float:
    """Returns the time that a chat model takes over the fields which cannot be taught."""
    other = preview.for_other_fields
    if other is None:
        return 0
    entry = other.variant.entry
    shared_tokens = text_tokens(entry.system_prompt + "".join(map(str, entry.examples)))
    rows = Rows.like(card.prompts, len(card.still_to_ask), text_tokens(entry.examples[0].answer))
    pace = Pace.expected(other.variant, other.footprint.parameters)
    return replace(rows, shared_tokens=shared_tokens).seconds(other, pace)


def _beyond_the_first_sample(card: Scorecard) -> int:
    """Returns how many prompts may yet be added to the card's sample, if it is quick enough."""
    if len(card.asked) > FIRST_ROWS:
        return 0
    return (len(card.cases) - len(card.asked)) * card.prompts.task.repeats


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
