"""`abreast eval --save`, and an assistant's name wherever a model's id works."""

import json

import pytest
from typer.testing import CliRunner

from access.roles import User
from assistants.assistant import Assistant
from assistants.saved import Score
from cli.app import app
from common.errors import UserError
from tests.evaluating import reply_with
from tests.saving import SORTING, TICKETS

COLUMNS = ("--prompt-column", "Message", "--expected-column", "Team")


@pytest.fixture
def abreast(scripted_workspace, scripted, tmp_path, monkeypatch):
    """Runs a command in this process. The model `b` sorts rightly, and the others never do."""
    right = {row.split(",")[0]: row.split(",")[2] for row in TICKETS.splitlines()}

    def say(model, prompt):
        return (
            "unsure" if model in ("a", "c") else right.get(prompt.split("Message: ")[-1], "other")
        )

    reply_with(scripted, say)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "past.csv").write_text(TICKETS)
    (tmp_path / "task.txt").write_text(SORTING.wordings[0].instructions)

    def call(*arguments):
        catalog = ("--catalog", str(scripted_workspace.catalog_file))
        return CliRunner().invoke(app, [*arguments, *catalog], catch_exceptions=False)

    return call


def scoring(*models, save="sorter"):
    named = [word for model in models for word in ("-m", model)]
    return ["eval", "past.csv", *named, *COLUMNS, "--instructions", "task.txt", "--save", save]


def test_the_winner_is_saved_and_asked_by_its_name(abreast, scripted):
    done = abreast(*scoring("a", "b"), "--seed", "5")
    assert done.exit_code == 0
    assert "Saved b as sorter, version 1. Its score: 100% (6/6;" in done.stdout
    measured = [request for model, request in scripted.requests if model == "b"]
    row = json.dumps({"Message": "The app crashes", "Plan": "free"})
    [reply] = json.loads(abreast("ask", row, "-m", "sorter", "--json").stdout)
    assert (reply["model"], reply["text"], reply["check_this"]) == ("sorter", "technical", None)
    _, asked = scripted.requests[-1]
    assert (asked.messages, asked.generation) in [(r.messages, r.generation) for r in measured]
    assert (asked.generation.temperature, asked.generation.seed) == (0, 5)
    with pytest.raises(UserError, match="lacks “Plan”"):
        abreast("ask", "The app crashes", "-m", "sorter")


def test_with_no_winner_the_best_is_saved_with_its_score(abreast):
    done = abreast(*scoring("a"), "--json")
    assert json.loads(done.stdout) and "Its score: 0% (0/6;" in done.stderr


def test_nothing_is_saved_of_a_model_that_gave_no_answer(abreast, scripted, scripted_workspace):
    def fail(*_):
        raise UserError("The engine fell over.")

    reply_with(scripted, fail)
    done = abreast(*scoring("a"))
    assert done.exit_code == 1 and "Nothing was saved as sorter" in done.stdout
    assert scripted_workspace.assistants.all() == []


def test_a_name_that_cannot_be_used_is_refused_before_any_work(abreast, scripted):
    with pytest.raises(UserError, match="id of a model"):
        abreast(*scoring("b", save="a"))
    assert scripted.requests == []


def test_a_name_that_is_taken_during_the_run_still_leaves_the_verdict(
    abreast, scripted, scripted_workspace
):
    entry, ada = scripted_workspace.catalog().entry("a"), User("admin-ada")

    def take_the_name(*_):
        assistants = scripted_workspace.seen_by(ada).assistants
        assistants.save("sorter", Assistant(entry, seed=0), Score(None, 0), (), ada)
        return "billing"

    reply_with(scripted, take_the_name)
    done = abreast(*scoring("a"))
    assert done.exit_code == 2 and "50% (3/6" in done.stdout
    assert "Nothing was saved as sorter. Someone else has" in done.stdout


def test_it_is_scored_again_with_its_own_task_columns_and_seed(
    abreast, scripted, scripted_workspace
):
    abreast(*scoring("b"), "--seed", "5")
    first = [(request.messages, request.generation) for _, request in scripted.requests]
    scripted.requests.clear()
    done = abreast("eval", "past.csv", "-m", "sorter", "--save", "sorter")
    assert "version 2. Its score: 100%" in done.stdout
    again = [(request.messages, request.generation) for _, request in scripted.requests]
    assert sorted(again, key=str) == sorted(first, key=str)
    new, old = scripted_workspace.assistants.versions("sorter")
    assert (new.assistant, new.score.model) == (old.assistant, "b")


def test_two_with_different_tasks_are_not_scored_with_one_of_them(abreast):
    abreast(*scoring("b"))
    abreast("eval", "past.csv", "-m", "b", *COLUMNS, "--save", "plain")
    with pytest.raises(UserError, match="different tasks"):
        abreast("eval", "past.csv", "-m", "sorter", "-m", "plain")


def test_examples_from_a_file_keep_their_other_columns(abreast, scripted, tmp_path):
    (tmp_path / "shown.csv").write_text("Message,Plan,Team\nWhere is my bill,silver,billing\n")
    abreast(*scoring("b"), "--examples", "shown.csv")
    _, request = scripted.requests[-1]
    assert request.messages[1]["content"] == "Plan: silver\nMessage: Where is my bill"


def test_its_speed_can_be_measured_but_it_is_not_tuned(abreast):
    abreast(*scoring("b"))
    assert abreast("setup", "-m", "sorter").exit_code == 0
    with pytest.raises(UserError, match="Tune its model, b,"):
        abreast("tune", "-m", "sorter")
    done = abreast("bench", "-m", "sorter", "--rounds", "1", "--users", "1", "--json")
    assert '"sorter"' in done.stdout
