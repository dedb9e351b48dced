"""The engine that an evaluation picks. All figures are known, and nothing is really timed."""

from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from assistants.task import Task, Wording
from backends.host import machine
from backends.host.other_load import OtherLoad
from backends.variant import Variant
from catalog.schema import Entry
from cli.app import app
from common.folders import data_folder
from common.jobs import Job
from compare.evaluation.rows import Rows, guessed_answer_tokens
from compare.evaluation.run import EvaluationRun
from compare.picking import timing
from compare.picking.options import Option, best_of
from compare.picking.picker import EnginePicker
from compare.reports.cautions import changes_since
from compare.speed import engine_timings
from compare.speed.engine_timings import Correction
from compare.speed.estimate import Pace
from compare.verdict.advice import variant_of
from compare.verdict.needs import Needs
from history.records import Record
from tests.engines import SIZES, three_engines
from tests.evaluating import numbered, spec_for

SHORT_ANSWERS = (("Which one?", "right"),)
DOCUMENT = Task((Wording("long", "Thirty days. " * 450),), SHORT_ANSWERS)  # 1,460 tokens.
PLAIN = Task(examples=SHORT_ANSWERS)
FORCED = Task(choices=("right", "wrong"))
NAMED = {
    "tuned": {"backend": "llamacpp", "source": {"path": "small"}},
    "exact": {"backend": "dashinfer", "source": {"path": "small"}},
}
NAMED["exact"]["engine"] = {"precision": "float32"}


@pytest.fixture
def workspace(tmp_path):
    with three_engines(tmp_path, **NAMED) as made:
        yield made


@pytest.fixture
def untimed(monkeypatch):
    monkeypatch.setattr(timing, "SHARE_OF_THE_JOB", 0)


def picker_for(workspace, task, rows=40, models=("small",), needs=None, reuse=True, **more):
    spec = replace(spec_for(workspace, numbered(rows), models, needs), task=task, **more)
    return EnginePicker(workspace.evaluations, spec, workspace.catalog(), reuse)


def pick(workspace, picker):
    return picker.picked(partial(workspace.registry.preview, job=Job()))


def engines(workspace, *args, **options):
    spec = pick(workspace, picker_for(workspace, *args, **options)).spec
    return " ".join(entry.backend for entry in spec.entries)


def run(workspace, *args, **options):
    picker, evaluations = picker_for(workspace, *args, **options), workspace.evaluations
    spec = pick(workspace, picker).spec
    draft = evaluations.evaluation_for(spec, "local", {})
    running = workspace.runner.start(EvaluationRun(evaluations, spec, draft, picker))
    assert running.job.wait(600) and running.job.error is None
    return evaluations.store.evaluations.get(running.result.id)


def test_the_pick_follows_the_workload(workspace):
    workspace.engines.ready.add(("dashinfer", "small"))
    assert engines(workspace, DOCUMENT) == "openvino"
    assert engines(workspace, DOCUMENT, rows=5) == "openvino"  # For the sheet that may follow.
    assert engines(workspace, PLAIN, rows=5) == "dashinfer"
    assert engines(workspace, PLAIN, rows=2000) == "dashinfer"  # 8 bits gain too little.
    assert engines(workspace, FORCED, rows=400) == "openvino"
    assert engines(workspace, FORCED, rows=2) == "llamacpp"
    assert engines(workspace, DOCUMENT, needs=Needs(memory_gb=0.015)) == "llamacpp"


def test_a_model_that_does_not_fit_moves_to_an_engine_where_it_does(workspace):
    workspace.registry.budget = 15 * 2**20
    assert engines(workspace, PLAIN, rows=2) == "llamacpp"


def test_without_avx512_the_engine_that_is_converted_already_is_as_good(workspace, monkeypatch):
    workspace.engines.ready.add(("llamacpp", "small"))
    assert engines(workspace, FORCED, rows=400) == "openvino"
    monkeypatch.setattr(machine, "has_bfloat16", lambda: False)
    monkeypatch.setattr(machine, "cpu_flags", lambda: frozenset({"avx2"}))
    assert engines(workspace, FORCED, rows=400) == "llamacpp"


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_a_tiny_model_is_never_moved_for_speed_or_timed(workspace, monkeypatch, has_bfloat16):
    """So the tests with real tiny checkpoints get the same engine on every machine."""
    monkeypatch.setattr(machine, "has_bfloat16", lambda: has_bfloat16)
    workspace.engines.ready.add(("openvino", "tiny"))
    for task, backend in ((DOCUMENT, "dashinfer"), (FORCED, "llamacpp")):
        settled = picker_for(workspace, task, rows=5000, models=["tiny"]).settled(Job())
        assert settled.entries[0].backend == backend
    assert not workspace.engines.log


def test_an_entry_that_names_an_engine_or_a_precision_keeps_it_unless_it_cannot_force(workspace):
    assert engines(workspace, DOCUMENT, models=["tuned", "large"]) == "llamacpp openvino"
    assert engines(workspace, DOCUMENT, models=["exact"]) == "dashinfer"
    assert engines(workspace, DOCUMENT, models=["small", "tuned"]) == "dashinfer llamacpp"
    assert engines(workspace, FORCED, rows=400, models=["exact", "tuned"]) == "openvino llamacpp"


def test_one_line_names_the_engines(workspace):
    def line(*models):
        found = pick(workspace, picker_for(workspace, DOCUMENT, models=models)).line
        return found and str(found).removeprefix("Picked for these questions on this machine: ")

    assert line("small", "large") == "8-bit on openvino."
    assert line("tiny", "small", "large") == (
        "16-bit bfloat on dashinfer (tiny); 8-bit on openvino (small, large)."
    )
    assert line("tuned", "large") == "8-bit on openvino (large)."
    assert line("tuned") is None
    assert not picker_for(workspace, DOCUMENT).picked(lambda _: None).is_known


def test_a_run_is_found_again_and_a_sheet_gets_the_variant_that_was_scored(workspace, untimed):
    evaluation = run(workspace, DOCUMENT)
    assert evaluation.status == "finished" and workspace.engines.log[0] == ("openvino", "small")
    scored = variant_of(evaluation.variants[0], workspace.catalog())
    assert scored.answer_key() == evaluation.variants[0].answer_key
    assert (scored.backend, scored.precision) == ("openvino", "q8_0")
    assert not list(changes_since(evaluation, workspace.catalog()))

    # Neither new timings nor new needs hide the answers.
    engine_timings.keep(scored, Correction(100, 100))
    engine_timings.keep(Variant.of(workspace.catalog().entry("tuned")), Correction(1, 1))
    asked = len(workspace.engines.requests)
    assert engines(workspace, DOCUMENT, needs=Needs(memory_gb=0.015)) == "openvino"
    assert run(workspace, DOCUMENT).spec == evaluation.spec
    assert len(workspace.engines.requests) == asked
    assert engines(workspace, DOCUMENT, reuse=False) == "llamacpp"


def test_answers_from_the_entrys_own_engine_count_only_if_they_will_be_used(workspace, untimed):
    spec = replace(spec_for(workspace, numbered(40), ["small"]), task=DOCUMENT)
    draft = workspace.evaluations.evaluation_for(spec, "local", {})
    assert workspace.runner.start(EvaluationRun(workspace.evaluations, spec, draft)).job.wait(600)
    assert engines(workspace, DOCUMENT) == "dashinfer"
    assert engines(workspace, DOCUMENT, rows=50) == "dashinfer"
    assert engines(workspace, DOCUMENT, rows=400) == "openvino"
    assert engines(workspace, DOCUMENT, reuse=None) == "openvino"
    draft.status = "cancelled"
    workspace.evaluations.store.evaluations.save(draft)
    assert engines(workspace, DOCUMENT, reuse=None) == "dashinfer"


@pytest.mark.parametrize(
    ("faults", "runs_on", "search"),
    [
        ({"openvino": "install"}, "llamacpp", False),
        ({"openvino": "crash"}, "llamacpp", False),
        ({"openvino": "check", "llamacpp": "check"}, "dashinfer", True),
    ],
)
def test_an_engine_that_fails_is_passed_over_within_the_run(
    workspace, untimed, faults, runs_on, search
):
    workspace.engines.faults.update(faults)
    options = {"needs": Needs(wait_s=60), "search": search}
    assert engines(workspace, DOCUMENT, **options) == "openvino"
    evaluation = run(workspace, DOCUMENT, **options)
    [variant] = evaluation.variants
    assert (evaluation.status, variant.problem) == ("finished", None)
    assert variant.backend == variant.runs_on == runs_on
    assert workspace.evaluations.store.evidence(evaluation, linked_only=True).cards[0].is_complete
    again = pick(workspace, picker_for(workspace, DOCUMENT, **options)).spec
    assert workspace.evaluations.evaluation_for(again, "local", {}).spec == evaluation.spec


def test_where_no_engine_works_the_last_ones_reason_is_given(workspace, untimed):
    workspace.engines.faults.update(openvino="crash", llamacpp="crash")
    evaluation = run(workspace, FORCED, rows=400)
    assert evaluation.status == "failed"
    assert str(evaluation.variants[0].problem) == "llamacpp crashed."


def test_a_long_job_times_each_engine_once_on_the_smallest_model_and_heeds_that(workspace):
    workspace.engines.reading_s.update(openvino=0.05, llamacpp=0.001)
    long_job = {"rows": 2000, "models": ["large"]}
    task = replace(DOCUMENT, choices=FORCED.choices)
    assert engines(workspace, task, **long_job) == "openvino"
    for _ in range(2):
        settled = picker_for(workspace, task, **long_job).settled(Job())
        assert settled.entries[0].backend == "llamacpp"
    loads = [event for event in workspace.engines.log if event[0] != "close"]
    assert loads == [("openvino", "small"), ("llamacpp", "small")]
    assert not workspace.registry.engines_of(workspace.catalog().entry("small"))
    pace = Pace.expected(Variant.of(settled.entries[0]), SIZES["small"])
    assert pace.writing == pytest.approx(1 / 40)

    for file in data_folder("engine-timings").iterdir():
        file.write_text('{"cut off": [0')
    assert engines(workspace, task, **long_job) == "openvino"


def test_nothing_is_kept_of_a_busy_machine_or_of_an_engine_that_fails(workspace, monkeypatch):
    workspace.engines.faults.update(openvino="install")
    monkeypatch.setattr(OtherLoad, "read", lambda _: (2.0, True))
    picker_for(workspace, DOCUMENT, rows=2000, models=["large"]).settled(Job())
    assert workspace.engines.ready == {("llamacpp", "small")}  # DashInfer's turn never came.
    assert not list(data_folder("engine-timings").iterdir())


def test_a_short_job_times_nothing_and_a_large_model_is_not_converted_for_it(
    workspace, monkeypatch
):
    picker_for(workspace, DOCUMENT, rows=10).settled(Job())
    assert not workspace.engines.log
    monkeypatch.setitem(SIZES, "small", SIZES["tiny"])
    picker_for(workspace, DOCUMENT, rows=20_000, models=["large"]).settled(Job())
    assert workspace.engines.ready == {("openvino", "large")}


seconds = st.floats(0, 10_000)


@given(st.lists(st.tuples(seconds, seconds), min_size=1, max_size=3), st.floats(0, 1))
def test_progress_never_changes_the_pick(figures, answered):
    options = [Option(number, *figure) for number, figure in enumerate(figures)]
    best = best_of(options)
    begun = replace(best, setup_s=0, answered=answered)
    assert best.left_s <= options[0].left_s
    assert best_of([begun, *(option for option in options if option is not best)]) is begun


def test_rows_cost_what_each_engine_reads_of_them():
    rows, pace = Rows(16, shared_tokens=400, own_tokens=50, answer_tokens=0), Pace(1, 0)

    def tokens_read(backend):
        variant = Variant.of(Entry(backend=backend, source={"path": "x"}))
        return rows.seconds_in_batches(8, variant, pace)

    assert [tokens_read(name) for name in ("dashinfer", "llamacpp", "openvino")] == [
        16 * 450,
        8 * 400 + 16 * 50,
        400 + 16 * 50,
    ]


def test_an_answer_is_guessed_to_be_as_long_as_its_form_or_the_examples():
    entry = Entry(backend="llamacpp", source={"path": "x"})
    forced = entry.with_values({"generation": {"choices": ["billing", "delivery"]}})
    assert guessed_answer_tokens(entry, Task(), numbered(3)) == 64
    assert guessed_answer_tokens(entry, PLAIN, numbered(3)) == 4
    assert guessed_answer_tokens(forced, Task(), numbered(3)) == 5


def test_a_pace_is_that_of_the_tokens_that_were_really_read():
    times = {"submitted_at": 0, "first_token_at": 1, "last_token_at": 2, "chunks": 2}
    counts = {"prompt_tokens": 1000, "cached_tokens": 900, "output_tokens": 11}
    assert Pace.measured([Record("a", "A", "openvino", **times, **counts)]) == Pace(0.01, 0.1)


def test_the_command_picks_only_with_search_and_honours_set(
    workspace, untimed, tmp_path, monkeypatch
):
    monkeypatch.setattr("cli.terminal.on_interrupt", lambda _: None)  # Ctrl-C stays pytest's.
    rows = "".join(f"q{number},right\n" for number in range(40))
    (tmp_path / "rows.csv").write_text(f"question,expected\n{rows}")
    (tmp_path / "long.txt").write_text(DOCUMENT.wordings[0].instructions)
    call = ["eval", tmp_path / "rows.csv", "-m", "small", "--instructions", tmp_path / "long.txt"]
    call += ["--catalog", workspace.catalog().file]

    def ran_on(*flags):
        workspace.engines.log.clear()
        done = CliRunner().invoke(app, list(map(str, [*call, *flags])))
        assert done.exit_code == 0, done.output
        return workspace.engines.log[0][0], "Picked for these questions" in done.output

    assert ran_on() == ("dashinfer", False)
    assert ran_on("--search") == ("openvino", True)
    assert ran_on("--search", "--set", "backend=dashinfer") == ("dashinfer", False)


def test_choose_names_its_pick_and_honours_the_engine_that_is_chosen(workspace, untimed, open_app):
    workspace.engines.ready.add(("openvino", "large"))
    evaluation = run(workspace, replace(FORCED, temperature=0), rows=40, models=["large"])
    evaluation.status = "cancelled"
    workspace.evaluations.store.evaluations.save(evaluation)
    page = open_app(workspace, "choose")
    page.click("Go on with it")
    page.expand("More settings")
    page.shows("Picked for these questions on this machine: 8-bit on openvino.")
    page.shows("All is measured")
    assert "cannot force" not in page.text
    assert page.widget("Engine").options == ["Automatic", "llamacpp", "openvino"]

    page.choose("llamacpp", "Engine")
    page.shows("Answers to get: 40.")
    assert "Picked for" not in page.text
    page.click("Measure")
    page.shows("All is measured")
    assert workspace.engines.log[-2] == ("llamacpp", "large")
