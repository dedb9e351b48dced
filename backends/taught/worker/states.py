"""The features of texts: a vector for each, and one for each of its words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Array = NDArray[Any]
Numbers = dict[str, Array]  # What was learned, by name.


@dataclass(frozen=True)
class States:
    """One text's features, in half precision."""

    whole: Array
    words: Array  # A row for each word. It has no rows where no value is to be copied.

    def to_bytes(self) -> bytes:
        return bytes(safetensors.numpy.save(vars(self)))

    @classmethod
    def from_bytes(cls, content: bytes) -> "States":
        return cls(**safetensors.numpy.load(content))


def wholes_of(states: Iterable[States]) -> Array:
    return np.array([one.whole for one in states], np.float32)


def unit_length(vectors: Array) -> Array:
    """Returns the vectors along the last axis, each scaled to a length of 1."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def similar_lengths(lengths: Sequence[int], most: int) -> list[list[int]]:
    """Groups indexes, so that no group has more than `most` places once it is padded."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 1) * lengths[index] > most:
            groups.append([])
        groups[-1].append(index)
    return groups
