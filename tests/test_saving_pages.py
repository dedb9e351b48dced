"""Saving an assistant on Choose, and asking it in Chat."""

from dataclasses import replace

import pytest

from access.roles import AT_THE_MACHINE, User
from assistants.task import Task
from common.i18n import msg
from compare import wording
from history.records import Record
from tests.evaluating import reply_with
from tests.saving import save, scored
from weights.stored import Stored

NAME = "Save it as an assistant, under this name"


@pytest.fixture
def workspace(scripted_workspace, scripted):
    reply_with(scripted, lambda model, _: "unsure" if model == "a" else "billing")
    return scripted_workspace


def test_a_candidate_that_did_not_pass_is_saved_and_then_replaced(open_app, workspace):
    page = open_app(workspace, "choose", run=scored(workspace, models="ab").evaluation.id)
    page.shows("Use this anyway")
    assert page.chosen("The model to use") == "b: 50%"
    page.fill(NAME, " My  sorter ")
    page.click("Save")
    page.click("Save")
    page.shows("Saved as My sorter, version 1.")

    page.choose("a: 0%")
    assert "Saved as" not in page.text
    page.click("Save")
    page.shows("My sorter exists. Its version 1 scored 50%.")
    assert workspace.assistants.get("My sorter").version == 1
    page.click("Save as version 2")
    page.shows("Saved as My sorter, version 2.")
    assert [saved.score.model for saved in workspace.assistants.versions("My sorter")] == ["a", "b"]

    page.reload()
    page.choose("a: 0%")
    page.shows("Saved as My sorter, version 2.")
    page.fill(NAME, "My sorter")
    page.click("Save")
    page.click("Save as version 3")
    page.shows("This is saved already, as My sorter, version 2.")


def test_a_name_typed_for_one_set_is_not_used_for_another(open_app, workspace):
    first, second = scored(workspace).evaluation, scored(workspace, seed=8).evaluation
    workspace.evaluations.store.evaluations.save(replace(second, name="Orders"))
    page = open_app(workspace, "choose", run=first.id)
    page.fill(NAME, "My sorter")
    page.click("Save")
    page.go("choose", run=second.id)
    assert page.widget(NAME).value == ""
    page.go("choose", run=first.id)
    assert page.widget(NAME).value == "My sorter"


def test_removing_its_model_says_that_its_files_stay(open_app, workspace, scripted, tmp_path):
    (weights := tmp_path / "weights").write_bytes(b"1234")
    scripted.stored = lambda self: [Stored(msg("The download"), tmp_path, (weights,))]
    scripted.reads = lambda self: {weights} if self.entry.source["path"].endswith("a") else set()
    save(workspace)
    card = open_app(workspace, "models").part("card-a")
    card.choose("Remove", "More")
    card.shows("Stays, as the assistant sorter needs it too")
    card.click("Remove")
    assert weights.exists() and "a" not in workspace.catalog().models


def test_chat_has_a_box_for_each_other_column(open_app, workspace, scripted):
    save(workspace, "我的 sorter")
    page = open_app(workspace, "chat", model="我的 sorter")
    page.fill("Plan", 'gold "plus"')
    page.send("It broke")
    page.part("turn-0").shows("billing")
    assert 'Plan: gold "plus"\nMessage: It broke' in page.part("turn-0").text
    assert (
        scripted.requests[-1][1].messages[-1]["content"] == 'Plan: gold "plus"\nMessage: It broke'
    )
    page.send('{"Message": "Pasted", "Plan": "free"}')
    page.part("turn-1").shows("billing")
    assert scripted.requests[-1][1].messages[1:] == [
        {"role": "user", "content": "Plan: free\nMessage: Pasted"}
    ]

    workspace.assistants.delete("我的 sorter", AT_THE_MACHINE)
    page.reload()
    page.shows("我的 sorter is no longer")
    assert not page.labelled("Plan")


def test_chat_offers_an_assistant_only_to_those_who_see_it(open_app, workspace, monkeypatch):
    monkeypatch.setenv("ABREAST_PASSWORD", "member-password")
    monkeypatch.setenv("ABREAST_ADMIN_PASSWORD", "admin-password")
    ada = User("admin-ada")
    save(workspace.seen_by(ada), "payroll", Task.worded_as(["Sort it."]), user=ada)
    page = open_app(workspace, "chat", browser="cy", role="member", model="payroll")
    assert "payroll" not in page.as_sent()
    workspace.seen_by(ada).assistants.set_shared("payroll", True, ada)
    page.go("chat", model="payroll")
    page.send("Hi")
    page.part("turn-0").shows("billing")
    assert "payroll" in page.part("turn-0").text and "left the catalogue" not in page.text


def test_a_reply_says_why_it_needs_a_look():
    record = Record("sorter", "sorter", "transformers", finish_reason="stop", output_tokens=None)
    record.confidence, record.check_this = 0.4, msg("Not answered")
    assert list(map(str, wording.remarks(record))) == ["Check this: Not answered"]
