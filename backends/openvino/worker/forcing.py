"""Forcing an answer: llguidance says which tokens may come next."""

import threading

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from backends.openvino.worker.pieces import Logits
from backends.prompts.prompter import Prompter
from backends.worker import grammar
from catalog.settings import Generation


class Forcer:
    """Holds one answer to its form. Where it cannot, it raises, so no token goes unforced."""

    def __init__(self, tokenizer: LLTokenizer, settings: Generation) -> None:
        self.end_token = tokenizer.eos_token
        self._matcher = LLMatcher(tokenizer, grammar.of_form(settings), log_level=0)
        self._allowed()  # Some faults show only now, and are refused before the prompt is read.

    def restrict(self, logits: Logits) -> None:
        allowed = np.unpackbits(self._allowed(), count=len(logits), bitorder="little")
        logits[allowed == 0] = -np.inf

    def accept(self, token: int) -> None:
        if token != self.end_token:
            self._matcher.consume_token(token)
            self._require_no_fault()

    def _allowed(self) -> np.typing.NDArray[np.uint8]:
        """Returns a bit for each token."""
        bits = self._matcher.compute_bitmask()
        self._require_no_fault()
        return np.frombuffer(bits, np.uint8)

    def _require_no_fault(self) -> None:
        if self._matcher.is_error():
            raise grammar.refusal("OpenVINO", self._matcher.get_error())


class Forcers:
    """Makes them. They share a tokenizer, which is slow to make, and so is made when first used."""

    def __init__(self, prompter: Prompter, vocabulary: int) -> None:
        self._prompter, self._vocabulary = prompter, vocabulary
        self._lock = threading.Lock()
        self._tokenizer: LLTokenizer | None = None

    def for_form(self, settings: Generation) -> Forcer:
        with self._lock:
            self._tokenizer = self._tokenizer or self._make_tokenizer()
        return Forcer(self._tokenizer, settings)

    def _make_tokenizer(self) -> LLTokenizer:
        tokenizer = self._prompter.tokenizer
        # With any other than the chat's own, a model cannot stop at "1" where "10" is a choice too.
        end = self._prompter.end_of_turn()
        if end is None:
            end = min(self._prompter.end_tokens, default=None)
        size = max(self._vocabulary, tokenizer.get_vocab_size())
        return LLTokenizer(tokenizer.to_str(), size, end)
