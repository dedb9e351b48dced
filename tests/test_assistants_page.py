"""The Assistants page, in AppTest, on a scripted model that learns words from its examples."""

import json
import re
import shlex
from contextvars import copy_context
from dataclasses import replace

import pytest

from access.roles import User
from access.tickets import user_id
from assistants.task import Task
from common.i18n import language
from compare.evaluation import sheets
from history.records import AS_ADMIN
from tests.filling import labelled, records_in, replying, run_sheet
from tests.saving import save
from tests.sharing import set_passwords
from tests.tickets import NEW, PAST, sorted_by_examples
from ui.assistants.card import facts

pytestmark = pytest.mark.slow

SORTING = Task.worded_as(["Sort the message into billing, technical or shipping."])
# The progress has the same count, but no download before it.
ALL_ANSWERED = "The sheet with its answers\nsorter: 4 of 4 answered."
ADMIN = User(AS_ADMIN + user_id("ann"))
ORDERS = "Message,City,Dish\n" + "".join(
    f"Send {dish} to {city},{city},{dish}\n"
    for city, dish in [("Oslo", "soup"), ("Rome", "pasta"), ("Lima", "rice"), ("Kyiv", "bread")]
)


@pytest.fixture
def workspace(scripted, scripted_workspace):
    replying(scripted, sorted_by_examples)
    return scripted_workspace


@pytest.fixture
def sorter(workspace):
    return save(workspace, task=SORTING, cases=labelled(PAST))


@pytest.fixture
def page(open_app, workspace, sorter):
    return open_app(workspace, "assistants", name="sorter")


@pytest.fixture
def answered(open_app, workspace, sorter):
    """The page, with the answers to `NEW`."""
    return open_app(workspace, "assistants", name="sorter", run=run_sheet(workspace, NEW))


def row(page, number):
    return page.part(f"line-row-{number}")


def numbers_shown(page):
    return [int(block.key.rpartition("-")[2]) for block in page.containers(r"line-row-\d+")]


def downloaded(page, *columns):
    records = records_in(page.download("The sheet with its answers").decode("utf-8-sig"))
    return [tuple(record[column] for column in columns) for record in records]


def test_with_no_assistant_the_page_leads_to_choose(open_app, workspace):
    page = open_app(workspace, "assistants", name="gone")
    page.shows("That assistant was deleted")
    page.shows("To get an assistant")
    page.click("Go to Choose")
    page.shows("1. Bring a file")


def test_a_card_says_what_it_does_and_how_well_and_opens_chat(open_app, workspace, sorter):
    page = open_app(workspace, "assistants")
    card = page.part("assistant-0")
    card.shows("sorter Version 1")
    card.shows("It reads “Message” and fills in “Team”.")
    card.shows(re.compile(r"66\.7% right on 6 rows, measured on \d{4}-"))
    card.shows(re.compile(r"About [\d,]+ rows a minute"))
    card.click("Try it in Chat")
    page.send("Refund me")
    page.shows("billing")
    assert page.chosen("Model").startswith("sorter")


def test_a_sheet_is_estimated_answered_and_listed_with_marked_rows_first(page, workspace):
    page.upload("week.csv", NEW.encode())
    page.shows("Rows with nothing to fill, which are not asked: 1.")
    page.click("Answer 4 rows")
    page.shows(ALL_ANSWERED)
    assert numbers_shown(page) == [5, 2, 3, 4]
    row(page, 5).shows("Team is not one of the labels.")
    assert downloaded(page, "Team") == [
        ("billing",),
        ("technical",),
        ("technical",),
        ("no idea",),
        ("sales",),
    ]
    page.fill("Find a row", "PARCEL")
    assert numbers_shown(page) == [3, 4]
    page.click("Another sheet")
    page.shows("Earlier sheets")
    assert not page.labelled("Answer 4 rows")
    page.go("history")
    page.open_tab("Evaluations")
    page.part("run-.*").click("Open")
    assert page.query["name"] == "sorter" and numbers_shown(page)


def test_an_unclear_sheet_is_asked_about_and_a_bad_one_is_refused(page):
    page.upload("odd.csv", b"Alpha,Beta,Team\nAda,Refund me,\nBo,My invoice,\n")
    page.choose("2: Beta", "which column has the questions")
    page.shows("The first: Refund me")
    page.upload("full.csv", b"Message,Team\nRefund me,billing\n")
    page.shows("Every row has its answer already.")
    assert not page.labelled("Answer 1 rows")


def test_a_stopped_sheet_is_offered_again(page, scripted):
    def slowly(messages):
        scripted.may_finish.wait(60)
        return "billing"

    replying(scripted, slowly)
    scripted.may_finish.clear()
    page.upload("week.csv", NEW.encode())
    page.click("Answer 4 rows")
    page.shows("Answering the sheet")
    page.click("Stop")
    scripted.may_finish.set()
    page.shows("Stopped early.")
    page.go("assistants", name="sorter")
    page.part("sheet-run-.*").shows("Stopped early.")
    page.click("Go on with it")
    page.shows(ALL_ANSWERED)
    page.click("Another sheet")
    assert len(page.containers("sheet-run-.*")) == 1 and not page.labelled("Go on with it")


def test_corrections_last_reach_the_file_and_can_be_undone(answered):
    page = answered
    assert not row(page, 5).labelled("It is right")  # Its answer is no label.
    row(page, 5).choose("billing")
    row(page, 2).click("It is right")
    row(page, 3).choose("shipping")
    row(page, 3).click("Undo")
    page.reload()
    assert numbers_shown(page) == [5, 2, 3, 4]
    row(page, 5).shows("Corrected")
    row(page, 2).shows("Confirmed")
    assert "Corrected" not in row(page, 3).text
    page.shows("Left to check: 0.")
    assert downloaded(page, "Team", "Check this")[1:4] == [
        ("technical", ""),
        ("technical", ""),
        ("billing", ""),
    ]


def test_a_change_is_checked_before_it_is_saved_and_can_be_put_back(answered, workspace):
    page = answered
    row(page, 3).choose("shipping")
    page.click("Check again")
    page.shows("Fixed: 2. Broken: 0.")
    page.expand("Rows that it fixed: 2")
    page.shows("Where is my parcel | shipping | technical | shipping")
    assert workspace.assistants.get("sorter").version == 1
    page.click("Save as version 2")
    page.shows("100% right on 6 rows")
    page.open_tab("Answer a sheet")
    row(page, 3).shows("Corrected")
    page.open_tab("Versions")
    page.click("Put it back")
    page.shows("Version 1 is in use again, as version 3.")
    page.part("version-3").shows("66.7% right")
    page.click("Delete for good")
    page.shows("To get an assistant")


def test_a_corrected_sheet_and_a_new_name_wait_until_they_are_discarded(answered, workspace):
    page = answered
    filled = page.download("The sheet with its answers")
    page.open_tab("Improve it")
    page.upload("week.csv", filled.replace(b"no idea", b"billing"))
    page.click("Take its corrections")
    page.part("pending").shows("Rows corrected:")
    page.click("Rename")
    page.shows("Pick the label that is to be renamed.")
    page.choose("technical (rows: 2)")
    page.fill("New name", "shipping")
    page.reload()
    page.click("Rename")
    page.part("pending").shows("“technical” is merged into “shipping”.")
    assert not page.labelled("Save as version")
    page.click("Discard them")
    assert workspace.changes.pending("sorter") is None


def test_fields_are_corrected_in_a_form_and_never_shown_as_json(open_app, workspace, scripted):
    replying(scripted, lambda _: '{"City": "Oslo", "Dish": "soup"}')
    save(workspace, task=Task.worded_as(["Extract."]), cases=labelled(ORDERS, expected="City,Dish"))
    run_id = run_sheet(workspace, "Message\nSend soup to Oslo now\nSend soup to Bern\n")
    page = open_app(workspace, "assistants", name="sorter", run=run_id)
    page.shows("It reads “Message” and fills in “City”, “Dish”.")
    row(page, 3).shows("City “Oslo” is not in the message.")
    row(page, 3).click("Correct it")
    row(page, 3).fill("Dish", "stew")
    row(page, 3).click("Cancel")
    row(page, 3).click("Correct it")
    row(page, 3).fill("City", "Bern")
    row(page, 3).click("Keep the correction")
    assert downloaded(page, "City", "Dish") == [("Oslo", "soup"), ("Bern", "soup")]
    replying(scripted, lambda _: '{"City": "Rome", "Dish": "pasta"}')
    page.click("Check again")
    page.shows("Fixed: 1. Broken: 1.")
    page.expand("Rows that it broke: 1")
    page.shows("City: Rome")
    assert "{" not in page.text
    page.click("Try it in Chat")
    page.send("Send pasta to Rome")
    page.shows(re.compile(r"City: Rome\s+Dish: pasta"))
    assert "{" not in page.text


def test_the_download_changes_no_prefilled_cell_of_a_labelled_text(open_app, workspace, scripted):
    replying(scripted, lambda _: '{"City": "Bern", "Dish": "stew"}')
    save(workspace, task=Task.worded_as(["Extract."]), cases=labelled(ORDERS, expected="City,Dish"))
    sheet = (
        "Message,City,Dish,Check this\n"
        "Send soup to Oslo,Bergen,,\n"
        "Send pasta to Rome,Bern,,City “Bern” is not in the message.\n"
    )
    page = open_app(workspace, "assistants", name="sorter", run=run_sheet(workspace, sheet))
    assert downloaded(page, "City", "Dish") == [("Bergen", "soup"), ("Bern", "stew")]
    assert [bool(mark) for [mark] in downloaded(page, "Check this")] == [False, True]
    row(page, 2).click("Correct it")
    assert row(page, 2).widget("City").disabled and not row(page, 2).widget("Dish").disabled


def test_a_card_names_the_model_in_the_language_of_its_reader(sorter):
    entry = sorter.assistant.entry.with_values({"learned": "0" * 64})
    taught = replace(sorter, assistant=replace(sorter.assistant, entry=entry))
    *_, model = facts(taught)
    assert str(model).endswith(", taught.")
    in_chinese = copy_context()
    in_chinese.run(language.set, "zh-CN")
    assert in_chinese.run(str, model).endswith("（学习）。")


def test_a_cell_of_several_labels_is_corrected_by_picking_them(open_app, workspace):
    both = 'Charged for a lost parcel,"billing, shipping"\n'
    save(workspace, task=SORTING, cases=labelled(PAST + both))
    run_id = run_sheet(workspace, "Message\nRefund my parcel\n")
    page = open_app(workspace, "assistants", name="sorter", run=run_id)
    page.click("Correct it")
    page.choose("shipping", "Team")
    page.click("Keep the correction")
    assert downloaded(page, "Team") == [("billing, shipping",)]


def test_a_long_sheet_opens_where_the_checking_stopped(open_app, workspace, sorter, monkeypatch):
    texts = [f"Refund {n}" if n % 2 else f"Hello {n}" for n in range(30)]
    run_id = run_sheet(workspace, "\n".join(["Message", *texts]))
    marked = [one for one in workspace.sheets.rows_of(run_id) if one.check_this]
    for one in marked[:11]:
        workspace.changes.correct("sorter", one, {"Team": "billing"}, User())
    rows_of, guess = sheets.rows_of, {"Team": "shipping"}
    monkeypatch.setattr(
        sheets, "rows_of", lambda *a: [replace(r, second_guess=guess) for r in rows_of(*a)]
    )
    page = open_app(workspace, "assistants", name="sorter", run=run_id)
    page.shows("Page 2 of 3")
    page.shows("Left to check: 4.")
    assert numbers_shown(page)[:6] == [22, 24, 26, 28, 30, 3]
    monkeypatch.setattr(workspace.evaluations.store, "evidence", None)  # It is read only once.
    row(page, 24).click("It is shipping")
    page.shows("Left to check: 3.")
    assert workspace.changes.corrections("sorter")(marked[11].case) == {"Team": "shipping"}
    page.click("Next")
    assert numbers_shown(page)[-1] == 31


def sent_by_curl(page):
    page.open_tab("Connect")
    return json.loads(shlex.split(page.all("code")[1].value)[-1])["messages"][-1]["content"]


def test_a_member_uses_a_shared_assistant_but_sees_no_row_and_changes_nothing(
    open_app, workspace, monkeypatch
):
    set_passwords(monkeypatch)
    save(workspace.seen_by(ADMIN), task=SORTING, cases=labelled(PAST), user=ADMIN)
    admin = open_app(workspace, "assistants", browser="ann", role="admin", name="sorter")
    member = open_app(workspace, "assistants", browser="bo", role="member", name="sorter")
    member.shows("To get an assistant")
    admin.open_tab("Connect")
    admin.shows("Other programs can ask it once it is shared.")
    admin.shows("discloses its instructions, examples and documents")
    admin.fill("Share with the team", True)
    assert sent_by_curl(admin) == "I was charged twice"

    member.go("assistants", name="sorter")
    member.upload("week.csv", NEW.encode())
    member.click("Answer 4 rows")
    member.shows("Only an admin can correct an assistant.")
    assert numbers_shown(member) == [5, 2, 3, 4] and not member.labelled("It is right")
    assert member.widget("Delete").disabled and not member.labelled("Share with the team")
    for tab in ("Improve it", "Connect", "Versions"):
        member.open_tab(tab)
        assert not any(case.prompt in member.as_sent() for case in labelled(PAST))
    assert sent_by_curl(member) == "Put the text here."
    admin.open_tab("Answer a sheet")
    assert "week.csv" not in admin.text
