"""Choosing a token from its logits. A setting means what it means on the other engines."""

import copy
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from backends.contract import GREEDY_BELOW
from backends.openvino.worker.forcing import Forcer
from backends.openvino.worker.pieces import Logits
from catalog.settings import Generation
from common.errors import UserError

FIRST_LOOK = 1024  # Top-p seldom reaches past so many tokens, and sorting them all is slow.
STRIDE = 64  # Every so many logits are looked at, to rule out most of the others.


class Sampler:
    """Applies the form, the penalties, top-k, the temperature and top-p, in that order."""

    def __init__(self, prompt: list[int], settings: Generation, forcer: Forcer | None) -> None:
        self._settings, self._forcer = settings, forcer
        self._random = np.random.default_rng(settings.seed or 0)
        self._seen, self._uses = set(prompt), Counter[int]()

    def choose(self, logits: Logits) -> int:
        """It changes `logits`."""
        if not np.isfinite(logits.max()):
            raise UserError(
                "The model's numbers overflowed on OpenVINO. Use another backend for it."
            )
        if self._forcer:
            self._forcer.restrict(logits)
        self._penalise(logits)
        is_greedy = self._settings.temperature < GREEDY_BELOW
        token = int(logits.argmax()) if is_greedy else self._draw(logits)
        self._seen.add(token)
        self._uses[token] += 1
        if self._forcer:
            self._forcer.accept(token)
        return token

    def unforced_copy(self) -> "Sampler":
        """Returns one that will draw the same random numbers, and leaves this one as it is."""
        other = copy.copy(self)
        other._forcer, other._random = None, copy.deepcopy(self._random)
        other._seen, other._uses = self._seen.copy(), self._uses.copy()
        return other

    def _penalise(self, logits: Logits) -> None:
        settings, repeat = self._settings, self._settings.repetition_penalty
        if repeat != 1 or settings.presence_penalty:
            seen = np.fromiter(self._seen, np.intp)
            scaled = np.where(logits[seen] > 0, logits[seen] / repeat, logits[seen] * repeat)
            logits[seen] = scaled - settings.presence_penalty
        if settings.frequency_penalty and self._uses:
            uses = np.fromiter(self._uses.values(), np.float32)
            logits[list(self._uses)] -= settings.frequency_penalty * uses

    def _draw(self, logits: Logits) -> int:
        settings = self._settings
        tokens = _top_k(logits, settings.top_k or len(logits))
        weights = np.exp((logits[tokens] - logits.max()) / settings.temperature, dtype=np.float64)
        if settings.top_p < 1:
            kept = _nucleus(weights, settings.top_p * weights.sum())
            tokens, weights = tokens[kept], weights[kept]
        sums = weights.cumsum()
        return int(tokens[sums.searchsorted(self._random.random() * sums[-1], "right")])


def _top_k(logits: Logits, count: int) -> NDArray[np.intp]:
    """Returns the likeliest tokens that are allowed, in rising order.

    It first rules most out, as partitioning all is slow, and 20 times slower where most are equal.
    """
    least, sample = np.finfo(logits.dtype).min, logits[::STRIDE]
    if count < len(sample):
        least = max(least, np.partition(sample, -count)[-count])
    tokens = np.flatnonzero(logits >= least)
    return tokens[_largest(logits[tokens], count)]


def _largest(values: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """Returns the places of that many, in rising order of place."""
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(values.argpartition(-count)[-count:])


def _nucleus(weights: NDArray[np.float64], total: float) -> NDArray[np.intp]:
    """Returns the places of the fewest weights that reach the total."""
    places = _largest(weights, FIRST_LOOK)
    if weights[places].sum() < total:
        places = np.arange(len(weights))
    places = places[np.argsort(-weights[places], kind="stable")]
    return places[: weights[places].cumsum().searchsorted(total) + 1]
