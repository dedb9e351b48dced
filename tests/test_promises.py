"""The promise about unmarked rows, on simulated answers whose true rates are known."""

import numpy as np
import pytest
from scipy.special import expit

from assistants.learning.doubt import decide
from backends.taught.answers import Guess, Guesses
from scoring.promises import calibration, rows_needed, threshold_for

SCORES = np.linspace(0, 1, 2001)
# The chance that an answer is right, by its score.
MODELS = {
    "just short everywhere": lambda score: 0.945 + 0 * score,
    "slowly worse": lambda score: 0.90 + 0.08 * score,
    "good at most rows": lambda score: expit(8 * score - 0.5),
    "wrong when surest": lambda score: np.where(score > 0.8, 0.85, 0.97),
}


def simulated(model, rows, seed):
    random = np.random.default_rng(seed)
    scores = random.random(rows)
    return scores.tolist(), (random.random(rows) < model(scores)).tolist()


@pytest.mark.parametrize("rows", [150, 1500])
@pytest.mark.parametrize("name", MODELS)
def test_the_promise_is_broken_no_more_than_1_time_in_20(name, rows):
    model = MODELS[name]
    thresholds = [threshold_for(*simulated(model, rows, seed), 0.95) for seed in range(200)]
    made = [threshold for threshold in thresholds if threshold is not None]
    assert sum(model(SCORES[threshold <= SCORES]).mean() < 0.95 for threshold in made) <= 10


def test_a_good_model_is_left_most_of_the_rows_that_it_could_have():
    model = MODELS["good at most rows"]
    possible = max(1 - low for low in SCORES if model(SCORES[low <= SCORES]).mean() >= 0.95)
    shares = [1 - threshold_for(*simulated(model, 2000, seed), 0.95) for seed in range(20)]
    assert np.mean(shares) > possible - 0.06


def test_one_sure_mistake_does_not_cost_the_promise():
    assert threshold_for(range(300), [True] * 299 + [False], 0.95) == 0


def test_a_model_that_is_good_at_few_rows_promises_those():
    right = [row >= 800 or row % 2 == 0 for row in range(1000)]
    assert 780 <= threshold_for(range(1000), right, 0.95) <= 800


def test_it_takes_59_right_answers_to_promise_95_percent():
    assert rows_needed(0.95) == 59
    assert threshold_for(range(59), [True] * 59, 0.95) == 0
    assert threshold_for(range(58), [True] * 58, 0.95) is None


def test_equal_scores_stand_or_fall_together():
    assert threshold_for([1.0] * 400, [True] * 300 + [False] * 100, 0.95) is None


def test_a_confidence_is_how_often_such_answers_are_right():
    random = np.random.default_rng(0)
    scores = random.normal(0, 2, 5000)
    right = random.random(5000) < expit(2 * scores + 1)
    assert calibration(scores.tolist(), right.tolist()) == pytest.approx((2, 1), abs=0.2)


@pytest.mark.parametrize(
    ("rows", "sure", "why"),
    [(40, 0.95, "Label at least 23 more"), (500, 1, "No number of rows"), (9, 0.99, "99% right")],
)
def test_where_it_cannot_promise_it_says_why(rows, sure, why):
    guesses = [Guesses([Guess([0], 0.9, [1])], 0.5)] * rows
    decision = decide(guesses, [True] * rows, sure)
    assert decision.promise is None and why in str(decision.no_promise)
