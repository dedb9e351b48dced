"""A real dashboard that is killed, finds its history damaged, or shares its data folder."""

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
from tests.asking import abreast
from tests.browser import button, dashboard, has_ended, open_page, send, settle, turn, wait_for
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
def catalog(models, tmp_path):
    entries = {"tiny": described(models.tiny, context=2048)}
    return write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 8}})


@pytest.fixture
def stored(catalog):
    with closing(Workspace(catalog)) as workspace:
        yield workspace


def ask(page, prompt):
    send(page, prompt)
    expect(button(turn(page, 0), "Retry")).to_be_visible(timeout=300_000)


def make_precise(page):
    page.get_by_text("Precise", exact=True).click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    settle(page)
    button(page, "Save").click()


def test_a_kill_during_a_speed_test_and_a_save(browser, catalog, stored, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(KILL_IN_A_SAVE)
    before, runs = catalog.read_bytes(), stored.speed_tests.store
    with dashboard(catalog, PYTHONPATH=str(tmp_path)) as server:
        page = open_page(browser, f"{server.url}/speed")
        page.get_by_text("Custom").click()
        estimate = page.get_by_text("Takes about").inner_text()
        (rounds := page.get_by_label("Rounds", exact=True)).fill("100")
        rounds.blur()
        expect(page.get_by_text("Takes about")).not_to_have_text(estimate)
        button(page, "Start").click()
        (run,) = wait_for(lambda: runs.latest(1))
        page.goto(f"{server.url}/settings")
        finished = wait_for(lambda: runs.get(run.id).rounds, seconds=300)
        workers = psutil.Process(killed := server.pid).children(recursive=True)
        make_precise(page)
        assert server.wait(60) == -signal.SIGKILL and workers and leftovers(tmp_path)
        page.context.close()
    wait_for(lambda: all(map(has_ended, workers)))
    assert catalog.read_bytes() == before and dump(stored.database.file)

    with dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/speed")
        expect(page.get_by_text("was closed during this test")).to_be_visible()
        run = runs.get(run.id)
        assert run.status == "interrupted" and run.rounds[: len(finished)] == finished
        assert leftovers(tmp_path, Path(os.environ["ABREAST_CACHE"])) == []
        assert list(Path(tempfile.gettempdir()).glob(f"abreast-activity/*.{killed}_*")) == []
        page.goto(f"{server.url}/settings")
        make_precise(page)
        expect(page.locator(".st-key-notice")).to_contain_text("Saved")
        page.goto(server.url)
        ask(page, "Hello")
        page.context.close()
    assert stored.catalog().entry("tiny").generation.temperature == 0.2
    assert titles(stored) == ["Hello"]


def test_a_dashboard_and_a_command_on_one_damaged_data_folder(browser, catalog, stored, home):
    def ask_in_a_terminal(prompt):
        done = abreast("ask", prompt, "-m", "tiny", "--json", "--catalog", catalog)
        assert done.returncode == 0 and json.loads(done.stdout)[0]["notices"] == []
        return done.stderr

    stored.database.file.write_bytes(b"found by the dashboard" * 50)
    with dashboard(catalog) as server:
        page = open_page(browser, server.url)
        notice = page.get_by_text("The history was damaged")
        expect(notice).to_contain_text(str(home / "history.damaged-"))
        button(page, "Close").click()
        expect(notice).to_be_hidden()
        ask(page, "From the page")
        assert "damaged" not in ask_in_a_terminal("From a terminal")
        page.goto(f"{server.url}/history")
        for title in ("From the page", "From a terminal"):
            expect(page.get_by_text(title).first).to_be_visible()
        expect(notice).to_be_hidden()

        stored.database.file.write_bytes(b"found by the command" * 50)
        said = ask_in_a_terminal("Afresh")
        first, second = stored.database.damaged_copies()
        assert said.count("was damaged") == said.count(str(second)) == 1
        page.reload()
        expect(notice).to_contain_text(second.name)
        expect(page.get_by_text("Afresh").first).to_be_visible()
        page.context.close()
    assert (first.read_bytes()[-9:], second.read_bytes()[-7:]) == (b"dashboard", b"command")
