"""The first step of Choose. Its table is a canvas, so the tests that edit it use Chromium."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.questions.sets import QuestionSet, QuestionSets
from history.conversations import Conversations, StoredConversation
from history.database import Database
from history.records import LOCAL_OWNER, Record
from scoring.case import Case
from tests.browser import button, choose, dashboard, edit, open_page, settle, shows
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, described
from tests.test_question_files import workbook


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("picker")
    with closing(OpenAi()) as far:
        catalog = write_catalog(folder, {"far": described(far)})
        with dashboard(catalog, ABREAST_HOME=str(folder)) as running:
            running.database = Database(folder / "history.sqlite3")
            running.sets = QuestionSets(running.database)
            yield running


@pytest.fixture
def page(browser, server):
    page = open_page(browser, f"{server.url}/choose")
    shows(page, "Questions: 33 (30 checked, 3 open)")
    return page


@pytest.fixture
def form(open_app, scripted_workspace):
    form = open_app(scripted_workspace, "choose")
    form.shows("Questions: 33 (30 checked, 3 open)")
    return form


@pytest.fixture
def sets(scripted_workspace):
    return QuestionSets(scripted_workspace.database)


def press(page, name):
    button(page, name).click()


def drop_down(page, label):
    return page.get_by_role("combobox", name=label)


def test_pasting_editing_and_versions(page, server):
    page.get_by_text("Type or paste").click()
    page.get_by_role("textbox", name="Your questions").fill("Well, who?\nWhich agent?")
    press(page, "Use these questions")
    shows(page, "Questions: 2 (0 checked, 2 open) · Not saved yet")
    edit(page, 2, "007")
    shows(page, "(1 checked, 1 open)")

    page.get_by_role("link", name="History").click()
    shows(page, "Your conversations will be listed here.")
    page.get_by_role("link", name="Choose").click()
    shows(page, "(1 checked, 1 open)")
    press(page, "中文")
    shows(page, "English")
    press(page, "English")
    shows(page, "(1 checked, 1 open)")
    page.get_by_role("textbox", name="Name of the set").fill("*Spies* & co")
    press(page, "Save the set")
    expect(drop_down(page, "Version")).to_have_value(re.compile("Version 1"))
    first = (Case("Well, who?"), Case("Which agent?", "007", "contains"))
    assert server.sets.get("*Spies* & co", 1).cases == first

    settle(page)
    edit(page, 2, " ", x=200)
    shows(page, "Row 2: There is an answer with no question")
    expect(button(page, "Save as a new version")).to_be_disabled()
    press(page, "Discard the edits")
    shows(page, "(1 checked, 1 open)")
    edit(page, 1, "NA")
    shows(page, "(2 checked, 0 open)")
    press(page, "Save as a new version")
    expect(drop_down(page, "Version")).to_have_value(re.compile("Version 2"))
    expect(page).to_have_url(re.compile(server.sets.get("*Spies* & co", 2).id))
    assert server.sets.get("*Spies* & co", 2).cases[0] == Case("Well, who?", "NA", "contains")

    settle(page)  # The address changes before the page is drawn and its state is stored.
    page.reload()
    shows(page, "(2 checked, 0 open)")
    choose(page, drop_down(page, "Version"), re.compile("^Version 1,"))
    shows(page, "(1 checked, 1 open)")
    press(page, "Delete")
    press(page, "Delete for good")
    shows(page, "(2 checked, 0 open)")
    assert [kept.version for kept in server.sets.versions() if "Spies" in kept.name] == [2]


def test_a_conversation_gives_each_of_its_messages_once(page, server):
    chat = StoredConversation("c", LOCAL_OWNER, "Travel", "Be brief.", [], 0, 0)
    for turn, prompt in ((0, "Where?"), (0, "Where?"), (1, "When?")):
        record = Record("m", "M", "openai", conversation_id="c", turn=turn, prompt=prompt)
        Conversations(server.database).save(chat, [record], blind=None)
    page.get_by_text("From a conversation").click()
    choose(page, drop_down(page, "Conversation"), re.compile("^Travel"))
    shows(page, "Questions: 2 (")
    table = page.get_by_test_id("stDataFrame")
    table.hover()
    table.get_by_role("button", name="Add row").click()
    settle(page)
    edit(page, 3, "How?", x=200)
    shows(page, "Questions: 3 (")
    table.locator(".dvn-scroller").click(position={"x": 16, "y": 35 * 2 + 17}, delay=60)
    table.get_by_role("button", name="Delete row").click()
    shows(page, "Questions: 2 (")
    press(page, "Save the set")
    expect(drop_down(page, "Set of questions")).to_have_value("Travel")
    cases = (Case("Where?", system_prompt="Be brief."), Case("How?"))
    assert server.sets.get("Travel", 1).cases == cases


@pytest.mark.slow
def test_an_upload_asks_about_its_sheet_and_columns(form, sets):
    form.choose("Upload a file")
    form.upload("bad.csv", b'prompt,expected\n"a,1\n')
    form.shows("Row 2: A quote is not closed")
    rows = [["Lösung", "Frage"], [4, "2+2?"], ["北京", "首都？"]]
    form.upload("quiz.xlsx", workbook(Notes=[["Read me"]], Data=rows))
    form.choose("Data", "Which sheet")
    form.shows("It is not clear which column has the questions.")
    form.choose("2: Frage", "Question")
    form.click("Use these columns")
    form.shows("One column cannot be both")
    form.choose("1: Lösung", "Expected")
    assert form.widget("Row 1 is a header").value is True
    form.click("Use these columns")
    form.shows("Questions: 2 (2 checked, 0 open)")
    form.click("Save the set")
    assert form.query == {"set": sets.get("quiz", 1).id}
    cases = (Case("2+2?", "4", "number"), Case("首都？", "北京", "contains"))
    assert sets.get("quiz", 1) == QuestionSet("quiz", cases, 1)


@pytest.mark.slow
def test_an_upload_asks_how_options_are_counted_and_names_what_it_leaves_out(form, sets):
    row = '{"question": "Which?", "choices": ["a1", "b2", "c3"], "answer": %d, "notes": "x"}\n'
    form.choose("Upload a file")
    form.upload("counted.jsonl", (row % 1 + row % 2).encode())
    form.choose("0 is the first option")
    form.shows('Columns left out: "notes".')
    form.click("Choose the columns")
    form.choose("4: notes", "Category")
    form.click("Use these columns")
    assert "Columns left out" not in form.text
    form.click("Save the set")
    assert form.chosen("Set of questions") == "counted"
    cases = sets.get("counted", 1).cases
    assert [(case.expected, case.category) for case in cases] == [("B", "x"), ("C", "x")]


@pytest.mark.slow
def test_the_starter_follows_the_language_and_a_lost_set_is_said(
    form, open_app, scripted_workspace
):
    form.click("中文")
    assert form.all("selectbox")[0].value == "中文入门题（由模型编写）"
    form.click("English")
    form.shows("Questions: 33")
    assert form.chosen("Set of questions") == "English starter (model-written)"
    form = open_app(scripted_workspace, "choose", set="gone", version="9" * 23)
    assert "That set of questions was deleted" in form.text


@pytest.mark.slow
def test_starting_a_run_stores_what_is_unsaved(form, sets):
    form.fill("First word within", None)
    form.click("Measure")
    form.shows("Ask again")
    assert sets.versions() == []  # A starter needs no storing.
    form.choose("Type or paste")
    assert not form.labelled("Measure")
    form.fill("Your questions", "Why?")
    form.shows("Questions: 1 (0 checked, 1 open) · Not saved yet")
    form.click("Measure")
    form.shows("Ask again")
    assert sets.get("My questions", 1) == QuestionSet("My questions", (Case("Why?"),), 1)
    assert form.chosen("Version").startswith("Version 1,") and "Not saved yet" not in form.text

    sets.delete(sets.get("My questions", 1).id, User())  # As if in another browser.
    form.run()
    assert "Questions: 1 (0 checked, 1 open) · Not saved yet" in form.text
