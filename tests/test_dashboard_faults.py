"""A dashboard that is killed, finds its history damaged, or shares its data folder."""

import json
import os
import signal
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from manage.workspace import Workspace
from tests import servers
from tests.asking import abreast
from tests.browser import button, dashboard, has_ended, open_page, settle, type_in, wait_for
from tests.checkpoints import described, write_catalog
from tests.stored import dump, leftovers, titles

# At the worst moment of a save: the lock is held, and the draft is whole but not yet in place.
KILL_IN_A_SAVE = """
import os, signal, sys
def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("models.yaml"):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
"""


@pytest.fixture
def stored(serve, tmp_path):
    """A workspace for reading what the dashboard stores. Its model is on a scripted server."""
    catalog = write_catalog(tmp_path, {"far": servers.described(serve(servers.OpenAi))})
    with closing(Workspace(catalog)) as workspace:
        yield workspace


def ask(page, prompt):
    page.send(prompt)
    page.part("turn-0").shows("Retry", seconds=300)


def test_a_kill_during_a_speed_test_and_a_save(browser, open_app, models, stored, tmp_path):
    entry = described(models.tiny, "llamacpp", 2048, generation={"max_new_tokens": 8})
    catalog = write_catalog(tmp_path, {"tiny": entry})
    (tmp_path / "sitecustomize.py").write_text(KILL_IN_A_SAVE)
    before, runs = catalog.read_bytes(), stored.speed_tests.store
    with dashboard(catalog, PYTHONPATH=str(tmp_path)) as server:
        page = open_page(browser, f"{server.url}/speed")
        page.get_by_text("Custom").click()
        estimate = page.get_by_text("Takes about").inner_text()
        type_in(page.get_by_label("Rounds", exact=True), 100)
        expect(page.get_by_text("Takes about")).not_to_have_text(estimate)
        button(page, "Start").click()
        (run,) = wait_for(lambda: runs.latest(1))
        page.get_by_role("link", name="Settings").click()
        page.get_by_text("Precise", exact=True).click()
        expect(page.get_by_text("Not saved")).to_be_visible()
        settle(page)
        finished = wait_for(lambda: runs.get(run.id).rounds, seconds=300)
        workers = psutil.Process(server.pid).children(recursive=True)
        button(page, "Save").click()
        assert server.wait(60) == -signal.SIGKILL and workers and leftovers(tmp_path)
        page.close()
    wait_for(lambda: all(map(has_ended, workers)))
    assert catalog.read_bytes() == before and dump(stored.database.file)

    page = open_app(catalog, "speed")
    page.shows("was closed during this test")
    run = runs.get(run.id)
    assert run.status == "interrupted" and run.rounds[: len(finished)] == finished
    assert leftovers(tmp_path, Path(os.environ["ABREAST_CACHE"])) == []
    assert list(Path(tempfile.gettempdir()).glob(f"abreast-activity/*.{server.pid}_*")) == []
    page.go("settings")
    page.choose("Precise")
    page.shows("Not saved")
    page.click("Save")
    page.part("notice").shows("Saved")
    page.go("chat")
    ask(page, "Hello")
    assert stored.catalog().entry("tiny").generation.temperature == 0.2
    assert titles(stored) == ["Hello"]


@pytest.mark.slow
def test_a_dashboard_and_a_command_on_one_damaged_data_folder(open_app, stored, home):
    def ask_in_a_terminal(prompt):
        done = abreast("ask", prompt, "-m", "far", "--json", "--catalog", stored.catalog_file)
        assert done.returncode == 0 and json.loads(done.stdout)[0]["notices"] == []
        return done.stderr

    stored.database.file.write_bytes(b"found by the dashboard" * 50)
    page, notice = open_app(stored.catalog_file), "The history was damaged"
    assert notice in page.text and str(home / "history.damaged-") in page.text
    page.click("Close")
    assert notice not in page.text
    ask(page, "From the page")
    assert "damaged" not in ask_in_a_terminal("From a terminal")
    page.go("history")
    page.reload()
    assert "From the page" in page.text and "From a terminal" in page.text
    assert notice not in page.text

    stored.database.file.write_bytes(b"found by the command" * 50)
    said = ask_in_a_terminal("Afresh")
    first, second = stored.database.damaged_copies()
    assert said.count("was damaged") == said.count(str(second)) == 1
    page.reload()
    assert notice in page.text and second.name in page.text and "Afresh" in page.text
    assert (first.read_bytes()[-9:], second.read_bytes()[-7:]) == (b"dashboard", b"command")
