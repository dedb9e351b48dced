"""The first step of Choose, in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from access.roles import User
from history.conversations import Conversations, StoredConversation
from history.database import Database
from history.question_sets import QuestionSet, QuestionSets
from history.records import LOCAL_OWNER, Record
from scoring.case import Case
from tests.browser import button, choose, dashboard, open_page, settle
from tests.checkpoints import write_catalog
from tests.test_question_files import workbook
from ui import session


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("picker")
    entry = {"backend": "transformers", "source": {"path": str(models.tiny)}}
    with dashboard(write_catalog(folder, {"tiny": entry}), ABREAST_HOME=str(folder)) as running:
        running.database = Database(folder / "history.sqlite3")
        running.sets = QuestionSets(running.database)
        yield running


@pytest.fixture
def page(browser, server):
    page = open_page(browser, f"{server.url}/choose")
    shows(page, "Questions: 33 (30 checked, 3 open)")
    yield page
    page.context.close()


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settle(page)


def press(page, name):
    button(page, name).click()


def box(page, name):
    return page.locator(f"[class*=st-key-questions-{name}-]:not([data-stale=true]) input")


def upload(page, name, content):
    page.get_by_text("Upload a file").click()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def edit(page, row, text, x=560):
    """The table is a canvas. By default the cell is the row's expected answer."""
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    table.hover()
    table.dblclick(position={"x": x, "y": 35 * row + 17}, delay=60)
    page.locator("#portal textarea").fill(text)
    page.keyboard.press("Enter")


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
    box(page, "name").fill("*Spies* & co")
    press(page, "Save the set")
    expect(box(page, "version")).to_have_value(re.compile("Version 1"))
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
    expect(page).to_have_url(re.compile("version=2"))
    assert server.sets.get("*Spies* & co", 2).cases[0] == Case("Well, who?", "NA", "contains")

    settle(page)  # The address changes before the page is drawn and its state is stored.
    page.reload()
    shows(page, "(2 checked, 0 open)")
    choose(page, box(page, "version"), re.compile("^Version 1,"))
    shows(page, "(1 checked, 1 open)")
    press(page, "Delete")
    press(page, "Delete for good")
    shows(page, "(2 checked, 0 open)")
    assert [one.version for one in server.sets.versions() if "Spies" in one.name] == [2]


def test_an_upload_asks_about_its_sheet_and_columns(page, server):
    upload(page, "bad.csv", b'prompt,expected\n"a,1\n')
    shows(page, "Row 2: A quote is not closed")
    rows = [["Lösung", "Frage"], [4, "2+2?"], ["北京", "首都？"]]
    upload(page, "quiz.xlsx", workbook(Notes=[["Read me"]], Data=rows))
    choose(page, box(page, "sheet"), "Data")
    shows(page, "It is not clear which column has the questions.")
    choose(page, box(page, "column-prompt"), "2: Frage")
    settle(page)
    press(page, "Use these columns")
    shows(page, "One column cannot be both")
    choose(page, box(page, "column-expected"), "1: Lösung")
    settle(page)
    expect(page.get_by_label("Row 1 is a header")).to_be_checked()
    press(page, "Use these columns")
    shows(page, "Questions: 2 (2 checked, 0 open)")
    press(page, "Save the set")
    expect(page).to_have_url(re.compile("set=quiz&version=1"))
    cases = (Case("2+2?", "4", "number"), Case("首都？", "北京", "contains"))
    assert server.sets.get("quiz", 1) == QuestionSet("quiz", cases, 1)


def test_a_conversation_gives_each_of_its_messages_once(page, server):
    chat = StoredConversation("c", LOCAL_OWNER, "Travel", "Be brief.", [], 0, 0)
    for turn, prompt in ((0, "Where?"), (0, "Where?"), (1, "When?")):
        record = Record("m", "M", "openai", conversation_id="c", turn=turn, prompt=prompt)
        Conversations(server.database).save(chat, [record], blind=None)
    page.get_by_text("From a conversation").click()
    choose(page, box(page, "chat"), re.compile("^Travel"))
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
    expect(page).to_have_url(re.compile("set=Travel"))
    cases = (Case("Where?", system_prompt="Be brief."), Case("How?"))
    assert server.sets.get("Travel", 1).cases == cases


def test_the_starter_follows_the_language_and_a_lost_set_is_said(page, server):
    press(page, "中文")
    shows(page, "English")
    expect(box(page, "set")).to_have_value("中文入门题（由模型编写）")
    press(page, "English")
    shows(page, "Questions: 33")
    expect(box(page, "set")).to_have_value("English starter (model-written)")
    page.goto(f"{server.url}/choose?set=gone&version=99999999999999999999999")
    shows(page, "That set of questions is no longer stored")


def picking_and_keeping():
    import streamlit as st

    from ui.choose.questions.picker import keep, pick_questions

    st.session_state.shown = shown = pick_questions()
    st.button("Run", key="run", on_click=keep, args=(shown,))


def test_starting_a_run_stores_what_is_unsaved(scripted_workspace, monkeypatch):
    monkeypatch.setattr(session, "_workspace", scripted_workspace)
    sets = QuestionSets(scripted_workspace.database)
    app = AppTest.from_function(picking_and_keeping, default_timeout=60).run()
    app.button("run").click().run()
    assert sets.versions() == []  # A starter needs no storing.
    app.segmented_control[0].set_value("typed").run()
    assert app.session_state.shown is None
    typed = app.text_area[0].input("Why?").run().session_state.shown
    assert typed == QuestionSet("My questions", (Case("Why?"),))
    assert app.run().session_state.shown is typed
    kept = app.button("run").click().run().session_state.shown
    assert kept == sets.get("My questions", 1) and kept.cases == typed.cases

    sets.delete("My questions", 1, User())  # As if in another browser.
    assert app.run().session_state.shown == typed


def test_an_upload_asks_how_options_are_counted_and_names_what_it_leaves_out(page, server):
    row = '{"question": "Which?", "choices": ["a1", "b2", "c3"], "answer": %d, "notes": "x"}\n'
    upload(page, "counted.jsonl", (row % 1 + row % 2).encode())
    choose(page, box(page, "numbering"), "0 is the first option")
    shows(page, 'Columns left out: "notes".')
    press(page, "Choose the columns")
    choose(page, box(page, "column-category"), "4: notes")
    settle(page)
    press(page, "Use these columns")
    expect(page.get_by_text("Columns left out")).to_be_hidden()
    press(page, "Save the set")
    expect(page).to_have_url(re.compile("set=counted"))
    cases = server.sets.get("counted", 1).cases
    assert [(case.expected, case.category) for case in cases] == [("B", "x"), ("C", "x")]
