"""Histories, catalogues and backups of earlier commits. scripts/earlier_files.py adds one."""

import csv
import io
import json
import sqlite3
import time
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from access.roles import User
from backends.fallbacks import Fallbacks
from backends.host import environment, machine
from backends.variant import Variant
from compare import metrics
from compare.chat.columns import Column
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from compare.reports.cautions import changes_since, left_out
from compare.reports.exports import document
from compare.speed.cells import Limits
from compare.speed.exports import run_summary
from compare.verdict.verdict import Verdict
from history.database import MIGRATIONS, Database, history_file
from manage.backup import back_up, restore
from manage.workspace import Workspace
from scripts.earlier_files import INPUTS
from scripts.fill_history import reopened, shown
from tests.browser import ROOT
from tests.fill_pages import BROWSER_ID
from tests.stored import dump
from weights.model import Weights

SHOP = INPUTS["shop.md"].strip()
EARLIER = sorted((ROOT / "tests" / "earlier").iterdir())
REWORDED = {  # Texts for people to read, then and now.
    "They are scored as they stand.": "Those that had not yet given an answer fail.",
    "First token after": "First word after",
    "64 tokens in, 64 out, 1 user": "questions of 64 tokens from 1 user, and answers of 64",
    "64 tokens in, 64 out, 2 users": "questions of 64 tokens from 2 users, and answers of 64",
    "Tokens: 34 in, 10 out": "Read 34 tokens, wrote 10",
    "Tokens: 47 in, 11 out": "Read 47 tokens, wrote 11",
}
# The highest `peak_rss_mb` in 021f4ea's history, among the answers of its run with no speed test.
PEAK_MB_BY_WORDING = {"brief.txt": 759.82421875, "polite.txt": 760.6953125}
WITH_EVALUATIONS = [
    folder for folder in EARLIER if "history" in json.loads((folder / "printed.json").read_bytes())
]
# These also hold a task, a tuning, a filled sheet, a saved model, an attachment and pages' state.
WITH_BACKUPS = [folder for folder in EARLIER if (folder / "backup.zip").exists()]


def written_by(folders):
    return pytest.mark.parametrize("printed", folders, ids=lambda f: f.name, indirect=True)


with_evaluations, with_everything = written_by(WITH_EVALUATIONS), written_by(WITH_BACKUPS)
with_old_keys = written_by([ROOT / "tests" / "earlier" / "cb36d87"])


@pytest.fixture(params=EARLIER, ids=lambda folder: folder.name)
def printed(request, tmp_path):
    """Lays the files out as that commit left them, and gives what its commands printed."""

    def read(name):
        return (request.param / name).read_text("utf-8").replace("$HERE", str(tmp_path))

    with closing(sqlite3.connect(history_file())) as connection:
        connection.executescript(read("history.sql"))
    (tmp_path / "models.yaml").write_text(read("models.yaml"), "utf-8")
    return as_printed_today(read("printed.json"))


def as_printed_today(text):
    """Reads what a release printed, with the changes that have been made on purpose since."""
    for then, now in REWORDED.items():
        text = text.replace(then, now)
    return json.loads(text, object_hook=lambda printed: with_memory(only_measured(printed)))


def with_memory(printed):
    """A release told the memory only after a speed test. The answers' records tell it too."""
    if printed.get("memory_gb", 0) is None and "speed_run_id" in printed:
        return printed | {"memory_gb": PEAK_MB_BY_WORDING[printed["wording"]] / 1024}
    return printed


def only_measured(printed):
    """DashInfer's figure in a tuning was assumed then. As the changelog says, it is now null."""
    if printed.get("backend") == "dashinfer" and printed.get("same_top_token") == 1:
        return printed | {"same_top_token": None}
    return printed


@pytest.fixture
def workspace(printed, tmp_path):
    with closing(Workspace(tmp_path / "models.yaml")) as opened:
        yield opened


def assert_still_says(now, then):
    """Later versions may only add to it."""
    if isinstance(then, dict):
        for key, value in then.items():
            WHERE_ADDED.get(key, assert_still_says)(now[RENAMED.get(key, key)], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_still_says(*pair)
    else:
        assert now == pytest.approx(then)


def assert_cells_stay(now, then):
    """Each column keeps its heading and its cells. A table may gain columns, and rows below."""
    places = [list(now[0]).index(heading) for heading in then[0]]
    assert [[row[place] for place in places] for row in now[: len(then)]] == then


def rows_in(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


def assert_lines_stay(now, then):
    for text, text_then in zip(now, then, strict=True):
        lines = iter(text.splitlines())
        assert all(line in lines for line in text_then.splitlines())


RENAMED = {"seat": "column_id", "seats": "columns", "setup": "speed_key"}  # As the changelog says.
WHERE_ADDED = {
    "csv": lambda now, then: assert_cells_stay(rows_in(now), rows_in(then)),
    "xlsx": lambda now, then: [assert_cells_stay(now[name], then[name]) for name in then],
    "transcripts": assert_lines_stay,
}


def assert_same_replies(conversation, replies_then):
    for reply, then in zip(conversation.turns[0].replies.values(), replies_then, strict=True):
        record = reply.record
        now = vars(record) | metrics.of(record) | {"error": record.error and str(record.error)}
        assert_still_says(now, then)


def ask_scripted(workspace, conversation, prompt):
    text = workspace.catalog_store.content().replace(b"dashinfer\n", b"scripted\n")
    workspace.catalog_store.replace(workspace.catalog_store.content(), text)
    conversation.ask(prompt, workspace.catalog())
    assert conversation.wait(60)


def test_its_conversation_reads_the_same_and_goes_on(workspace, printed, scripted):
    stored = workspace.conversations.latest(User(), 9)[-1]
    conversation = workspace.conversation(stored.id)
    assert_same_replies(conversation, printed["ask"])
    ask_scripted(workspace, conversation, "again")
    records = workspace.conversations.records(stored.id, User())
    assert "small says again" in [record.text for record in records]
    assert printed["ask"][0]["text"] in [m["content"] for m in scripted.requests[0][1].messages]


def test_its_speed_test_gives_the_same_figures(workspace, printed):
    then = printed["bench"]
    now = run_summary(workspace.speed_tests.get(then["run_id"]), Limits(**then["limits"]))
    for row, row_then in zip(now["rows"], then["rows"], strict=True):
        assert_still_says(row, row_then)
    assert now["status"] == "finished" and now["models"].keys() == then["models"].keys()
    assert_still_says(now["models"], then["models"])


def test_its_catalogue_means_the_same_and_has_its_versions(workspace, printed):
    catalog = workspace.catalog()
    for name, then in printed["check"]["models"].items():
        now = catalog.entry(name).to_json()
        for section in ("engine", "generation"):
            assert_still_says(now[section], then.pop(section))
        assert_still_says(now, then)
    saved, *between, found = workspace.catalog_store.versions.latest(9)
    assert saved.content == catalog.content
    assert len(between) == len(catalog.models) - 3  # Each model after the first two was one save.
    assert list(workspace.catalog_store.parse(found.content).models) == ["small", "lost"]


def test_a_backup_from_before_an_upgrade_restores_with_todays_schema(workspace, printed, tmp_path):
    places, before = (workspace.catalog_file, history_file()), dump(history_file())
    back_up(*places, tmp_path / "old.zip")
    assert dump(history_file()) == before
    contents, _ = restore(tmp_path / "old.zip", *places)
    with Database(tmp_path / "new.sqlite3").transaction():
        pass
    restored, new = (
        ["".join(line.split()) for line in dump(file) if line.startswith("CREATE")]
        for file in (history_file(), tmp_path / "new.sqlite3")
    )
    tests = len(printed["history"]["shown"]["speed_tests"]) if "history" in printed else 1
    chats = len(printed["history"]["shown"]["conversations"]) if "history" in printed else 1
    assert restored == new and (contents.conversations, contents.speed_tests) == (chats, tests)


@with_evaluations
def test_its_verdicts_ratings_question_sets_and_exports_are_the_same(workspace, printed):
    then = printed["history"]["shown"]
    assert_still_says(shown(workspace), then)
    timed = then["evaluations"][-1]["json"]  # What makes that worth comparing.
    assert timed["needs"]["wait_s"] and timed["results"][0]["overruled"] and timed["model_judged"]
    assert all(rating for _, rating in then["ratings"]) and len(then["question_sets"]) == 2


@pytest.fixture
def draft_like(workspace, printed, monkeypatch):
    """Gives a stored evaluation's evidence, and a new one's on the same weights and machine."""
    then = printed["history"]["shown"]["evaluations"][-1]["json"]
    monkeypatch.setattr(Weights, "stamp", lambda _: printed["history"]["stamp"])
    monkeypatch.setattr(environment, "hardware", lambda: then["machine"])
    monkeypatch.setattr(environment, "versions", lambda: then["versions"])
    used = printed["bench"]["models"]["small"]["settings"]
    monkeypatch.setattr(machine, "has_bfloat16", lambda: used["precision"] == "bfloat16")

    def draft(place):
        evaluations, catalog = workspace.evaluations, workspace.catalog()
        listed = evaluations.store.evaluations.latest(9)
        old = reopened(workspace, [run.id for run in listed if run.name == "questions.csv"][place])
        stored = old.evidence.evaluation
        entries = tuple(catalog.entry(model.id) for model in stored.variants)
        judge = stored.judge and catalog.entry(stored.judge.id)
        spec = EvaluationSpec(
            QuestionSet("again", stored.cases), entries, old.needs, judge, stored.seed
        )
        evidence = evaluations.store.evidence(evaluations.evaluation_for(spec, "local", {}))
        return old, Verdict.of(evidence, old.needs, evaluations.store)

    return draft


@with_everything
def test_its_answers_overrule_and_speeds_are_used_again(draft_like, workspace):
    old, new = draft_like(-1)
    assert all(one.figures["rows_an_hour"].value > 0 for one in old.assessments)
    assert not list(new.evidence.still_to_judge())
    assert not any(card.still_to_ask for card in new.evidence.cards)
    for before, now in zip(old.assessments, new.assessments, strict=True):
        assert (now.card.marks, now.speed) == (before.card.marks, before.speed) and now.speed
    assert not list(changes_since(old.evidence.evaluation, workspace.catalog()))
    assert not left_out(old.evidence.evaluation, new.evidence.evaluation)


@with_everything
def test_what_it_measured_on_a_fallback_counts_for_that_engine_alone(draft_like, monkeypatch):
    def measured():
        (assessment,) = draft_like(0)[1].assessments
        return len(assessment.card.answered), bool(assessment.speed)

    fallback = draft_like(0)[0].assessments[0].card.backend
    assert fallback in ("transformers", "llamacpp")
    assert measured() == (0, False)
    monkeypatch.setattr(Fallbacks, "expected", lambda _, entry: Variant(entry, fallback))
    assert measured() == (11, True)
    other = not machine.has_bfloat16()
    monkeypatch.setattr(machine, "has_bfloat16", lambda: other)
    # That makes `auto` another precision on transformers, and leaves llama.cpp's as it is.
    assert measured() == ((0, False) if fallback == "transformers" else (11, True))


@with_old_keys
def test_a_run_with_old_keys_is_not_said_to_have_other_settings(draft_like, workspace):
    old, new = (verdict.evidence.evaluation for verdict in draft_like(-1))
    (caution,) = changes_since(old, workspace.catalog())
    assert "cannot be compared" in str(caution)
    assert str(left_out(old, new)).startswith("An older Abreast measured")


@with_old_keys
def test_an_unfinished_run_with_old_keys_is_not_written_over(draft_like, workspace):
    old, new = (verdict.evidence.evaluation for verdict in draft_like(-1))
    old.status, old.spec, old.owner = "cancelled", new.spec, new.owner
    workspace.evaluations.store.evaluations.save(old)
    _, again = draft_like(-1)
    assert again.evidence.evaluation.id != old.id


def add_run_that_reused(connection, old_id):
    """Adds a run as 021f4ea stored one that used all of a schema 5 run's figures again."""
    connection.row_factory = sqlite3.Row
    row = dict(connection.execute("SELECT * FROM evaluations WHERE id = ?", (old_id,)).fetchone())
    (precision,) = connection.execute(
        """SELECT DISTINCT precision FROM requests JOIN evaluation_answers ON answer_id = id
        WHERE evaluation_id = ?""",
        (old_id,),
    ).fetchone()

    def with_later_keys(variant):
        keys = {name: variant[name] for name in ("answer_key", "speed_key")}
        later = {name: f"later {key}" for name, key in keys.items()}
        earlier = {f"earlier_{name}": key for name, key in keys.items()}
        return variant | later | earlier | {"runs_on": "dashinfer", "precision": precision}

    row["id"] = "later"
    row["variants"] = json.dumps(list(map(with_later_keys, json.loads(row["variants"]))))
    row["judge"] = json.dumps(with_later_keys(json.loads(row["judge"])))
    connection.execute(f"INSERT INTO evaluations VALUES (:{', :'.join(row)})", row)
    for table, column in (("answers", "answer_id"), ("speed_tests", "run_id")):
        connection.execute(
            f"""INSERT INTO evaluation_{table}
            SELECT 'later', {column} FROM evaluation_{table} WHERE evaluation_id = ?""",
            (old_id,),
        )


@with_old_keys
def test_a_run_that_reused_figures_under_older_keys_keeps_its_verdict(printed, tmp_path):
    then = printed["history"]["shown"]["evaluations"][-1]["json"]
    with closing(sqlite3.connect(history_file())) as connection:
        connection.executescript(";".join([*MIGRATIONS[5:11], "PRAGMA user_version = 11"]))
        add_run_that_reused(connection, then["run_id"])
        connection.commit()
    with closing(Workspace(tmp_path / "models.yaml")) as workspace:
        assert_still_says(document(reopened(workspace, then["run_id"])), then)
        workspace.evaluations.store.evaluations.delete(then["run_id"])
        later = document(reopened(workspace, "later"))
        assert not workspace.evaluations.store.evaluations.get("later").has_old_keys
    for row in then["summary"]:
        assert row.pop("speed_run_id") and row["wait_s"]  # The later run has a copy of that test.
    assert_still_says(later, then | {"run_id": "later"})
    assert dump(history_file())  # This checks the foreign keys too.


@with_evaluations
def test_its_verdicts_outlast_its_speed_tests(workspace, printed):
    for test in workspace.speed_tests.store.latest(9):
        workspace.speed_tests.delete(test)
    then = printed["history"]["shown"]
    assert_still_says(shown(workspace), then | {"speed_tests": []})


@pytest.fixture
def messages_then(printed):
    """Each request's messages by its id, as they were stored. It goes before `workspace`."""
    with closing(sqlite3.connect(history_file())) as connection:
        rows = connection.execute("SELECT id, messages FROM requests").fetchall()
    return {request_id: json.loads(messages) for request_id, messages in rows}


@with_everything
def test_its_task_keeps_its_texts_and_what_was_sent(messages_then, workspace, printed):
    then = printed["history"]["shown"]["evaluations"][0]["json"]
    verdict = reopened(workspace, then["run_id"])
    task = verdict.evidence.evaluation.task
    assert (task.document.name, task.document.text) == ("shop.md", SHOP)
    assert [wording.instructions for wording in task.wordings] == [
        INPUTS["brief.txt"],
        INPUTS["polite.txt"],
    ]
    assert [tuple(example) for example in task.examples] == [("Is there a shop?", "Yes")]
    records = [mark.record for card in verdict.evidence.cards for mark in card.marks]
    assert len(records) == 6 and verdict.winner
    for record in records:
        assert record.messages == messages_then[record.id]
        assert SHOP in record.messages[0]["content"]


@with_everything
def test_its_tuning_has_the_outcome_that_its_command_printed(workspace, printed):
    (tuning,) = shown(workspace)["tunings"]
    assert_still_says(tuning, printed["tune"])
    assert tuning["status"] == "finished" and len(tuning["variants"]) > 2


@with_everything
def test_its_sheet_comes_back_with_the_same_answers(workspace, printed):
    (sheet,), (then,) = shown(workspace)["sheets"], printed["history"]["shown"]["sheets"]
    # That release wrote every file with a byte-order mark and Windows line ends.
    then_as_given = then["csv"].removeprefix("\ufeff").replace("\r\n", "\n")
    assert sheet in (then, then | {"csv": then_as_given})
    headings, *rows = csv.reader(io.StringIO(sheet["csv"]))
    assert headings[2] == "Model's answer" and [row[0] for row in rows if row[2]] == ["Bo", "小李"]


@with_everything
def test_its_saved_model_is_asked_with_its_task(workspace, printed, scripted):
    (entry,) = (e for e in workspace.catalog().models.values() if e.name == "Shop helper")
    assert entry.system_prompt == printed["check"]["models"][entry.id]["system_prompt"]
    ask_scripted(workspace, workspace.new_conversation([Column(entry.id)]), "Open today?")
    system, *examples, question = (m["content"] for m in scripted.requests[0][1].messages)
    assert SHOP in system and "Is there a shop?" in examples[0] and examples[1] == "Yes"
    assert question.endswith("Open today?")


@with_everything
def test_its_attachment_is_kept_and_goes_with_the_next_question(workspace, printed, scripted):
    conversation = workspace.conversation(workspace.conversations.latest(User(), 9)[0].id)
    assert_same_replies(conversation, printed["ask_document"])
    assert shown(workspace)["attachments"][0] == {"name": "shop.md", "text": SHOP}
    ask_scripted(workspace, conversation, "And who?")
    assert SHOP in scripted.requests[0][1].messages[0]["content"]


@with_everything
def test_it_holds_the_state_of_every_page(printed):
    """As it was stored, before any migration."""
    query = "SELECT name FROM page_states WHERE browser = ? AND updated_at > ?"
    with closing(sqlite3.connect(history_file())) as connection:
        names = {name for (name,) in connection.execute(query, (BROWSER_ID, time.time()))}
    assert names >= {
        *("kept-chat", "kept-questions", "kept-tasks", "choose-models", "need-pass_rate"),
        *("speed-preset", "tune-goal", "new-address", "kept-drafts", "kept-yaml", "search"),
    }


@pytest.mark.parametrize("folder", WITH_BACKUPS, ids=lambda folder: folder.name)
def test_its_own_backup_restores_whole(folder, tmp_path):
    with zipfile.ZipFile(folder / "backup.zip") as backup:
        former_folder = Path(backup.comment.decode()).parent
    text = (folder / "printed.json").read_text("utf-8")
    printed = as_printed_today(text.replace("$HERE", str(former_folder)))
    restore(folder / "backup.zip", tmp_path / "models.yaml", history_file())
    with closing(Workspace(tmp_path / "models.yaml")) as workspace:
        assert_still_says(shown(workspace), printed["history"]["shown"])
        assert workspace.catalog().content == (folder / "models.yaml").read_bytes()
        assert len(workspace.catalog_store.versions.latest(9)) == 3
