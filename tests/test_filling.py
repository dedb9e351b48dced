"""An assistant fills the empty cells of its columns, and marks the rows that need a look."""

import csv
import io
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from access.roles import AT_THE_MACHINE, User
from assistants.columns import Columns
from assistants.filling.answered_rows import answered_rows, with_rows
from assistants.filling.notes import REASONS
from assistants.filling.plan import NothingToFill, Plan, located, notes_on, planned
from assistants.task import Task
from backends.events import Done
from common.errors import BadRequest, UserError
from common.i18n import msg, translations
from files.questions.layout import WhichColumns
from files.questions.reading import read_cases
from files.sheets import Sheet, read_sheet
from manage.workspace import Workspace
from runs.asking import Asker
from tests import test_eval_command
from tests.filling import filled, labelled, records_in, replying, run_sheet
from tests.saving import save, tickets
from tests.test_filled_sheets import (
    SHEET,
    changed_parts,
    opened,
    patched,
    record_of,
    with_table,
    workbook,
)

abreast, server = test_eval_command.abreast, test_eval_command.server
TEAMS = Columns("Customer message", answer="Team")
ORDERS = """Message,City,Seats,Mood
A table in Oslo for 2,Oslo,2,calm
Rome please for 4!,Rome,4,angry
Book Paris for 12,Paris,12,calm
Somewhere for 3 now!,,3,angry
Lima for 5,Lima,5,calm
Bern for 6!,Bern,6,angry
"""


def answer(name, content, reply=lambda text: "billing", columns=TEAMS, rows=None, suffix=None):
    """Fills a file with these replies, which may be records. Returns it, and the sheet as read."""
    as_bytes = content.encode() if isinstance(content, str) else content
    sheet = planned(*located(Sheet(name, as_bytes, {}), columns, rows or tickets()))
    replies = [reply(case.prompt) for case in read_sheet(sheet).cases]
    records = [record_of(one) if isinstance(one, str) else one for one in replies]
    plan = Plan.of(sheet)
    written = with_rows(sheet, plan, answered_rows(sheet, plan, records), suffix).content
    return (written.decode("utf-8-sig") if isinstance(content, str) else written), sheet


def extract(content, reply):
    rows = labelled(ORDERS, expected="City,Seats,Mood")
    return answer("in.csv", content, reply, Columns.of(Task(), rows), rows)[0]


# Finding the columns.


@pytest.mark.parametrize(
    "header",
    [
        "customer_message, TEAM ",
        "Customer Messages,Teams",
        "Customer mesage,Team *",
        "Customer message (original),Team (fill in)",
        "Ｃｕｓｔｏｍｅｒ message：,Team/团队",
        "Complaint,team",
        "Customer messages\n\nCustomer message,Team",
    ],
)
def test_headers_are_found_as_people_type_them_again(header):
    written, _ = answer("in.csv", f"{header}\nPaid twice,\nHello,technical\n")
    assert written == f"{header},Check this\nPaid twice,billing,\nHello,technical,\n"


@pytest.mark.parametrize("other", ["Subteam", "Team lead", "Term", "Team 2"])
def test_a_column_with_another_meaning_is_left_alone(other):
    written, sheet = answer("in.csv", f"{other},Customer message\n,Paid twice\n")
    assert written == f"{other},Customer message,Team,Check this\n,Paid twice,billing,\n"
    assert list(map(str, notes_on(sheet))) == ["Columns that are added: Team, Check this."]


def test_what_is_unclear_is_asked_or_refused():
    with pytest.raises(UserError, match="columns 2 and 3 could both be “Team”"):
        answer("in.csv", "Customer message,Team,Team\nHello,,\n")
    for unclear in ("Who,What,Team\nAda,Hello,\n", "ID,Team\n7,\n"):
        with pytest.raises(WhichColumns):
            answer("in.csv", unclear)
    with pytest.raises(UserError, match="no column “Plan”"):
        answer("in.csv", "Customer message\nHello\n", columns=replace(TEAMS, others=("Plan",)))
    with pytest.raises(NothingToFill):
        answer("in.csv", "Customer message,Team\nHello,billing\n")


# Each kind of file.

CELLS = st.sampled_from(["", "", " ", "mine", "=A1", 'a "b", c', "客户", "0"])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=5),
    st.permutations(["Customer message", "Team", "Note"]),
    st.sampled_from(["in.csv", "in.tsv", "in.jsonl", "in.json", "in.xlsx"]),
)
def test_only_empty_cells_are_filled_and_a_second_filling_finds_none(cells, headers, name):
    rows = [
        {"Customer message": f"Why {number}?", "Team": team, "Note": note}
        for number, (team, note) in enumerate([*cells, ("", "x")])
    ]
    table = [headers, *([row[header] for header in headers] for row in rows)]
    if name == "in.xlsx":
        content = workbook(table)
    elif "json" in name:
        lines = [json.dumps(dict(zip(headers, row, strict=True))) for row in table[1:]]
        content = ("\n".join(lines) if name == "in.jsonl" else f"[{','.join(lines)}]").encode()
    else:
        text = io.StringIO()
        csv.writer(text, delimiter="\t" if name == "in.tsv" else ",").writerows(table)
        content = text.getvalue().encode()
    written, sheet = answer(name, content)

    def cells_in(file):
        found = read_sheet(Sheet(name, file, {"prompt": "Customer message"})).rows
        return [[row.cell(place) for place in range(4)] for row in found]

    expected = cells_in(content)
    expected[0][3] = "Check this"
    for row in expected:
        row[headers.index("Team")] = row[headers.index("Team")] or "billing"
    assert cells_in(written) == expected
    assert len(read_sheet(sheet).cases) == sum(not row["Team"].strip() for row in rows)
    with pytest.raises(NothingToFill):
        answer(name, written)


def test_a_workbook_keeps_its_formulas_merged_cells_and_formats():
    rows = [["Customer message", "Team"], *([f"Why {n}?"] for n in range(2, 7))]

    def prepare(sheet):
        sheet["B2"] = '=IF(A2="","x","")'
        sheet.merge_cells("B3:B4")
        sheet["B5"].number_format = "0.00 €"

    content = patched(
        workbook(rows, prepare), SHEET, rb'<c r="B2">(.*?)<v>5', rb'<c r="B2" t="str">\1<v>'
    )
    written, sheet = answer(
        "in.xlsx", content, lambda text: "12", rows=labelled("Message,Team\na,1")
    )
    assert [case.prompt for case in read_sheet(sheet).cases] == ["Why 3?", "Why 5?", "Why 6?"]
    after = load_workbook(io.BytesIO(written)).active
    assert [cell.value for cell in after["B"]] == ["Team", '=IF(A2="","x","")', 12, None, 12, 12]
    assert after["B5"].number_format == "0.00 €"
    assert changed_parts(content, written) == {SHEET}


def test_a_workbook_that_was_filled_before_gains_no_column():
    content = workbook([["Customer message", "Team"], ["Why?"], ["How?"]], with_table("A1:B3"))
    first, _ = answer("in.xlsx", content, lambda text: "billing" if text == "Why?" else None)
    assert opened(first)["C3"].value == "It is not answered yet."
    second, _ = answer("in.xlsx", first, lambda text: "technical")
    assert list(opened(second).values) == [
        ("Customer message", "Team", "Check this"),
        ("Why?", "billing", None),
        ("How?", "technical", None),
    ]
    assert [table.ref for table in opened(second).tables.values()] == ["A1:C3"]


def test_json_keeps_its_spelling_and_other_files_become_csv():
    line = '{"Customer message": "Why?",  "Team" : null, "n": 1.10}\n{"Customer message": "How?"}\n'
    assert answer("in.jsonl", line)[0] == (
        '{"Customer message": "Why?",  "Team" : "billing", "n": 1.10, "Check this": ""}\n'
        '{"Customer message": "How?", "Team": "billing", "Check this": ""}\n'
    )
    listed = "- {Customer message: Why, Team: ''}\n- {Customer message: How, Team: mine}\n"
    expected = "Customer message,Team,Check this\r\nWhy,billing,\r\nHow,mine,\r\n"
    assert answer("in.yaml", listed)[0] == expected
    assert answer("in.txt", "Why?\n")[0] == "Question,Team,Check this\r\nWhy?,billing,\r\n"


# Check this.


@pytest.mark.parametrize(
    ("reply", "team", "reason"),
    [
        ("It goes to **Billing**.", "billing", ""),
        ("=cmd()", "'=cmd()", "Team is not one of the labels."),
        ("billing, technical", "billing, technical", "Team is not one of the labels."),
        (" ", "", "The answer is empty."),
        (replace(record_of("x"), error=msg("Too long.")), "", "It failed: Too long."),
        (
            replace(record_of("billing"), finish_reason="length"),
            "billing",
            "The answer was cut off at the length limit.",
        ),
        (
            replace(record_of("billing"), check_this=msg("Unsure."), second_guess="technical"),
            "billing",
            "Unsure. Second guess: technical",
        ),
    ],
)
def test_a_row_says_why_it_needs_a_look(reply, team, reason):
    [row] = records_in(answer("in.csv", "Customer message\nWhy not?\n", lambda text: reply)[0])
    assert (row["Team"], row["Check this"]) == (team, reason)


@pytest.mark.parametrize(
    ("message", "reply", "cells", "reason"),
    [
        ("for 2 in OSLO", '{"city": "Oslo", "Seats": 2, "Mood": "Calm"}', "Oslo,2,calm", ""),
        ("在北京订2位", '{"City": "北京", "Seats": "2", "Mood": null}', "北京,2,", ""),
        ("for 2", "City: N/A\nSeats: 2\nMood: angry", ",2,angry", ""),
        ("for 2", '{"City": "Oslo", "Seats": 2}', "Oslo,2,", "City “Oslo” is not in the message."),
        ("for 12 or so", '{"Seats": 2}', ",2,", "Seats “2” is not in the message."),
        ("for 2", '{"Mood": "glad"}', ",,glad", "Mood is not one of the labels."),
        ("for 2", '{"City": null}', ",,", ""),
        ("for 2", "No idea", ",,", "The answer has none of the fields: “No idea”"),
    ],
)
def test_only_copied_fields_must_be_in_the_message(message, reply, cells, reason):
    written = extract(f"Message\n{message}\n", lambda text: reply)
    assert written.splitlines()[1] == f"{message},{cells},{reason}"


@pytest.mark.parametrize(
    ("city", "said"),
    [
        ('"Rome"', "Second guess for “City”: Rome"),
        ('["Rome", "Oslo"]', "Second guess for “City”: Rome, Oslo"),
        ("null", "Second guess: leave “City” empty."),
    ],
)
def test_a_second_guess_names_only_the_field_that_differs(city, said):
    first = '{"City": "Oslo", "Seats": 2, "Mood": "calm"}'
    second = first.replace('"Oslo"', city)
    reply = replace(record_of(first), check_this=msg("Unsure."), second_guess=second)
    [row] = records_in(extract("Message\nOslo or Rome for 2\n", lambda text: reply))
    assert row["Check this"] == f"Unsure. {said}"


def test_filling_again_keeps_a_mark_until_a_person_has_dealt_with_it():
    def reply(text):
        return '{"City": "Oslo", "Seats": 2}'

    first = extract("Message\nfor 2\n", reply)
    assert extract(first, reply) == first
    unmarked = first.replace("City “Oslo” is not in the message.", "")
    assert extract(unmarked, reply) == unmarked
    assert extract(first.replace(",Oslo,", ",Bergen,"), reply).endswith("for 2,Bergen,2,,\n")
    with pytest.raises(NothingToFill):
        extract("Message,City,Seats,Mood,Check this\nfor 2,,2,,OK\n", reply)


# With a saved assistant.

WEEK = "plan,Message,Team\ngold,Paid twice,\nfree,Hello,technical\nfree,It broke,\n"


def test_rows_are_sent_as_the_assistant_builds_them(scripted_workspace, scripted):
    saved = save(scripted_workspace)
    scripted.requests.clear()
    replying(scripted, lambda messages: "billing")
    written = filled(scripted_workspace, WEEK)
    assert [row["Team"] for row in records_in(written)] == ["billing", "technical", "billing"]
    rows = tickets("Message,Plan,Team\nPaid twice,gold,x\nIt broke,free,x")
    built = {
        str(messages): entry.generation.seed
        for entry, messages in map(saved.assistant.request, rows)
    }
    assert {str(sent.messages): sent.generation.seed for _, sent in scripted.requests} == built


def test_failures_are_marked(scripted_workspace, scripted):
    def reply(messages):
        if "broke" in messages[-1]["content"]:
            raise BadRequest("Too long.")
        return "bill", Done("length")

    save(scripted_workspace)
    replying(scripted, reply)
    assert [row["Check this"] for row in records_in(filled(scripted_workspace, WEEK))] == [
        "The answer was cut off at the length limit. Team is not one of the labels.",
        "",
        "It failed: Too long.",
    ]


def test_an_interrupted_sheet_is_found_by_its_assistant_after_a_restart(
    scripted_workspace, scripted, monkeypatch
):
    save(scripted_workspace)
    replying(scripted, lambda messages: "billing")
    ask_all = Asker.ask_all

    def ask_one_and_stop(asker, indexes, at_once, job):
        ask_all(asker, indexes[:1], at_once, job)
        job.cancel()
        job.check()

    with monkeypatch.context() as patch:
        patch.setattr(Asker, "ask_all", ask_one_and_stop)
        run_id = run_sheet(scripted_workspace, WEEK)
    save(scripted_workspace, task=Task.worded_as(["Another task."]))
    scripted.requests.clear()
    with closing(Workspace(scripted_workspace.catalog_file)) as restarted:
        [run] = restarted.sheets.runs_of("sorter")
        assert (run.id, run.status) == (run_id, "cancelled")
        assert restarted.sheets.assistant_of(run_id) == "sorter"
        resumed = restarted.sheets.go_on(run_id, AT_THE_MACHINE)
        assert resumed.job.wait(60) and resumed.result.id == run_id
        assert [row.cells for row in restarted.sheets.rows_of(run_id)] == [{"Team": "billing"}] * 2
    [(_, request)] = scripted.requests
    assert request.messages[-1]["content"] == "Plan: free\nMessage: It broke"


def test_a_members_sheet_is_theirs_alone(scripted_workspace, scripted):
    save(scripted_workspace)
    scripted_workspace.assistants.set_shared("sorter", True, AT_THE_MACHINE)
    replying(scripted, lambda messages: "Billing.")
    ada, bob = User("ada", admin=False), User("bob", admin=False)
    adas, bobs = map(scripted_workspace.seen_by, (ada, bob))
    run_id = run_sheet(adas, WEEK, user=ada)
    assert adas.sheets.rows_of(run_id)[0].cells == {"Team": "billing"}
    assert len(adas.sheets.runs_of("sorter")) == 1
    assert not (bobs.sheets.runs_of("sorter") or bobs.sheets.rows_of(run_id))
    with pytest.raises(UserError):
        bobs.sheets.go_on(run_id, bob)


def test_the_command_takes_an_assistants_name(abreast, server):
    with closing(Workspace(Path("models.yaml"))) as workspace:
        save(workspace, models=["big"])
    Path("in.csv").write_text("Message,Plan,Team\nsay billing,,\nsay no,,mine\nsay what,,\n")
    server.bodies.clear()
    done = abreast("fill", "in.csv", "-m", "sorter", "-o", "out.csv")
    assert done.returncode == 0 and "Rows marked under “Check this”: 1." in done.stderr
    assert Path("out.csv").read_text() == (
        "Message,Plan,Team,Check this\nsay billing,,billing,\nsay no,,mine,\n"
        "say what,,what,Team is not one of the labels.\n"
    )
    again = abreast("fill", "out.csv", "-m", "sorter", "-o", "again.csv")
    assert again.returncode == 0 and len(server.bodies) == 2
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    refused = abreast("fill", "in.csv", "-m", "sorter", "-o", "x.csv", "--instructions", "in.csv")
    assert refused.returncode == 2 and "has its own task" in refused.stderr


def test_fields_that_were_scored_as_one_object_fill_that_column_too():
    past = [{"Message": "Oslo for 2", "Order": '{"to": {"city": "Oslo"}, "seats": 2}'}]
    rows = tuple(
        read_cases(
            "past.json", json.dumps(past).encode(), {"prompt": "Message", "expected": "Order"}
        )
    )
    order, columns = '{"to": {"city": "Rome"}, "seats": 4}', Columns.of(Task(), rows)
    week = "Message,Order\nRome for 4,\nBern for 6,mine\n"
    rome, bern = records_in(answer("in.csv", week, lambda _: order, columns, rows)[0])
    assert (rome["Order"], rome["to.city"], rome["seats"]) == (order, "Rome", "4")
    assert (bern["Order"], bern["seats"]) == ("mine", "")
    written, _ = answer("in.csv", "Message\nRome for 4\n", lambda _: order, columns, rows)
    assert written.splitlines()[0] == "Message,to.city,seats,Check this"


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        ("ask Bob", "billing", "ask Bob"),
        ("ask Bob", "", "ask Bob The answer is empty."),
        ("ask Bob The answer is empty.", "", "ask Bob The answer is empty."),
        ("ask Bob Team is not one of the labels.", "billing", "ask Bob"),
        (translations("zh-CN")["It failed: {error}"].format(error="500"), "billing", ""),
        ("OK", "billing", ""),
    ],
)
def test_a_persons_note_stays_and_an_old_reason_or_ok_goes(before, reply, after):
    written, _ = answer(
        "in.csv", f"Customer message,Team,Check this\nHi,,{before}\n", lambda _: reply
    )
    assert records_in(written)[0]["Check this"] == after


def test_each_known_reason_is_still_in_use_and_begins_with_fixed_words():
    for reason in REASONS:
        chinese = translations("zh-CN")[reason]
        assert not chinese.replace("{column}", "Team").startswith("{")
