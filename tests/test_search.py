"""The verdict's search over variants, and what follows from its winner."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from access.roles import User
from backends.variant import Variant
from common.errors import UserError
from common.jobs import Job
from common.units import MB
from compare.evaluation import capacity
from compare.evaluation.capacity import Capacity
from compare.evaluation.saving import save_scored
from compare.evaluation.store import EvaluationStore
from compare.reports import exports, sentences
from compare.speed.cells import Limits
from compare.verdict.advice import larger_model
from compare.verdict.needs import Needs
from compare.verdict.search import SMALLER, Search
from scoring.statistics import Rate
from tests.evaluating import begin, numbered, spec_for, verdict_on
from tests.speed import made_round
from ui.choose.report import report

EVERY = ("large", "small", "medium")
NEEDS = Needs(0.5, tokens_per_s=15)  # Medium writes 10, and 20 at 8 bits.


def searched(workspace, needs=NEEDS, models=EVERY, **more):
    spec = replace(spec_for(workspace, numbered(40), models, needs), search=True, **more)
    run = begin(workspace, spec)
    assert run.job.wait(120) and run.result.problem is None
    return verdict_on(workspace, workspace.evaluations.store.evaluations.get(run.result.id), needs)


def knowing(workspace, **known):
    """By model, or by model and precision."""
    workspace.backend.knows = lambda self: known.get(
        f"{self.source}_{self.precision}", known.get(self.source, ())
    )


def work_done(verdict):
    return {
        assessment.variant.label: (bool(assessment.speed), len(assessment.card.answered))
        for assessment in verdict.assessments
    }


def test_a_model_that_is_only_too_slow_wins_with_fewer_bits(varied):
    knowing(varied, medium=range(36), medium_q8_0=range(1, 38), large=range(40))
    verdict = searched(varied)
    assert (
        str(sentences.headline(verdict))
        == "Run medium, 8-bit, the smallest model that meets every need."
    )
    done = work_done(verdict)
    assert 21 <= done.pop("small")[1] < 30  # It stops at 21 wrong, with some still under way.
    assert done == {"medium": (True, 40), "medium, 8-bit": (True, 40), "large": (False, 0)}
    printed = exports.document(verdict)
    assert printed["status"] == "finished" and printed["verdict"]["engine"]["precision"] == "q8_0"
    assert (printed["verdict"]["fixed"], printed["verdict"]["broken"]) == ([37, 38], [1])
    assert {row["label"]: row["skipped"] for row in printed["summary"] if row["skipped"]} == {
        "large": "Skipped, as a smaller model meets every need.",
        "small": "Stopped early, as it could no longer reach the pass rate.",
    }
    page = report(verdict, list(EVERY), "Ask <Kim>").decode()
    assert "precision=q8_0" in page and "Ask &lt;Kim&gt;" in page and "Licence: not stated" in page
    assert "unfinished" not in page


def test_making_a_search_changes_none_of_its_assessments(varied):
    knowing(varied, small=range(40))
    verdict = searched(varied, Needs(0.5), ["small", "large"])
    fresh = [replace(assessment, skipped=None) for assessment in verdict.assessments]
    assert Search(fresh, verdict.needs).skipped["large"] == SMALLER
    assert [assessment.skipped for assessment in fresh] == [None, None]


def test_a_measurement_that_stays_missing_is_given_up(varied, monkeypatch):
    monkeypatch.setattr(EvaluationStore, "find_speed_test", lambda *_: None)
    verdict = searched(varied, models=["small"])
    assert str(verdict.assessments[0].problem) == "It could not be measured."
    assert verdict.evidence.evaluation.status == "failed"


def test_no_precision_borrows_anothers_pass_rate(varied):
    knowing(varied, medium=range(40), medium_q8_0=range(5), medium_q4_0=range(40))
    verdict = searched(varied, models=["medium"])
    assert verdict.winner is None and "medium, 4-bit fast" not in work_done(verdict)


def test_a_variant_is_timed_before_it_is_scored_and_a_hopeless_one_is_not_even_timed(varied):
    knowing(varied, medium=range(40))
    done = work_done(searched(varied, Needs(0.5, tokens_per_s=25), ["medium"]))
    assert done == {
        "medium": (True, 40),
        "medium, 8-bit": (True, 0),
        "medium, 4-bit fast": (True, 40),
    }
    verdict = searched(varied, Needs(0.5, tokens_per_s=25), ["large"])
    assert not any(timed for timed, _ in list(work_done(verdict).values())[1:])
    assert verdict.nearest.variant.id == "large" and not verdict.provisional


def test_the_rest_can_be_finished_and_nothing_is_measured_twice(varied):
    knowing(varied, medium=range(40), large=range(40))
    searched(varied)
    before = len(varied.backend.requests)
    assert searched(varied).search.rest() and len(varied.backend.requests) == before
    verdict = searched(varied, in_full=True)
    assert set(work_done(verdict).values()) == {(True, 40)} and verdict.search.rest() is None
    asked = Counter(
        (model, r.messages[-1]["content"])
        for model, r in varied.backend.requests
        if not r.measuring
    )
    assert max(count for (model, _), count in asked.items() if model != "medium") == 1


def test_one_that_does_not_fit_is_tried_with_fewer_bits(varied, monkeypatch):
    monkeypatch.setattr(varied.registry, "capacity", lambda: 45 * MB)
    knowing(varied, medium=range(40))
    verdict = searched(varied, Needs(0.5), ["medium"])
    assert (verdict.winner.variant.precision, verdict.evidence.evaluation.status) == (
        "q8_0",
        "finished",
    )


def test_an_alternative_that_cannot_load_is_passed_over(varied):
    def load(self, job, room):
        if self.precision == "q8_0":
            raise UserError("The engine fell over.")

    knowing(varied, medium=range(40))
    varied.backend.load = load
    verdict = searched(varied, models=["medium"])
    assert verdict.winner.variant.precision == "q4_0" and not verdict.provisional
    assert "fell over" in " ".join(map(str, sentences.outcomes(verdict)))


def test_when_none_qualifies_a_larger_one_that_fits_is_named(varied):
    knowing(varied, small=range(10))
    verdict = searched(varied, models=["small"])
    assert "accept 25% right answers" in str(sentences.headline(verdict))
    said = larger_model(
        verdict, varied.catalog(), lambda entry: varied.registry.preview(entry, Job())
    )
    assert str(said) == "The next larger model that fits this machine is medium."


@pytest.mark.parametrize("models", [2, 8, 20])
def test_the_luckiest_of_equal_models_is_seldom_called_sure(models):
    """All are a hair under the need of 60%."""
    chance, sure, naive = random.Random(models), 0, 0
    for _ in range(1000):
        best = Rate(max(sum(chance.random() < 0.595 for _ in range(50)) for _ in range(models)), 50)
        sure, naive = sure + (best.lower_bound(models) >= 0.6), naive + (best.interval[0] >= 0.6)
    assert sure <= 50 and (naive > 100) == (models > 2)


def test_a_whole_answer_has_the_length_of_the_models_own(varied):
    knowing(varied, medium=range(40))
    verdict = searched(varied, Needs(0.5, answer_s=0.8), ["medium"])
    own, faster = (assessment.figures["answer_s"].value for assessment in verdict.assessments)
    assert (own, faster) == pytest.approx((0.1 + 10 / 10, 0.1 + 10 / 20), abs=0.02)
    found = Capacity.of(verdict.winner)
    assert found.per_hour == pytest.approx(6000, rel=0.03)
    assert found.colleagues(10) == pytest.approx(500, rel=0.03)


def test_a_short_answer_can_be_judged_by_when_it_is_whole():
    (record,) = made_round("a", (20, 4, 1), wait=0.5, pace=3).records
    assert [Limits(answer_s=s).keeps_pace(record) for s in (None, 1, 2)] == [False, False, True]


@pytest.mark.parametrize(("pace", "confirmed"), [(2000, True), (5, False)])
def test_random_arrivals_confirm_the_capacity_or_do_not(varied, monkeypatch, pace, confirmed):
    monkeypatch.setattr(capacity, "MOST_ARRIVALS", 12)
    knowing(varied, small=range(40))
    varied.backend.pace = lambda _: 2000
    verdict = searched(varied, Needs(0.5, tokens_per_s=1, users=8), ["small"])
    varied.backend.pace = lambda _: pace
    run = varied.runner.start(varied.evaluations.arrivals(verdict, varied.catalog(), "local"))
    assert run.job.wait(60)
    found = Capacity.of(verdict.winner)
    stored = varied.speed_tests.store.arrivals(found.key)
    assert found.tested(stored, verdict.needs)[0] == confirmed
    assert len({record.prompt for record in stored.rounds[0].records}) == 12
    varied.evaluations.delete(verdict.evidence.evaluation, User())
    assert varied.speed_tests.store.arrivals(found.key) is None


def test_the_winner_is_saved_as_it_was_measured(varied):
    knowing(varied, medium=range(40))
    verdict = searched(varied, models=["medium"])
    card, evaluation = verdict.winner.card, verdict.evidence.evaluation
    save_scored(varied.assistants, "我们的 bot", card, evaluation, varied.catalog(), User())
    saved, winner = Variant.of(varied.assistant_for("我们的 bot").entry), card.variant
    assert (saved.answer_key(), saved.speed_key()) == (winner.answer_key, winner.speed_key)


def test_a_speed_test_that_failed_is_repeated(varied):
    def pace(self):
        raise UserError("The engine fell over.")

    knowing(varied, small=range(40))
    usual, varied.backend.pace = varied.backend.pace, pace
    assert searched(varied, models=["small"]).evidence.evaluation.status == "failed"
    varied.backend.pace = usual
    assert searched(varied, models=["small"]).winner.variant.id == "small"
