"""What the tagger knows of each word: the model's states, its spelling and its neighbours'."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from backends.taught.sizes import WORDS_SAMPLED
from backends.taught.words import Span, word_spans
from backends.taught.worker.states import Array, Numbers, States

WIDTH = 256  # A word's states are reduced to this many numbers, whatever the model.
WORD, SHAPE, ENDING, LENGTH = range(4)
# Each clue is made of these properties of the words at these distances.
CLUES = (
    *([(WORD, distance)] for distance in (-2, -1, 0, 1, 2)),
    *([(SHAPE, distance)] for distance in (-1, 0, 1)),
    [(ENDING, 0)],
    [(LENGTH, 0)],
    [(WORD, -2), (WORD, -1)],
    [(WORD, -1), (WORD, 0)],
    [(WORD, 0), (WORD, 1)],
    [(WORD, 1), (WORD, 2)],
    [(SHAPE, -1), (SHAPE, 0), (SHAPE, 1)],
)
_REACH = 2


def fit_projection(states: Iterable[States]) -> Numbers:
    """Finds the directions in which the first words' states differ most. It sees no answer."""
    parts, count = [], 0
    for one in states:
        parts.append(one.words)
        if (count := count + len(one.words)) >= WORDS_SAMPLED:
            break
    from sklearn.utils.extmath import randomized_svd  # Late, as answering does not need it.

    sample = np.concatenate(parts, dtype=np.float32)[:WORDS_SAMPLED]
    mean = sample.mean(axis=0)
    sample -= mean
    _, _, directions = randomized_svd(sample, min(WIDTH, *sample.shape), n_iter=2, random_state=0)
    typical_length = np.sqrt(np.square(sample @ directions.T).sum(axis=1).mean())
    return {"mean": mean, "directions": directions.T / max(typical_length, np.float32(1e-6))}


@dataclass(frozen=True)
class Words:
    """The words of some texts. Each list has an item for each text."""

    texts: list[str]
    spans: list[list[Span]]
    vectors: list[Array]  # A row for each word.
    clues: list[Array]  # A row for each word, with a hash for each of `CLUES`.

    @classmethod
    def of(cls, texts: Sequence[str], states: Iterable[States], projection: Numbers) -> "Words":
        spans = list(map(word_spans, texts))
        mean, directions = projection["mean"], projection["directions"]
        vectors = [((one.words - mean) @ directions).astype(np.float16) for one in states]
        return cls(list(texts), spans, vectors, list(map(_clues, texts, spans)))

    def of_rows(self, rows: Iterable[int]) -> "Words":
        return Words(*([items[row] for row in rows] for items in vars(self).values()))


def _clues(text: str, spans: Sequence[Span]) -> Array:
    properties = np.zeros((len(spans) + 2 * _REACH, 4), np.uint32)  # Zeros lie past either end.
    for place, (start, end) in enumerate(spans, _REACH):
        properties[place] = _properties(text[start:end], text[start - 1 : start].isspace())
    clues = np.empty((len(spans), len(CLUES)), np.uint32)
    for number, parts in enumerate(CLUES):
        clues[:, number] = number + 1
        for column, distance in parts:
            clues[:, number] *= np.uint32(0x9E3779B1)
            clues[:, number] ^= properties[_REACH + distance :, column][: len(spans)]
    return clues


@lru_cache(maxsize=2**16)
def _properties(word: str, follows_a_space: bool) -> list[int]:
    """Returns the hashes of the word, its shape, its ending, and its shape with its length."""
    shape = "".join(kind for kind, _ in groupby(map(_kind_of, word)))
    lower = word.casefold()
    spelt = lower, f"{follows_a_space}{shape}", lower[-3:], f"{shape}{min(len(word), 20)}"
    return [zlib.crc32(text.encode(errors="surrogatepass")) for text in spelt]


def _kind_of(character: str) -> str:
    if character.isdigit():
        return "9"
    if character.isalpha():
        return "A" if character.isupper() else "a" if character.islower() else "字"
    return character
