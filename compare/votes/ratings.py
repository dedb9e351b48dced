"""Bradley-Terry ratings from votes, with bootstrap intervals. docs/votes.md has the method."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from history.votes import Outcome, Vote

ENOUGH_VOTES = 10
RESAMPLES = 1000
CONFIDENCE = 0.95
AVERAGE, POINTS_FOR_TEN_TO_ONE = 1000, 400

Outcomes = tuple[tuple[str, str, Outcome], ...]  # Of one vote: variant, variant, outcome.


@dataclass(frozen=True)
class Rating:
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
    close_to_first: list[str]  # The rated that the votes do not yet put behind the first.
    never_met: list[tuple[str, str]]


def rating_groups(votes: Iterable[Vote], resamples: int = RESAMPLES) -> list[RatingGroup]:
    """The largest first. A variant's votes against itself count for nothing."""
    kinds = Counter(filter(None, map(_outcomes, votes)))
    group_of: dict[str, frozenset[str]] = {}
    for outcomes in kinds:
        met = {name for pair in outcomes for name in pair[:2]}
        group = frozenset(met.union(*(group_of.get(name, ()) for name in met)))
        group_of |= dict.fromkeys(group, group)
    grouped = defaultdict(list)
    for outcomes, count in sorted(kinds.items()):
        grouped[group_of[outcomes[0][0]]].append((outcomes, count))
    by_size = sorted(grouped.values(), key=lambda kinds: -sum(count for _, count in kinds))
    return [_group(tuple(kinds), resamples) for kinds in by_size]


def _outcomes(vote: Vote) -> Outcomes:
    """With each winner first, so that equal votes look equal."""
    found: list[tuple[str, str, Outcome]] = []
    for _, _, first, second, outcome in vote.pairs:
        if first == second:
            continue
        if outcome == "second":
            found.append((second, first, "first"))
        elif outcome == "first":
            found.append((first, second, outcome))
        else:
            found.append((min(first, second), max(first, second), outcome))
    return tuple(sorted(found))


@lru_cache(maxsize=32)  # Every click on the page asks again.
def _group(kinds: tuple[tuple[Outcomes, int], ...], resamples: int) -> RatingGroup:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for outcomes, count in kinds:
        results = {}
        for first, second, outcome in outcomes:
            decisive = outcome == "first"
            results[first], results[second] = ("won", "lost") if decisive else (outcome, outcome)
        for name, result in results.items():
            tallies[name][result] += count
    names = sorted(tallies)
    met = sorted({(min(a, b), max(a, b)) for outcomes, _ in kinds for a, b, _ in outcomes})
    rated = [name for name in names if tallies[name].total() >= ENOUGH_VOTES]
    ratings, close = {}, []
    if len(rated) > 1:
        points = _fits(names, met, kinds, resamples)[:, list(map(names.index, rated))]
        points += AVERAGE - points.mean(axis=1, keepdims=True)
        fitted, resampled, tail = points[0], points[1:], (1 - CONFIDENCE) / 2
        bounds = np.quantile(resampled, (tail, 1 - tail), axis=0)
        ratings = dict(zip(rated, map(Rating, fitted.tolist(), *bounds.tolist()), strict=True))
        best = int(fitted.argmax())
        lead = np.quantile(resampled[:, [best]] - resampled, tail, axis=0)
        close = [rated[n] for n in np.argsort(-fitted) if n != best and lead[n] <= 0]
    rows = [RatingRow(name, tallies[name], ratings.get(name)) for name in names]
    rows.sort(key=lambda s: (0, -s.rating.value) if s.rating else (1, -s.tally.total()))
    return RatingGroup(rows, close, sorted(set(combinations(names, 2)) - set(met)))


def _fits(
    names: list[str],
    met: Sequence[tuple[str, str]],
    kinds: Sequence[tuple[Outcomes, int]],
    resamples: int,
) -> NDArray[np.float64]:
    """Everyone's points: in the first row from the votes as cast, then from each resample."""
    import evalica  # Late, as it brings pandas and SciPy.

    pairings = [*met, *((b, a) for a, b in met)]  # Each as winner and loser.
    place = {pairing: n for n, pairing in enumerate(pairings)}
    shares = []  # Which kind of vote gives which pairing how much.
    for kind, (outcomes, _) in enumerate(kinds):
        for first, second, outcome in outcomes:
            share = 1 if outcome == "first" else 0.5
            shares += [(kind, place[first, second], share), (kind, place[second, first], 1 - share)]
    of_kind, to_pairing, amount = map(np.array, zip(*shares, strict=True))
    counts = np.array([count for _, count in kinds], dtype=float)
    # A perfect record has no finite fit, and evalica then rates everyone the same. So imagined
    # ties are added, one for each variant but the first, spread over the pairs that met.
    imagined = np.full(len(pairings), (len(names) - 1) / len(pairings))
    winners, losers = np.array([[names.index(name) for name in pairing] for pairing in pairings]).T
    index = evalica.indexing(range(len(names)), [])[2]  # By number, which is several times faster.
    first_wins = [evalica.Winner.X] * len(pairings)

    def fit(counts: NDArray[np.float64], imagined: NDArray[np.float64]) -> NDArray[np.float64]:
        real = np.bincount(to_pairing, counts[of_kind] * amount, len(pairings))
        wins = (real + imagined.clip(1e-6)).tolist()
        result = evalica.bradley_terry(winners, losers, first_wins, index, wins, limit=2000)
        strengths = result.scores.to_numpy()[np.argsort(result.scores.index.to_numpy())]
        return np.asarray(POINTS_FOR_TEN_TO_ONE * np.log10(strengths))

    # Random weights, not redrawn votes: those could part the group, and would give ten wins
    # out of ten an interval of no width. Seeded by the votes, so a reload changes nothing.
    weigh = np.random.default_rng(counts.astype(int)).gamma
    resampled = (fit(weigh(counts), weigh(imagined)) for _ in range(resamples))
    return np.array([fit(counts, imagined), *resampled])
