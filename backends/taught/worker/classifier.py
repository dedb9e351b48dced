"""Choosing a label, or several, by logistic regression on a text's vector and its words."""

import zlib
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from backends.taught.answers import Choice, Guess
from backends.taught.learned import Output
from backends.taught.sizes import COMMON_WORDS
from backends.taught.words import plain_words
from backends.taught.worker.states import Array, Numbers, unit_length

INVERSE_PENALTY = 30.0  # On large weights: scikit-learn's C, for vectors of length 1.
# A model's vector blurs names and terms of the trade, which the words themselves make up for.
WORDS_WEIGHT = 0.4
MOST_STEPS = 200
NEVER = -30.0  # The score of a label that no row has.


def hashed_words(text: str) -> Array:
    """Returns a hash for each different word of a text."""
    hashes = [zlib.crc32(word.encode(errors="surrogatepass")) for word in plain_words(text)]
    return np.unique(np.array(hashes, np.uint32))


def _common_words(words: Sequence[Array]) -> Numbers:
    """Returns the commonest words that are in two texts or more, and how rare each is (IDF)."""
    hashes, counts = np.unique(np.concatenate(words), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(COMMON_WORDS, (counts > 1).sum())])
    rarity = 1 + np.log((1 + len(words)) / (1 + counts[kept]))
    return {"words": hashes[kept], "rarity": rarity.astype(np.float32)}


def _inputs(vectors: Array, words: Sequence[Array], numbers: Numbers) -> Array:
    """Returns each text's standardised vector, beside which of the common words it has."""
    hashes = np.concatenate(words)
    rows = np.repeat(np.arange(len(words)), list(map(len, words)))
    is_common = np.isin(hashes, numbers["words"])
    has_word = np.zeros((len(words), len(numbers["words"])), bool)
    has_word[rows[is_common], np.searchsorted(numbers["words"], hashes[is_common])] = True
    by_words = WORDS_WEIGHT * unit_length(has_word * numbers["rarity"])
    return np.hstack([(vectors - numbers["mean"]) / numbers["scale"], by_words])


def fit(
    vectors: Array, words: Sequence[Array], choices: Sequence[Choice], output: Output
) -> Numbers:
    """Returns a column of weights and a bias for each label, and what prepares their inputs."""
    has_label = np.zeros((len(choices), len(output.labels)), bool)
    for row, choice in enumerate(choices):
        has_label[row, list(choice)] = True
    # Models differ in their states' scale, and some have a few huge dimensions.
    scale = (vectors.std(axis=0) + 1e-4) * np.float32(np.sqrt(vectors.shape[1]))
    numbers = {"mean": vectors.mean(axis=0), "scale": scale, **_common_words(words)}
    inputs = _inputs(vectors, words, numbers)
    weights = np.zeros((inputs.shape[1], len(output.labels)), np.float32)
    bias = np.where(has_label.all(axis=0), -NEVER, NEVER).astype(np.float32)
    varies = has_label.any(axis=0) & ~has_label.all(axis=0)
    if varies.any():
        regression = _one_label if output.kind == "label" else _each_label
        weights[:, varies], bias[varies] = regression(inputs, has_label[:, varies])
    return numbers | {"weights": weights, "bias": bias}


def _one_label(vectors: Array, has_label: Array) -> tuple[Array, Array]:
    from sklearn.linear_model import LogisticRegression  # Late, as answering does not need it.

    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=MOST_STEPS, tol=_tolerance(vectors))
    model.fit(vectors, has_label.argmax(axis=1))
    if has_label.shape[1] == 2:  # It then scores the second label against the first.
        return model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
    return model.coef_.T, model.intercept_


def _each_label(vectors: Array, has_label: Array) -> tuple[Array, Array]:
    """A network with no hidden layer is a regression for each label, all fitted at once."""
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        hidden_layer_sizes=(),
        solver="lbfgs",
        alpha=1 / INVERSE_PENALTY,
        max_iter=MOST_STEPS,
        tol=_tolerance(vectors),
        random_state=0,
    )
    model.fit(vectors, has_label if has_label.shape[1] > 1 else has_label[:, 0])
    return model.coefs_[0], model.intercepts_[0]


def _tolerance(vectors: Array) -> float:
    """The gradient is a mean over the rows, so with many rows the usual bound stops too soon."""
    return min(1e-4, 0.05 / len(vectors))


def guess(vectors: Array, words: Sequence[Array], numbers: Numbers, output: Output) -> list[Guess]:
    scores = (
        _inputs(vectors, words, numbers).astype(np.float64) @ numbers["weights"] + numbers["bias"]
    )
    if output.kind == "labels":
        return [_likeliest_sets(chances, output.may_be_empty) for chances in expit(scores)]
    chances = softmax(scores, axis=1)
    ranked = np.argsort(-chances, axis=1, kind="stable")[:, :2].tolist()
    return [
        Guess(order[:1], float(chances[row, order[0]]), order[1:] or None)
        for row, order in enumerate(ranked)
    ]


def _likeliest_sets(chances: Array, may_be_empty: bool) -> Guess:
    """Returns the two likeliest sets of labels, given the chance of each label by itself."""
    likely = set(np.flatnonzero(chances > 0.5).tolist())
    closest = np.argsort(abs(chances - 0.5), kind="stable")[:2].tolist()
    changes = [set(), *({label} for label in closest), set(closest)]
    sets = [sorted(likely ^ change) for change in changes if may_be_empty or likely ^ change]
    best = np.where(np.isin(np.arange(len(chances)), sets[0]), chances, 1 - chances).prod()
    possible = 1 if may_be_empty else max(1 - (1 - chances).prod(), best, 1e-12)
    return Guess(sets[0], float(best / possible), sets[1] if len(sets) > 1 else None)
