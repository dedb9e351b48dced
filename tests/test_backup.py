"""`abreast backup` and `abreast restore`."""

import os
import shutil
import sqlite3
import tempfile
import threading
import zipfile
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from cli.outputs import write_exports
from common.errors import UserError, explain
from history.database import MIGRATIONS
from manage.backup import back_up, restore
from manage.workspace import Workspace
from tests.asking import abreast
from tests.speed import made_round, made_run, run_to_end
from tests.stored import chat, dump, files_limited_to, leftovers, titles


@pytest.fixture
def live(scripted_workspace):
    chat(scripted_workspace, "长城")
    run_to_end(scripted_workspace)
    scripted_workspace.catalog_store.read_and_keep()
    return scripted_workspace


@pytest.fixture
def places(live):
    return live.catalog_file, live.database.file


@pytest.fixture
def backup(places, tmp_path):
    back_up(*places, tmp_path / "备份 1.zip")
    return tmp_path / "备份 1.zip"


def everything_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file.parent.name != "logs"}


@pytest.mark.slow
def test_the_commands_carry_everything_to_another_machine(live, home, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    abreast("check")
    catalog = (home / "models.yaml").read_bytes() + "# 我的\n".encode()
    (home / "models.yaml").write_bytes(catalog)
    with closing(Workspace()) as first:
        first.catalog_store.read_and_keep()
    done = abreast("backup", "备份.zip")
    assert (done.returncode, done.stderr) == (0, "")
    assert "conversations: 1; speed tests: 1" in done.stdout
    assert (tmp_path / "elsewhere" / "备份.zip").stat().st_mode & 0o777 == 0o600
    again = abreast("backup", "备份.zip")
    assert again.returncode == 2 and "--force" in again.stderr
    assert abreast("backup", "备份.zip", "--force").returncode == 0

    monkeypatch.setenv("ABREAST_HOME", str(tmp_path / "new home"))
    assert abreast("restore", "备份.zip").returncode == 0
    with closing(Workspace()) as second:
        assert (
            second.catalog().content == second.catalog_store.versions.last_good().content == catalog
        )
        assert titles(second) == ["长城"]
        run = live.speed_tests.store.latest(1)[0]
        assert second.speed_tests.get(run.id) == live.speed_tests.store.get(run.id)


def test_a_restore_keeps_the_present_files_and_a_running_abreast_goes_on(live, places, backup):
    catalog, history = places
    then = catalog.read_bytes(), dump(history)
    chat(live, "later")
    live.catalog_store.replace(then[0], then[0] + b"\n# later\n")
    now = catalog.read_bytes(), dump(history)
    _, (kept_catalog, kept_history) = restore(backup, *places)
    assert (catalog.read_bytes(), dump(history)) == then
    assert (kept_catalog.read_bytes(), dump(kept_history)) == now
    chat(live, "next")
    assert titles(live) == ["next", "长城"] and leftovers(catalog.parent) == []


def test_each_backup_taken_during_writes_is_of_one_moment(live, places, tmp_path):
    stop = threading.Event()

    def write():
        while not stop.is_set():
            live.speed_tests.store.save(made_run([made_round(m, (9, 9, 8), 1, 1) for m in "ab"]))

    writer = threading.Thread(target=write)
    writer.start()
    seen = set()
    try:
        while len(seen) < 8 and writer.is_alive():
            contents = back_up(*places, tmp_path / "b.zip", overwrite=True)
            with zipfile.ZipFile(tmp_path / "b.zip") as archive:
                lines = dump(archive.extract("history.sqlite3", tmp_path / "unpacked"))
            requests = sum(line.startswith('INSERT INTO "requests"') for line in lines)
            assert requests == 3 + 16 * (contents.speed_tests - 1)
            seen.add(requests)
    finally:
        stop.set()
        writer.join()
    assert len(seen) == 8


def test_a_backup_never_lands_on_what_is_in_use(places, tmp_path):
    catalog, history = places
    (tmp_path / "link").symlink_to(history)
    (tmp_path / "hard").hardlink_to(catalog)
    before = everything_in(tmp_path)
    in_use = (*places, f"{history}-wal", "link", "hard", f"{history.parent}/../models.yaml")
    refused = dict.fromkeys(in_use, "is using") | {".": "not a file", "no/b.zip": "does not exist"}
    for name, words in refused.items():
        with pytest.raises(UserError, match=words):
            back_up(*places, tmp_path / name, overwrite=True)
    assert everything_in(tmp_path) == before


def test_a_damaged_history_does_not_replace_a_good_backup(live, places, backup):
    good = backup.read_bytes()
    places[1].write_bytes(places[1].read_bytes()[:-8192])
    with pytest.raises(UserError, match="damaged, so no backup was made"):
        back_up(*places, backup, overwrite=True)
    assert backup.read_bytes() == good and titles(live) == [] and live.database.unseen_copies()
    restore(backup, *places)
    assert titles(live) == ["长城"] and live.database.unseen_copies() == []


def test_a_full_disk_spoils_neither_the_last_backup_nor_the_present(live, places, backup, tmp_path):
    chat(live, "later")
    before = everything_in(tmp_path)
    with files_limited_to(40_000):
        with pytest.raises(UserError, match=r"No backup was made.*free"):
            back_up(*places, backup, overwrite=True)
        with pytest.raises(OSError) as failure:
            restore(backup, *places)
    assert "The disk is full" in str(explain(failure.value)) and everything_in(tmp_path) == before
    assert back_up(*places, backup, overwrite=True).conversations == 2


@pytest.mark.slow
def test_a_broken_catalogue_and_an_unused_history_are_copied_as_they_are(tmp_path):
    catalog = tmp_path / "models.yaml"
    catalog.write_text("models: [")
    done = abreast("backup", tmp_path / "b.zip", "--catalog", catalog)
    assert done.returncode == 0 and "with its mistakes" in done.stderr
    catalog.unlink()
    assert abreast("restore", tmp_path / "b.zip", "--catalog", catalog).returncode == 0
    assert catalog.read_text() == "models: ["


def test_a_bad_backup_changes_nothing(places, backup, tmp_path):
    catalog, history = (file.read_bytes() for file in places)
    newer = shutil.copy(places[1], tmp_path / "n")
    with closing(sqlite3.connect(newer)) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    members = {
        "no history": ({"models.yaml": catalog}, "is not from"),
        "damaged": ({"models.yaml": catalog, "history.sqlite3": history[:-8192]}, "is damaged"),
        "newer": ({"models.yaml": catalog, "history.sqlite3": newer.read_bytes()}, "Upgrade"),
        "huge": ({"models.yaml": b"#" * 300_000, "history.sqlite3": history}, "larger than"),
    }
    for name, (inside, _) in members.items():
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member, content in inside.items():
                archive.writestr(member, content)
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-200])
    before = everything_in(tmp_path)
    for name, (_, words) in (members | dict.fromkeys(("cut", "n"), ({}, "not from"))).items():
        with pytest.raises(UserError, match=words):
            restore(tmp_path / name, *places)
    assert everything_in(tmp_path) == before


@pytest.mark.slow
def test_a_backup_with_any_byte_changed_is_refused_or_restores_the_same(places, backup):
    whole, chance = backup.read_bytes(), Random(3)
    before = places[0].read_bytes(), dump(places[1])
    ends = [*range(0, 60, 2), *range(len(whole) - 260, len(whole), 3)]
    for place in ends + chance.sample(range(len(whole)), 30):
        backup.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            restore(backup, *places)
        except UserError as error:
            assert str(backup) in str(error) or "free" in str(error)
        assert (places[0].read_bytes(), dump(places[1])) == before


@pytest.mark.parametrize("with_its_log", [False, True])
def test_a_read_only_data_folder_is_backed_up(live, places, with_its_log):
    catalog, history = places
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # Which any account can reach.
        data = Path(folder, "data")
        data.mkdir()
        with closing(sqlite3.connect(history)) as writer:  # While it is open, the log stays.
            writer.execute("UPDATE conversations SET title = 'latest'").connection.commit()
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)" * (not with_its_log))
            for file in (catalog, history, *history.parent.glob("*-wal" if with_its_log else "-")):
                Path(shutil.copy(file, data)).chmod(0o444)
        data.chmod(0o555), os.chmod(folder, 0o777)
        account, zipped = os.geteuid(), Path(folder, "a.zip")
        os.seteuid(account or 65534)  # Modes do not hold for root.
        try:
            back_up(data / catalog.name, data / history.name, zipped)
        finally:
            os.seteuid(account), data.chmod(0o755)
        copy = zipfile.ZipFile(zipped).extract(history.name, folder)
        assert "latest" in "".join(dump(copy))


def test_an_export_that_finds_no_room_is_named_and_the_next_is_written(tmp_path, capsys):
    large, small = tmp_path / "报告.html", tmp_path / "a.csv"
    with files_limited_to(50_000):
        succeeded = write_exports(
            [large, small], lambda kind: b"x" * (99_999 if kind == ".html" else 9), is_whole=True
        )
    assert (succeeded, large.exists(), small.read_bytes()) == (False, False, b"x" * 9)
    assert f"{large} was not written. The disk is full" in capsys.readouterr().err
