"""Which labelled rows a model learns from, and which it is scored on.

A row's side follows from a hash of its text. So rows with the same text stay on one side, and
rows that are added later move no others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from assistants.learning.folds import text_key
from common.digests import digest
from scoring.case import Case
from scoring.words import standard_spelling

HELD_OUT_EVERY = 5  # One row in so many.
# With fewer rows, too few would be held out to tell a score, and the model would miss them.
FEWEST_TO_HOLD_OUT = 1000


@lru_cache(maxsize=2**16)  # A page splits the same rows at each redraw.
def _hash_of(text: str) -> int:
    """Returns a number that is the same for texts that count as duplicates."""
    return int(digest("held out", text_key(text)), 16)


@dataclass(frozen=True)
class Split:
    """A set's rows, and the indexes of those on each side. Each text counts once."""

    rows: tuple[Case, ...]
    learned: tuple[int, ...]
    scored: tuple[int, ...]
    # If so, all are learned from, and each is scored by a model that learned without it.
    is_cross_validated: bool

    @classmethod
    def of(cls, rows: Sequence[Case], examples: Iterable[tuple[str, str]] = ()) -> "Split":
        """Splits the labelled rows. One that is among a prompt's examples is never scored."""
        hashes = {index: _hash_of(rows[index].prompt) for index in _one_for_each_text(rows)}
        shown = {standard_spelling(question) for question, _ in examples}
        is_cross_validated = len(hashes) < FEWEST_TO_HOLD_OUT
        scored = {
            index
            for index, hashed in hashes.items()
            if is_cross_validated or hashed % HELD_OUT_EVERY == 0
            if not (shown and standard_spelling(rows[index].prompt) in shown)
        }
        learned = hashes.keys() if is_cross_validated else hashes.keys() - scored
        return cls(tuple(rows), tuple(sorted(learned)), tuple(sorted(scored)), is_cross_validated)

    @cached_property
    def to_learn(self) -> tuple[Case, ...]:
        return tuple(self.rows[index] for index in self.learned)

    @cached_property
    def to_score(self) -> tuple[Case, ...]:
        return tuple(self.rows[index] for index in self.scored)

    @property
    def unlabelled(self) -> int:
        return sum(not row.check for row in self.rows)

    @property
    def repeated(self) -> int:
        """How many rows are left out, as another has their text."""
        return len(self.rows) - self.unlabelled - len({*self.learned, *self.scored})


def _one_for_each_text(rows: Sequence[Case]) -> list[int]:
    """Picks among the labelled rows with one text, as copies would only make a score look surer.

    It takes the commonest answer. In a tie the later wins, as it may be a correction.
    """
    copies = defaultdict(list)
    for index, row in enumerate(rows):
        if row.check:
            copies[_hash_of(row.prompt)].append(index)

    def pick(indexes: list[int]) -> int:
        counts = Counter(rows[index].expected for index in indexes)
        answer = max((rows[index].expected for index in reversed(indexes)), key=counts.__getitem__)
        return next(index for index in indexes if rows[index].expected == answer)

    return [pick(indexes) if len(indexes) > 1 else indexes[0] for indexes in copies.values()]


def in_sample_order(cases: Sequence[Case]) -> list[int]:
    """Returns the rows' indexes in an order in which the first few are a fair sample."""
    return sorted(range(len(cases)), key=lambda index: _hash_of(cases[index].prompt))
