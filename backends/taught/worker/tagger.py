"""Finding the run of words that is a field's value. It can only copy, so it invents nothing.

For each field, a word has three scores: as a value's first word, as its last, and as any of its
words. A run scores the sum of those, and "no value" has a score too. A softmax over all of them
gives each its probability. Running sums keep the work linear in a text's length.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from backends.taught.answers import Choice, Guess
from backends.taught.words import Span
from backends.taught.worker.states import Array, Numbers, similar_lengths
from backends.taught.worker.word_features import Words

# Where a row has a field's value: each run as its first and last word. Empty if it has no value,
# and None if its value is not in its text, so that nothing can be learned from it.
Places = Sequence[Span] | None

FIRST, LAST, INSIDE, BEFORE, AFTER = range(5)  # The last two score a run's neighbours.
PENALTY = 0.05  # On large weights.
VECTOR_SCALE, CLUE_SCALE = 2.0, 0.5
MOST_STEPS = 60
MOST_CLUE_WEIGHTS = 300_000
WORDS_AT_ONCE = 4096
ENDS_TRIED = 4  # The likeliest first words and last words, from which runs are put together.


class Block:
    """Texts of like length, padded to the same number of words."""

    def __init__(self, rows: list[int], words: Words, wholes: Array, known_clues: Array) -> None:
        self.rows, self.wholes = rows, wholes[rows]
        lengths = np.array([len(words.spans[row]) for row in rows])
        self.is_word = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        vectors = np.concatenate([words.vectors[row] for row in rows], dtype=np.float32)
        self.vectors = VECTOR_SCALE * vectors
        clues = np.concatenate([words.clues[row] for row in rows])
        columns = np.minimum(np.searchsorted(known_clues, clues), len(known_clues) - 1)
        is_known = known_clues[columns] == clues
        values = np.full(is_known.sum(), CLUE_SCALE, np.float32)
        places = np.nonzero(is_known)[0], columns[is_known]
        self.clues = sparse.csr_array((values, places), (len(clues), len(known_clues)))

    def scores(self, numbers: Numbers) -> "Scores":
        fields = len(numbers["none_bias"])
        by_word = np.zeros((*self.is_word.shape, 5, fields))
        by_word[self.is_word] = (self.vectors @ numbers["vectors"]).reshape(-1, 5, fields)
        by_word[self.is_word, :3] += (self.clues @ numbers["clues"]).reshape(-1, 3, fields)
        running = by_word[:, :, INSIDE].cumsum(axis=1)
        first = by_word[:, :, FIRST] - running + by_word[:, :, INSIDE]
        last = by_word[:, :, LAST] + running
        first[:, 1:] += by_word[:, :-1, BEFORE]
        last[:, :-1] += by_word[:, 1:, AFTER]
        first[~self.is_word] = last[~self.is_word] = -np.inf
        return Scores(first, last, self.wholes @ numbers["none"] + numbers["none_bias"])

    def add_gradient(self, slopes: "Scores", gradient: Numbers) -> None:
        """Adds the weights' gradient, given the loss's slope for each of the scores."""
        by_word = np.zeros((*self.is_word.shape, 5, slopes.none.shape[1]), np.float32)
        by_word[:, :, FIRST], by_word[:, :, LAST] = slopes.first, slopes.last
        by_word[:, :, INSIDE] = (slopes.first - slopes.last).cumsum(axis=1) + slopes.last
        by_word[:, :-1, BEFORE], by_word[:, 1:, AFTER] = slopes.first[:, 1:], slopes.last[:, :-1]
        real = by_word[self.is_word].reshape(len(self.vectors), gradient["vectors"].shape[1])
        gradient["vectors"] += self.vectors.T @ real
        gradient["clues"] += self.clues.T @ real[:, : gradient["clues"].shape[1]]
        gradient["none"] += self.wholes.T @ slopes.none.astype(np.float32)
        gradient["none_bias"] += slopes.none.sum(axis=0)


class Scores(NamedTuple):
    """The run from word i to word j scores `first[text, i, field] + last[text, j, field]`."""

    first: Array
    last: Array
    none: Array  # By text and field.

    def chances(self) -> tuple["Scores", Array]:
        """Returns the chance of each first word, last word and none, and their log divisor."""
        ending_at = self.last + np.logaddexp.accumulate(self.first, axis=1)
        starting_at = self.first + np.logaddexp.accumulate(self.last[:, ::-1], axis=1)[:, ::-1]
        total = np.logaddexp(np.logaddexp.reduce(ending_at, axis=1), self.none)
        first, last = np.exp(starting_at - total[:, None]), np.exp(ending_at - total[:, None])
        return Scores(first, last, np.exp(self.none - total)), total


class RightRuns:
    """The right answers for a block's texts."""

    def __init__(self, block: Block, places: Sequence[Sequence[Places]]) -> None:
        by_text = [[of_field[row] for of_field in places] for row in block.rows]
        self._is_known = np.array([[runs is not None for runs in text] for text in by_text])
        self._is_empty = np.array([[not runs for runs in text] for text in by_text])
        found = [
            (text, field, *run)
            for text, of_text in enumerate(by_text)
            for field, runs in enumerate(of_text)
            for run in runs or ()
        ]
        self._runs = np.array(found, int).reshape(-1, 4).T

    def loss(self, scores: Scores) -> tuple[float, Scores]:
        """Returns the log loss and its slopes. Any run that spells the right value is right."""
        text, field, first, last = self._runs
        slopes, total = scores.chances()
        run_scores = scores.first[text, first, field] + scores.last[text, last, field]
        right = np.where(self._is_empty, scores.none, -np.inf)
        np.logaddexp.at(right, (text, field), run_scores)
        shares = np.exp(run_scores - right[text, field])
        np.subtract.at(slopes.first, (text, first, field), shares)
        np.subtract.at(slopes.last, (text, last, field), shares)
        known = self._is_known
        none = (slopes.none - self._is_empty) * known
        masked = Scores(slopes.first * known[:, None], slopes.last * known[:, None], none)
        return float((total - right)[known].sum()), masked


def _blocks(words: Words, wholes: Array, known_clues: Array) -> list[Block]:
    groups = similar_lengths([len(spans) for spans in words.spans], WORDS_AT_ONCE)
    return [Block(rows, words, wholes, known_clues) for rows in groups]


def _common_clues(words: Words, most: int) -> Array:
    """Returns the hashes of the commonest clues that came more than once, in order."""
    clues, counts = np.unique(np.concatenate(words.clues), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: min(most, (counts > 1).sum())]
    return np.union1d(clues[commonest], np.zeros(1, np.uint32))  # So that it is never empty.


def fit(words: Words, wholes: Array, places: Sequence[Sequence[Places]]) -> Numbers:
    """Learns all the fields' weights. `places` is by field, and then by text."""
    fields = len(places)
    known_clues = _common_clues(words, MOST_CLUE_WEIGHTS // (3 * fields))
    blocks = [(block, RightRuns(block, places)) for block in _blocks(words, wholes, known_clues)]
    shapes = {
        "vectors": (words.vectors[0].shape[1], 5 * fields),
        "clues": (len(known_clues), 3 * fields),
        "none": (wholes.shape[1], fields),
        "none_bias": (fields,),
    }
    ends = np.cumsum([np.prod(shape) for shape in shapes.values()])

    def by_name(flat: Array) -> Numbers:
        parts = zip(shapes.items(), np.split(flat, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        loss, gradient = PENALTY * float(flat @ flat) / 2, PENALTY * flat
        numbers, gradients = by_name(flat.astype(np.float32)), by_name(gradient)
        for block, targets in blocks:
            block_loss, slopes = targets.loss(block.scores(numbers))
            block.add_gradient(slopes, gradients)
            loss += block_loss
        return loss, gradient

    options = {"maxiter": MOST_STEPS, "ftol": 1e-3, "maxcor": 6}
    start = np.zeros(ends[-1])
    found = optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
    )
    return by_name(found.x.astype(np.float32)) | {"known_clues": known_clues}


def guess(words: Words, wholes: Array, numbers: Numbers) -> list[list[Guess]]:
    """Returns the guesses by field, and then by text."""
    guesses: dict[int, list[Guess]] = {}
    for block in _blocks(words, wholes, numbers["known_clues"]):
        for row, by_field in zip(block.rows, _likely_runs(block.scores(numbers)), strict=True):
            guesses[row] = [_best(runs, words.texts[row], words.spans[row]) for runs in by_field]
    by_text = [guesses[row] for row in range(len(guesses))]
    return [list(of_field) for of_field in zip(*by_text, strict=True)]


def _likely_runs(scores: Scores) -> list[list[list[list[float]]]]:
    """Returns, by text and field, the likeliest few of (chance, first word, last word).

    "No value" has -1 for its words.
    """
    chances, total = scores.chances()
    firsts = np.argsort(-chances.first, axis=1, kind="stable")[:, :ENDS_TRIED]
    lasts = np.argsort(-chances.last, axis=1, kind="stable")[:, :ENDS_TRIED]
    tried = firsts.shape[1]
    firsts, lasts = np.repeat(firsts, tried, axis=1), np.tile(lasts, (1, tried, 1))
    sums = np.take_along_axis(scores.first, firsts, 1) + np.take_along_axis(scores.last, lasts, 1)
    run_chances = np.exp(np.where(firsts <= lasts, sums - total[:, None], -np.inf))
    nowhere = np.full_like(total, -1)
    none = np.stack([chances.none, nowhere, nowhere], axis=-1)[:, None]
    runs = np.concatenate([none, np.stack([run_chances, firsts, lasts], axis=-1)], axis=1)
    order = np.argsort(-runs[..., :1], axis=1, kind="stable")[:, :ENDS_TRIED]
    return list(np.take_along_axis(runs, order, 1).transpose(0, 2, 1, 3).tolist())


def _best(runs: list[list[float]], text: str, spans: Sequence[Span]) -> Guess:
    """Returns the two likeliest values. Runs that spell the same value add up."""
    chances: dict[str, float] = {}
    choices: dict[str, Choice] = {}
    for chance, first, last in runs:
        if chance > 0:
            choice = (spans[int(first)][0], spans[int(last)][1]) if first >= 0 else ()
            value = text[choice[0] : choice[1]].casefold() if choice else ""
            chances[value] = chances.get(value, 0) + chance
            choices.setdefault(value, choice)
    best, *others = sorted(chances, key=lambda value: -chances[value])
    return Guess(choices[best], chances[best], choices[others[0]] if others else None)
