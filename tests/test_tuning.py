"""Tuning, on scripted variants with known speeds and noise."""

import random

import pytest
import typer

from access.roles import AT_THE_MACHINE, User
from backends.host import activity, machine
from cli import terminal
from cli.tune import tune as tune_command
from common.errors import UserError
from common.jobs import Job
from compare.tuning import search, workloads
from compare.tuning.findings import sentence
from compare.tuning.outcome import Outcome
from compare.tuning.plan import TuningPlan
from compare.tuning.run import TuningRun
from compare.tuning.summary import summary
from history.records import Record
from manage import tuning
from scoring.case import Case
from tests.speed import variants_in_order


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(machine, "placement", lambda _: machine.Placement(4, [0, 1, 2, 3]))


def finish(workspace, run):
    assert workspace.runner.start(run).job.wait(120)
    return Outcome(workspace.speed_tests.store.get_tuning(run.result.id))


def begin(workspace, **plan):
    entry = workspace.catalog().entry("small")
    return TuningRun.new(workspace.speed_tests, entry, TuningPlan("small", **plan), "local")


def tune(workspace, **plan):
    return finish(workspace, begin(workspace, **plan))


def reasons_for_skipping(outcome):
    return [variant.skipped for variant in summary(outcome).variants]


def simulated(costs, seed, noise):
    """Returns the variant whose gain is claimed, or None. Variant 0 is the current one."""
    chance = random.Random(seed)

    def measure(number):
        return costs[number] * chance.lognormvariate(0, noise)

    half = len(costs) // 2
    stages = [lambda _: range(1, half), lambda _: range(half, len(costs))]
    finalists = search.search(0, stages, measure)
    old, *new = ([measure(number) for _ in range(7)] for number in (0, *finalists))
    real = (n for n, own in zip(finalists, new, strict=True) if search.is_real(old, own, len(new)))
    return next(real, None)


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.3])
def test_among_equal_variants_a_gain_is_seldom_claimed(noise):
    assert sum(simulated([1] * 8, seed, noise) is not None for seed in range(400)) <= 400 / 20


def test_the_best_is_found_through_the_noise():
    costs = [1, 0.9, 0.7, 1.4, 2, 0.45, 0.65, 1]
    assert sum(simulated(costs, seed, 0.1) == 5 for seed in range(200)) >= 195


def test_whole_runs_on_equal_variants_claim_a_gain_once_in_twenty_at_most(varied, monkeypatch):
    monkeypatch.setattr(varied.speed_tests.store, "save", lambda _: None)  # Most of a run's time.
    varied.backend.pace, varied.backend.noise = lambda _: 30, 0.1
    reports = []
    for seed in range(20):
        varied.backend.chance = random.Random(seed)
        run = begin(varied)
        run.work(run.job)
        reports.append(summary(Outcome(run.result)))
    assert [report.status for report in reports] == ["finished"] * 20
    assert sum(report.gain is not None for report in reports) <= 1
    for report in reports:
        assert report.current.variant == "small"
        assert report.current.decode_tokens_per_s == pytest.approx(30, rel=0.35)  # For the noise.
        if report.gain is None:
            assert report.sentence == "The current settings are already the best found."
            assert report.best == report.current
        else:
            assert report.best != report.current and report.best.measured_again
            assert report.sentence.startswith(f"{report.best.label}: {report.gain - 1:.0%} faster,")
    # Luck did bring finalists to the second measurement, so that is what turned them down.
    assert sum(any(v.measured_again for v in report.variants[1:]) for report in reports) >= 10


def test_it_finds_engine_threads_and_speculation_in_stages(varied):
    def pace(self):
        engine = self.decided()
        return (
            usual(self)
            * {2: 1.6, 3: 1.2, 4: 1}[engine["threads"]]
            * (0.8 if engine["speculation"] == "lookup" else 1)
        )

    usual, varied.backend.pace = varied.backend.pace, pace
    outcome = tune(varied)
    assert outcome.better.variant.changes == {
        "backend": "scripted",
        "precision": "q8_0",
        "threads": 2,
    }
    assert str(sentence(outcome)) == (
        "small, 8-bit (on 2 cores): 2.9 times as fast, in 50% of the memory. "
        "It picks the same next word as the original model 98 times in 100."
    )
    printed = summary(outcome).model_dump(mode="json")
    assert printed["gain"] == pytest.approx((0.1 + 63 / 30) / (0.1 + 63 / 96), rel=0.03)
    assert printed["best"]["total_p50_s"] == pytest.approx(0.1 + 63 / 96, abs=0.01)
    assert printed["current"]["same_top_token"] == 1 and printed["best"]["measured_again"]
    (skipped,) = (variant for variant in printed["variants"] if variant["skipped"])
    assert skipped["engine"]["precision"] == "q4_0" and "more than you accept" in skipped["skipped"]
    assert {
        engine.precision for engine in varied.registry.engines_of(varied.catalog().entry("small"))
    } <= {"float16"}


def test_the_lucky_first_measurement_is_not_reported(varied):
    def pace(self):
        is_searching = not any(tried.is_finalist for tried in run.result.models.values())
        return 90 if self.precision == "q8_0" and is_searching else 30

    varied.backend.pace = pace
    run = begin(varied)
    outcome = finish(varied, run)
    lucky = next(variant for variant in summary(outcome).variants[1:] if variant.measured_again)
    assert lucky.engine["precision"] == "q8_0"
    assert outcome.better is None and lucky.decode_tokens_per_s == pytest.approx(30)


@pytest.mark.parametrize(
    ("plan", "precision"),
    [
        ({"bits": 4}, "q4_0"),
        ({"bits": 16}, None),
        ({"goal": "memory"}, "q8_0"),
        ({"goal": "users", "users": 4}, "q8_0"),
    ],
    ids=str,
)
def test_goals_and_the_change_that_is_accepted(varied, plan, precision):
    better = tune(varied, **plan).better
    assert (better and better.variant.changes["precision"]) == precision


def test_a_memory_limit_rules_out_the_fastest(varied):
    varied.backend.pace = lambda self: 90 if self.precision == "float16" else 30
    assert tune(varied, max_memory_gb=0.015).better.variant.changes["precision"] == "q8_0"
    assert str(sentence(tune(varied, max_memory_gb=0.001))) == (
        "No settings were found that keep within your memory limit."
    )


def test_one_that_cannot_load_is_skipped_with_the_reason(varied):
    def load(self, job, room):
        if self.precision == "q8_0":
            raise UserError("The engine fell over.")

    varied.backend.load = load
    outcome = tune(varied, bits=4)
    assert outcome.better.variant.changes["precision"] == "q4_0"
    assert "The engine fell over." in reasons_for_skipping(outcome)


@pytest.mark.parametrize("rounds", [1, 4, -3])
def test_a_cancelled_run_claims_nothing_and_goes_on_from_its_rounds(varied, rounds):
    def usual(self):  # No two are equal, so the path is always the same.
        return plain(self) * self.decided()["threads"] / (4 + len(self.entry.engine.speculation))

    plain, varied.backend.pace = varied.backend.pace, usual
    whole = tune(varied)
    rounds %= len(whole.run.rounds)

    def pace(self):
        with pytest.raises(activity.NoGap), activity.guest(Job(), at_most_s=0):
            pass
        if len(run.result.rounds) == rounds:
            run.job.cancel()
        return usual(self)

    varied.backend.pace = pace
    run = begin(varied)
    cut = finish(varied, run)
    assert (cut.run.status, len(cut.run.rounds), cut.better) == ("cancelled", rounds, None)
    varied.backend.pace, entry = usual, varied.catalog().entry("small")
    with pytest.raises(UserError, match="Only whoever started"):
        TuningRun.resumed(varied.speed_tests, entry, cut.run, User("other", False))
    ended = finish(varied, TuningRun.resumed(varied.speed_tests, entry, cut.run, AT_THE_MACHINE))
    assert ended.better.variant.changes == whole.better.variant.changes
    assert variants_in_order(ended.run) == variants_in_order(whole.run)


def test_the_same_command_goes_on_after_a_cancel_and_applies_the_result(
    varied, monkeypatch, capsys
):
    def pace(self):
        if len(run.result.rounds) == 3:
            run.job.cancel()
        return usual(self)

    usual, varied.backend.pace = varied.backend.pace, pace
    run = begin(varied)
    finish(varied, run)
    varied.backend.pace = usual
    monkeypatch.setattr(terminal, "on_interrupt", lambda _: None)  # Ctrl-C stays pytest's.
    with pytest.raises(typer.Exit) as ended:
        tune_command("small", apply=True, catalog=varied.catalog_file)
    printed = capsys.readouterr()
    assert ended.value.exit_code == 0 and "Rounds kept from before: 3." in printed.err
    assert "small, 8-bit: 1.9 times as fast, in 50% of the memory." in printed.out
    assert "backend=scripted, precision=q8_0, threads=4" in printed.out
    assert [stored.id for stored in varied.speed_tests.store.tunings(9)] == [run.result.id]
    assert varied.catalog().entry("small").engine.precision == "q8_0"


def test_the_search_ends_when_its_time_is_up(varied):
    outcome = tune(varied, minutes=0.05)
    assert "The time was up before its turn." in reasons_for_skipping(outcome)
    assert outcome.run.status == "finished"


def test_applying_is_an_ordinary_save_for_admins(varied):
    outcome, before = tune(varied), varied.catalog()
    with pytest.raises(UserError, match="Only an admin"):
        tuning.edits_for(outcome, varied, User("member", False))
    saved = varied.catalog_store.edit(tuning.edits_for(outcome, varied, AT_THE_MACHINE))
    assert varied.catalog().entry("small").engine.precision == "q8_0"
    assert tuning.is_applied(outcome, varied) and saved.before == before.content
    assert (
        varied.speed_tests.store.latest(9) == [] and len(varied.speed_tests.store.tunings(9)) == 1
    )


def test_prompts_share_what_the_workload_shares(varied):
    varied.backend.exact_prompt = lambda _, tokens, seed, number: [
        {"role": "user", "content": " ".join([f"w{number}"] * tokens)}
    ]
    tune(varied, input_tokens=20, shared_tokens=15)
    requests = [request for _, request in varied.backend.requests]
    prompts = [request.messages[0]["content"].split() for request in requests]
    assert {(len(words), *words[:15]) for words in prompts} == {(20, *["w0"] * 15)}
    assert len({words[15] for words in prompts}) > 3 and not any(r.measuring for r in requests)


def test_lengths_come_from_questions_and_from_chats():
    cases = [Case("word " * 400 + f"Question {n}?", "Oslo", "contains") for n in range(9)]
    assert workloads.of_questions(cases, "") == (533, 17, 495)
    turns = [(100, 40), (300, 60), (500, 80)]
    records = [
        Record("a", "a", "b", prompt="Hi", finish_reason="stop", prompt_tokens=i, output_tokens=o)
        for i, o in turns
    ]
    assert workloads.of_chats(records) == (300, 60, 262)
