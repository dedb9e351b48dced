"""The worker that learns from kept features, and tries itself on rows that it leaves out.

It needs no model and no torch, so learning again after a few corrections is quick.
"""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from backends.taught.answers import Guess
from backends.taught.features import FeatureStore
from backends.taught.learned import Output
from backends.taught.worker import classifier, resemblance, tagger, word_features
from backends.taught.worker.guessing import Inputs, guess_outputs, named
from backends.taught.worker.states import Array, Numbers, States, wholes_of
from backends.taught.worker.word_features import Words
from backends.worker import channel


class Learner:
    """Fits and guesses on any of the rows. `assistants/learning/teach.py` writes its spec.

    The rows are in the order of their hashes, so the first few are a fair sample.
    """

    def __init__(self, spec: dict[str, Any]) -> None:
        self._outputs = TypeAdapter(list[Output]).validate_python(spec["outputs"])
        self._targets: list[list[Any]] = spec["targets"]  # By output, and then by row.
        self._store, self._keys = FeatureStore(Path(spec["features"])), spec["keys"]
        self._projection: Numbers = {}
        texts, words = spec["texts"], None
        if any(output.kind == "copied" for output in self._outputs):
            self._projection = word_features.fit_projection(self._states())
            words = Words.of(texts, self._states(), self._projection)
        self.wholes = wholes_of(self._states())
        self._inputs = Inputs(self.wholes, list(map(classifier.hashed_words, texts)), words)

    def _states(self) -> Iterator[States]:
        """Reads the rows' features one by one, as those of all their words may be very large."""
        return map(States.from_bytes, self._store.read(self._keys))

    def fit(self, rows: Array) -> Numbers:
        wholes, hashed_words, words = self._inputs.of_rows(rows)
        numbers, places = named("words", self._projection), []
        for index, output in enumerate(self._outputs):
            targets = [self._targets[index][row] for row in rows]
            if output.kind == "copied":
                places.append(targets)
            else:
                fitted = classifier.fit(wholes, hashed_words, targets, output)
                numbers |= named(f"output{index}", fitted)
        if words:
            numbers |= named("tagger", tagger.fit(words, wholes, places))
        return numbers

    def guess(self, rows: Array, numbers: Numbers) -> list[list[Guess]]:
        return guess_outputs(self._outputs, numbers, self._inputs.of_rows(rows))


def learn(spec: dict[str, Any], parent: channel.Channel) -> dict[str, Any]:
    """Returns the numbers from all rows, and each row's guesses from rows of the other folds.

    There are such guesses for each of `shares`: the parts of those other rows to learn from.
    """
    threadpool_limits(spec["threads"])
    warnings.simplefilter("ignore", ConvergenceWarning)  # The score tells how good a fit is.
    learner, folds = Learner(spec), np.array(spec["folds"])
    different_folds = np.unique(folds)
    done, total = 0.0, len(different_folds) * sum(spec["shares"]) + 1
    guesses_by_share = []
    for share in spec["shares"]:
        guesses: dict[int, list[Guess]] = {}
        for fold in different_folds:
            left_out, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            numbers = learner.fit(others[: max(round(share * len(others)), 1)])
            guesses |= zip(left_out.tolist(), learner.guess(left_out, numbers), strict=True)
            parent.progress(done := done + share, total)
        guesses_by_share.append([guesses[row] for row in range(len(folds))])
    known = resemblance.fit(learner.wholes)
    numbers = learner.fit(np.arange(len(folds))) | named("resemblance", known)
    contiguous = {name: np.ascontiguousarray(array) for name, array in numbers.items()}
    return {
        "numbers": b64encode(safetensors.numpy.save(contiguous)).decode(),
        "guesses": guesses_by_share,
        "resemblances": resemblance.Resemblance(known).of(learner.wholes, np.array(spec["groups"])),
    }


if __name__ == "__main__":
    channel.run(learn)
