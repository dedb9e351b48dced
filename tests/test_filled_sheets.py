"""A sheet comes back with its answers, and with all else as it was."""

import codecs
import csv
import io
import json
import re
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.table import Table

from assistants.answer_columns import answer_columns
from assistants.sheets import prepared, questions_in, read_as_scored
from assistants.task import Task
from common.errors import UserError
from files.editing.sheets import suffixes_for, with_columns
from files.editing.values import text_of
from files.questions.reading import read_cases, read_text
from files.sheets import Sheet, read_sheet
from history.records import Record

SHEET = "xl/worksheets/sheet1.xml"
TICKETS = [["id", "message", "hours"], [1, "Late parcel", 2], [2, "Paid twice", 3]]


def fill(name, content, reply=str.upper, suffix=None, **flags):
    sheet = prepared(Sheet(name, content, flags), Task())
    replies = [reply(case.prompt) for case in read_sheet(sheet).cases]
    return with_columns(sheet, answer_columns(list(map(record_of, replies))), suffix)


def record_of(text):
    return Record(model="a", label="a", backend="scripted", text=text, finish_reason="stop")


def asked(name, content, *instructions, **flags):
    task = Task.worded_as(instructions)
    return questions_in(prepared(Sheet(name, content, flags), task), task)


def prompts(name, content, *instructions, **flags):
    return [case.prompt for case in asked(name, content, *instructions, **flags)]


def workbook(rows, change=lambda sheet: None):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    # A spreadsheet saves each formula's result, which openpyxl does not.
    return patched(file.getvalue(), SHEET, rb"</f><v ?/>|</f><v></v>", b"</f><v>5</v>")


def parts(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def patched(content, name, pattern, replacement):
    contents = parts(content)
    return zipped(contents | {name: re.sub(pattern, replacement, contents[name])})


def opened(content):
    return load_workbook(io.BytesIO(content), data_only=True).active


def values(content):
    return [list(row) for row in opened(content).values]


def with_table(cells, **options):
    return lambda sheet: sheet.add_table(Table(displayName="Tickets", ref=cells, **options))


def changed_parts(before, after):
    before, after = parts(before), parts(after)
    assert list(before) == list(after)
    return {name for name in before if before[name] != after[name]}


# Any workbook, and any CSV file.

AWKWARD = ["+44 20 7946 0000", "@anna", "-", "  lead", "007", 'a "b"', "a,b;c", "x\ny", "é", "<c>&"]
OTHER_CELLS = st.lists(st.sampled_from(["", "客户", *AWKWARD]), min_size=3, max_size=3)
# Each row has a question, has other cells only, or is empty.
BODIES = st.lists(st.tuples(st.sampled_from("qqqoe"), OTHER_CELLS), max_size=6)
ENDINGS = st.sampled_from(["", " 好", ' "so"', ", and; so", "\nmore", " </row>", " 😀"])


def table_of(body, place):
    rows = []
    for number, (kind, others) in enumerate([("h", ["system", "A", "context"]), *body]):
        question = {"h": "question", "q": f"Why {number}?"}.get(kind, "")
        rows.append([] if kind == "e" else [*others[:place], question, *others[place:]])
    return [*rows, [*"xyz"[:place], "Why last?"]]


@pytest.mark.filterwarnings("ignore:Unknown extension")
@settings(max_examples=40, derandomize=True, deadline=None)
@given(BODIES, st.integers(0, 3), ENDINGS, st.sets(st.integers(0, 5)), st.booleans())
def test_any_workbook_keeps_all_it_had(body, place, ending, features, has_table):
    rows = table_of(body, place)
    cells = f"A2:D{len(rows) + 1}"

    def decorate(sheet):
        sheet["A2"].comment = Comment("Look", "Ada")
        if has_table:
            with_table(cells)(sheet)
        elif 0 in features:
            sheet.auto_filter.ref = cells
        if 1 in features:
            sheet.column_dimensions.group("E", "XFD", hidden=True)
        if 2 in features:
            sheet["E3"].fill = sheet["G3"].fill = PatternFill("solid", fgColor="FFFF00")
        if 3 in features:
            sheet["C1"] = "=2+3"

    before = workbook([["March"], *rows], decorate)
    before = zipped(parts(before) | {"customXml/item1.xml": b"<own/>"})
    extension = b'<extLst><ext xmlns:x14="x14" uri="u"><x14:sparklineGroups/></ext></extLst>'
    before = patched(before, SHEET, rb"(?=</worksheet>)", extension)
    if 4 in features:  # As some programs write it: with a prefix for the namespace.
        before = patched(before, SHEET, rb"<(/?)(\w+[ />])", rb"<\1x:\2")
        before = patched(before, SHEET, rb"xmlns=", b"xmlns:x=")
    if 5 in features:  # And with no numbers for the rows, if they have no gaps.
        before = patched(before, SHEET, rb'row r="[12]"', b"row")

    after, notes = fill("in.xlsx", before, lambda question: f"To {question}{ending}")

    allowed = {SHEET, "xl/tables/table1.xml", "xl/workbook.xml"}
    assert changed_parts(before, after) <= allowed and not notes
    old_cells = re.findall(rb"<(?:x:)?c [^>]*[^/]>.*?</(?:x:)?c>", parts(before)[SHEET], re.DOTALL)
    assert old_cells and all(cell in parts(after)[SHEET] for cell in old_cells)
    assert b"<x14:sparklineGroups/>" in parts(after)[SHEET]
    sheet = opened(after)
    assert sheet["E2"].value == "Model's answer" and not sheet.column_dimensions["E"].hidden
    for row in sheet.iter_rows(min_row=3, values_only=True):
        assert row[4] == (f"To {row[place]}{ending}" if row[place] else None)
    if has_table or 0 in features:
        area = sheet.tables["Tickets"] if has_table else sheet.auto_filter
        assert area.ref == cells.replace("D", "E")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    BODIES,
    st.integers(0, 3),
    ENDINGS,
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf_8", "gb18030", "utf_16_le", "utf_16_be"]),
    st.sets(st.sampled_from(["mark", "sep", "quotes", "no last line end"])),
)
def test_any_csv_keeps_its_bytes(body, place, ending, delimiter, line_end, encoding, features):
    def line_of(row):
        line = io.StringIO()
        quoting = csv.QUOTE_ALL if "quotes" in features else csv.QUOTE_MINIMAL
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)
        return line.getvalue().removesuffix("\r\n")

    rows = table_of(body, place)
    has_mark = "16" in encoding or ("mark" in features and encoding == "utf_8")
    start = "\ufeff" if has_mark else ""
    start += f"sep={delimiter}{line_end}" if "sep" in features else ""
    end = "" if "no last line end" in features else line_end
    before = (start + line_end.join(map(line_of, rows)) + end).encode(encoding)

    after, notes = fill("in.csv", before, lambda text: f"To {text}{ending}", encoding=encoding)

    lines = []
    for row in rows:
        question = row[place] if row else ""
        answer = f"To {question}{ending}" if question else ""
        answer = "Model's answer" if question == "question" else answer
        if any(mark in answer for mark in delimiter + '"\n'):
            answer = '"' + answer.replace('"', '""') + '"'
        lines.append(line_of(row) + delimiter * (5 - len(row)) + answer if row else "")
    text = start + line_end.join(lines) + end
    is_too_narrow = encoding == "gb18030" and "😀" in ending and not before.isascii()
    assert bool(notes) == is_too_narrow
    needs_mark = is_too_narrow or (before.isascii() and not text.isascii())
    assert after == text.encode("utf_8_sig" if needs_mark else encoding)


# Workbooks.


def test_new_columns_join_the_table_and_look_like_their_neighbours():
    def change(sheet):
        with_table("A1:C3")(sheet)
        sheet["C1"].font = Font(bold=True)
        sheet.column_dimensions.group("D", "XFD", hidden=True)
        sheet["D2"].number_format = "yyyy-mm-dd"

    reply = '{"Hours": 12.50, "code": "007", "ok": true, "sum": "=1+1", "two\\nlines": 1e3}'
    sheet = opened(fill("in.xlsx", workbook(TICKETS, change), lambda _: reply).content)
    headings = ["Hours (2)", "code", "ok", "sum", "two lines", "Model's answer"]
    assert [cell.value for cell in sheet[1][3:]] == headings
    assert all(cell.font.bold for cell in sheet[1][3:])
    assert [cell.value for cell in sheet[2][3:]] == [12.5, "007", True, "=1+1", 1000, reply]
    assert sheet["D2"].number_format == "0.00"
    assert sheet["G2"].data_type == "s" and sheet["G2"].quotePrefix
    table = sheet.tables["Tickets"]
    assert (table.ref, table.autoFilter.ref) == ("A1:I3", "A1:I3")
    assert table.column_names == [*TICKETS[0], *headings]
    hidden = [(each.min, each.max) for each in sheet.column_dimensions.values() if each.hidden]
    assert hidden == [(10, 16384)]


@pytest.mark.parametrize(
    ("replies", "cells"),
    [
        (["42", "-1.5"], [42, -1.5]),
        (["42", "About 3"], [42, "About 3"]),
        (["123", "007"], ["123", "007"]),
        (["1", "110101199003071234"], ["1", "110101199003071234"]),
    ],
)
def test_numbers_are_numbers_unless_they_are_codes(replies, cells):
    remaining = iter(replies)
    filled = fill("in.xlsx", workbook(TICKETS), lambda _: next(remaining))
    assert [row[3] for row in values(filled.content)[1:]] == cells


def test_a_filter_takes_in_the_answers_with_its_name_and_its_sorting():
    before = workbook(TICKETS, lambda sheet: setattr(sheet.auto_filter, "ref", "A1:C3"))
    sorting = b'<sortState ref="A2:C3"><sortCondition ref="B2:B3"/></sortState>'
    after = parts(fill("in.xlsx", patched(before, SHEET, rb"(?=<pageMargins)", sorting)).content)
    assert b'ref="A1:D3"' in after[SHEET] and sorting.replace(b"C3", b"D3") in after[SHEET]
    assert b"$A$1:$D$3" in after["xl/workbook.xml"]


@pytest.mark.parametrize(
    ("beside", "answer_cell", "table_cells"),
    [
        ({"F2": "a note"}, "D2", "A1:D3"),
        ({"D1": "owner"}, "E2", "A1:E3"),
        ({"D2": 1}, "E2", "A1:C3"),
    ],
)
def test_what_is_beside_a_table_stays(beside, answer_cell, table_cells):
    def change(sheet):
        with_table("A1:C3")(sheet)
        for name, value in beside.items():
            sheet[name] = value

    content, notes = fill("in.xlsx", workbook(TICKETS, change))
    sheet = opened(content)
    assert {name: sheet[name].value for name in beside} == beside
    assert (sheet[answer_cell].value, sheet.tables["Tickets"].ref) == ("LATE PARCEL", table_cells)
    assert ("could not join the table" in str(notes)) == (table_cells == "A1:C3")


@pytest.mark.parametrize(("note_cell", "answer_cell"), [("F3", "D2"), ("E3", "F2"), ("D3", "E2")])
def test_answers_go_beside_their_rows_if_a_note_leaves_room(note_cell, answer_cell):
    before = workbook(TICKETS, lambda sheet: sheet.__setitem__(note_cell, "a note"))
    sheet = opened(fill("in.xlsx", before).content)
    assert (sheet[answer_cell].value, sheet[note_cell].value) == ("LATE PARCEL", "a note")


def test_a_table_with_an_alternative_text_is_widened():
    extension = b'<extLst><ext><x14:table xmlns:x14="x14" altText="Tickets"/></ext></extLst>'
    name, before = "xl/tables/table1.xml", workbook(TICKETS, with_table("A1:C3"))
    after = parts(fill("in.xlsx", patched(before, name, rb"(?=</table>)", extension)).content)[name]
    assert after.count(b'ref="A1:D3"') == 2 and extension in after


def test_a_tables_header_is_not_asked_whatever_it_is_called():
    content = workbook([["Feedback"], ["Good"], ["Bad"]], with_table("A1:A3"))
    assert values(fill("in.xlsx", content).content)[:2] == [
        ["Feedback", "Model's answer"],
        ["Good", "GOOD"],
    ]


def test_a_workbook_with_macros_keeps_them_and_its_suffix():
    kind = rb"openxmlformats-officedocument.spreadsheetml.sheet.main"
    before = patched(
        workbook(TICKETS), "[Content_Types].xml", kind, b"ms-excel.sheet.macroEnabled.main"
    )
    before = zipped(parts(before) | {"xl/vbaProject.bin": bytes(range(256))})
    assert suffixes_for(Sheet("in.xlsm", before, {})) == [".xlsm"]
    assert changed_parts(before, fill("in.xlsm", before).content) == {SHEET}


def test_a_workbook_that_cannot_be_edited_is_refused_before_it_is_asked():
    with pytest.raises(UserError, match="damaged"):
        asked("in.xlsx", zipped(parts(workbook(TICKETS)) | {"_rels/.rels": b"lost"}))


def test_a_strict_open_xml_workbook_is_not_called_damaged():
    usual = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    strict = {
        name: re.sub(usual, rb"purl.oclc.org/ooxml/\1/", content)
        for name, content in parts(workbook(TICKETS)).items()
    }
    for read in (asked, read_cases):
        with pytest.raises(UserError, match=r"saved as Strict Open XML.*Save As"):
            read("in.xlsx", zipped(strict))


def test_a_filled_workbook_with_formulas_can_be_filled_again():
    once = fill("in.xlsx", workbook([["message", "hours"], ["Late", "=2+3"]])).content
    assert values(fill("in.xlsx", once).content) == [
        ["message", "hours", "Model's answer", "Model's answer (2)"],
        ["Late", 5, "LATE", "LATE"],
    ]


def without_results(content):
    return patched(content, SHEET, rb"</f><v>5</v>", b"</f>")


def test_a_formula_needs_a_saved_result_only_where_it_is_asked():
    rows = [["message", "hours", "cost"], ["Late", 2, "=B2*9"], ["Total", "=B2", "=C2"]]
    before = without_results(workbook(rows))
    after = fill("in.xlsx", before).content
    assert [row[3] for row in values(after)] == ["Model's answer", "LATE", None]
    assert b"<f>B2*9</f></c>" in parts(after)[SHEET]
    [case] = asked("in.xlsx", before, "{{hours}}")
    assert case.cells == (("hours", "2"),)
    for instructions, flags in (
        (["{{cost}}"], {}),
        ([], {"prompt": "cost"}),
        ([], {"passage": "cost"}),
        ([], {"system_prompt": "cost"}),
    ):
        with pytest.raises(UserError, match="Row 2: The formula in C2 has no saved result"):
            asked("in.xlsx", before, *instructions, **flags)


def test_styled_rows_below_the_questions_are_copied_as_they_are():
    styled = "".join(f'<row r="{n}"><c r="D{n}" s="0"/></row>' for n in (4, 5, 1_048_576)).encode()
    before = patched(workbook(TICKETS), SHEET, rb"(?=</sheetData>)", styled)
    assert b"</row>" + styled + b"</sheetData>" in parts(fill("in.xlsx", before).content)[SHEET]


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_columns_past_the_hundredth_are_named_and_kept(kind):
    rows = [["question", *(f"c{n}" for n in range(119))], ["Why?", *map(str, range(119))]]
    content = workbook(rows) if kind == "xlsx" else "\n".join(map(",".join, rows)).encode()
    filled = fill(f"in.{kind}", content).content
    if kind == "xlsx":
        assert opened(filled)[f"{get_column_letter(121)}2"].value == "WHY?"
    else:
        assert filled.decode().splitlines()[1] == ",".join([*rows[1], "WHY?"])
        reading = read_cases("in.csv", content, {"expected": "none"})
        assert "Only the first 100 columns" in str(reading.remarks[0])
        with pytest.raises(UserError, match="Only the first 100 columns"):
            read_cases("in.csv", content, {"expected": "c118"})


# Text files.


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            "question\nWell, why?\n",
            'question,Model\'s answer\n"Well, why?","WELL, WHY?"\n',
        ),
        ("a.csv", "question,tel,,\na,+44 1,,", "question,tel,Model's answer,\na,+44 1,A,"),
        ("a.csv", "question,to\n=a,@b\n-5,-\n", "question,to,Model's answer\n=a,@b,'=A\n-5,-,-5\n"),
        ("a.txt", "id\tquestion\n1\ta\n", "id\tquestion\tModel's answer\n1\ta\tA\n"),
        ("a.tsv", 'question\tn\n"a" b\t1\n', 'question\tn\tModel\'s answer\n"a" b\t1\t"A" B\n'),
        (
            "a.jsonl",
            '{"prompt":"a","n":1.0}\n\n"b"\n',
            '{"prompt":"a","n":1.0, "HEADING": "A"}\n\n{"prompt": "b", "HEADING": "B"}\n',
        ),
        ("a.json", '[{"q": ""}, {"q": "b"}]', '[{"q": ""}, {"q": "b", "HEADING": "B"}]'),
        (
            "a.json",
            '{"v": [1], "rows": [\n {\n  "q": "a"\n }\n]}',
            '{"v": [1], "rows": [\n {\n  "q": "a",\n  "HEADING": "A"\n }\n]}',
        ),
    ],
)
def test_a_text_file_only_gains_its_answers(name, before, after):
    after = after.replace("HEADING", "Model's answer")
    assert fill(name, before.encode()).content.decode() == after


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"Question": "a, b"}\n{"Question": "+44 c"}'),
        ("a.json", '[{"Question": "a, b"}, {"Question": "+44 c"}]'),
        ("a.yaml", "- Question: a, b\n- Question: +44 c"),
        ("a.txt", "a, b\n\n+44 c\n"),
        ("a.txt", "Question\na, b\n+44 c\n"),
    ],
)
def test_other_files_can_come_back_as_csv(name, text):
    assert ".csv" in suffixes_for(Sheet(name, text.encode(), {}))
    filled = fill(name, text.encode(), suffix=".csv").content.decode("utf-8-sig")
    assert list(csv.reader(filled.splitlines())) == [
        ["Question", "Model's answer"],
        ["a, b", "A, B"],
        ["+44 c", "'+44 C"],
    ]


def test_a_formula_in_a_file_that_becomes_a_csv_does_not_run():
    filled = fill("a.txt", b"=SUM(1)\n+SUM(1)\n+44 (0)20", lambda _: "ok").content
    assert filled.splitlines()[1:] == [b"'=SUM(1),ok", b"'+SUM(1),ok", b"+44 (0)20,ok"]


def test_json_gets_its_fields_with_their_types():
    filled = fill("a.jsonl", b'{"q": "a"}', lambda _: '{"n": [1,2.50], "ok": true, "id": "7"}')
    assert b'"n": [1, 2.50], "ok": true, "id": "7"' in filled.content
    assert json.loads(filled.content)["q"] == "a"


def test_an_encoding_can_be_named_and_is_left_only_for_an_answer_that_it_lacks():
    before = "question\nHélène\n".encode("cp1252")
    assert fill("a.csv", before, lambda _: "ok").content.endswith(b"H\xe9l\xe8ne,ok\n")
    content, notes = fill("a.csv", before, encoding="windows-1252")
    assert content.decode("cp1252").endswith("Hélène,HÉLÈNE\n") and not notes
    content, [note] = fill("a.csv", before, lambda _: "好", encoding="cp1252")
    assert content == codecs.BOM_UTF8 + "question,Model's answer\nHélène,好\n".encode()
    assert "written in UTF-8" in str(note)
    assert prompts("a.csv", "question\n退貨\n".encode("big5"), encoding="big5") == ["退貨"]
    assert prompts("a.csv", "question\nHélène\n".encode(), encoding="big5") == ["Hélène"]
    for encoding, cause in (
        ("klingon", "no encoding"),
        ("hex", "no encoding"),
        ("utf-8", "not in"),
    ):
        with pytest.raises(UserError, match=cause):
            prompts("a.csv", before, encoding=encoding)


# What is asked, and what is taken from a reply.


@pytest.mark.parametrize(
    "header", ["system", "context", "options", "A", "tolerance", "check", "earlier turns", "answer"]
)
def test_only_the_question_is_sent_whatever_the_other_columns_are_called(header):
    content = f"message,{header},B\nLate parcel,Some text,Other text\n".encode()
    [case] = asked("a.csv", content)
    assert case == read_text("Late parcel")[0] and not case.cells
    [case] = asked("a.csv", content, f"{{{{{header}}}}}: {{{{message}}}}")
    assert case.cells == (("message", None), (header, "Some text"))


def test_a_header_is_found_below_a_title():
    assert prompts("a.csv", b"March\n\nid,message,date\n1,Late,2024-03-05\n") == ["Late"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Customer message", "Where is my card?", "I lost my card and need a new one today"],
        ["客户留言", "我的包裹还没有到请帮我查一下", "为什么扣了两次款？"],
    ],
)
def test_a_short_name_above_a_single_column_is_not_asked(lines):
    text = "\n".join(lines).encode()
    for name, content in (("a.csv", text), ("a.xlsx", workbook([line] for line in lines))):
        assert prompts(name, content) == lines[1:]
        assert prompts(name, content, header="none") == lines
        [remark] = read_sheet(prepared(Sheet(name, content, {}), Task())).remarks
        assert "Row 1 is taken as the header." in str(remark)
    assert prompts("a.txt", text) == lines
    assert prompts("a.csv", "\n".join(lines[1:]).encode()) == lines[1:]
    assert prompts("a.csv", b"apple\npear\nplum") == ["apple", "pear", "plum"]


def test_the_instructions_say_which_column_is_asked():
    assert prompts("a.csv", b"user,message\nBo,Late\n", "Sort {{message}}") == ["Late"]
    assert prompts("a.csv", b"Feedback\nLate\n", "Sort {{Feedback}}") == ["Late"]
    [case] = asked("a.csv", b"message,owner\nLate,\n", "For {{owner}}")
    assert (case.prompt, case.cells) == ("Late", (("owner", ""),))


@pytest.mark.parametrize(
    "text",
    [
        "question,context,answer\nHow old?,Li is 7.,7",
        "question,system,answer\nHow old?,Be brief.,7",
        "question,A,B,answer\nHow old?,six,seven,B",
        "instruction,input,output\nAdd one.,6,7",
    ],
)
def test_a_sheet_gives_the_parts_that_the_scored_questions_had(text):
    [scored] = read_text(text, suffix=".csv")
    sheet = Sheet("a.csv", text.encode(), {"prompt": "1"})
    [case] = questions_in(read_as_scored(sheet, [scored]), Task())
    assert (case.prompt, case.system_prompt) == (scored.prompt, scored.system_prompt)
    [bare] = read_text("question,answer\nHow old?,7")
    assert read_as_scored(sheet, [bare]) == sheet


@pytest.mark.parametrize(
    ("last_row", "is_asked"),
    [
        ([None, "Total", 5], False),
        (["合计：", "2 tickets", "¥5"], False),
        ([None, "All hours", "=SUM(C2:C3)"], False),
        ([None, "Late 汇总", "=SUBTOTAL(9,C2:C3)"], False),
        ([3, "Total", 5], True),
        (["Total", "Where is my fuel card?", 5], True),
        ([3, "Lost", "=SUM(A2:A3)"], True),
        ([3, "Lost", 1, None, "=SUM(E2:E3)"], True),
    ],
)
def test_a_totals_row_is_not_asked(last_row, is_asked):
    content = workbook([*TICKETS, last_row])
    assert prompts("a.xlsx", content)[2:] == (last_row[1:2] if is_asked else [])


def test_totals_are_known_by_their_table_and_in_a_csv_and_are_named():
    content = workbook([*TICKETS, [None, "Mean", 2.5]], with_table("A1:C4", totalsRowCount=1))
    assert values(fill("a.xlsx", content).content)[3] == [None, "Mean", 2.5, None]
    sheet = prepared(Sheet("a.csv", b"message,hours\nLate,2\nTotal,2\n", {}), Task())
    assert list(map(str, read_sheet(sheet).remarks)) == [
        "Rows with totals, which are not asked: 3."
    ]
    # A sheet that was stored without that has an answer for each row.
    assert len(read_sheet(sheet._replace(columns={})).cases) == 2


@pytest.mark.parametrize(
    ("reply", "cells"),
    [
        ('{"n": [1,2], "o": [{"p": 1.10}]}', {"n": "[1, 2]", "o": '[{"p": 1.10}]'}),
        (
            '[{"item": "pen", "n": 2}, {"item": "ink"}]',
            {"item": '["pen", "ink"]', "n": "[2, null]"},
        ),
        ('```json\n[{"item": "pen"}]\n```', {"item": "pen"}),
        ('{"a": "\\ud800"} and not {"a": 2}', {"a": "\ufffd"}),
        ("[1,2]", {}),
    ],
)
def test_a_list_in_a_reply_keeps_its_items(reply, cells):
    columns = answer_columns([record_of(reply)])
    assert {name: text_of(value) for name, [value] in columns.items()} == cells | {
        "Model's answer": reply
    }


@pytest.mark.parametrize("cell", ["184", "4.2", "§ 12", "第3段", "A-17", "staff handbook.pdf"])
def test_a_reference_to_a_passage_is_not_taken_for_one(cell):
    reading = read_text(f"question,answer,paragraph\nWhen?,1996,{cell}")
    assert reading[0].prompt == "When?" and "paragraph" in str(reading.notes[0])
