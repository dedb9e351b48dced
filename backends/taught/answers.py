"""From a worker's guesses to the answer that the user sees, with any reason to check it."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from backends.taught.learned import Marking, Output, log_odds
from common.i18n import Message, msg

UNFAMILIAR = msg("It resembles none of the rows that were learned from.")
EMPTY = msg("It has no text.")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")

# The indexes of labels, or where a copied value starts and ends in its text. Empty for no value.
Choice = Sequence[int]


class Guess(NamedTuple):
    """The two likeliest choices for one output."""

    best: Choice
    probability: float
    second: Choice | None


class Guesses(NamedTuple):
    """A worker's guesses for one text."""

    by_output: list[Guess]
    resemblance: float  # To the nearest text that was learned from. 1 is the same text.

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> "Guesses":
        return cls([Guess(*guess) for guess in data[0]], data[1])

    @property
    def probability(self) -> float:
        """That every output is right."""
        return math.prod(guess.probability for guess in self.by_output)


class TaughtAnswer(NamedTuple):
    text: str
    confidence: float
    check_this: Message | None
    second_guess: str | None


def answer_from(
    guesses: Guesses, text: str, outputs: Sequence[Output], marking: Marking
) -> TaughtAnswer:
    """Returns the answer for a text. Its second guess differs in the least certain output."""
    choices = [guess.best for guess in guesses.by_output]
    answer, second_guess = written(choices, text, outputs), None
    weakest = min(range(len(outputs)), key=lambda index: guesses.by_output[index].probability)
    if (second := guesses.by_output[weakest].second) is not None:
        choices[weakest] = second
        second_guess = written(choices, text, outputs)
    # The further digits would differ with the other texts in the batch.
    confidence = round(marking.confidence(guesses.probability), 3)
    reason = _reason_to_check(guesses, text, outputs[weakest], marking)
    return TaughtAnswer(answer, confidence, reason, second_guess)


def _reason_to_check(
    guesses: Guesses, text: str, weakest: Output, marking: Marking
) -> Message | None:
    if not text.strip():
        return EMPTY
    if guesses.resemblance < marking.least_resemblance:
        return UNFAMILIAR
    if log_odds(guesses.probability) >= marking.least_log_odds:
        return None
    if weakest.path:
        return msg("The model is not sure of “{field}”.", field=weakest.name)
    return msg("The model is not sure.")


def written(choices: Sequence[Choice], text: str, outputs: Sequence[Output]) -> str:
    """Returns the label, the labels, or the fields as a JSON object."""
    if not outputs[0].path:
        return (outputs[0].separator or "").join(outputs[0].labels[index] for index in choices[0])
    fields: dict[str, Any] = {}
    for output, choice in zip(outputs, choices, strict=True):
        parent = fields
        for name in output.path[:-1]:
            parent = parent.setdefault(name, {})
        parent[output.path[-1]] = value_in_json(choice, text, output)
    return _object(fields)


def value_in_json(choice: Choice, text: str, output: Output) -> str:
    """Returns a field's value. A number stays as the text has it, so that 1.10 is not 1.1."""
    if output.kind == "copied":
        if not choice:
            return "null"
        value = text[choice[0] : choice[1]]
        return value if output.has_numbers and _JSON_NUMBER.fullmatch(value) else _quoted(value)
    labels = [output.labels[index] for index in choice]
    if output.kind == "label":
        return labels[0]
    if output.separator is None:
        return f"[{', '.join(labels)}]"
    return _quoted(output.separator.join(map(json.loads, labels))) if labels else "null"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _object(fields: dict[str, Any]) -> str:
    """Writes an object whose values are inner objects, or are in JSON already."""
    pairs = (
        f"{_quoted(name)}: {_object(value) if isinstance(value, dict) else value}"
        for name, value in fields.items()
    )
    return f"{{{', '.join(pairs)}}}"
