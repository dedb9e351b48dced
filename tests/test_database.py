"""A history that is damaged, busy, read-only, full, newer, or shared by two processes."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path
from random import Random

import pytest

from common.errors import UserError, explain
from history import database, files
from history.catalog_versions import CatalogVersions
from history.database import MIGRATIONS, Database
from tests.browser import ROOT
from tests.speed import run_to_end
from tests.stored import chat, dump, files_limited_to, leftovers, titles

PAGE = 4096


def versions(file):
    """As a process that has just started sees them."""
    return CatalogVersions(Database(file), Path("/models.yaml"))


def contents(store):
    return [version.content for version in store.latest(10_000)]


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "历史 [1]" / "history.sqlite3"
    file.parent.mkdir()
    store = versions(file)
    for number in range(30):
        store.keep(b"%d" % number * 3000, "saved")
    return file


def in_the_middle(whole):
    start = (
        whole.index(b"15" * 100) // PAGE * PAGE
    )  # Among the versions, whatever the schema takes.
    return whole[:start] + b"\xff" * 2 * PAGE + whole[start + 2 * PAGE :]


DAMAGE = {
    "not SQLite": lambda whole: b"not a database" * 100,
    "only a header": lambda whole: whole[:100],
    "half": lambda whole: whole[: len(whole) // 2],
    "the middle": in_the_middle,
    "the schema": lambda whole: whole.replace(b"CREATE TABLE runs", b"CREATE \xffABLE runs"),
    "a column's name": lambda whole: whole.replace(b"finish_reason", b"finish_r\xffason"),
    "a text": lambda whole: whole.replace(b"saved", b"sav\xffd", 1),
    "the version": lambda whole: whole[:60] + b"\xff" * 4 + whole[64:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_history_is_set_aside_once_and_a_new_one_works(file, damage):
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    opened, told = Database(file), []
    opened.tell = told.append
    store = CatalogVersions(opened, Path("/models.yaml"))
    store.keep(b"new", "saved")
    assert contents(store) == contents(versions(file)) == [b"new"]
    (kept,) = opened.damaged_copies()
    assert kept.read_bytes() == damaged and Database(file).unseen_copies() == [kept]
    assert len(told) == 1 and str(kept) in str(told[0])


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_while_running_costs_one_request_at_most(file, damage):
    store = versions(file)
    assert len(contents(store)) == 30
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    try:
        assert contents(store) == []
    except UserError as error:
        assert "was damaged" in str(error) and "Try again" in str(error)
    store.keep(b"new", "saved")
    assert contents(store) == [b"new"]
    assert [kept.read_bytes() for kept in Database(file).damaged_copies()] == [damaged]


@pytest.mark.slow
def test_whatever_is_overwritten_the_history_works_or_is_kept(file):
    whole, chance = file.read_bytes(), Random(7)
    for number in range(60):
        start, noise = chance.randrange(100, len(whole)), chance.randbytes(chance.choice((8, PAGE)))
        damaged = whole[:start] + noise + whole[start + len(noise) :]
        copy = file.parent / str(number) / file.name
        copy.parent.mkdir()
        copy.write_bytes(damaged)
        store = versions(copy)
        store.keep(b"new", "saved")
        kept = [aside.read_bytes() for aside in Database(copy).damaged_copies()]
        assert (kept, len(contents(store))) in (([damaged], 1), ([], 31))


def test_the_log_of_a_killed_process_is_kept_with_an_emptied_history(file):
    with Database(file).transaction() as connection:
        connection.execute("DELETE FROM catalog_versions WHERE id = 1")
        connection.commit()
        log = files.beside(file, "-wal").read_bytes()
    files.beside(file, "-wal").write_bytes(log)
    file.write_bytes(b"")
    assert contents(versions(file)) == []
    (kept,) = Database(file).damaged_copies()
    assert log and files.beside(kept, "-wal").read_bytes() == log


def test_two_damaged_histories_in_one_second_are_both_kept(file):
    for text in (b"first" * 100, b"second" * 100, b"third" * 100):
        file.write_bytes(text)
        assert contents(versions(file)) == []
    kept = {aside.read_bytes()[:5] for aside in Database(file).damaged_copies()}
    assert kept == {b"first", b"secon", b"third"}


def test_a_history_is_not_moved_from_under_a_connection(file):
    moving = threading.Thread(target=Database(file).set_aside_if_damaged)
    with Database(file).transaction():
        with file.open("r+b") as stream:
            stream.write(b"not a database")
        moving.start()
        moving.join(0.3)
        assert moving.is_alive() and Database(file).damaged_copies() == []
    moving.join()
    assert len(Database(file).damaged_copies()) == 1


WRITER = """
import sys
from pathlib import Path
from history.catalog_versions import CatalogVersions
from history.database import Database
database = Database(Path(sys.argv[1]))
database.tell = print
print(flush=True), input()
versions = CatalogVersions(database, Path("/models.yaml"))
for number in range(25):
    versions.keep(f"{sys.argv[2]} {number}".encode(), "saved")
"""


@pytest.mark.slow
@pytest.mark.parametrize("found", ["none", "whole", "damaged"])
def test_processes_that_start_together_lose_no_write(file, found):
    if found == "none":
        file.unlink()
    elif found == "damaged":
        file.write_bytes(in_the_middle(file.read_bytes()))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, file, n], **pipes) for n in "abc"]
    assert [writer.stdout.readline() for writer in writers] == ["\n"] * 3
    for writer in writers:
        print(file=writer.stdin, flush=True)
    said = "".join(writer.communicate()[0] for writer in writers)
    assert [writer.returncode for writer in writers] == [0] * 3
    assert len(contents(versions(file))) == 75 + 30 * (found == "whole") and dump(file)
    assert said.count("is kept as") == len(Database(file).damaged_copies()) == (found == "damaged")


def assert_refused_and_left(file, words, action):
    before = file.read_bytes()
    with pytest.raises(UserError, match=words):
        action()
    with suppress(UserError):
        Database(file).set_aside_if_damaged()
    assert file.read_bytes() == before and Database(file).damaged_copies() == []


def test_a_newer_history_is_left_untouched_though_its_schema_cannot_be_read(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            f"""PRAGMA user_version = {len(MIGRATIONS) + 1}; PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = sql || ' WITH NEWER SYNTAX' WHERE name = 'runs'"""
        )
    assert_refused_and_left(file, "newer Abreast.*Upgrade", lambda: contents(versions(file)))


def test_a_busy_history_is_not_taken_for_a_damaged_one(file, monkeypatch):
    monkeypatch.setattr(files, "WAIT_S", 0.05)
    with closing(sqlite3.connect(file)) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert_refused_and_left(file, "Another program", lambda: contents(versions(file)))
    assert len(contents(versions(file))) == 30


def test_a_read_only_history_is_not_taken_for_a_damaged_one(file):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # Which any account can reach.
        copy = Path(folder, file.name)
        copy.write_bytes(file.read_bytes())
        copy.chmod(0o444)
        os.chmod(folder, 0o777)
        account = os.geteuid()
        os.seteuid(account or 65534)  # Modes do not hold for root.
        try:
            assert_refused_and_left(copy, "may write", lambda: versions(copy).keep(b"x", "saved"))
            assert len(contents(versions(copy))) == 30
        finally:
            os.seteuid(account)


def test_a_full_history_says_so(file):
    def overfill():
        with Database(file).transaction() as connection:
            connection.execute("PRAGMA max_page_count = 1")
            connection.execute("UPDATE catalog_versions SET content = zeroblob(100000)")

    assert_refused_and_left(file, "The disk is full.*Free some space", overfill)


@pytest.mark.parametrize("room", [0, 40_000])
def test_on_a_full_disk_replies_stand_and_the_history_stays_readable(scripted_workspace, room):
    workspace, file = scripted_workspace, scripted_workspace.database.file
    chat(workspace, "before")
    before = dump(file)
    with files_limited_to(room):
        record, listed = chat(workspace, "during" * 5000), titles(workspace)
    assert record.text.startswith("a says during") and listed == ["before"]
    assert "not saved" in str(record.notices[0]) and "disk has room" in str(record.notices[0])
    assert dump(file) == before and workspace.database.damaged_copies() == []
    assert chat(workspace, "after").notices == [] and titles(workspace) == ["after", "before"]


def test_on_a_full_disk_a_speed_test_keeps_its_figures(scripted_workspace):
    chat(scripted_workspace, "before")
    with files_limited_to(0):
        run = run_to_end(scripted_workspace)
    assert len(run.rounds) == 2 and "Export it to keep it" in str(run.problem)
    assert run_to_end(scripted_workspace).problem is None


def test_on_a_full_disk_a_save_leaves_the_catalogue_as_it_was(scripted_workspace, tmp_path):
    catalog_store = scripted_workspace.catalog_store
    before = catalog_store.read_and_keep().content
    wanted = before + b"\n# " + b"x" * 100_000 + b"\n"
    with files_limited_to(70_000), pytest.raises(OSError) as failure:
        catalog_store.replace(before, wanted)
    assert "The disk is full" in str(explain(failure.value))
    assert catalog_store.content() == before and leftovers(tmp_path) == []
    assert catalog_store.replace(before, wanted).after == catalog_store.content() != before


def test_a_failed_migration_changes_nothing_and_is_tried_again(file, monkeypatch):
    added = "CREATE TABLE later (x); INSERT INTO later VALUES (zeroblob(100000))"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, added))
    before = dump(file)
    with files_limited_to(40_000), pytest.raises(UserError, match="disk has room"):
        contents(versions(file))
    assert dump(file) == before and len(contents(versions(file))) == 30
    assert "CREATE TABLE later (x);" in dump(file)
