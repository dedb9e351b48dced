"""Comparing lists of token ids."""

from itertools import takewhile
from operator import eq


def in_common(first: list[int], second: list[int]) -> int:
    """Returns how many tokens both begin with."""
    return sum(takewhile(bool, map(eq, first, second)))
