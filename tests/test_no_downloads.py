"""Chat on a machine that can download no model."""

from contextlib import closing

import pytest

from backends.contract import Footprint
from common.errors import UserError
from tests.checkpoints import write_catalog
from tests.hub_server import Hub
from tests.sharing import set_passwords

ADVICE = "can use one that runs on a server"


@pytest.fixture
def on_a_closed_hub(monkeypatch):
    with closing(Hub({})) as hub:
        hub.refuses = True
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield {
            name: {"backend": "llamacpp", "source": {"huggingface": f"closed/{name}"}}
            for name in "ab"
        }


def test_it_points_to_adding_a_server_before_and_after_a_message(
    open_app, on_a_closed_hub, tmp_path
):
    page = open_app(write_catalog(tmp_path, on_a_closed_hub))
    page.shows(ADVICE, times=1)
    page.send("Hello")
    page.wait_for(lambda: page.labelled("Retry"))
    page.click("Add a server")
    assert page.widget("What to add").value == "server"


def test_a_member_is_sent_to_an_admin(open_app, on_a_closed_hub, tmp_path, monkeypatch):
    set_passwords(monkeypatch)
    page = open_app(write_catalog(tmp_path, on_a_closed_hub), role="member")
    page.shows("Ask an admin to add a server")
    assert not page.labelled("Add a server")


def test_a_model_that_runs_is_offered_in_its_place(open_app, on_a_closed_hub, scripted, tmp_path):
    here = {"here": {"backend": "scripted", "source": {"path": "here"}}}
    page = open_app(write_catalog(tmp_path, on_a_closed_hub | here), model="a")
    page.shows("Use here")
    page.run()
    assert ADVICE not in page.text


def test_so_it_does_where_files_are_listed_but_do_not_come(open_app, scripted_workspace, scripted):
    def fail(*_):
        raise UserError("The download broke off.")

    scripted.footprint = lambda *_: Footprint(peak_memory=1, download=10**9)
    scripted.load = fail
    page = open_app(scripted_workspace, model="a")
    page.shows("Your first message downloads it")
    assert ADVICE not in page.text
    page.send("Hello")
    page.shows(ADVICE)
