"""Ratings from votes, for each group of variants that can be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from compare.votes.bradley_terry import EqualVotes, Match, fitted_points
from history.votes import Vote

ENOUGH_VOTES = 10  # A variant with fewer gets no rating.
RESAMPLES = 1000
CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
AVERAGE = 1000  # Of the ratings in a group.


@dataclass(frozen=True)
class Rating:
    """A variant's points, with the ends of their interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class RatingRow:
    variant: str
    tally: Counter[str]  # Its votes: won, lost, tie and neither.
    rating: Rating | None  # None with too few votes.


@dataclass(frozen=True)
class RatingGroup:
    """Variants that have met, directly or through others. Only these can be compared."""

    rows: list[RatingRow]  # Best first, and the unrated last.
    close_to_first: list[str]  # The rated variants that are not yet clearly behind the first.
    never_met: list[tuple[str, str]]


def rating_groups(votes: Iterable[Vote], resamples: int = RESAMPLES) -> list[RatingGroup]:
    """Rates each group of variants that have met, and returns the one with most votes first."""
    counts = Counter(matches for matches in map(_matches_in, votes) if matches)
    equal_votes = [EqualVotes(matches, number) for matches, number in sorted(counts.items())]
    groups = _by_group(equal_votes)
    groups.sort(key=lambda group: -sum(equal.number for equal in group))
    return [_rated_group(tuple(group), resamples) for group in groups]


def _matches_in(vote: Vote) -> tuple[Match, ...]:
    """Returns what a vote says, in an order that makes equal votes look equal."""
    matches = []
    for pair in vote.pairs:
        if pair.first == pair.second:  # A variant's vote against itself counts for nothing.
            continue
        if pair.outcome == "first":
            matches.append(Match(pair.first, pair.second, "first"))
        elif pair.outcome == "second":
            matches.append(Match(pair.second, pair.first, "first"))
        else:
            first, second = sorted((pair.first, pair.second))
            matches.append(Match(first, second, pair.outcome))
    return tuple(sorted(matches))


def _by_group(votes: list[EqualVotes]) -> list[list[EqualVotes]]:
    """Splits the votes between the groups of variants that they connect."""
    group_of: dict[str, frozenset[str]] = {}
    for equal in votes:
        variants = {variant for match in equal.matches for variant in (match.first, match.second)}
        merged = frozenset(variants.union(*(group_of.get(variant, ()) for variant in variants)))
        group_of |= dict.fromkeys(merged, merged)
    votes_by_group = defaultdict(list)
    for equal in votes:
        votes_by_group[group_of[equal.matches[0].first]].append(equal)
    return list(votes_by_group.values())


@lru_cache(maxsize=32)  # Every click on the page asks again.
def _rated_group(votes: tuple[EqualVotes, ...], resamples: int) -> RatingGroup:
    tallies = _tallies(votes)
    variants = sorted(tallies)
    pairs_that_met = {
        (min(match.first, match.second), max(match.first, match.second))
        for equal in votes
        for match in equal.matches
    }
    rated = [variant for variant in variants if tallies[variant].total() >= ENOUGH_VOTES]
    ratings, close_to_first = {}, []
    if len(rated) > 1:
        everyones_points = fitted_points(variants, sorted(pairs_that_met), votes, resamples)
        points = everyones_points[:, [variants.index(variant) for variant in rated]]
        points += AVERAGE - points.mean(axis=1, keepdims=True)
        fitted, resampled = points[0], points[1:]
        ratings = dict(zip(rated, _ratings(fitted, resampled), strict=True))
        close_to_first = [rated[place] for place in _close_to_first(fitted, resampled)]
    rows = [RatingRow(variant, tallies[variant], ratings.get(variant)) for variant in variants]
    never_met = sorted(set(combinations(variants, 2)) - pairs_that_met)
    return RatingGroup(sorted(rows, key=_best_first), close_to_first, never_met)


def _tallies(votes: Sequence[EqualVotes]) -> dict[str, Counter[str]]:
    """Counts each variant's results. A vote counts once for it, however many others it beat."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for equal in votes:
        results: dict[str, str] = {}
        for first, second, outcome in equal.matches:
            if outcome == "first":
                results[first], results[second] = "won", "lost"
            else:
                results[first] = results[second] = outcome
        for variant, result in results.items():
            tallies[variant][result] += equal.number
    return tallies


def _ratings(fitted: NDArray[np.float64], resampled: NDArray[np.float64]) -> list[Rating]:
    lows, highs = np.quantile(resampled, (TAIL, 1 - TAIL), axis=0).tolist()
    return [Rating(*points) for points in zip(fitted.tolist(), lows, highs, strict=True)]


def _close_to_first(fitted: NDArray[np.float64], resampled: NDArray[np.float64]) -> list[int]:
    """Returns the indexes of the variants that are not clearly behind the leader, best first."""
    first = int(fitted.argmax())
    least_lead = np.quantile(resampled[:, [first]] - resampled, TAIL, axis=0)
    return [place for place in np.argsort(-fitted) if place != first and least_lead[place] <= 0]


def _best_first(row: RatingRow) -> tuple[int, float]:
    """Sorts the rated by their rating, and after them the unrated by their number of votes."""
    return (0, -row.rating.value) if row.rating else (1, -row.tally.total())
