"""From known scores and speeds to the sentence."""

import shutil
from contextlib import closing
from itertools import pairwise

import pytest

from backends import contract
from backends.host import environment
from compare.reports import sentences, tables
from compare.reports.cautions import cautions, changes_since, left_out
from compare.verdict.assessment import Figure
from compare.verdict.needs import Needs, prompt_length
from manage.workspace import Workspace
from runs.prompts import Prompt
from scoring.case import Case
from tests.checkpoints import write_catalog
from tests.evaluating import evaluate, knowing, numbered, spec_for, store_speed, verdict_on
from ui.choose.chart import LINE_PERCENT, trade_offs

SIZES = {"a": 500_000_000, "b": 3_000_000_000, "c": 1_500_000_000}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """All tests have their catalogue here, so that the models' keys are the same in each."""
    return tmp_path_factory.mktemp("verdict")


@pytest.fixture
def workspace(scripted, folder):
    scripted.footprint = lambda self, job: contract.Footprint(parameters=SIZES[self.entry.id])
    entries = {name: {"backend": "scripted", "source": {"path": name}} for name in SIZES}
    with closing(Workspace(write_catalog(folder, entries))) as opened:
        yield opened


@pytest.fixture
def judge(workspace, scripted, folder):
    """The verdict for any needs, with a at 40%, c at 90% and b at 96% of 50 questions."""
    answered = folder / "answered.sqlite3"  # Only the first test has to ask the questions.
    if answered.exists():
        shutil.copy(answered, workspace.database.file)
    else:
        knowing(scripted, a=20, b=48, c=45)
        evaluate(workspace, numbered(50), "abc")
        shutil.copy(workspace.database.file, answered)
    stored = workspace.evaluations.store.evaluations
    evaluation = stored.get(stored.last_by("local").id)
    store_speed(workspace, "a", (0.2, 0.2, 0.2), (40, 41, 42), mb=1024)
    store_speed(workspace, "c", (0.9, 1.0, 1.1), (14, 15, 16), mb=3072)
    store_speed(workspace, "b", (2.0, 2.0, 2.0), (7, 7, 7), mb=6144)
    return lambda *limits, **more: verdict_on(workspace, evaluation, Needs(*limits, **more))


def said(verdict):
    return [str(sentences.headline(verdict)), *map(str, sentences.doubts(verdict))]


def outcomes(verdict):
    return list(map(str, sentences.outcomes(verdict)))


def test_the_smallest_that_meets_every_need_wins_and_the_others_say_why_not(judge):
    verdict = judge(0.7, 1.5, 10, 4)
    assert said(verdict) == ["Run c, the smallest model that meets every need."]
    assert outcomes(verdict) == [
        "a: Passes 40%, which is 30 points short of 70%.",
        "c: Meets every need.",
        "b: Begins after 2 s, which is 0.5 s later than 1.5 s. Writes 7 tokens/s, which is "
        "3 tokens/s short of 10 tokens/s. Takes 6 GB of memory, which is 2 GB over 4 GB.",
    ]
    assert outcomes(judge(0.7))[2] == "b: Meets every need too, but is no smaller."
    assert list(tables.figures(verdict)[1].values()) == (
        ["c", "1.5B", "✓ 90% (45/50; 79–96%)", "✓ 1.09 s", "✓ 15 tokens/s", "✓ 3 GB"]
    )


def test_it_is_provisional_where_the_winners_or_a_smaller_models_interval_spans_the_limit(judge):
    assert said(judge(0.8)) == [
        "Provisional: Run c, the smallest model that meets every need.",
        "The true pass rate of c may be from 77.4% to 95.7%. "
        "That allows for its being picked among 3.",
        "If the pass rates hold, about 23 more questions settle it.",
    ]
    assert said(judge(0.5))[1:] == [
        "The true pass rate of a may be from 27.6% to 53.8%.",
        "If the pass rates hold, about 47 more questions settle it.",
    ]
    assert said(judge(0.775))[-1] == "One more question may settle the pass rates."
    assert "more questions may not settle it" in said(judge(0.9))[-1]
    assert "from 14 tokens/s to 16 tokens/s" in said(judge(0.7, tokens_per_s=14.5))[1]
    assert not judge(0.5, memory_gb=0.5).provisional  # No pass rate would let a through.


def test_when_none_qualifies_the_nearest_is_named_with_limits_that_would_let_it_through(judge):
    verdict = judge(0.7, 0.85, 20)
    assert verdict.winner is None and said(verdict) == [
        "No model meets every need; a is the nearest, and would if you accept 40% right answers."
    ]
    assert said(judge(0.75, 0.88, 16.5)) == [
        "No model meets every need; c is the nearest, and would if you accept a wait of 1.1 s, "
        "and accept a speed of 15 tokens/s."
    ]
    assert judge(0.75, 1.1, 15).winner.variant.id == "c"


def test_a_speed_for_one_user_is_no_evidence_for_four(judge, workspace):
    assert said(judge(0.7, 3, users=4)) == [
        "There is no verdict yet, as no model is fully measured."
    ]
    store_speed(workspace, "b", users=4)
    assert said(judge(0.7, 3, users=4)) == [
        "Provisional: Run b, the smallest model that meets every need.",
        "c is not fully measured, and might do.",
    ]


def test_a_miss_on_a_busy_machine_rules_nothing_out(judge, workspace):
    store_speed(workspace, "c", paces=(5, 5, 5), busy=True)
    verdict = judge(0.7, tokens_per_s=6)
    assert verdict.winner.variant.id == "b" and "other programs were busy" in said(verdict)[1]


def test_figures_of_other_settings_weights_or_machines_are_left_out_and_that_is_said(
    judge, workspace, scripted, monkeypatch, folder
):
    def known(**changes):
        described = {"backend": "scripted", "source": {"path": "a"}, **changes}
        write_catalog(folder, {"a": described})
        spec = spec_for(workspace, numbered(50), needs=Needs(wait_s=3))
        draft = workspace.evaluations.evaluation_for(spec, "local", {})
        (assessment,) = verdict_on(workspace, draft, spec.needs, linked_only=False).assessments
        assert bool(left_out(earlier, draft)) != bool(assessment.card.answered and assessment.speed)
        return bool(assessment.card.answered), bool(assessment.speed)

    earlier = judge().evidence.evaluation
    assert not list(changes_since(earlier, workspace.catalog()))
    assert known(label="Renamed") == (True, True)
    assert known(engine={"threads": 1}) == (True, False)
    assert known(system_prompt="Be brief.") == (False, True)
    assert known(generation={"temperature": 0.1}) == (False, False)
    assert "other settings or weights" in str(next(changes_since(earlier, workspace.catalog())))
    with monkeypatch.context() as patch:
        patch.setattr(scripted, "stamp", lambda self: "retrained")
        assert known() == (False, False)
    monkeypatch.setattr(environment.machine, "cpu_name", lambda: "Another")
    assert known() == (True, False)
    assert "another machine" in str(next(changes_since(earlier, workspace.catalog())))


def test_a_server_takes_part_with_its_memory_unknown_and_comes_after_local_models(judge):
    def with_a_server(*needs):
        verdict = judge(*needs)
        server = next(found for found in verdict.assessments if found.variant.id == "c")
        server.variant.local, server.variant.parameters = False, 0
        del server.figures["memory_gb"]
        verdict.assessments.sort(key=lambda assessment: assessment.size)
        return verdict

    assert with_a_server(0.7, 3).winner.variant.id == "b"
    verdict = with_a_server(0.7, 3, 5, 2)
    assert said(verdict) == ["Use c, which meets every need on a server of unknown size."]
    assert tables.figures(verdict)[2]["Memory"] == "unknown"


@pytest.mark.parametrize(("fastest", "scale"), [(9_000, None), (500_000, "log")])
def test_the_chart_has_every_candidate_and_sizes_by_memory(judge, workspace, fastest, scale):
    store_speed(workspace, "a", mb=1536)
    verdict = judge(0.7, 3, 8)
    for assessment, speed in zip(verdict.assessments, (fastest, 3_000, 1_000), strict=True):
        assessment.figures["rows_an_hour"] = Figure(speed, speed, speed)
    figure = trade_offs(verdict, "abc")[0].figure
    a, _, b = figure.data
    assert [mark.x + mark.y for mark in figure.data] == [(fastest, 40), (3_000, 90), (1_000, 96)]
    assert (b.marker.size / a.marker.size) ** 2 == pytest.approx(4)
    assert (figure.layout.xaxis.type, figure.layout.shapes[0].y0) == (scale, 70)
    heights = [name.ay for name in figure.layout.annotations]
    assert min(above - below for above, below in pairwise(heights)) >= LINE_PERCENT - 1e-9


def test_open_questions_alone_give_no_verdict_on_quality(workspace):
    verdict = evaluate(workspace, [Case("Why?")], "ab")
    evaluation = verdict.evidence.evaluation
    assert said(verdict) == ["There is no verdict, as no question has an expected answer."]
    store_speed(workspace, "a")
    verdict = verdict_on(workspace, evaluation, Needs(wait_s=3))
    assert verdict.provisional and "quality played no part" in said(verdict)[1]
    assert not list(cautions(verdict))


def test_speed_is_measured_at_the_length_of_the_longer_questions(workspace):
    entries = [workspace.catalog().entry("a")]
    short, long = Prompt("Why?"), Prompt("字" * 300)
    assert prompt_length([short] * 99 + [long], entries) == 64
    assert prompt_length([short] * 5 + [long], entries) == 256
    assert prompt_length([Prompt("word " * 9000)], entries) == 2048 - 64


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (100, "100"), (1234.5, "1234"), (79.96, "80"), (0.00004, "0.00004"), (2.5, "2.5")],
)
def test_numbers_are_written_without_exponents(value, text):
    assert sentences.number(value) == text
