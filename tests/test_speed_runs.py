"""How a speed test goes: its order, its lock, its faults, and what it stores."""

import json
import subprocess
import sys
from contextlib import closing
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from transformers import AutoTokenizer

from backends.host import activity, machine
from backends.prompts.exact_prompts import ExactPrompts
from backends.prompts.prompter import Prompter, read_tokenizer
from cli import app
from common.errors import UserError
from common.jobs import Job
from common.units import MB
from compare.chat.columns import Column
from compare.speed.cells import cells_of
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from manage.workspace import Workspace
from tests.asking import abreast, user
from tests.browser import ABREAST, ROOT, wait_for
from tests.checkpoints import described, write_catalog
from tests.speed import made_round, made_run, run_to_end, variants_in_order
from weights.checkpoint import Checkpoint

ONE_CELL = Grid((20,), (4,), (1,), rounds=2)


def start(workspace, models="a", grid=ONE_CELL):
    return workspace.runner.start(
        workspace.speed_tests.prepare(Plan(tuple(models), grid), workspace.catalog())
    )


def waits(job, words):
    return wait_for(lambda: (progress := job.progress) and words in str(progress.step))


def test_models_warm_up_and_then_alternate(scripted_workspace, scripted):
    run = run_to_end(scripted_workspace, "ab", Grid((20, 30), (4,), (1,), rounds=2))
    assert "".join(model for model, _ in scripted.requests) == "ab" + "abab" + "baba"
    assert len(run.rounds) == 8
    forced = scripted.requests[-1][1].generation
    assert (forced.max_new_tokens, forced.ignore_eos, forced.stop) == (4, True, ())


def test_models_that_do_not_fit_together_run_one_after_the_other(scripted_workspace, scripted):
    scripted_workspace.registry.budget = 25 * MB
    run = run_to_end(scripted_workspace, "abc")
    assert "".join(variants_in_order(run)) == "abba" + "cc"
    assert [model for action, model in scripted.log if action == "load"] == ["a", "b", "c"]


def test_a_test_waits_for_chat_and_chat_waits_for_it(scripted_workspace, scripted):
    catalog = scripted_workspace.catalog()
    scripted.may_finish.clear()
    before, during = (scripted_workspace.new_conversation([Column(model)]) for model in "bc")
    before.ask("first", catalog)
    wait_for(lambda: scripted.requests)
    test = start(scripted_workspace, "ac")
    waits(test.job, "Waiting for other replies")
    (reply,) = during.ask("second", catalog).replies.values()
    waits(reply.job, "a speed test has this machine")
    with pytest.raises(UserError, match="is running"):
        start(scripted_workspace)
    scripted.may_finish.set()
    assert test.job.wait(60) and during.wait(60)
    asked = [request.messages[-1]["content"] for _, request in scripted.requests]
    assert (asked[0], len(asked), asked[-1]) == ("first", 8, "second")
    assert not reply.record.contended and not any(cell.contended for cell in cells_of(test.result))


def test_the_lock_dies_with_its_process():
    script = (
        "from backends.host.activity import alone; from common.jobs import Job\n"
        "with alone(Job()): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as holder:
        holder.stdout.readline()

        def take(job):
            with activity.alone(job):
                pass

        waiting = Job().start(take)
        waits(waiting, "a speed test has this machine")
        holder.kill()
        assert waiting.wait(60) and waiting.error is None


def test_cancel_keeps_the_finished_rounds(scripted_workspace, scripted):
    script = scripted.script

    def stall_in_the_third_round(self, request, job):
        if len(self.requests) > 1 + 2 * 2:
            self.may_finish.clear()
        return script(self, request, job)

    scripted.script = stall_in_the_third_round
    test = start(scripted_workspace, grid=Grid((20,), (4,), (2,), rounds=5))
    wait_for(lambda: len(scripted.requests) == 7)
    assert scripted_workspace.speed_tests.store.get(test.result.id).status == "running"
    test.job.cancel()
    assert test.job.wait(60)
    stored = scripted_workspace.speed_tests.store.get(test.result.id)
    assert (stored.status, len(stored.rounds)) == ("cancelled", 2)
    assert stored.rounds == test.result.rounds


def test_an_engine_that_dies_is_loaded_and_warmed_again(scripted_workspace, scripted):
    script = scripted.script

    def die_once(self, request, job):
        if len(self.requests) == 2:
            self.close()
            raise MemoryError
        return script(self, request, job)

    scripted.script = die_once
    (cell,) = cells_of(run_to_end(scripted_workspace))
    assert (len(cell.records), cell.errors, len(scripted.requests)) == (2, 1, 4)


def test_limits_are_raised_for_the_run_alone(scripted_workspace):
    grid, catalog = Grid((3000,), (100,), (9,), rounds=1), scripted_workspace.catalog()
    with pytest.raises(UserError, match=r"hold 2048 tokens.* needs 3100.*--raise-limits"):
        run_to_end(scripted_workspace, grid=grid)
    (raised,) = Plan(("a",), grid, raise_limits=True).entries(catalog)
    assert (raised.engine.context_length, raised.engine.max_batch) == (3100, 9)
    assert catalog.entry("a").engine.context_length == 2048


def test_the_estimate_learns_from_earlier_runs(scripted_workspace):
    tests, entry = scripted_workspace.speed_tests, scripted_workspace.catalog().entry("a")
    tests.store.save(made_run([made_round("a", (100, 5, 1), wait=2, pace=10)]))
    preview = scripted_workspace.registry.preview(entry, Job())
    grid = Grid((200,), (30,), (1,), rounds=3)
    estimate = tests.estimate(entry, grid, preview)
    assert estimate.seconds(grid) - estimate.load_s == pytest.approx(3 * (4 + 3))


@pytest.fixture(scope="module")
def tokenizing(models):
    checkpoint = Checkpoint(models.small)
    return Prompter(checkpoint, read_tokenizer(checkpoint)), AutoTokenizer.from_pretrained(
        models.small
    )


@settings(max_examples=15)
@given(seed=some.integers(0, 2**53), lengths=some.lists(some.integers(31, 900), min_size=2))
def test_prompts_are_exact_seeded_and_share_only_the_template(tokenizing, seed, lengths):
    prompter, reference = tokenizing

    def made():
        prompts = ExactPrompts(prompter, seed)
        return [prompts.make(length, number) for number, length in enumerate(lengths)]

    prompts = made()
    ids = [
        reference.apply_chat_template(prompt, add_generation_prompt=True)["input_ids"]
        for prompt in prompts
    ]
    assert list(map(len, ids)) == lengths and made() == prompts

    def shared(first, second):
        return next(place for place, token in enumerate(first) if token != second[place])

    template = shared(prompter.encode([user("a")]), prompter.encode([user("b")]))
    assert {shared(*pair) for pair in combinations(ids, 2)} == {template}


def test_the_largest_grid_has_enough_openings(tokenizing):
    prompts = ExactPrompts(tokenizing[0], 0)
    assert len({prompts.make(31, number)[0]["content"] for number in range(5100)}) == 5100
    with pytest.raises(UserError, match="shortest prompt has 31 tokens"):
        prompts.make(30, 0)


def test_other_load_marks_the_cells_that_it_touched(models, tmp_path):
    catalog = write_catalog(tmp_path, {"small": described(models.small, engine={"threads": 1})})
    spinners = len(machine.allowed_cpus())
    with closing(Workspace(catalog)) as workspace:
        with workspace.registry.use(workspace.catalog().entry("small"), Job()):
            busy = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(spinners)]
        try:
            run = run_to_end(workspace, ["small"], Grid((40,), (16,), (1,), rounds=1))
        finally:
            for process in busy:
                process.kill()
                process.wait()
    assert cells_of(run)[0].contended and run.rounds[0].other_load > 0.5
    assert run.models["small"].revision == models.small.name


def test_bench_on_real_engines(models, tmp_path):
    entries = {
        "tiny": described(models.tiny, engine={"max_batch": 2}, label="=微型"),
        "slow": described(models.tiny, "transformers"),
        "lost": described("nowhere"),
    }
    done = abreast(
        *("bench", "-m", "tiny", "-m", "slow", "-m", "lost", "--json", "--rounds", 2),
        *("--input-tokens", "40,200", "--output-tokens", 56, "--users", "1,3"),
        *("--catalog", write_catalog(tmp_path, entries), "--export", tmp_path / "all.json"),
        *("--export", tmp_path / "rows.CSV"),
    )
    result = json.loads(done.stdout)
    assert done.returncode == 1 and "nowhere does not exist" in done.stderr
    assert "so with 3 users the rest queue" in done.stderr and "Takes about" in done.stderr
    assert [(r["backend"], r["requests"], r["errors"]) for r in result["rows"][1::4]] == [
        ("dashinfer", 6, 0),
        ("transformers", 6, 0),
        ("dashinfer", 6, 6),
    ]
    assert all(
        row["exact"] and 0 < row["rss_mb"] <= row["peak_rss_mb"] for row in result["rows"][:8]
    )
    assert result["machine"]["cpu"] == machine.cpu_name()
    assert result["versions"]["dashinfer"] == "1.3.0"
    assert result["models"]["tiny"]["settings"]["max_batch"] == 2
    assert result["models"]["tiny"]["weights_hash"] == result["models"]["slow"]["weights_hash"]
    rounds = json.loads((tmp_path / "all.json").read_bytes())["rounds"]
    crowd = next(r["requests"] for r in rounds if (r["model"], r["users"]) == ("tiny", 3))
    assert [(r["prompt_tokens"], r["output_tokens"]) for r in crowd] == [(40, 56)] * 3
    assert max(r["started_at"] for r in crowd) >= min(r["last_token_at"] for r in crowd)
    assert "\n'=微型,tiny,dashinfer,40,56,1," in (tmp_path / "rows.CSV").read_text("utf-8-sig")


@pytest.fixture
def refused(monkeypatch, capsys):
    """Makes a call that must exit with 2 and print no result, and returns its message."""
    monkeypatch.setattr(app, "log_to_file", lambda: None)  # It would outlast the test.

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["abreast", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            app.run()
        printed = capsys.readouterr()
        assert (ended.value.code, printed.out) == (2, "") and "Traceback" not in printed.err
        return printed.err

    return call


def test_bench_raises_a_limit_and_a_killed_run_shows_as_interrupted(models, tmp_path, refused):
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny)})
    asked = ["bench", "-m", "tiny", "--catalog", catalog, "--input-tokens", "300", "--users", "1"]
    assert "--raise-limits" in refused(*asked)
    done = abreast(*asked, "--raise-limits", "--rounds", "1")
    assert done.returncode == 0 and "times as fast as people read" in done.stdout
    with closing(Workspace(catalog)) as workspace:
        store = workspace.speed_tests.store
        with subprocess.Popen([ABREAST, *asked, "--raise-limits", "--rounds", "100"]) as process:
            wait_for(lambda: len(store.latest(2)) == 2 and store.get(store.latest(1)[0].id).rounds)
            process.kill()
        assert [run.status for run in store.latest(2)] == ["interrupted", "finished"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--users 0", "from 1 to 256"),
        ("--rounds -1", "from 1 to 100"),
        ("--output-tokens 12x", "“12x” cannot be used"),
        ("--preset quik", "quick, chat"),
        ("--max-wait nan", "above 0"),
        ("--set max_new_tokens=3", "sets max_new_tokens itself"),
        ("--export nowhere/x.csv", "cannot be written"),
        ("-m smollm2-135", "smollm2-135m"),
    ],
)
def test_a_bad_call_is_refused_before_any_work(arguments, words, home, refused, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert words in refused("bench", "-m", "smollm2-135m", *arguments.split())
    assert not (home / "history.sqlite3").exists()
