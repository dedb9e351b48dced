"""The Bradley-Terry fit of votes, and its bootstrap. docs/votes.md has the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from history.votes import PairOutcome

POINTS_FOR_TEN_TO_ONE = 400  # A lead of this many points wins ten times for each loss.


class Match(NamedTuple):
    """What a vote says of two variants. A winner is always the first."""

    first: str
    second: str
    outcome: PairOutcome


class EqualVotes(NamedTuple):
    """The votes that said just the same. Each is one match, or several if it had more answers."""

    matches: tuple[Match, ...]
    number: int


def fitted_points(
    variants: list[str],
    pairs_that_met: Sequence[tuple[str, str]],
    votes: Sequence[EqualVotes],
    resamples: int,
) -> NDArray[np.float64]:
    """Returns a column of points for each variant.

    The first row is from the votes as they were cast, and each further row from a resample.
    """
    import evalica  # Imported late, as it brings pandas and SciPy.

    # Each pair that met, in both orders: as a winner and a loser.
    pairings = [*pairs_that_met, *((second, first) for first, second in pairs_that_met)]
    vote_places, pairing_places, shares = _shares_of_wins(votes, pairings)
    counts = np.array([equal.number for equal in votes], dtype=float)
    # A perfect record has no finite fit, and evalica then rates everyone the same. So imagined
    # ties are added, one for each variant but the first, spread over the pairs that met.
    imagined_wins = np.full(len(pairings), (len(variants) - 1) / len(pairings))

    # evalica is several times faster with numbers than with names.
    winners, losers = np.array([list(map(variants.index, pairing)) for pairing in pairings]).T
    _, _, index = evalica.indexing(range(len(variants)), [])
    first_always_wins = [evalica.Winner.X] * len(pairings)

    def fit(weights: NDArray[np.float64], imagined: NDArray[np.float64]) -> NDArray[np.float64]:
        real_wins = np.bincount(pairing_places, weights[vote_places] * shares, len(pairings))
        wins = (real_wins + imagined.clip(1e-6)).tolist()
        result = evalica.bradley_terry(winners, losers, first_always_wins, index, wins, limit=2000)
        strengths = result.scores.to_numpy()[np.argsort(result.scores.index.to_numpy())]
        return np.asarray(POINTS_FOR_TEN_TO_ONE * np.log10(strengths))

    # Votes get random weights, and are not redrawn. Redrawing could part the group, and would give
    # ten wins out of ten an interval of no width. The votes seed it, so a reload changes nothing.
    random_weights = np.random.default_rng(counts.astype(int)).gamma
    resampled = [
        fit(random_weights(counts), random_weights(imagined_wins)) for _ in range(resamples)
    ]
    return np.array([fit(counts, imagined_wins), *resampled])


def _shares_of_wins(
    votes: Sequence[EqualVotes], pairings: list[tuple[str, str]]
) -> tuple[NDArray[np.int_], NDArray[np.int_], NDArray[np.float64]]:
    """Lists which vote gives which pairing what share of a win, as three arrays of one length.

    A vote and a pairing are given by their places. A draw is half a win for each side.
    """
    place_of = {pairing: place for place, pairing in enumerate(pairings)}
    vote_places, pairing_places, shares = [], [], []
    for vote_place, equal in enumerate(votes):
        for first, second, outcome in equal.matches:
            share_of_first = 1 if outcome == "first" else 0.5
            vote_places += [vote_place, vote_place]
            pairing_places += [place_of[first, second], place_of[second, first]]
            shares += [share_of_first, 1 - share_of_first]
    return np.array(vote_places), np.array(pairing_places), np.array(shares)
