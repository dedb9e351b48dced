"""How much a text resembles the nearest of those that were learned from."""

import numpy as np

from backends.taught.worker.states import Array, Numbers, unit_length
from common.units import MB

# A byte is kept for each number of a known text. Past this size, a sample of the texts does.
MOST_KEPT, FEWEST_TEXTS = 8 * MB, 2000
ROWS_AT_ONCE = 256


def fit(vectors: Array) -> Numbers:
    """Keeps the first vectors, so they must be in no particular order."""
    mean = vectors.mean(axis=0)
    known = vectors[: max(MOST_KEPT // vectors.shape[1], FEWEST_TEXTS)] - mean
    largest = np.maximum(abs(known).max(axis=1, keepdims=True), 1e-9)
    return {"mean": mean, "known": np.round(127 * known / largest).astype(np.int8)}


class Resemblance:
    def __init__(self, numbers: Numbers) -> None:
        self._mean = numbers["mean"]
        self._known = unit_length(numbers["known"].astype(np.float32))

    def of(self, vectors: Array, groups: Array | None = None) -> list[float]:
        """Returns each vector's cosine with the nearest known one.

        `groups` is for the vectors that were fitted: none is then compared within its own group.
        """
        found: list[float] = []
        for start in range(0, len(vectors), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            cosines = unit_length(vectors[rows] - self._mean) @ self._known.T
            if groups is not None:
                cosines[groups[rows, None] == groups[: len(self._known)]] = -1
            found += cosines.max(axis=1).tolist()
        return found
