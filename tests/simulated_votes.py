"""Voters who follow known strengths, given as rating points."""

from itertools import combinations

from compare.votes.ratings import AVERAGE, rating_groups
from history.votes import Vote, VotedPair


def won(winner, *losers):
    return Vote(True, [VotedPair("1", "2", winner, loser, "first") for loser in losers])


def drawn(*names, outcome="tie"):
    return Vote(True, [VotedPair("1", "2", *pair, outcome) for pair in combinations(names, 2)])


def simulated(points, count, random, columns=2, ties=0.0):
    """Returns random votes by voters who follow these points."""
    # Ties come out of both sides' wins alike, so a tie being half a win keeps the strengths.
    votes = []
    for _ in range(count):
        shown = random.sample(list(points), columns)
        odds = [10 ** (points[name] / 400) for name in shown]
        chances = [odd / sum(odds) - ties / columns for odd in odds]
        assert min(chances) >= 0
        best = random.choices([*shown, None], [*chances, ties])[0]
        votes.append(won(best, *sorted(set(shown) - {best})) if best else drawn(*shown))
    return votes


def ratings(votes, **options):
    """Returns the ratings of the largest group by variant, best first."""
    rows = rating_groups(votes, **options)[0].rows
    return {row.variant: row.rating for row in rows if row.rating}


def covered(points, found):
    """Says for each rating whether its interval holds the truth."""
    shift = AVERAGE - sum(points[name] for name in found) / max(1, len(found))
    return [rating.low <= points[name] + shift <= rating.high for name, rating in found.items()]
