"""Voters who follow known strengths, given as rating points."""

from itertools import combinations

from compare.votes.ratings import AVERAGE, leagues
from history.votes import Ballot, Pair


def won(winner, *losers):
    return Ballot(True, [Pair("1", "2", winner, loser, "first") for loser in losers])


def drawn(*names, outcome="tie"):
    return Ballot(True, [Pair("1", "2", *pair, outcome) for pair in combinations(names, 2)])


def simulated(points, votes, random, columns=2, ties=0.0):
    """Ties come out of both sides' wins alike, so a tie being half a win keeps the strengths."""
    ballots = []
    for _ in range(votes):
        shown = random.sample(list(points), columns)
        odds = [10 ** (points[name] / 400) for name in shown]
        chances = [odd / sum(odds) - ties / columns for odd in odds]
        assert min(chances) >= 0
        best = random.choices([*shown, None], [*chances, ties])[0]
        ballots.append(won(best, *sorted(set(shown) - {best})) if best else drawn(*shown))
    return ballots


def ratings(ballots, **options):
    """Of the largest league, best first."""
    standings = leagues(ballots, **options)[0].standings
    return {one.contestant: one.rating for one in standings if one.rating}


def covered(points, found):
    """For each rating, whether its interval holds the truth."""
    shift = AVERAGE - sum(points[name] for name in found) / max(1, len(found))
    return [rating.low <= points[name] + shift <= rating.high for name, rating in found.items()]
