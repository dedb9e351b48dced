"""Drafting: a small model writes ahead, and the large one checks its tokens in one call."""

import math

import numpy as np

from backends.openvino.memory import BLOCK, DRAFTED, TOKENS_AT_ONCE
from backends.openvino.worker.pieces import Logits, Network, Piece
from backends.openvino.worker.sampler import Sampler
from backends.worker.tokens import in_common
from common.errors import UserError


class Drafter:
    """Its network's cache holds one text, and keeps the part that the next one begins with.

    Models that share a tokenizer may pad their vocabularies differently, so it needs both sizes.
    """

    def __init__(self, network: Network, own_vocabulary: int, large_vocabulary: int) -> None:
        self._network, self._held = network, list[int]()
        self._own_vocabulary, self._large_vocabulary = own_vocabulary, large_vocabulary

    def draft(self, sampler: Sampler, tokens: list[int]) -> list[int]:
        """Returns what may follow. It drafts nothing until it has caught up with a long prompt."""
        del self._held[min(in_common(self._held, tokens), len(tokens) - 1) :]
        # With the large model's own random numbers, it mostly makes the same choices.
        choose = sampler.unforced_copy().choose
        try:
            logits = self._read(tokens[len(self._held) :][:TOKENS_AT_ONCE])
            if len(self._held) < len(tokens):
                return []
            drafted = [choose(logits)]
            while len(drafted) < DRAFTED:
                drafted.append(choose(self._read(drafted[-1:])))
        except UserError:  # Its numbers overflowed, which is no reason to end the answer.
            return []
        return drafted

    def _read(self, tokens: list[int]) -> Logits:
        """Returns the logits after these, with a place for each of the large model's tokens."""
        start = len(self._held)
        blocks = list(range(math.ceil((start + len(tokens)) / BLOCK)))
        known = [min(token, self._own_vocabulary - 1) for token in tokens]
        [[row]] = self._network.read([Piece(known, start, blocks, 1)])
        self._held += tokens
        logits = np.full(self._large_vocabulary, -np.inf, np.float32)
        logits[: len(row)] = row[: len(logits)]
        return logits
