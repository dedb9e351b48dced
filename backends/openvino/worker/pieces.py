"""What the batch asks of the compiled model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]


class Piece(NamedTuple):
    """The part of one request that a call reads."""

    tokens: list[int]
    start: int  # How many tokens before these are in the cache.
    blocks: list[int]  # The cache's blocks for those and for these, in order.
    wanted: int  # After how many of its last tokens the logits are wanted.


class Network(Protocol):
    def read(self, pieces: Sequence[Piece]) -> list[Logits]:
        """Returns each piece's wanted rows of logits, which the next call overwrites."""

    def copy_block(self, source: int, target: int) -> None: ...
