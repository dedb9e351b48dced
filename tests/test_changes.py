"""Corrections and renamed labels make a pending change, which is checked before it is saved."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from access.roles import AT_THE_MACHINE as ME
from access.roles import User
from assistants.changes.renaming import Rename
from assistants.forms import forced
from assistants.task import Task
from catalog.answer_forms import FORMS
from common.errors import UserError
from files.sheets import Sheet
from history.records import AS_ADMIN
from manage.workspace import Workspace
from tests.filling import filled, labelled, replying, run_sheet
from tests.saving import save
from tests.test_filled_sheets import workbook

PAST = """Message,Team
I was charged twice,Billing
The app crashes,Technical
Refund me please,Refunds
It will not start,Technical
My invoice is wrong,Billing
Refund my order,Refunds
The crash bill came,Billing
"""
WEEK = "Message,Team\nRefund it now,\nCharged again,\nIt is slow,\nWhat?,\n"
SORTING = replace(
    Task.worded_as(["Sort it into Billing, Technical or Refunds.\n\nMessage: {{Message}}"]),
    examples=(("Pay me back", "Refunds"),),
)


def sort(messages):
    """It goes by any example that has the same first word, and otherwise knows few words."""
    texts = [message["content"].removeprefix("Message: ") for message in messages[1:]]
    examples = zip(texts[:-1:2], texts[1::2], strict=True)
    by_first_word = {question.split()[0]: answer for question, answer in examples}
    known = "Billing" if "harged" in texts[-1] or "invoice" in texts[-1] else "Technical"
    return by_first_word.get(texts[-1].split()[0], "Dunno" if texts[-1] == "What?" else known)


@pytest.fixture
def workspace(scripted_workspace, scripted):
    scripted.honours = scripted.honours | set(FORMS)
    replying(scripted, sort)
    save(scripted_workspace, task=SORTING, cases=labelled(PAST))
    return scripted_workspace


def answered(workspace, content=WEEK):
    return workspace.sheets.rows_of(run_sheet(workspace, content))


def checked(workspace, user=ME):
    run = workspace.changes.check_again("sorter", user)
    assert run.job.wait(60) and (run.result.status, run.result.problem) == ("finished", None)
    return workspace.changes.pending("sorter").comparison


def said(workspace):
    return " ".join(map(str, workspace.changes.pending("sorter").described()))


def upload(workspace, text):
    return str(workspace.changes.correct_from("sorter", Sheet("in.csv", text.encode(), {}), ME))


def pending_rows(workspace):
    corrections = workspace.changes.pending("sorter").labelled.change.corrections
    return {one.row.prompt: one.row.expected for one in corrections}


def test_corrections_last_are_checked_and_only_then_saved(workspace):
    refund, charged, *_ = answered(workspace)
    workspace.changes.correct("sorter", refund, {"Team": " refunds"}, ME)
    workspace.changes.correct("sorter", charged, charged.cells, ME)
    with closing(Workspace(workspace.catalog_file)) as restarted:
        assert said(restarted) == (
            "Rows corrected: 1. Rows confirmed: 1. Corrected rows that become examples: 1."
        )
        with pytest.raises(UserError, match="Check the change again first"):
            restarted.changes.save("sorter", ME)
        comparison = checked(restarted)
    # The row that became an example is not among the eight.
    assert (comparison.saved.fraction, comparison.changed.fraction) == ("5/8", "7/8")
    assert [row.text for row in comparison.fixed] == ["Refund me please", "Refund my order"]
    assert not comparison.broken and workspace.assistants.get("sorter").version == 1

    saved = workspace.changes.save("sorter", ME)
    assert (saved.version, saved.row_count, saved.score.rate.fraction) == (2, 9, "7/8")
    assert saved.score.model == "a" and workspace.changes.pending("sorter") is None
    assert workspace.changes.corrections("sorter")(refund.case) == {"Team": "Refunds"}
    assert "Refund that,Refunds," in filled(workspace, "Message\nRefund that\n")
    assert len(workspace.assistants.rows("sorter", 1)) == 7


def test_what_a_correction_breaks_is_shown_and_any_further_change_needs_another_check(workspace):
    _, charged, slow, _ = answered(workspace)
    workspace.changes.correct("sorter", slow, {"Team": "Billing"}, ME)
    [broken] = checked(workspace).broken
    assert (broken.text, broken.expected) == ("It will not start", "Technical")
    assert (broken.saved_answer, broken.changed_answer) == ("Technical", "Billing")
    workspace.changes.correct("sorter", charged, charged.cells, ME)
    assert workspace.changes.pending("sorter").comparison is None
    checked(workspace)
    save(workspace, task=SORTING, cases=labelled(PAST), seed=8)
    with pytest.raises(UserError, match="Check the change again first"):
        workspace.changes.save("sorter", ME)
    for row in (slow, charged):
        assert workspace.changes.pending("sorter").labelled.change.has(row.case)
        workspace.changes.take_back("sorter", row, ME)
    assert workspace.changes.pending("sorter") is None


def test_a_correction_replaces_the_label_of_the_same_text(workspace):
    old, example = answered(workspace, "Message\nthe app  crashes!\nPay me back\n")
    for label in ("Refunds", "Billing"):
        workspace.changes.correct("sorter", old, {"Team": label}, ME)
    workspace.changes.correct("sorter", example, {"Team": "Sales"}, ME)
    assert "New labels: Sales." in said(workspace)
    counts = {"Billing": 4, "Technical": 1, "Refunds": 2, "Sales": 1}
    assert workspace.changes.labels("sorter") == {"Team": counts}
    checked(workspace)
    examples = workspace.changes.save("sorter", ME).assistant.task.examples
    assert [example[:2] for example in examples] == [
        ("Pay me back", "Sales"),
        ("the app  crashes!", "Billing"),
    ]


def test_a_correction_that_becomes_an_example_keeps_its_other_columns(workspace, scripted):
    replying(scripted, lambda _: "billing")
    save(workspace)
    [row] = answered(workspace, "Message,Plan,Phone\nIt is slow,gold,555\n")
    workspace.changes.correct("sorter", row, {"Team": "technical"}, ME)
    checked(workspace)
    assistant = workspace.changes.save("sorter", ME).assistant
    sent = [message["content"] for message in assistant.request(row.case).messages]
    assert sent[1:3] == ["Plan: gold\nMessage: It is slow", "technical"]
    assert "555" not in repr(workspace.assistants.rows("sorter"))


def test_an_answer_that_is_no_label_cannot_be_confirmed(workspace):
    *_, unsure = answered(workspace)
    for cells in (unsure.cells, {"Team": " "}):
        with pytest.raises(UserError):
            workspace.changes.correct("sorter", unsure, cells, ME)
    assert workspace.changes.pending("sorter") is None


def test_the_download_has_the_corrections(workspace):
    run_id = run_sheet(workspace, WEEK)
    *rows, unsure = workspace.sheets.rows_of(run_id)
    rows.append(unsure.corrected({"Team": "Billing"}))
    assert workspace.sheets.filled(run_id, rows).content.endswith(b"\nWhat?,Billing,\n")


def test_an_uploaded_sheet_gives_only_what_a_person_did(workspace):
    written = filled(workspace, WEEK + "Old one,Billing\n")
    assert upload(workspace, written).startswith("Rows corrected: 0. Rows confirmed: 0. Rows that")
    assert workspace.changes.pending("sorter") is None
    edited = [
        ["Check this", "message", "TEAM"],  # It is sorted, and saved as a workbook.
        ["OK", "Charged again", "Billing"],
        [None, "It is slow", "technical"],
        [None, "Old one", "Billing"],
        [None, "Refund it now", "Refunds"],
        [None, "What?", "Dunno"],
    ]
    told = workspace.changes.correct_from("sorter", Sheet("in.xlsx", workbook(edited), {}), ME)
    assert pending_rows(workspace) == {"Charged again": "Billing", "Refund it now": "Refunds"}
    assert "so are left out: 2." in str(told) and "sheets are left out: 1." in str(told)
    with pytest.raises(UserError, match="no column “Team”"):
        upload(workspace, "Message\nWhat?\n")


ORDERS = [
    ("Oslo for 2", "Oslo", 2, "calm"),
    ("Rome for 4!", "Rome", 4, "angry"),
    ("Paris for 12", "Paris", 12, "calm"),
    ("Lima for 3!", "Lima", 3, "angry"),
    ("Bern for 5", "Bern", 5, "calm"),
    ("Kyiv for 6!", "Kyiv", 6, "angry"),
]


@pytest.fixture
def extractor(scripted_workspace, scripted):
    scripted.honours = scripted.honours | set(FORMS)
    replying(scripted, lambda _: '{"at": {"city": "Oslo"}, "seats": 2, "mood": "calm"}')
    lines = (
        json.dumps({"Message": text, "Order": {"at": {"city": city}, "seats": seats, "mood": mood}})
        for text, city, seats, mood in ORDERS
    )
    rows = labelled("\n".join(lines), expected="Order")
    task = forced(Task.worded_as(["Give the mood as calm or angry."]), rows)
    save(scripted_workspace, task=task, cases=rows)
    return scripted_workspace


def test_corrected_fields_have_the_form_of_the_rows_and_the_schema_allows_them(extractor):
    written = filled(extractor, "Message\nAnywhere for 7\nThe capital for 2\nHome for 2\n")
    mark = "at.city “Oslo” is not in the message."
    edited = written.replace("for 7,Oslo,2,calm", "for 7,,7,glad")
    edited = edited.replace(f"capital for 2,Oslo,2,calm,{mark}", "capital for 2,Oslo,2.0,calm,")
    upload(extractor, edited)
    assert {text: json.loads(answer) for text, answer in pending_rows(extractor).items()} == {
        "Anywhere for 7": {"at": {"city": None}, "seats": 7, "mood": "glad"},
        "The capital for 2": {"at": {"city": "Oslo"}, "seats": 2, "mood": "calm"},
    }
    extractor.changes.rename("sorter", "mood", "angry", "upset", ME)
    checked(extractor)
    assistant = extractor.changes.save("sorter", ME).assistant
    schema = json.loads(assistant.entry.generation.json_schema)["properties"]
    assert schema["mood"]["enum"] == ["calm", "upset", "glad"]
    assert schema["at"]["properties"]["city"]["type"] == ["string", "null"]
    assert assistant.task.wordings[0].instructions == "Give the mood as calm or upset."
    assert json.loads(extractor.assistants.rows("sorter")[1].expected)["mood"] == "upset"


def test_deleting_the_column_of_marks_confirms_nothing(extractor):
    filled(extractor, "Message\nHome for 2\n")
    upload(extractor, "Message,at.city,seats,mood\nHome for 2,Oslo,2,calm\n")
    assert extractor.changes.pending("sorter") is None


def test_a_merge_reaches_instructions_examples_form_and_rows(workspace, scripted):
    replying(scripted, lambda messages: messages[2]["content"])  # The example's answer.
    save(workspace, task=forced(SORTING, labelled(PAST)), cases=labelled(PAST), seed=9)
    refund, *_ = answered(workspace)
    workspace.changes.rename("sorter", "Team", "Refunds", "billing", ME)
    workspace.changes.rename("sorter", "Team", "Billing", "Money", ME)
    workspace.changes.correct("sorter", refund, refund.cells, ME)
    assert pending_rows(workspace) == {"Refund it now": "Money"}
    comparison = checked(workspace)
    assert comparison.saved == comparison.changed and comparison.saved.fraction == "6/8"
    assistant = workspace.changes.save("sorter", ME).assistant
    [wording] = assistant.task.wordings
    assert wording.instructions == "Sort it into Money, Technical.\n\nMessage: {{Message}}"
    assert assistant.task.examples[0][:2] == ("Pay me back", "Money")
    assert assistant.entry.generation.choices == ("Money", "Technical")
    assert {row.labels for row in workspace.assistants.rows("sorter")} == {("Money", "Technical")}
    for old, new in (("Money", "Technical"), ("Money", " "), ("Money", "a; b"), ("Refunds", "x")):
        with pytest.raises(UserError):
            workspace.changes.rename("sorter", "Team", old, new, ME)


@pytest.mark.parametrize(
    ("labels", "text", "renamed"),
    [
        (
            "Card|Card lost",
            "Card, Card lost, Cards, Card_x {{Card}}",
            "N, Card lost, Cards, Card_x {{Card}}",
        ),
        ("Other|Sales", "1.Other 2.Sales. No other words.", "1.N 2.Sales. No other words."),
        ("Other|Sales", "Use no other words.", "Use no other words."),
        ("Other|Sales", "Say OTHER or SALES.", "Say N or SALES."),
        ("退款|退款进度", "分为退款、退款进度两类", "分为N、退款进度两类"),
        ("1|2", "Give 1 or 2, not 1.5, 0.1 or 10.", "Give N or 2, not 1.5, 0.1 or 10."),
        ("C++|Go", "C++ (or Go)", "N (or Go)"),
        ("A|N|B", 'One of "N", "B", "A".', 'One of "N", "B".'),
    ],
)
def test_only_whole_words_are_renamed(labels, text, renamed):
    old, *_ = known = tuple(labels.split("|"))
    assert Rename("", old, "N", known).in_text(text) == renamed


def test_a_list_of_labels_has_a_merged_one_once():
    rename = Rename("", "a", "b", ("a", "b", "c", "a d"))
    assert list(map(rename.in_cell, ["a; b; c", "a d", "A."])) == ["b, c", "a d", "b"]


def test_only_admins_who_see_the_rows_change_it_and_their_change_is_theirs(workspace):
    refund, *_ = answered(workspace)
    member, ada, bob = User("m", admin=False), User(f"{AS_ADMIN}ada"), User(f"{AS_ADMIN}bob")
    members, adas, bobs = map(workspace.seen_by, (member, ada, bob))
    workspace.assistants.set_shared("sorter", True, ME)
    with pytest.raises(UserError, match="Only an admin"):
        members.changes.correct("sorter", refund, {"Team": "Refunds"}, member)
    assert not members.changes.labels("sorter")
    assert members.changes.corrections("sorter")(labelled(PAST)[0]) is None

    adas.changes.correct("sorter", refund, {"Team": "Refunds"}, ada)
    assert "everyone will see those examples" in said(adas)
    bobs.changes.discard("sorter", bob)
    assert bobs.changes.pending("sorter") is None
    checked(adas, ada)
    adas.changes.save("sorter", ada)
    with pytest.raises(UserError, match="rows are private"):
        bobs.changes.rename("sorter", "Team", "Billing", "Money", bob)


def test_a_change_goes_with_its_assistant_and_a_check_is_no_run_of_choose(workspace):
    last = workspace.evaluations.store.evaluations.last_by(ME.id)
    workspace.changes.rename("sorter", "Team", "Billing", "Money", ME)
    checked(workspace)
    assert workspace.evaluations.store.evaluations.last_by(ME.id).id == last.id
    workspace.assistants.delete("sorter", ME)
    save(workspace, task=SORTING, cases=labelled(PAST))
    assert workspace.changes.pending("sorter") is None
