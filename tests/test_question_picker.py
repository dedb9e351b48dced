"""The first step of Choose. Its table is a canvas, so the tests that edit it use Chromium."""

import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.questions.field_cells import field_cells, field_names, with_fields
from compare.questions.sets import QuestionSet, QuestionSets
from files.prose import is_document
from files.questions.cases import MAX_BYTES
from history.conversations import Conversations, StoredConversation
from history.database import Database
from history.records import LOCAL_OWNER, Record
from scoring.case import Case
from tests.browser import button, choose, dashboard, edit, open_page, settle, shows, unfold, upload
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, described
from tests.test_guessing import MESSAGES, TEAMS, TICKETS, rows_of
from tests.test_question_files import delimited, workbook
from ui.documents import UPLOAD_MB

PROSE = ("Goods may be sent back within thirty days, with the receipt. " * 5 + "\n\n") * 9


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
    page.get_by_text("Starter and saved sets").click()
    shows(page, "Rows: 33, 30 of them with a right answer")
    return page


@pytest.fixture
def form(open_app, scripted_workspace):
    return open_app(scripted_workspace, "choose")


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
    shows(page, "Rows: 2, none with a right answer · They will be saved")
    edit(page, 2, "007")
    shows(page, "Rows: 2, 1 of them with a right answer")

    page.get_by_role("link", name="History").click()
    shows(page, "Your conversations will be listed here.")
    page.get_by_role("link", name="Choose").click()
    shows(page, "Rows: 2, 1 of them with a right answer")
    press(page, "中文")
    shows(page, "English")
    press(page, "English")
    shows(page, "Rows: 2, 1 of them with a right answer")
    unfold(page, "More about the questions")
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
    shows(page, "Rows: 2, 1 of them with a right answer")
    edit(page, 1, "NA")
    shows(page, "Rows: 2, all with a right answer")
    press(page, "Save as a new version")
    expect(drop_down(page, "Version")).to_have_value(re.compile("Version 2"))
    expect(page).to_have_url(re.compile(server.sets.get("*Spies* & co", 2).id))
    assert server.sets.get("*Spies* & co", 2).cases[0] == Case("Well, who?", "NA", "contains")

    settle(page)  # The address changes before the page is drawn and its state is stored.
    page.reload()
    shows(page, "Rows: 2, all with a right answer")
    choose(page, drop_down(page, "Version"), re.compile("^Version 1,"))
    shows(page, "Rows: 2, 1 of them with a right answer")
    press(page, "Delete")
    press(page, "Delete for good")
    shows(page, "Rows: 2, all with a right answer")
    assert [kept.version for kept in server.sets.versions() if "Spies" in kept.name] == [2]


def test_a_conversation_gives_each_of_its_messages_once(page, server):
    chat = StoredConversation("c", LOCAL_OWNER, "Travel", "Be brief.", [], 0, 0)
    for turn, prompt in ((0, "Where?"), (0, "Where?"), (1, "When?")):
        record = Record("m", "M", "openai", conversation_id="c", turn=turn, prompt=prompt)
        Conversations(server.database).save(chat, [record], blind=None)
    page.get_by_text("From a conversation").click()
    choose(page, drop_down(page, "Conversation"), re.compile("^Travel"))
    shows(page, "Rows: 2,")
    table = page.get_by_test_id("stDataFrame")
    table.hover()
    table.get_by_role("button", name="Add row").click()
    settle(page)
    edit(page, 3, "How?", x=200)
    shows(page, "Rows: 3,")
    table.locator(".dvn-scroller").click(position={"x": 16, "y": 35 * 2 + 17}, delay=60)
    table.get_by_role("button", name="Delete row").click()
    shows(page, "Rows: 2,")
    unfold(page, "More about the questions")
    press(page, "Save the set")
    expect(drop_down(page, "Set of questions")).to_have_value("Travel")
    cases = (Case("Where?", system_prompt="Be brief."), Case("How?"))
    assert server.sets.get("Travel", 1).cases == cases


def test_each_field_is_edited_in_a_column_of_its_own(page, server):
    rows = [
        ["Mail", "Order", "Town"],
        *([f"Send order 7{n} to Oslo", f"7{n}", "Oslo"] for n in "123"),
    ]
    upload(page, "orders.csv", delimited(rows).encode())
    unfold(page, "More about the file")
    edit(page, 2, "99", x=500)
    expect(page.get_by_role("checkbox", name="Town")).to_be_disabled()
    shows(page, "99")
    press(page, "Save the set")
    expect(page.get_by_role("checkbox", name="Town")).to_be_enabled()
    assert server.sets.get("orders", 1).cases[1].expected == '{"Order": "99", "Town": "Oslo"}'


def ticks(form):
    return {box.label: box.value for box in form.part("columns").all("checkbox")}


def test_the_guess_is_applied_and_can_be_changed_in_any_later_tab(form, sets):
    form.upload("past.xlsx", workbook(Past=[["March"], *rows_of(TICKETS)]))
    first_rows = form.part("first-rows").text.splitlines()
    assert first_rows[:2] == [
        "Ticket ID | Date | Customer message | Team",
        f"T-1001 | 2026-03-01 | {MESSAGES[0]} | {TEAMS[0]}",
    ]
    assert len(first_rows) == 6 and form.chosen("Column to read") == "Customer message"
    assert ticks(form) == {"Ticket ID": False, "Date": False, "Team": True}

    form.fill("Date", True)
    form.reload()
    assert ticks(form) == {"Ticket ID": False, "Date": True, "Team": True}
    form.expand("More about the file")
    assert list(form.all("dataframe")[0].value.iloc[0, :3]) == [MESSAGES[0], "2026-03-01", TEAMS[0]]
    form.click("Save the set")
    assert json.loads(sets.get("past", 1).cases[0].expected) == {
        "Date": "2026-03-01",
        "Team": TEAMS[0],
    }

    form.reload()
    assert form.part("first-rows").text.splitlines() == first_rows
    assert "They will be saved" not in form.text
    sets.delete(sets.get("past", 1).id, User())  # As if in another browser.
    form.run()
    assert "They will be saved" in form.text
    form.choose("Date", "Column to read")
    assert ticks(form) == {"Ticket ID": False, "Customer message": False, "Team": True}


@pytest.mark.parametrize("header", [("Message", "Category"), ("问题", "类别")])
def test_a_category_is_produced_until_its_tick_is_taken_away(form, header):
    columns = dict(zip(header, ([*MESSAGES[:-1], ""], TEAMS), strict=True))
    form.upload("past.csv", delimited(rows_of(columns)).encode())
    assert ticks(form) == {header[1]: True} and "Rows: 59, all with a right answer" in form.text
    form.fill(header[1], False)
    form.reload()
    assert ticks(form) == {header[1]: False} and "none with a right answer" in form.text


def test_a_fault_leaves_the_columns_to_be_chosen_again(form):
    form.upload("quiz.csv", b"question,answer,notes\nWhy?,1,fuzzy\n")
    form.expand("More about the file")
    form.choose("notes", "Check")
    form.reload()
    assert "“fuzzy” is not a check" in form.text and "Confirm the job" not in form.text
    form.fill("notes", True)
    form.shows("Rows: 1, all with a right answer")


@pytest.mark.slow
def test_an_upload_asks_about_its_sheet_and_its_header_can_be_changed(form, sets):
    form.upload("bad.csv", b'prompt,expected\n"a,1\n')
    form.shows("Row 2: A quote is not closed")
    rows = [["Lösung", "Frage"], [4, "2+2?"], ["北京", "首都？"]]
    form.upload("quiz.xlsx", workbook(Notes=[["Read me"]], Data=rows))
    form.reload()
    form.choose("Data", "Which sheet")
    form.shows("Rows: 2, all with a right answer")
    form.expand("More about the file")
    form.click("Save the set")
    cases = (Case("2+2?", "4", "number"), Case("首都？", "北京", "contains"))
    assert sets.get("quiz", 1) == QuestionSet("quiz", cases, 1)
    form.expand("More about the file")
    form.choose("No header")
    assert "Rows: 3," in form.text and ticks(form) == {"Column 1": True}


@pytest.mark.slow
def test_an_upload_asks_how_options_are_counted_and_a_column_can_group_it(form, sets):
    row = '{"question": "Which?", "choices": ["a1", "b2", "c3"], "answer": %d, "notes": "x"}\n'
    form.upload("counted.jsonl", (row % 1 + row % 2).encode())
    form.choose("0 is the first option")
    form.expand("More about the file")
    form.choose("notes", "Category")
    form.expand("More about the file")
    form.click("Save the set")
    cases = sets.get("counted", 1).cases
    assert [(case.expected, case.category) for case in cases] == [("B", "x"), ("C", "x")]


def test_the_upload_has_room_for_a_document_but_keeps_no_sheet_that_is_too_large(form):
    (box,) = form.all("file_uploader")
    assert box.proto.max_upload_size_mb == UPLOAD_MB
    form.upload("huge.csv", bytes(MAX_BYTES + 1))
    assert "larger than 20 MB" in form.text and "huge.csv" not in form.text


def test_a_document_waits_for_the_questions_about_it(form):
    form.upload("earlier.csv", b"question,answer\nWhy?,1\n")
    form.expand("More about the file")
    form.click("Save the set")
    form.click("Remove")
    form.upload("rules.txt", PROSE.encode())
    form.reload()
    form.choose("Starter and saved sets")
    assert "Confirm the job" in form.text and "rules.txt" not in form.text
    for source in ("Type or paste", "Upload a file"):
        form.choose(source)
        assert "rules.txt" in form.text and "Now bring some questions" in form.text
    form.upload("asked.csv", b"question,answer\nHow long may I wait?,30 days\n")
    assert "Now bring" not in form.text
    assert "rules.txt" in form.text.partition("Confirm the job")[2]


@pytest.mark.parametrize(
    ("name", "text", "is_one"),
    [
        ("a.txt", PROSE, True),
        ("a.txt", ("退货须在三十天内办理，并附上发票。" * 6 + "\r\n") * 9, True),
        ("a.md", "# Returns\n\nKeep the receipt.\n\n" * 60, True),
        ("a.pdf", "%PDF-1.7", True),
        ("a.csv", PROSE, False),
        ("a.txt", "My parcel is late, and nobody answers.\n\n" * 60, False),
        ("a.txt", PROSE.replace(" \n", " How long is that?\n"), False),
        ("a.txt", PROSE.replace(" \n", "\tReturns\n"), False),
    ],
)
def test_prose_is_told_from_questions(name, text, is_one):
    assert is_document(name, text.encode()) is is_one


def test_a_typed_field_keeps_its_kind_and_leaves_the_others():
    row = {"expected": '{"n": 1, "tags": ["a", "b"], "town": "Oslo"}', "check": "fields"}
    assert field_cells(row) == {"n": "1", "tags": "a, b", "town": "Oslo"}
    typed = with_fields(row, [], {"n": "2", "tags": "c，d"})
    assert json.loads(typed["expected"]) == {"n": 2, "tags": ["c", "d"], "town": "Oslo"}
    assert with_fields(row, [], dict.fromkeys(field_cells(row)))["expected"] is None
    assert field_names([row, {"expected": "Oslo"}]) == []


@pytest.mark.slow
def test_the_starter_follows_the_language_and_a_lost_set_is_said(
    form, open_app, scripted_workspace
):
    form.choose("Starter and saved sets")
    form.click("中文")
    assert form.all("selectbox")[0].value == "中文入门题（由模型编写）"
    form.click("English")
    form.shows("Rows: 33,")
    assert form.chosen("Set of questions") == "English starter (model-written)"
    form = open_app(scripted_workspace, "choose", set="gone", version="9" * 23)
    assert "That set of questions was deleted" in form.text


@pytest.mark.slow
def test_starting_a_run_stores_what_is_unsaved(form, sets):
    form.choose("Starter and saved sets")
    form.fill("First word within", None)
    form.click("Measure")
    form.shows("Ask again")
    assert sets.versions() == []  # A starter needs no storing.
    form.choose("Type or paste")
    assert not form.labelled("Measure")
    form.fill("Your questions", "Why?")
    form.shows("Rows: 1, none with a right answer · They will be saved")
    form.click("Measure")
    form.shows("Ask again")
    assert sets.get("My questions", 1) == QuestionSet("My questions", (Case("Why?"),), 1)
    assert form.chosen("Version").startswith("Version 1,") and "They will be saved" not in form.text

    sets.delete(sets.get("My questions", 1).id, User())  # As if in another browser.
    form.run()
    assert "Rows: 1, none with a right answer · They will be saved" in form.text
