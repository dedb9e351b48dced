"""Histories and catalogues that earlier commits wrote. scripts/earlier_files.py adds one."""

import json
import sqlite3
from contextlib import closing

import pytest

from compare import exports, metrics
from compare.access import User
from compare.backup import back_up, restore
from compare.speed.cells import Limits
from compare.workspace import Workspace
from history.database import Database, history_file
from tests.browser import ROOT
from tests.stored import dump

EARLIER = sorted((ROOT / "tests" / "earlier").iterdir())


@pytest.fixture(params=EARLIER, ids=lambda folder: folder.name)
def printed(request, tmp_path):
    """Lays the files out as that commit left them, and gives what its commands printed."""

    def read(name):
        return (request.param / name).read_text("utf-8").replace("$HERE", str(tmp_path))

    with closing(sqlite3.connect(history_file())) as connection:
        connection.executescript(read("history.sql"))
    (tmp_path / "models.yaml").write_text(read("models.yaml"), "utf-8")
    return json.loads(read("printed.json"))


@pytest.fixture
def workspace(printed, tmp_path):
    with closing(Workspace(tmp_path / "models.yaml")) as opened:
        yield opened


def assert_still_says(now, then):
    """Later versions may only add to it."""
    now = json.loads(json.dumps(now))
    assert {key: now[key] for key in then} == {k: pytest.approx(v) for k, v in then.items()}


def test_its_conversation_reads_the_same_and_goes_on(workspace, printed, scripted):
    (stored,) = workspace.conversations.latest(User(), 9)
    conversation = workspace.conversation(stored.id)
    for reply, then in zip(conversation.turns[0].replies.values(), printed["ask"], strict=True):
        record = reply.record
        now = vars(record) | metrics.of(record) | {"error": record.error and str(record.error)}
        assert_still_says(now, then)
    text = workspace.keeper.content().replace(b"dashinfer\n", b"scripted\n")
    workspace.keeper.replace(workspace.keeper.content(), text)
    conversation.ask("again", workspace.catalog())
    assert conversation.wait(60)
    records = workspace.conversations.records(stored.id, User())
    assert "small says again" in [record.text for record in records]
    assert printed["ask"][0]["text"] in [m["content"] for m in scripted.requests[0][1].messages]


def test_its_speed_test_gives_the_same_figures(workspace, printed):
    then = printed["bench"]
    now = exports.run_summary(workspace.speed_tests.get(then["run_id"]), Limits(**then["limits"]))
    for row, row_then in zip(now["rows"], then["rows"], strict=True):
        assert_still_says(row, row_then)
    assert (now["status"], now["models"]) == ("finished", then["models"])


def test_its_catalogue_means_the_same_and_has_its_versions(workspace, printed):
    catalog = workspace.catalog()
    for name, then in printed["check"]["models"].items():
        now = catalog.entry(name).to_json()
        for section in ("engine", "generation"):
            assert_still_says(now[section], then.pop(section))
        assert_still_says(now, then)
    saved, found = workspace.keeper.versions.latest(9)
    assert saved.content == catalog.content
    assert list(workspace.keeper.parse(found.content).models) == ["small", "lost"]


def test_a_backup_from_before_an_upgrade_restores_with_todays_schema(workspace, tmp_path):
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
    assert restored == new and (contents.conversations, contents.speed_tests) == (1, 1)
