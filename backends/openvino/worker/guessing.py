"""Guessing ahead: that an answer goes on as some earlier text did."""

from backends.openvino.memory import GUESSED

MATCHED = 3  # So many last tokens must have come before.


class Guesser:
    def __init__(self) -> None:
        self._follows: dict[tuple[int, ...], int] = {}  # Where the text went on, the last time.
        self._indexed = MATCHED

    def guess(self, tokens: list[int]) -> list[int]:
        """Returns what may follow. `tokens` only ever grows from one call to the next."""
        for place in range(self._indexed, len(tokens)):
            self._follows[tuple(tokens[place - MATCHED : place])] = place
        self._indexed = max(self._indexed, len(tokens))
        start = self._follows.get(tuple(tokens[-MATCHED:]), len(tokens))
        return tokens[start : start + GUESSED]
