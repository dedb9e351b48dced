"""Saving `models.yaml`: atomically, with its versions, and never over another's edit."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog.reading import BrokenCatalog
from catalog.saving import Conflict, Edit, text_of
from common.errors import UserError
from history.database import MIGRATIONS, Database
from manage.settings.catalog_store import CatalogStore
from manage.settings.changes import changes
from manage.settings.unsaved import UnsavedChanges
from tests.browser import ROOT
from tests.test_editing import WRITTEN, flat


@pytest.fixture
def catalog_store(tmp_path):
    (file := tmp_path / "目录" / "models.yaml").parent.mkdir()
    file.write_text(WRITTEN, "utf-8")
    return CatalogStore(file, Database(tmp_path / "history.sqlite3"))


def save(catalog_store, scope, seen=None, **values):
    draft = UnsavedChanges(scope)
    for key, value in values.items():
        draft.change(key, value, seen or catalog_store.read())
    return catalog_store.edit(list(draft.edits.values()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_encoding_and_line_ends_stay(catalog_store, encoding):
    def stored(text):
        return ("\ufeff" * (encoding == "utf-16-be") + text.replace("\n", "\r\n")).encode(encoding)

    catalog_store.file.write_bytes(stored(WRITTEN))
    save(catalog_store, "c", label="丙")
    assert catalog_store.file.read_bytes() == stored(WRITTEN + "        label: 丙\n")


def test_a_link_and_the_files_mode_stay(catalog_store, tmp_path):
    catalog_store.file.chmod(0o640)
    (link := tmp_path / "link.yaml").symlink_to(catalog_store.file)
    save(CatalogStore(link, Database(tmp_path / "other.sqlite3")), "c", top_k=3)
    assert link.is_symlink() and catalog_store.file.stat().st_mode & 0o777 == 0o640
    assert catalog_store.read().models["c"].generation.top_k == 3


def test_edits_to_different_settings_merge_and_one_setting_conflicts(catalog_store):
    seen = catalog_store.read()
    catalog_store.file.write_text(
        WRITTEN.replace("64", "99").replace("# Like a.", "# Mine."), "utf-8"
    )
    save(catalog_store, None, seen, top_p=0.5)  # On the very line that was edited.
    assert catalog_store.read().own[None]["generation"] == {"max_new_tokens": 99, "top_p": 0.5}
    before = catalog_store.file.read_bytes()
    with pytest.raises(Conflict, match="“Answer length” of All models"):
        save(catalog_store, None, seen, top_k=1, max_new_tokens=5)
    assert catalog_store.file.read_bytes() == before and b"# Mine." in before


def test_a_model_removed_elsewhere_is_not_brought_back(catalog_store):
    seen = catalog_store.read()
    catalog_store.edit([Edit(("models", "c"), None, seen.written["models"]["c"])])
    with pytest.raises(Conflict):
        save(catalog_store, "c", seen, top_k=1)


def test_what_others_refer_to_is_not_removed(catalog_store):
    with pytest.raises(UserError, match="by an alias"):
        catalog_store.edit(
            [Edit(("models", "a"), None, catalog_store.read().written["models"]["a"])]
        )
    assert catalog_store.file.read_text("utf-8") == WRITTEN


def test_saves_at_the_same_moment_all_arrive(catalog_store, tmp_path):
    values = {"top_k": 3, "seed": 4, "threads": 1, "label": "x", "top_p": 0.5, "max_batch": 2}

    def from_another_tab(key):
        own = CatalogStore(catalog_store.file, Database(tmp_path / "history.sqlite3"))
        save(own, "c", seen, **{key: values[key]})

    seen = catalog_store.read()
    with ThreadPoolExecutor(len(values)) as pool:
        list(pool.map(from_another_tab, values))
    assert {
        path[-1]: value for path, value in flat(catalog_store.read().own["c"]).items()
    }.items() >= values.items()


def test_every_version_is_kept_and_undo_spares_later_changes(catalog_store):
    first = save(catalog_store, "a", temperature=0.1)
    catalog_store.file.write_text(text_of(first.after).replace("Be kind", "Be fair"), "utf-8")
    catalog_store.replace(first.after, first.before)
    assert catalog_store.file.read_text("utf-8") == WRITTEN.replace("Be kind", "Be fair")
    versions = catalog_store.versions.latest(10)
    assert [version.origin for version in versions] == ["saved", "found", "saved", "found"]
    catalog_store.replace(catalog_store.content(), versions[-1].content)
    assert catalog_store.file.read_text("utf-8") == WRITTEN


def test_a_broken_file_is_not_edited_and_is_kept_when_replaced(catalog_store, tmp_path):
    seen, broken = catalog_store.read_and_keep(), WRITTEN.replace("4096", "4,096")
    catalog_store.file.write_text(broken, "utf-8")
    with pytest.raises(BrokenCatalog, match="Line 15"):
        save(catalog_store, "c", seen, top_k=1)
    restarted = CatalogStore(catalog_store.file, Database(tmp_path / "history.sqlite3"))
    with pytest.raises(BrokenCatalog):
        restarted.replace(restarted.content(), b"models: 1")
    assert catalog_store.file.read_text("utf-8") == broken
    restarted.replace(restarted.content(), restarted.versions.last_good().content)
    assert catalog_store.file.read_text("utf-8") == WRITTEN
    kept = restarted.versions.latest(2)[1]
    assert (kept.origin, kept.content) == ("broken", broken.encode())


def test_a_read_only_file_is_explained(catalog_store):
    catalog_store.file.chmod(0o444)
    with pytest.raises(UserError, match=r"read-only.*--catalog"):
        save(catalog_store, "c", top_k=1)
    assert catalog_store.file.read_text("utf-8") == WRITTEN


@pytest.mark.slow
def test_a_kill_leaves_the_old_file_or_the_new(catalog_store):
    texts = [(WRITTEN + f"# {letter * 200_000}\n").encode() for letter in "xy"]
    for number, text in enumerate(texts):
        catalog_store.file.with_name(str(number)).write_bytes(text)
    script = """
import itertools, sys
from pathlib import Path
from catalog.saving import write
file = Path(sys.argv[1])
for text in itertools.cycle([file.with_name(name).read_bytes() for name in "01"]):
    write(file, text)
    print(flush=True)
"""
    chance = random.Random(0)
    for _ in range(6):
        command = [sys.executable, "-c", script, catalog_store.file]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as saver:
            assert saver.stdout.readline()
            time.sleep(chance.uniform(0, 0.03))
            saver.kill()
        assert catalog_store.file.read_bytes() in texts
    save(catalog_store, "c", top_k=1)
    assert sorted(file.name for file in catalog_store.file.parent.iterdir()) == [
        "0",
        "1",
        "models.yaml",
    ]


def test_changes_are_told_in_plain_words(catalog_store):
    old = catalog_store.read()
    save(catalog_store, "c", context_length=1024, ignore_eos=True, max_new_tokens=64)
    assert list(map(str, changes(old, catalog_store.read()))) == [
        "c: Answer length stays 64, and is now set here.",
        "c: Always write to full length goes from off to on.",
        "c: Context length goes from 4096 to 1024. "
        "It forgets old turns sooner, and takes less memory.",
    ]


def test_a_history_from_before_versions_were_kept_opens(catalog_store, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("history.database.MIGRATIONS", MIGRATIONS[:1])
        with Database(tmp_path / "history.sqlite3").transaction() as connection:
            connection.execute("INSERT INTO conversations VALUES ('1', 'me', 'Hi', '', '[]', 0, 0)")
    save(catalog_store, "c", top_k=1)
    with Database(tmp_path / "history.sqlite3").transaction() as connection:
        assert connection.execute("SELECT title FROM conversations").fetchone()[0] == "Hi"
    assert len(catalog_store.versions.latest(9)) == 2
