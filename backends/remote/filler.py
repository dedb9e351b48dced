"""Prompts of a wanted length for a server, whose tokenizer and template may be unknown."""

import random
import secrets
from collections.abc import Callable

from backends.contract import ChatMessage

# Each is one token in the usual vocabularies.
_COMMON = """
the of and to in is it that for was on are as with they at be this from have or by one had not but
what all were when we there can an your which their said if do will each about how up out them
then she many some so these would other into has more her two like him see time could no make than
first been its who now people my made over did down only way find use may water long little very
after called just where most know get through back much before go
"""
WORDS = _COMMON.split()
PROBE_WORDS = 16
OPENING_WORDS = 5


class Filler:
    def __init__(self) -> None:
        self._template_tokens: int | None = None
        # A server's prefix cache would remember the last run, so each run opens elsewhere.
        self._next = secrets.randbelow(len(WORDS) ** OPENING_WORDS)

    def calibrate(self, count: Callable[[list[ChatMessage]], int | None]) -> None:
        """Measure the template on the server, with one request. It is 0 if that does not say."""
        if self._template_tokens is None:
            counted = count(_asking(WORDS[:PROBE_WORDS]))
            self._template_tokens = 0 if counted is None else counted - PROBE_WORDS

    def make(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        size, self._next = max(1, tokens - (self._template_tokens or 0)), self._next + 1
        opening = [WORDS[self._next // len(WORDS) ** n % len(WORDS)] for n in range(OPENING_WORDS)]
        return _asking([*opening, *random.Random(f"{seed} {number}").choices(WORDS, k=size)][:size])


def _asking(words: list[str]) -> list[ChatMessage]:
    return [{"role": "user", "content": " ".join(words)}]
