"""Seeded prompts with an exact number of tokens, for speed tests."""

import math
import random
import re
from collections.abc import Iterator
from itertools import count, islice

from backends.contract import ChatMessage
from backends.prompts.prompter import Prompter
from common.errors import UserError

FILLER_WORDS = 400


def _asking(*words: str) -> list[ChatMessage]:
    return [{"role": "user", "content": " ".join(words)}]


class ExactPrompts:
    """Random words from the model's vocabulary, each of them one token.

    Every prompt opens with a word of its own, so a prefix cache can reuse only the template.
    """

    def __init__(self, prompter: Prompter, seed: int, thinking: bool | None = None) -> None:
        self._prompter, self._seed, self._thinking = prompter, seed, thinking
        self._least = self._length("a")
        fillers = (word for word in self._words() if self._length("a", word) == self._least + 1)
        self._fillers = list(islice(fillers, FILLER_WORDS))
        self._more_openers = (word for word in self._words() if self._length(word) == self._least)
        self._openers: list[str] = []

    def make(self, tokens: int, number: int) -> list[ChatMessage]:
        if tokens < self._least:
            raise UserError(
                "This model's shortest prompt has {least} tokens, with its chat template. "
                "Choose a prompt length of at least that.",
                least=self._least,
            )
        self._openers += islice(self._more_openers, max(0, number + 1 - len(self._openers)))
        if number < len(self._openers) and self._fillers:
            chance = random.Random(f"{self._seed} {number}")
            words = [self._openers[number], *chance.choices(self._fillers, k=tokens - self._least)]
            if self._length(*words) == tokens:
                return _asking(*words)
        raise UserError(
            "This model's tokenizer cannot make this many different prompts of exactly "
            "{tokens} tokens. Try fewer rounds or users.",
            tokens=tokens,
        )

    def _length(self, *words: str) -> int:
        return len(self._prompter.encode(_asking(*words), self._thinking))

    def _words(self) -> Iterator[str]:
        """A walk in strides, as a shuffled copy of the vocabulary would show in the memory."""
        tokenizer, chance = self._prompter.tokenizer, random.Random(self._seed)
        size = tokenizer.get_vocab_size(with_added_tokens=False)
        stride = next(n for n in count(chance.randrange(size // 4, size)) if math.gcd(n, size) == 1)
        seen = set()
        for step in range(size):
            word = tokenizer.decode([step * stride % size]).strip()
            if re.fullmatch("[A-Za-z]{2,}", word) and word not in seen:
                seen.add(word)
                yield word
