"""The size of the rows that a model is to answer, and the time that follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from assistants.task import Task
from assistants.tokens import (
    PARAGRAPH_TOKENS,
    TEMPLATE_TOKENS,
    prompt_tokens,
    text_tokens,
)
from backends.preview import Preview
from backends.variant import Variant
from catalog.schema import Entry
from compare.speed.estimate import Pace
from compare.verdict.needs import WORTH_REUSING, common_start
from history.speed_tests import Workload
from runs.asking import batch_size
from runs.prompts import Prompt
from scoring.case import Case

SAMPLE_SIZE = 50
ENDING_TOKENS = 3  # Of a short answer: the rough count falls short, and one token ends it.

T = TypeVar("T")


def sample_of(items: Sequence[T]) -> list[T]:
    """Returns a few, evenly spread and with the first, so that many rows cost no more than few."""
    count = min(len(items), SAMPLE_SIZE)
    return [items[place * len(items) // count] for place in range(count)]


@dataclass(frozen=True)
class Rows:
    """Rows that all begin alike. The lengths are in tokens, and are those of a typical row."""

    count: int
    shared_tokens: int
    own_tokens: int
    answer_tokens: int

    @classmethod
    def like(cls, prompts: Sequence[Prompt], count: int, answer_tokens: int) -> "Rows":
        """Returns that many rows with prompts such as these."""
        places = sample_of(range(len(prompts)))  # Each prompt may hold its own copy of a document.
        shared = text_tokens(common_start(prompts[place] for place in places))
        shared = shared if len(places) > 1 and shared >= WORTH_REUSING else 0
        length = round(fmean(prompt_tokens(prompts[place]) for place in places))
        return cls(count, shared, max(length - shared, TEMPLATE_TOKENS), answer_tokens)

    def seconds(self, preview: Preview, pace: Pace) -> float:
        """Estimates how long they take, asked as an evaluation asks them."""
        at_once = batch_size(preview, self.count, self.shared_tokens)
        return self.seconds_in_batches(at_once, preview.variant, pace)

    def seconds_in_batches(self, at_once: int, variant: Variant, pace: Pace) -> float:
        if not self.count:
            return 0
        at_once = min(at_once, self.count)
        readings = self.count  # Of the shared beginning.
        if variant.kind.reuses_prompts:
            readings = 1 if variant.kind.shares_prompts else at_once
        reading_s = (readings * self.shared_tokens + self.count * self.own_tokens) * pace.reading
        writing_s = pace.seconds(Workload(0, self.answer_tokens, at_once))
        return reading_s + math.ceil(self.count / at_once) * writing_s


def guessed_answer_tokens(entry: Entry, task: Task, cases: Sequence[Case]) -> int:
    """Guesses an answer's length, before the model has given any.

    A model keeps to a forced form, and follows examples. Left to itself, it writes a paragraph.
    """
    generation = entry.generation
    expected = [case.expected for case in sample_of(cases) if case.expected]
    examples = [answer for _, answer in task.examples] or [one.answer for one in entry.examples]
    like = generation.choices or examples or (expected if generation.form else ())
    tokens = round(fmean(map(text_tokens, like))) + ENDING_TOKENS if like else PARAGRAPH_TOKENS
    return min(tokens, generation.max_new_tokens)
