"""An evaluation within a time, and the pace of its answers. The clock is a simulated one."""

import random
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from assistants.held_out import in_sample_order
from assistants.learning import estimate as learning
from assistants.learning.estimate import Estimate
from assistants.task import Task, Wording
from assistants.tokens import PARAGRAPH_TOKENS
from backends.events import Chunk, Done, Started
from catalog.schema import Entry
from common import clock
from common.errors import UserError
from common.jobs import Cancelled, Job
from common.units import GB, MB
from compare.evaluation import prompted, rows
from compare.evaluation.budget import unless_time_is_up
from compare.evaluation.candidates import candidates_for
from compare.evaluation.estimate import estimate
from compare.evaluation.run import EvaluationRun
from compare.evaluation.steps import quickest_first
from compare.evaluation.work import Asking, Work, rows_that_fit
from compare.speed.estimate import Pace
from compare.verdict.answering import answering_in
from compare.verdict.needs import Needs
from compare.verdict.samples import FIRST_ROWS
from history.evaluations import EvaluatedVariant
from history.records import Record
from runs import asking
from runs.replies import new_record
from tests.evaluating import begin, numbered, spec_for, verdict_on

CASES = numbered(400)
EVERY = ("large", "small", "medium")


class Simulation:
    """A row takes 0.3 s on `small`, 0.9 s on `medium` and 2.7 s on `large`, and half at 8 bits."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.now, self.began = 0.0, time.time()
        self.asked = []  # Each model with a question.
        self.slowdown = 1
        self.stop_after = None

    def script(self, backend, request, job):
        if len(self.asked) == self.stop_after:
            self.stop_after = None
            self.workspace.runner.job_at_work(EvaluationRun).cancel()
            yield Done("cancelled")
            return
        self.asked.append((backend.source, request.messages[-1]["content"]))
        yield Started(self.now, 5, 8)
        self.now += self.slowdown * 9 / backend.pace()
        yield Chunk(self.now, 1, "right")
        yield Done("stop")

    def spec(self, models=EVERY, needs=None, cases=CASES, minutes=5, **more):
        return replace(spec_for(self.workspace, cases, models, needs), minutes=minutes, **more)

    def run(self, spec):
        """Returns the verdict as it is read from the history."""
        run = begin(self.workspace, spec)
        assert run.job.wait(120) and run.result.problem is None
        stored = self.workspace.evaluations.store.evaluations.get(run.result.id)
        return verdict_on(self.workspace, stored, spec.needs)

    def on_the_page(self, spec):
        """Returns the verdict and the estimate that a page shows before Measure is pressed."""
        evaluations = self.workspace.evaluations
        draft = evaluations.evaluation_for(spec, "local", {})
        verdict = verdict_on(self.workspace, draft, spec.needs, linked_only=False)
        previews = [self.workspace.registry.preview(entry, Job()) for entry in spec.everyone]
        tests = evaluations.speed_tests
        return verdict, estimate(spec, verdict.evidence, previews, evaluations.store, tests)


@pytest.fixture
def simulation(varied, monkeypatch):
    simulation = Simulation(varied)

    def record_now(entry, prompt):
        return replace(new_record(entry, prompt), created_at=simulation.began + simulation.now)

    def guessed(variant, parameters):
        return Pace(reading=0, writing=2e-11 * parameters)

    varied.backend.script = lambda *arguments: simulation.script(*arguments)
    monkeypatch.setattr(clock, "now", lambda: simulation.now)
    monkeypatch.setattr(asking, "new_record", record_now)
    monkeypatch.setattr(Pace, "guessed", guessed)
    for module in (prompted, rows):
        monkeypatch.setattr(module, "batch_size", lambda *_: 1)
    return simulation


def samples(verdict):
    return {one.variant.label: set(one.card.asked) for one in verdict.assessments}


def figures(verdict, need):
    return {
        one.variant.label: one.figures[need].value
        for one in verdict.assessments
        if need in one.figures
    }


@pytest.mark.parametrize("slowdown", [0.7, 1.5])
def test_every_model_gets_about_the_same_leading_rows_within_the_time(simulation, slowdown):
    simulation.slowdown, spec = slowdown, simulation.spec(search=True)
    _, before = simulation.on_the_page(spec)
    assert 240 < before.seconds <= 300 < before.rest_s
    assert "get a sample of about" in str(before.describe())

    verdict = simulation.run(spec)
    assert 240 < simulation.now <= 300
    assert list(dict.fromkeys(model for model, _ in simulation.asked)) == [
        "small",
        "medium",
        "large",
    ]
    sizes = sorted(map(len, samples(verdict).values()))
    assert sizes[0] > FIRST_ROWS and sizes[-1] < 1.3 * sizes[0]
    for sample in samples(verdict).values():
        assert sample == set(in_sample_order(CASES)[: len(sample)]) and max(sample) > 300
    assert verdict.winner.label == "small" and verdict.evidence.evaluation.status == "finished"
    assert all(one.measured and not (one.skipped or one.speed) for one in verdict.assessments)

    reloaded, after = simulation.on_the_page(spec)
    assert samples(reloaded) == samples(verdict) and reloaded.evidence.has_samples and not after


@pytest.mark.parametrize("minutes", [5, None])
def test_each_candidate_is_shown_as_soon_as_it_is_scored(simulation, minutes):
    seen, script = {}, simulation.script

    def watching(backend, request, job):
        run = simulation.workspace.runner.latest(EvaluationRun)
        so_far = run.verdict_so_far.assessments if run.verdict_so_far else []
        seen[backend.source] = run.finished, [one.label for one in so_far if one.measured]
        return script(backend, request, job)

    simulation.script = watching
    simulation.run(
        simulation.spec(["small", "medium", "large"], cases=numbered(3), minutes=minutes)
    )
    assert seen == {"small": (0, []), "medium": (1, ["small"]), "large": (2, ["small", "medium"])}


@pytest.mark.parametrize("stop_after", [10, FIRST_ROWS, 45])
def test_a_run_that_was_stopped_ends_with_the_rows_of_one_that_was_not(simulation, stop_after):
    spec = simulation.spec(["small", "medium"], minutes=1.25)
    whole = simulation.run(replace(spec, seed=1))
    simulation.asked, simulation.stop_after = [], stop_after
    assert simulation.run(spec).evidence.evaluation.status == "cancelled"
    simulation.now += 3600
    assert simulation.on_the_page(spec)[1]
    resumed = simulation.run(spec)
    assert len(set(simulation.asked)) == len(simulation.asked)
    assert samples(resumed) == samples(whole)
    assert figures(resumed, "rows_an_hour") == pytest.approx(figures(whole, "rows_an_hour"))


def test_no_sample_is_below_the_floor_and_the_rest_can_be_measured(simulation):
    spec = simulation.spec(cases=numbered(50), minutes=0.1, search=True)
    assert simulation.on_the_page(spec)[1].answers == 3 * FIRST_ROWS
    assert set(map(len, samples(simulation.run(spec)).values())) == {FIRST_ROWS}
    assert simulation.on_the_page(spec)[1].rest_s > 20 * (0.3 + 0.9 + 2.7)
    assert not simulation.run(replace(spec, in_full=True)).evidence.has_samples
    assert len(simulation.asked) == 150
    assert not simulation.on_the_page(spec)[0].evidence.has_samples


@pytest.mark.parametrize("stop_after", [None, 20])
def test_more_minutes_enlarge_the_samples_once(simulation, stop_after):
    spec = simulation.spec(["small", "medium"], minutes=1, search=True)
    before = samples(simulation.run(spec))
    longer, began = replace(spec, minutes=3), simulation.now
    verdict, left = simulation.on_the_page(longer)
    assert samples(verdict) == before and verdict.winner and 140 < left.seconds <= 180

    if stop_after:
        simulation.stop_after = len(simulation.asked) + stop_after
        assert simulation.run(longer).evidence.evaluation.status == "cancelled"
    after = samples(simulation.run(longer))
    assert 140 < simulation.now - began <= 180
    assert all(before[model] < after[model] for model in before)
    sizes = sorted(map(len, after.values()))
    assert sizes[-1] < 1.3 * sizes[0]
    assert len(set(simulation.asked)) == len(simulation.asked)
    assert not simulation.on_the_page(longer)[1] and not simulation.on_the_page(spec)[1]


@pytest.mark.parametrize("minutes", [None, 5])
def test_repeats_that_an_engine_remembers_do_not_raise_the_rows_an_hour(simulation, minutes):
    script = simulation.script

    def remembering(backend, request, job):
        is_repeat = (backend.source, request.messages[-1]["content"]) in simulation.asked
        simulation.slowdown = 0.1 if is_repeat else 1
        return script(backend, request, job)

    simulation.script = remembering
    spec = simulation.spec(["small"], cases=numbered(50), minutes=minutes, task=Task(repeats=3))
    assert figures(simulation.run(spec), "rows_an_hour") == pytest.approx({"small": 12000})
    assert len(simulation.asked) == 150


def test_work_that_is_given_a_time_still_passes_on_a_stop_and_a_fault():
    def failing(_):
        raise UserError("It could not be measured.")

    def stopping(worker):
        job.cancel()
        worker.pause(600)

    job = Job()
    assert unless_time_is_up(lambda: False, lambda _: "done", job) == "done"
    assert unless_time_is_up(lambda: True, lambda worker: worker.pause(600), job) is None
    with pytest.raises(UserError, match="could not be measured"):
        unless_time_is_up(lambda: False, failing, job)
    with pytest.raises(Cancelled):
        unless_time_is_up(lambda: False, stopping, job)


def test_a_model_that_cannot_pass_is_still_scored(simulation):
    cases = [replace(case, expected="other") for case in numbered(20)]
    verdict = simulation.run(simulation.spec(cases=cases, search=True))
    assert [(one.card.rate.scored, one.skipped) for one in verdict.assessments] == 3 * [(20, None)]


def test_wordings_and_repeats_share_the_time_and_the_rows(simulation):
    task = Task(wordings=(Wording("a", "Be brief."), Wording("b", "Be kind.")), repeats=2)
    first, second = simulation.run(simulation.spec(["small"], task=task, minutes=1)).evidence.cards
    assert first.sample == second.sample and first.is_complete and second.is_complete
    assert len(simulation.asked) == 4 * len(first.sample) and 48 < simulation.now <= 60


def test_a_download_takes_none_of_the_time(simulation):
    backend = simulation.workspace.backend
    footprint = backend.footprint
    backend.footprint = lambda self, job: replace(
        footprint(self, job), download=0 if simulation.now else MB
    )

    def fetch(self, job, detail):
        simulation.now = simulation.now or 1000

    backend.fetch = fetch
    verdict = simulation.run(simulation.spec(["medium"], minutes=1))
    assert simulation.now > 1000 and len(samples(verdict)["medium"]) > 50


def test_pace_and_memory_are_told_with_no_need_but_only_for_the_same_settings(simulation):
    spec = simulation.spec(["small", "large"], cases=numbered(40), minutes=None)
    verdict = simulation.run(spec)
    assert figures(verdict, "rows_an_hour") == pytest.approx({"small": 12000, "large": 12000 / 9})
    assert figures(verdict, "memory_gb") == pytest.approx(
        {"small": 20 * MB / GB, "large": 180 * MB / GB}
    )

    small, large = spec.entries
    other = replace(spec, entries=(small.with_values({"engine": {"threads": 1}}), large))
    reused, _ = simulation.on_the_page(other)
    assert all(one.card.is_complete for one in reused.assessments)
    assert list(figures(reused, "rows_an_hour")) == list(figures(reused, "memory_gb")) == ["large"]

    simulation.slowdown, other = 4, replace(other, needs=Needs(rows_an_hour=2000))
    assert simulation.on_the_page(other)[1].answers == FIRST_ROWS
    assert figures(simulation.run(other), "rows_an_hour")["small"] == pytest.approx(3000)
    assert len(simulation.asked) == 80 + FIRST_ROWS and not simulation.on_the_page(other)[1]
    assert figures(simulation.on_the_page(spec)[0], "rows_an_hour")["small"] == pytest.approx(12000)


@pytest.mark.parametrize("minutes", [None, 5])
def test_too_few_rows_an_hour_call_for_faster_settings_and_no_speed_test(simulation, minutes):
    spec = simulation.spec(["medium"], Needs(rows_an_hour=9000), numbered(50), minutes, search=True)
    verdict = simulation.run(spec)
    paces = {"medium": 4000, "medium, 8-bit": 8000, "medium, 4-bit": 12000}
    assert list(figures(verdict, "rows_an_hour").values()) == pytest.approx(list(paces.values()))
    assert verdict.winner.variant.precision == "q4_0" and verdict.search.next is None
    assert len(verdict.assessments[1].card.answered) == FIRST_ROWS < verdict.winner.card.rate.scored
    assert not any(one.speed for one in verdict.assessments)


def test_once_the_time_is_up_each_run_tries_one_more_setting(simulation):
    spec = simulation.spec(["medium"], Needs(rows_an_hour=9000), minutes=0.1, search=True)
    verdict = simulation.run(spec)
    assert len(figures(verdict, "rows_an_hour")) == 2 and verdict.search.next
    assert simulation.run(spec).winner.variant.precision == "q4_0"


@pytest.mark.parametrize("minutes", [0, -1, float("nan"), float("inf")])
def test_the_minutes_are_checked(simulation, minutes):
    with pytest.raises(UserError, match="above 0"):
        simulation.spec(minutes=minutes)


def test_a_judge_rules_on_the_rows_that_both_models_have(simulation, monkeypatch):
    monkeypatch.setattr("compare.evaluation.work.RULING_TOKENS", PARAGRAPH_TOKENS)  # As simulated.
    cases = [replace(case, expected="", check="") for case in CASES]
    judge = simulation.workspace.catalog().entry("large")
    spec = simulation.spec(["small", "medium"], cases=cases, judge=judge)
    evidence = simulation.run(spec).evidence
    assert evidence.evaluation.status == "finished" and simulation.now <= 300
    assert len(evidence.judged_pairs) == min(len(card.sample) for card in evidence.cards)
    assert not simulation.on_the_page(spec)[1]


def test_chat_models_are_taught_while_that_takes_half_of_the_time_at_most(monkeypatch):
    seconds = {"encoder": 200, "small": 90, "large": 240}
    monkeypatch.setattr(learning, "estimate", lambda preview, rows: Estimate(preview.seconds, 0, 0))
    entries = [Entry(id=name, backend="transformers", source={"path": name}) for name in seconds]

    def preview_of(entry):
        described = {"is_encoder": entry.id == "encoder", "seconds": seconds[entry.id]}
        return SimpleNamespace(inspected=True, shortage=lambda: None, **described)

    def taught(minutes):
        found = candidates_for(entries, preview_of, CASES, (), minutes)
        return [entry.id for entry in found.entries if entry.learned == ""], found.notes

    assert taught(None) == taught(20) == (list(seconds), [])
    assert taught(1)[0] == ["encoder"]
    models, [note] = taught(10)
    assert models == ["encoder", "small"]
    assert str(note) == "large is not taught, as that would take about 4 min more."


def test_an_encoder_goes_first_and_the_teaching_of_chat_models_last():
    def variant(model, parameters, learned=None):
        described = {"parameters": parameters, "learned": learned}
        return EvaluatedVariant(
            model, model, model, "", "", bool(parameters), {}, "", "", **described
        )

    order = [
        variant("encoder", 5, ""),
        variant("a", 1),
        variant("b", 2),
        variant("server", 0),
        variant("a", 1, ""),
        variant("b", 2, ""),
    ]
    assert quickest_first(order[::-1]) == order


def batch(start, seconds, **more):
    times = {"created_at": start, "submitted_at": 0, "ended_at": seconds}
    return [Record("a", "a", "scripted", **times, **more) for _ in range(8)]


def test_a_pace_counts_batches_once_and_leaves_out_each_first_reading_of_the_task():
    records = [*batch(0, 30), *batch(30, 2), *batch(32, 2), *batch(900, 30), *batch(930, 2)]
    answering = answering_in(records)
    assert (answering.rows_an_hour, answering.contended) == (4 * 3600, False)
    assert answering_in([*records, *batch(932, 9, contended=True)]).contended
    assert answering_in(batch(0, 30)).rows_an_hour == 8 * 120


@pytest.mark.parametrize("seed", range(8))
def test_the_sample_is_the_largest_that_fits(seed):
    chance = random.Random(seed)

    def work():
        places, each_s = sorted(chance.sample(range(500), 400)), chance.random()
        asked = Asking(places, lambda count: count * each_s)
        return Work(chance.choice([None, None, 100]), [asked], setup_s=chance.uniform(0, 60))

    works, seconds = [work() for _ in range(3)], chance.uniform(0, 900)
    fitting = [
        size
        for size in range(30, 501)
        if sum(one.seconds(one.rows or size) for one in works) <= seconds
    ]
    assert rows_that_fit(works, seconds, 30, 500) == max(fitting, default=30)
