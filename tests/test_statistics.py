"""Pass rates and paired tests, against published examples and their own definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from scoring.statistics import PairedTest, Rate


@pytest.mark.parametrize(
    ("passed", "scored", "interval"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0.0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_intervals_are_wilsons_in_newcombes_examples_of_1998(passed, scored, interval):
    assert Rate(passed, scored).interval == pytest.approx(interval, abs=5e-5)


def test_intervals_cover_the_true_rate_about_19_times_in_20():
    intervals = [Rate(passed, 40).interval for passed in range(41)]
    covered = [
        sum(binom.pmf(k, 40, p) for k, (low, high) in enumerate(intervals) if low <= p <= high)
        for p in np.linspace(0.05, 0.95, 19)
    ]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.01)


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 30))
def test_the_paired_test_is_mcnemars_exact_one(won, lost, level):
    first = [True] * won + [False] * lost + [True] * level + [None, True]
    second = [False] * won + [True] * lost + [True] * level + [True, None]
    paired_test = PairedTest.of(first, second)
    assert paired_test == PairedTest(won, lost, level)
    assert paired_test.p_value == pytest.approx(
        min(1, 2 * binom.cdf(min(won, lost), won + lost, 0.5))
    )


def test_five_wins_to_none_are_too_close_to_call_and_six_are_not():
    assert PairedTest(5, 0, 100).too_close and not PairedTest(0, 6, 100).too_close


@pytest.mark.parametrize(("passed", "limit"), [(9, 0.8), (7, 0.8), (10, 0.9), (0, 0.1), (5, 0.45)])
def test_the_further_questions_are_just_enough_to_settle_it(passed, limit):
    def spans(tens):
        low, high = Rate(passed * tens, 10 * tens).interval
        return low < limit < high

    total = 10 + Rate(passed, 10).questions_to_settle(limit)
    assert spans(1) and spans((total - 1) // 10) and not spans(-(-total // 10))


def test_no_number_of_questions_settles_a_rate_that_equals_the_limit():
    assert Rate(8, 10).questions_to_settle(0.8) is None
    assert Rate(99, 100).questions_to_settle(0.5) == 0


@pytest.mark.parametrize("scored", [1, 2, 30, 20_000])
def test_the_interval_is_scipys(scored):
    for passed in {0, 1, scored // 3, scored - 1, scored}:
        theirs = binomtest(passed, scored).proportion_ci(0.95, "wilson")
        assert Rate(passed, scored).interval == pytest.approx(tuple(theirs), abs=1e-12)
