"""`abreast eval --teach` on a real, tiny encoder, and the assistant that it saves."""

import csv
import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from access.roles import AT_THE_MACHINE, User
from assistants import held_out
from backends.taught import features
from backends.taught.features import FeatureStore
from cli.app import app
from common import clock
from common.errors import UserError
from common.jobs import Cancelled
from compare.evaluation import teaching
from compare.verdict import samples
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.evaluating import reply_with
from tests.teaching import as_csv, catalog_with_encoder, team_of, tickets

pytestmark = pytest.mark.slow


@pytest.fixture
def abreast(scripted, tmp_path, monkeypatch):
    """Runs a command in this process, as after a restart. The model `a` always sorts rightly."""
    catalog = catalog_with_encoder(tmp_path, scripted)
    reply_with(scripted, lambda _, prompt: team_of(prompt))
    monkeypatch.setenv("ABREAST_CATALOG", str(catalog))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def teach(abreast, tmp_path):
    """Teaches the encoder these rows, and gives the command's JSON with its notes."""

    def call(rows, *options, header=("Message", "Team")):
        (tmp_path / "past.csv").write_text(as_csv(rows, header))
        columns = ["--prompt-column", header[0], "--expected-column", ",".join(header[1:])]
        done = abreast("eval", "past.csv", "-m", "encoder", *columns, "--teach", "--json", *options)
        return json.loads(done.stdout) | {"notes": done.stderr}

    return call


@pytest.fixture
def fill(abreast, tmp_path):
    def call(messages):
        (tmp_path / "new.csv").write_text("Message\n" + "".join(f"{one}\n" for one in messages))
        assert abreast("fill", "new.csv", "-m", "sorter", "-o", "filled.csv").exit_code == 0
        return list(csv.DictReader((tmp_path / "filled.csv").read_text("utf-8-sig").splitlines()))

    return call


@pytest.fixture
def lessons(monkeypatch):
    """The texts that each teaching learned from."""
    learned_from, original = [], teaching.teach

    def noting(entry, cases, *rest):
        learned_from.append({case.prompt for case in cases})
        return original(entry, cases, *rest)

    monkeypatch.setattr(teaching, "teach", noting)
    return learned_from


def replies(document, method):
    [variant] = [row["variant"] for row in document["summary"] if row["method"] == method]
    return {row["prompt"]: row["text"] for row in document["results"] if row["variant"] == variant}


def test_all_are_scored_on_held_out_rows_and_the_saved_one_answers_alike_ever_after(
    abreast, teach, fill, lessons, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(held_out, "FEWEST_TO_HOLD_OUT", 100)
    monkeypatch.setattr(samples, "FIRST_ROWS", 20)
    rows = tickets(300)
    rows[7] = rows[7][0], "billing" if rows[7][1] != "billing" else "account"
    rows.append(("my parcel is a gift", "gifts"))
    document = teach(
        rows,
        "-m",
        "a",
        "--sure",
        "90%",
        "--save",
        "sorter",
        "--export",
        "report.html",
        "--minutes",
        "1e-6",
    )

    taught, prompted = replies(document, "taught"), replies(document, "prompted")
    assert len(prompted) == 20 and prompted.keys() < taught.keys()
    assert lessons == [set(dict(rows)) - taught.keys()]
    [comparison] = document["comparisons"]
    assert comparison["first_won"] + comparison["second_won"] + comparison["level"] == 20
    assert (
        f"a, prompted: To save time, it got a sample of 20 of the {len(taught)}"
        in document["notes"]
    )
    assert all(rows[row["case"] - 1][0] == row["prompt"] for row in document["results"])
    assert "a, prompted: Its instructions were plain ones" in document["notes"]
    _, summary = document["summary"]
    assert summary["label"] == "encoder, taught" and summary["pass_rate"] > 0.95
    assert [row["case"] for row in summary["suspect_rows"]] == [8]
    assert [label["label"] for label in summary["rare_labels"]] == ["gifts"]
    assert len(summary["curve"]) == 4
    assert (document["verdict"]["model"], document["verdict"]["method"]) == ("encoder", "taught")
    assert document["verdict"]["unmarked"]["promised"]
    assert "by itself, and those are" in document["verdict"]["sentence"]
    assert rows[7][0] in (tmp_path / "report.html").read_text()

    filled = fill([*taught, "qq zz 12345"])
    assert [row["Team"] for row in filled[:-1]] == list(taught.values())
    assert "resembles none" in filled[-1]["Check this"]
    with closing(Workspace()) as workspace:
        assert len(workspace.assistants.rows("sorter")) == len(rows)

    assert abreast("backup", "copy.zip").exit_code == 0
    shutil.rmtree(home)
    assert abreast("restore", "copy.zip").exit_code == 0
    assert fill([*taught, "qq zz 12345"]) == filled


def test_shuffled_labels_score_at_chance_even_with_every_row_twice(teach, lessons):
    messages, teams = zip(*tickets(150), strict=True)
    rows = list(zip(messages, random.Random(0).sample(teams, 150), strict=True))
    once = teach(rows)
    [summary] = once["summary"]
    assert (
        summary["cross_validated"] and summary["interval"][0] < 1 / 3 and summary["scored"] == 150
    )
    assert not summary["unmarked"]["promised"] and once["verdict"]["model"] is None

    [twice] = teach(rows + [(text.upper(), team) for text, team in rows], "--reuse")["summary"]
    assert (twice["passed"], twice["scored"]) == (summary["passed"], 150)
    assert len(lessons) == 1  # They are the same rows, so what it learned is used again.


def test_the_features_of_rows_go_with_their_evaluation_or_assistant(teach, tmp_path, monkeypatch):
    def make_private(table):
        with workspace.database.transaction() as connection:
            connection.execute(f"UPDATE {table} SET owner = 'visitor', shared = 0")

    def assert_deleted_and_put_back():
        with closing(sqlite3.connect(store.file)) as connection:
            assert connection.execute("SELECT count(*) FROM features").fetchone() == (0,)
        store.file.write_bytes(kept)

    monkeypatch.setattr(features, "cache_folder", lambda: tmp_path)
    teach(tickets(20), "--save", "first")
    teach(tickets(20), "--save", "second", "--reuse")
    [store] = FeatureStore.all()
    kept = store.file.read_bytes()
    with closing(Workspace()) as workspace:
        visitors = workspace.seen_by(User("visitor"))
        [header] = workspace.evaluations.store.evaluations.latest(1)
        workspace.evaluations.delete(header, AT_THE_MACHINE)
        assert_deleted_and_put_back()
        workspace.assistants.delete("first", AT_THE_MACHINE)
        assert_deleted_and_put_back()
        make_private("evaluations")
        visitors.evaluations.delete_private()
        assert_deleted_and_put_back()
        make_private("assistants")
        visitors.assistants.delete_private()
        assert_deleted_and_put_back()


def test_a_stopped_run_goes_on_without_teaching_again(teach, lessons, monkeypatch):
    monkeypatch.setattr(held_out, "FEWEST_TO_HOLD_OUT", 100)
    original = teaching.answer_in_groups

    def stopping(*arguments, **more):
        yield next(original(*arguments, **more))
        raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr(teaching, "answer_in_groups", stopping)
        stopped = teach(tickets(200), "--max-wait", "1000", "--min-speed", "5", "--search")
    assert stopped["status"] == "cancelled" and len(stopped["results"]) == 16
    finished = teach(tickets(200), "--max-wait", "1000", "--min-speed", "5", "--search")
    assert (finished["run_id"], finished["status"]) == (stopped["run_id"], "finished")
    assert "Answers kept from before: 16." in finished["notes"] and len(lessons) == 1
    assert finished["verdict"]["method"] == "taught" and finished["summary"][0]["wait_s"] > 0


def test_teaching_that_outlasts_the_minutes_is_given_up_and_left_for_later(
    teach, scripted, tmp_path, monkeypatch
):
    entries = {}
    for name, backend in {"encoder": "transformers", "b": "scripted", "c": "scripted"}.items():
        copy = shutil.copytree(tmp_path / "encoder", tmp_path / "copies" / name)
        entries[name] = {"backend": backend, "source": {"path": str(copy)}}
    write_catalog(tmp_path, entries)
    begun, original, now = [], teaching.teach, clock.now

    def too_slow_for_chat_models(entry, cases, sure, registry, job):
        begun.append(entry.id)
        if entry.id != "encoder":
            monkeypatch.setattr(clock, "now", lambda: now() + 3600)
            job.pause(600)
        return original(entry, cases, sure, registry, job)

    def taught(*options):
        found = teach(tickets(60), "-m", "b", "-m", "c", "--minutes", "60", "--reuse", *options)
        assert found["status"] == "finished" and found["verdict"]["model"]
        return {row["model"]: row for row in found["summary"] if row["method"] == "taught"}

    monkeypatch.setattr(teaching, "teach", too_slow_for_chat_models)
    for options in ([], ["--search"]):
        rows = taught(*options)
        assert begun == ["encoder", "b"] and rows["encoder"]["scored"]
        assert rows["b"]["outcome"] == rows["c"]["outcome"] == "Not taught, as the time ran out."

    monkeypatch.setattr(teaching, "teach", original)
    assert all(row["scored"] and not row["skipped"] for row in taught("--in-full").values())


def test_a_chat_model_is_prompted_for_the_fields_that_cannot_be_taught(
    abreast, teach, fill, scripted
):
    def gist_of(message):
        return message[::-1].replace(" ", "")

    reply_with(scripted, lambda _, prompt: json.dumps({"Gist": gist_of(prompt)}))
    rows = [(message, team, gist_of(message)) for message, team in tickets(90)]
    header = ("Message", "Team", "Gist")
    sampled = teach(rows, "-m", "a", "--minutes", "1e-6", header=header)
    assert len(replies(sampled, "taught")) == samples.FIRST_ROWS
    assert replies(sampled, "taught").keys() == replies(sampled, "prompted").keys()
    document = teach(rows, "-m", "a", "--save", "sorter", "--reuse", header=header)
    _, summary = document["summary"]
    assert summary["untaught_fields"] == ["Gist"] and "a is prompted for them." in document["notes"]
    assert summary["scored"] == 82  # Four are examples of the task, and four of the gist.
    messages = {message for message, _, _ in rows}
    shown = {one["content"] for _, asked in scripted.requests for one in asked.messages[:-1]}
    assert replies(document, "taught").keys() == messages - shown
    assert summary["fields"]["Gist"]["pass_rate"] == 1 and summary["pass_rate"] > 0.9

    [(message, team)] = tickets(1, seed=5)
    [row] = fill([message])
    assert (row["Team"], row["Gist"]) == (team, gist_of(message))
    [reply] = json.loads(abreast("ask", message, "-m", "sorter", "--json").stdout)
    assert json.loads(reply["text"]) == {"Team": team, "Gist": gist_of(message)}


@pytest.mark.parametrize(
    ("count", "options", "refusal"),
    [
        (6, [], "Label 4 more"),
        (30, ["--sure", "100%"], "above 0 and below 100%"),
        (30, ["--sure", "very"], "--sure must be a share"),
    ],
)
def test_what_cannot_be_taught_is_refused_before_any_work(teach, lessons, count, options, refusal):
    with pytest.raises(UserError, match=refusal):
        teach(tickets(count), *options)
    assert not lessons
