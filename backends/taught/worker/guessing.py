"""Applying what was learned to the features of new texts."""

from collections.abc import Sequence
from typing import NamedTuple

from backends.taught.answers import Guess, Guesses
from backends.taught.learned import Output
from backends.taught.worker import classifier, tagger
from backends.taught.worker.resemblance import Resemblance
from backends.taught.worker.states import Array, Numbers, States, wholes_of
from backends.taught.worker.word_features import Words


def part_of(numbers: Numbers, part: str) -> Numbers:
    """Returns the numbers that `named` put under that name."""
    prefix = f"{part}."
    return {key.removeprefix(prefix): numbers[key] for key in numbers if key.startswith(prefix)}


def named(part: str, numbers: Numbers) -> Numbers:
    return {f"{part}.{key}": array for key, array in numbers.items()}


class Inputs(NamedTuple):
    """All that is known of some texts."""

    wholes: Array
    hashed_words: list[Array]
    words: Words | None  # Only where a value is to be copied.

    def of_rows(self, rows: Array) -> "Inputs":
        words = self.words.of_rows(rows) if self.words else None
        return Inputs(self.wholes[rows], [self.hashed_words[row] for row in rows], words)


def guess_outputs(outputs: Sequence[Output], numbers: Numbers, inputs: Inputs) -> list[list[Guess]]:
    """Returns a guess for each text and each output."""
    wholes, hashed_words, words = inputs
    copied = iter(tagger.guess(words, wholes, part_of(numbers, "tagger")) if words else ())
    by_output = [
        next(copied)
        if output.kind == "copied"
        else classifier.guess(wholes, hashed_words, part_of(numbers, f"output{index}"), output)
        for index, output in enumerate(outputs)
    ]
    return [list(guesses) for guesses in zip(*by_output, strict=True)]


class Guesser:
    def __init__(self, outputs: Sequence[Output], numbers: Numbers) -> None:
        self._outputs, self._numbers = outputs, numbers
        self._resemblance = Resemblance(part_of(numbers, "resemblance"))
        self.needs_words = any(output.kind == "copied" for output in outputs)

    def guesses(self, texts: Sequence[str], states: Sequence[States]) -> list[Guesses]:
        wholes, words = wholes_of(states), None
        if self.needs_words:
            words = Words.of(texts, states, part_of(self._numbers, "words"))
        inputs = Inputs(wholes, list(map(classifier.hashed_words, texts)), words)
        by_text = guess_outputs(self._outputs, self._numbers, inputs)
        return list(map(Guesses, by_text, self._resemblance.of(wholes)))
