"""What a model has learned, as it is stored: a line of JSON, and then numbers in safetensors."""

import hashlib
import math
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from common.errors import UserError

CERTAIN = 1 - 1e-9  # A probability is kept this far from 0 and 1, where its odds have no value.


@dataclass(frozen=True)
class Output:
    """One thing that a taught model gives for a text: its labels, or one of its fields."""

    path: tuple[str, ...]  # The names that lead to a field. Empty where there are no fields.
    kind: Literal["label", "labels", "copied"]
    labels: tuple[str, ...] = ()  # A field's are in JSON, as they may be numbers, true or null.
    separator: str | None = None  # Between several labels. With None, they make a JSON list.
    may_be_empty: bool = False  # Whether a text may have none of several labels.
    has_numbers: bool = False  # Whether a copied value is written as a number, if it is one.

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class Marking:
    """Which answers need a look, and how a probability becomes a confidence."""

    least_log_odds: float
    least_resemblance: float
    slope: float
    intercept: float

    def confidence(self, probability: float) -> float:
        """Returns how often answers with this probability turned out to be right."""
        return (1 + math.tanh((self.slope * log_odds(probability) + self.intercept) / 2)) / 2


@dataclass(frozen=True)
class Learned:
    """All that was learned beside the numbers."""

    weights: str  # The hash of the weights, and of the way in which they read a text.
    revision: str | None
    outputs: tuple[Output, ...]
    marking: Marking
    format: Literal[1] = 1

    def packed(self, numbers: bytes) -> bytes:
        return _JSON.dump_json(self) + b"\n" + numbers


_JSON = TypeAdapter(Learned)


def log_odds(probability: float) -> float:
    bounded = min(max(probability, 1 - CERTAIN), CERTAIN)
    return math.log(bounded / (1 - bounded))


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def unpacked(content: bytes) -> tuple[Learned, bytes]:
    """Returns the description and the numbers that `Learned.packed` put together."""
    description, _, numbers = content.partition(b"\n")
    try:
        return _JSON.validate_json(description), numbers
    except ValidationError:
        raise UserError(
            "Another version of Abreast taught this model. Teach it again from its rows."
        ) from None
