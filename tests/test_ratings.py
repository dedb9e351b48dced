"""Ratings against SciPy, and against voters with known tastes."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from compare.votes.ratings import rating_groups
from history.votes import Vote, VotedPair
from tests.simulated_votes import covered, drawn, ratings, simulated, won

POINTS = {"a": 850, "b": 950, "c": 1050, "d": 1150}
SCALE = 400 / np.log(10)


def fitted_by_scipy(votes, imagined_ties):
    """By maximising the likelihood outright. The imagined ties are for each pair that met."""
    wins = np.zeros((4, 4))
    for _, _, first, second, outcome in (pair for vote in votes for pair in vote.pairs):
        i, j, share = "abcd".index(first), "abcd".index(second), 1 if outcome == "first" else 0.5
        wins[i, j] += share
        wins[j, i] += 1 - share
    wins += (wins + wins.T > 0) * imagined_ties / 2

    def cost(x):
        return -(wins * special.log_expit(x[:, None] - x)).sum() + x.sum() ** 2

    return dict(zip("abcd", 1000 + SCALE * optimize.minimize(cost, np.zeros(4)).x, strict=True))


@pytest.mark.parametrize(
    ("votes", "imagined_ties", "within"),
    [
        (simulated(POINTS, 60, Random(0), ties=0.2), 3 / 6, 0.01),
        (simulated(POINTS, 40, Random(1), columns=3), 3 / 6, 0.01),
        ([won("a", "b"), won("b", "c"), won("c", "d")] * 300, 1, 0.1),
        (simulated(POINTS, 3000, Random(2), ties=0.2), 0, 0.5),
    ],
    ids=["ties", "three columns", "perfect records in a chain", "plain maximum likelihood"],
)
def test_the_fit_agrees_with_scipy(votes, imagined_ties, within):
    found = {name: rating.value for name, rating in ratings(votes, resamples=2).items()}
    assert found == pytest.approx(fitted_by_scipy(votes, imagined_ties), abs=within)


@pytest.mark.parametrize(("wins", "losses"), [(7, 5), (30, 10), (10, 0)])
def test_for_two_models_the_interval_is_jeffreys(wins, losses):
    rating = ratings([won("a", "b")] * wins + [won("b", "a")] * losses)["a"]
    shares = special.expit(2 * (np.array([rating.low, rating.high]) - 1000) / SCALE)
    quantiles = stats.beta.cdf(shares, wins + 0.5, losses + 0.5)
    assert quantiles == pytest.approx([0.025, 0.975], abs=0.012)


@pytest.mark.parametrize("columns", [2, 3, 4])
def test_the_order_is_recovered(columns):
    fits = [ratings(simulated(POINTS, 1000, Random(n), columns), resamples=2) for n in range(10)]
    assert [list(fit) for fit in fits] == [["d", "c", "b", "a"]] * 10
    means = {name: np.mean([fit[name].value for fit in fits]) for name in POINTS}
    assert means == pytest.approx(POINTS, abs=15)  # About three standard errors.


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "ties"), [(2, 0.2), (4, 0)])
def test_intervals_cover_about_as_often_as_they_claim(columns, ties):
    random, hits = Random(0), []
    for _ in range(80):
        votes = simulated(POINTS, 100, random, columns, ties)
        hits += covered(POINTS, ratings(votes, resamples=200))
    assert len(hits) == 320 and 0.91 <= np.mean(hits) <= 0.98


def test_a_lead_is_called_only_when_it_is_clear():
    (close,) = rating_groups([won("a", "b")] * 7 + [won("b", "a")] * 5 + [won("b", "c")] * 20)
    (clear,) = rating_groups([won("a", "b")] * 18 + [won("b", "a")] * 2)
    (level,) = rating_groups([drawn("a", "b", outcome="neither")] * 10)
    assert (close.close_to_first, clear.close_to_first) == (["b"], [])
    assert len(level.close_to_first) == 1
    assert [row.rating.value for row in level.rows] == pytest.approx([1000, 1000])


def test_too_few_votes_give_counts_and_no_rating():
    votes = [won("a", "b")] * 8 + [drawn("a", "b")]
    assert ratings(votes) == {}
    (group,) = rating_groups([*votes, won("c", "a", "b")])
    assert [(s.variant, s.tally, bool(s.rating)) for s in group.rows] == [
        ("a", Counter(won=8, tie=1, lost=1), True),
        ("b", Counter(lost=9, tie=1), True),
        ("c", Counter(won=1), False),
    ]


def test_models_that_never_met_are_not_compared():
    large, small = rating_groups(
        [won("x", "y"), *[won("a", "b"), won("c", "b")] * 2, won("z", "z")]
    )
    assert {row.variant for row in large.rows} == set("abc")
    assert {row.variant for row in small.rows} == set("xy")
    assert (large.never_met, small.never_met) == ([("a", "c")], [])


NAMES, OUTCOMES = st.sampled_from("abcde"), st.sampled_from(["first", "second", "tie", "neither"])


@settings(max_examples=40)
@given(st.lists(st.tuples(NAMES, NAMES, OUTCOMES, st.integers(1, 30)), max_size=8))
def test_any_votes_give_finite_ratings_whatever_their_order_and_sides(votes):
    other_side = {"first": "second", "second": "first"}
    cast = [
        Vote(True, [VotedPair("1", "2", *vote)]) for *vote, times in votes for _ in range(times)
    ]
    mirrored = [
        Vote(True, [VotedPair("1", "2", p.second, p.first, other_side.get(p.outcome, p.outcome))])
        for (_, (p,)) in reversed(cast)
    ]
    found = rating_groups(cast, resamples=20)
    assert found == rating_groups(mirrored, resamples=20)
    for group in found:
        rated = [row.rating for row in group.rows if row.rating]
        assert np.isfinite([list(vars(rating).values()) for rating in rated]).all()
        assert sum(rating.value for rating in rated) == pytest.approx(1000 * len(rated))
