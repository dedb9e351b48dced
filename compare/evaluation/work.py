"""What each variant has still to do in an evaluation, and how many rows fit into a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import mean
from typing import NamedTuple

from assistants.held_out import in_sample_order
from assistants.learning import estimate as learning
from assistants.tokens import prompt_tokens, rough_tokens, text_tokens
from backends.preview import Preview
from catalog.schema import Entry
from compare.evaluation.rows import Rows, guessed_answer_tokens, sample_of
from compare.evaluation.spec import EvaluationSpec
from compare.speed.estimate import Pace
from compare.speed.run import SpeedTests
from compare.verdict.answering import answering_of, to_time_again
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.samples import may_get_a_sample
from compare.verdict.scorecards import Scorecard, comparable
from history.evaluations import EvaluatedVariant

USUAL_ANSWER_TOKENS = 60  # It is assumed until the model has given answers of its own.
RULING_TOKENS = 8
MANY_ROWS = 480  # Enough to fill any engine's batch.


class Asking(NamedTuple):
    """Prompts that are alike, and have no answer yet."""

    places: Sequence[int]  # For each, where its row comes in the order of samples. Sorted.
    seconds_for: Callable[[int], float] = lambda _: 0  # For that many of them.
    is_measured: bool = False  # Those seconds follow from the variant's own answers.


@dataclass
class Work:
    """One variant's work. A sample of so many `rows` leaves out the prompts of the later ones."""

    rows: int | None  # None while the size of its sample is open.
    asking: list[Asking] = field(default_factory=list)
    setup_s: float = 0  # To convert, load, teach and time it.
    download: int = 0  # In bytes.
    to_teach: bool = False
    speed_test: bool = False
    answers_while_taught: bool = False
    guessed_row_s: float = 0  # For each further row of a large sheet, before any answer is known.

    def answers(self, rows: int) -> int:
        return sum(bisect_left(asking.places, rows) for asking in self.asking)

    def answering_s(self, rows: int) -> float:
        return sum(asking.seconds_for(bisect_left(asking.places, rows)) for asking in self.asking)

    def seconds(self, rows: int) -> float:
        has_any = self.to_teach or self.speed_test or self.answers(rows)
        return self.setup_s + self.answering_s(rows) if has_any else 0

    def left_after(self, rows: int, rows_an_hour: float) -> "Work":
        """Returns what is left, at this pace, once it is loaded and has answered that many rows."""
        places = (place for asking in self.asking for place in asking.places if place >= rows)
        return Work(self.rows, [Asking(sorted(places), _at(rows_an_hour))])

    def slowed_by(self, factor: float) -> "Work":
        """Returns the same work, with each guess at its answers' time that many times as long."""

        def slowed(asking: Asking) -> Asking:
            if asking.is_measured:
                return asking
            return Asking(asking.places, lambda count: factor * asking.seconds_for(count))

        return replace(self, asking=list(map(slowed, self.asking)))


def rows_that_fit(works: Sequence[Work], seconds: float, fewest: int, most: int) -> int:
    """Returns the size of the open samples with which all the work takes no longer, if any does."""

    def seconds_with(rows: int) -> float:
        return sum(work.seconds(work.rows or rows) for work in works)

    return fewest + bisect_right(range(fewest + 1, most + 1), seconds, key=seconds_with)


class WorkLeft:
    """Finds the work that an evaluation's evidence lacks."""

    def __init__(
        self, spec: EvaluationSpec, evidence: Evidence, store: EvidenceStore, tests: SpeedTests
    ) -> None:
        self._spec = spec
        self._evidence = evidence
        self._evaluation = evidence.evaluation
        self._store = store
        self._speed_tests = tests

    def of(self, variant: EvaluatedVariant, entry: Entry, preview: Preview) -> Work:
        """Returns the work of a chosen variant, or of an alternative."""
        every_card = (*self._evidence.cards, *self._evidence.unasked)
        cards = [card for card in every_card if card.variant.id == variant.id]
        rows = None if self._is_open(cards) else len(cards[0].asked)
        if variant.is_taught:
            return self._taught(Work(rows), cards[0], preview)
        speed_test = self._store.speed_missing(self._evaluation, variant, self._spec.needs)
        work = Work(rows, speed_test=speed_test)
        pace = self._add_setup(work, entry, preview)
        lengths = (mark.record.output_tokens for card in cards for mark in card.answered)
        known = [length for length in lengths if length]
        task, cases = self._spec.task, self._evaluation.cases
        guessed_tokens = guessed_answer_tokens(entry, task, cases)
        tokens = round(mean(known)) if known else guessed_tokens
        if pace:
            guess = partial(_seconds, Rows.like(cards[0].prompts, 0, guessed_tokens), preview, pace)
            work.guessed_row_s = (guess(2 * MANY_ROWS) - guess(MANY_ROWS)) / MANY_ROWS
        for card in cards:
            if not (places := self._places_to_ask(card)):
                continue
            if answering := answering_of(card):
                work.asking.append(Asking(places, _at(answering.rows_an_hour), is_measured=True))
            else:
                work.asking.append(
                    _asking(places, Rows.like(card.prompts, 0, tokens), preview, pace)
                )
        return work

    def of_judge(self, entry: Entry, preview: Preview) -> Work:
        """Returns the judge's work, also on the answers that are still to come."""
        prompts = [(0, prompt_tokens(prompt)) for prompt in self._evidence.still_to_judge()]
        chosen = [card for card in self._evidence.cards if not card.variant.is_alternative]
        for first, second in comparable(chosen):
            for row, case in enumerate(first.cases):
                if not case.check and not (first.marks[row] and second.marks[row]):
                    length = rough_tokens(case.transcript) + 4 * USUAL_ANSWER_TOKENS
                    prompts += 2 * [(self._places[row], length)]  # It is asked in both orders.
        sizes = sorted(len(card.asked) for card in chosen)
        is_open = any(self._is_open([card]) for card in chosen)
        work = Work(None if is_open else sizes[-2])  # It takes two answers to a row.
        pace = self._add_setup(work, entry, preview)
        if prompts:
            places, lengths = zip(*sorted(prompts), strict=True)
            rulings = Rows(0, 0, round(mean(lengths)), RULING_TOKENS)
            work.asking.append(_asking(places, rulings, preview, pace))
        return work

    def of_later_turns(
        self, begun: Container[int], preview_of: Callable[[Entry], Preview]
    ) -> list[Work]:
        """Returns the work of any judge, and of the chosen variants whose turn has not begun."""
        chosen = enumerate(zip(self._evaluation.variants, self._spec.entries, strict=True))
        later = [
            self.of(variant, entry, preview_of(entry))
            for turn, (variant, entry) in chosen
            if turn not in begun and not (variant.problem or variant.is_put_off)
        ]
        judge = self._spec.judge
        return [*later, self.of_judge(judge, preview_of(judge))] if judge else later

    def _is_open(self, cards: Sequence[Scorecard]) -> bool:
        """Returns whether the size of a variant's sample is yet to be decided.

        It is decided once a row beyond the first ones is answered, until the minutes are raised.
        """
        if not may_get_a_sample(self._evaluation, cards[0].variant):
            return False
        if cards[0].variant.sample_may_grow and cards[0].sample:
            return True
        marks = ((row, mark) for card in cards for row, mark in enumerate(card.marks))
        furthest = max((self._places[row] for row, mark in marks if mark), default=0)
        is_complete = all(card.is_complete for card in cards)
        return not is_complete and furthest < (self._evaluation.fewest_rows or 0)

    @cached_property
    def _places(self) -> Sequence[int]:
        """By a row's index, where it comes in the order of samples."""
        rows = range(len(self._evaluation.cases))
        if not self._evaluation.fewest_rows:
            return rows
        return sorted(rows, key=in_sample_order(self._evaluation.cases).__getitem__)

    def _places_to_ask(self, card: Scorecard) -> list[int]:
        indexes = [index for index, one in enumerate(card.answers) if not (one and one.is_final)]
        if self._spec.wants_rows_an_hour and not card.variant.is_taught:
            indexes += to_time_again(card)
        return sorted(self._places[index // card.prompts.task.repeats] for index in indexes)

    def _add_setup(self, work: Work, entry: Entry, preview: Preview) -> Pace | None:
        """Adds what comes before a prompted model's answers, and returns its pace if it has one."""
        if not preview.inspected:
            return None
        grid = self._spec.needs.grid(self._evaluation.input_tokens)
        speed = self._speed_tests.estimate(entry, grid, preview)
        work.download, work.setup_s = speed.download, speed.first_use_s + speed.load_s
        if work.speed_test:
            work.setup_s += speed.rounds_s(grid, self._evaluation.shared_tokens)
        return speed.pace

    def _taught(self, work: Work, card: Scorecard, preview: Preview) -> Work:
        """Fills in a taught variant's work. Teaching gives a cross-validation's answers too."""
        variant, split, places = card.variant, self._spec.split, self._places_to_ask(card)
        work.answers_while_taught = bool(split and split.is_cross_validated and variant.learns)
        work.to_teach = not variant.learned or (
            work.answers_while_taught and bool(card.still_to_ask)
        )
        work.speed_test = bool(variant.learned and self._spec.times_taught and not variant.timing)
        if not preview.inspected:
            return replace(work, asking=[Asking(places)])
        work.download, work.setup_s = preview.footprint.download, learning.STARTING_S
        if split and (work.to_teach or work.answers_while_taught):
            work.setup_s = learning.estimate(preview, split.to_learn).seconds
        reading = _at(60 * learning.rows_a_minute(preview, sample_of(card.cases)))
        other = preview.for_other_fields
        writing = _other_fields_s(card, other) if other else None

        def seconds_for(count: int) -> float:
            reading_s = 0 if work.answers_while_taught else reading(count)
            return reading_s + (writing(count) if writing else 0)

        return replace(work, asking=[Asking(places, seconds_for)])


def _at(rows_an_hour: float) -> Callable[[int], float]:
    return lambda count: 3600 * count / rows_an_hour


def _asking(places: Sequence[int], like: Rows, preview: Preview, pace: Pace | None) -> Asking:
    return Asking(places, partial(_seconds, like, preview, pace)) if pace else Asking(places)


def _seconds(like: Rows, preview: Preview, pace: Pace, count: int) -> float:
    return replace(like, count=count).seconds(preview, pace)


def _other_fields_s(card: Scorecard, other: Preview) -> Callable[[int], float]:
    """Gives the time that a chat model takes over the fields which cannot be taught."""
    entry = other.variant.entry
    shared_tokens = text_tokens(entry.system_prompt + "".join(map(str, entry.examples)))
    rows = Rows.like(card.prompts, 0, text_tokens(entry.examples[0].answer))
    pace = Pace.expected(other.variant, other.footprint.parameters)
    return partial(_seconds, replace(rows, shared_tokens=shared_tokens), other, pace)
