import csv
import io
import json
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from common.errors import UserError
from files.questions.cases import MAX_BYTES, MAX_CASES, MAX_CELL
from files.questions.layout import Ambiguous
from files.questions.reading import read_cases, read_file, read_text
from files.tables.workbooks import MAX_UNPACKED
from scoring.case import Case

ROWS = [
    ["Which agent?", "007"],
    ['纳米比亚的代码是？\n只写"代码", 不解释; 谢谢', "NA"],
    ["Say hi", ""],
]
CASES = tuple(Case(q, a or None, "contains" if a else None) for q, a in ROWS)


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(change=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def rewritten(content, old, new):
    with ZipFile(io.BytesIO(content)) as source, ZipFile(out := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new), ZIP_DEFLATED, 1)
    return out.getvalue()


def pairs(name, content, **columns):
    content = content.encode() if isinstance(content, str) else content
    return [(case.prompt, case.expected) for case in read_cases(name, content, columns)]


HEADERS = [
    ["prompt", "expected"],
    [" Question ", "ANSWER"],
    ["问 题", "答案"],
    ["Questions", "Expected_Answer"],
    ["问题（必填）", "标准答案/Answer"],
    ["Ｑ", "A"],
]
TITLES = [[], [["Questions"], []], [["Our test, 2026", "", ""], ["", "", ""]], [["问题", ""]]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_as_people_save_it(encoding, delimiter):
    for header in HEADERS:
        for title in TITLES:
            rows = [*title, [*header, "", ""], ROWS[0], ["", ""], [], *ROWS[1:], ["", "", "", ""]]
            content = delimited(rows, delimiter=delimiter).encode(encoding)
            for name in ("a.CSV", "a.txt"):
                assert read_cases(name, content) == CASES, (header, title, name)


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("a.csv", "sep=|\nprompt|expected\na, b|1\n", [("a, b", "1")]),
        ("a.csv", 'prompt, expected\r"a, b", 1\r', [("a, b", "1")]),
        ("a.csv", ",id,answer,question,notes\n0,7,1,a,old\n", [("a", "1")]),
        ("a.csv", "prompt,expected\na,1\nprompt,expected\nb,2\n", [("a", "1"), ("b", "2")]),
        (
            "a.csv",
            'prompt\nWell, why?\n"Two\nlines"\n',
            [("Well, why?", None), ("Two\nlines", None)],
        ),
        ("a.csv", '"Well, why?"\nHow?\n', [("Well, why?", None), ("How?", None)]),
        (
            "a.csv",
            'prompt,expected\nHow long is 5" in cm?,12.7\n',
            [('How long is 5" in cm?', "12.7")],
        ),
        ("a.tsv", 'prompt\texpected\n"To be" is from?\tHamlet\n', [('"To be" is from?', "Hamlet")]),
        (
            "a.txt",
            'Hi, you\n\n"Hm, no\nOne; two, 3',
            [("Hi, you", None), ('"Hm, no', None), ("One; two, 3", None)],
        ),
        ("a.txt", "Question, then\nSo, why\n", [("Question, then", None), ("So, why", None)]),
        (
            "a.txt",
            "Say a word\nSay another\nproblem\nx",
            [("Say a word", None), ("Say another", None), ("problem", None), ("x", None)],
        ),
        ("a.txt", "Define this\nanswer\nx", [("Define this", None), ("answer", None), ("x", None)]),
        ("a.txt", "Why?\nquestion\n", [("Why?", None), ("question", None)]),
        ("a.txt", "{x} is what?\n", [("{x} is what?", None)]),
        ("", 'prompt\texpected\n"Who said\n""Hi"" first?"\tMe', [('Who said\n"Hi" first?', "Me")]),
        ("", "```csv\nprompt,expected\na,1\n```\n", [("a", "1")]),
        ("", "问题，答案\n一加一？，二\n", [("一加一？", "二")]),
        ("", "| Question | Answer |\n|---|---|\n| a, b | 1 |\n", [("a, b", "1")]),
        (
            "",
            '{"Question": "a", "answer": 1.10}\n\n{"Question": "b"}',
            [("a", "1.10"), ("b", None)],
        ),
        (
            "a.jsonl",
            '{"prompt":"a","expected":0}\n{"prompt":"b","expected":false}',
            [("a", "0"), ("b", "false")],
        ),
        (
            "a.jsonl",
            '{"prompt":"a\u2028b","expected":null}\n"c"',
            [("a\u2028b", None), ("c", None)],
        ),
        (
            "a.jsonl",
            '{"prompt":"a","expected":"1"}\n{"question":"b","答案":"2"}',
            [("a", "1"), ("b", "2")],
        ),
        ("a.json", '[\n {"问题": "a",\n "答案": {"名": 1}}\n]', [("a", '{"名": 1}')]),
        ("a.csv", "id,question,A,B,answer\n1,Pick,x,y,B\n", [("Pick\nA. x\nB. y", "B")]),
        ("", '{"question":"Pick","choices":["x","y"],"answer":"B"}', [("Pick\nA. x\nB. y", "B")]),
    ],
)
def test_other_shapes(name, text, read):
    assert pairs(name, text) == read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("你好", "gbk"),
        ("中国的首都是哪里？", "gbk"),
        ("What’s a café?", "cp1252"),
        ("!?$%", "utf-8-sig"),
        ("What is √2, in a café?", "utf-8"),
    ],
)
def test_very_short_files(text, encoding):
    assert pairs("a.txt", text.encode(encoding)) == [(text, None)]


def test_every_field_and_the_checks_standard_form():
    text = (
        "类别,System Prompt,问题,答案,检查方式,误差\n"
        "数学,Be brief.,π?,3.14,数字,0.01\n,,Poem?,Roses,开放,\n,,JSON?,,json,\nA section,,,,,\n"
    )
    assert read_text(text) == (
        Case("π?", "3.14", "number ±0.01", "Be brief.", "数学"),
        Case("Poem?", "Roses"),
        Case("JSON?", None, "json"),
    )
    assert read_text("prompt,expected,type\na,b,regex")[0].check == "regex"
    assert {case.category for case in read_text("prompt,type\na,Maths\nb,maths.")} == {"Maths"}


@pytest.mark.parametrize(
    ("text", "flag", "columns", "read"),
    [
        (
            "Why?,1\nHow?,A\n",
            "--prompt-column",
            {"prompt": "1", "expected": "b"},
            [("Why?", "1"), ("How?", "A")],
        ),
        (
            "T\nFrage;Lösung\na, b;1\n",
            "--prompt-column",
            {"prompt": "frage", "expected": "Lösung"},
            [("a, b", "1")],
        ),
        ("x,y\na,1\n", "--prompt-column", {"prompt": "2", "header": "1"}, [("1", None)]),
        ("prompt,question\na,b\n", "--prompt-column", {"prompt": "question"}, [("b", None)]),
        ("prompt,answer,answer\na,1,2\n", "--expected-column", {"expected": "3"}, [("a", "2")]),
        ("prompt,truth\na,1\n", "--expected-column", {"expected": "truth"}, [("a", "1")]),
        ("prompt,truth\na,1\n", "--expected-column", {"expected": "none"}, [("a", None)]),
        ('{"x": "a", "y": 1}', "--prompt-column", {"prompt": "x", "expected": "2"}, [("a", "1")]),
    ],
)
def test_ambiguous_columns_name_the_flag_that_settles_them(text, flag, columns, read):
    with pytest.raises(Ambiguous, match=flag):
        pairs("a.csv", text)
    assert pairs("a.csv", text, **columns) == read


def test_a_column_that_is_not_there():
    with pytest.raises(Ambiguous, match=r"“nope” does not name one column.*--category-column"):
        pairs("a.csv", "prompt,expected\na,1", category="nope")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "no questions"),
        ("a.csv", "prompt,expected\n,\n", "no questions"),
        ("a.csv", 'prompt,expected\na,1\n"b,2\nc,3\n', "Row 3: A quote is not closed"),
        ("a.csv", 'prompt,expected\n"a,1\n"b",2\n', "Row 2: A quote is not closed"),
        ("a.csv", "prompt,expected\nWell, why?,1\n", "Row 2: It has more cells"),
        ("a.csv", "Title\n\nprompt,expected\n,1\n", "Row 4: There is an answer with no question"),
        ("a.csv", "prompt,expected,check\na,1,fuzzy\n", "Row 2: “fuzzy” is not a check"),
        ("a.jsonl", '{"prompt": "a"}\n\n{"prompt": "b"\n', "Row 3: It is not valid JSON"),
        ("a.jsonl", '{"prompt": "a"}\n42', "Row 2: Write each line like"),
        ("a.jsonl", '["a", "1"]\n["b", "2"]', "Row 1: Write each line like"),
        ("a.jsonl", '{"prompt": "\\ud800"}', "Row 1: A cell holds something"),
        ("a.jsonl", '{"prompt": "a", "expected": ["x", "y"]}', "Row 1: .* is a list"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel file"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "cannot be read as text"),
        ("a.pdf", b"%PDF-1.7\n", "cannot be read as text"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(UserError, match=cause):
        pairs(name, content)


@pytest.mark.slow
def test_the_limits(tmp_path):
    assert len(pairs("a.csv", "prompt\n" + "q\n" * MAX_CASES)) == MAX_CASES
    for name, line in (("a.csv", "q\n"), ("a.txt", "q\n"), ("a.jsonl", '{"prompt": "q"}\n')):
        for count in (MAX_CASES + 2, 50 * MAX_CASES):
            with pytest.raises(UserError, match="more than 20,000 questions"):
                pairs(name, line * count)
    for length in (MAX_CELL + 1, 3 * MAX_CELL):
        with pytest.raises(UserError, match="Row 2: A cell has more than 100,000"):
            pairs("a.csv", "prompt,expected\n" + "q" * length)
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="larger than 20 MB"):
        read_file(tmp_path / "big.csv")
    with pytest.raises(UserError, match=r"Cannot use .*missing\.csv"):
        read_file(tmp_path / "missing.csv")
    bomb = rewritten(workbook(a=ROWS), b"<sheetData>", b"<sheetData>" + b" " * MAX_UNPACKED)
    with pytest.raises(UserError, match="unpacks to over 60 MB"):
        pairs("a.xlsx", bomb)


def test_a_formula_gives_its_saved_result():
    content = workbook(a=[["prompt", "expected"], ["q", "=2+2"]])
    with pytest.raises(UserError, match="Row 2: The formula in B2 has no saved result"):
        pairs("a.xlsx", content)
    assert pairs("a.xlsx", rewritten(content, b"</f><v />", b"</f><v>4</v>")) == [("q", "4")]


def test_a_merged_cell_belongs_to_each_of_its_rows():
    rows = [["prompt", "category"], ["a", "x"], ["b"], [], ["c"], ["d"]]
    content = workbook(lambda book: book["a"].merge_cells("B2:B5"), a=rows)
    assert [case.category for case in read_cases("a.xlsx", content)] == ["x", "x", "x", None]


def test_several_sheets():
    table = [["prompt", "expected"], *ROWS]
    assert read_cases("a.xlsx", workbook(Empty=[], Notes=[["Read me"]], Data=table)) == CASES
    both = workbook(One=[["prompt"], ["a"]], Two=table)
    with pytest.raises(Ambiguous, match='--sheet: "One", "Two"'):
        read_cases("a.xlsx", both)
    assert [read_cases("a.xlsx", both, {"sheet": s}) for s in ("two", "2")] == [CASES, CASES]
    with pytest.raises(Ambiguous, match="no sheet “3”"):
        read_cases("a.xlsx", both, {"sheet": "3"})


CELLS = (
    st.text("ab07,;|\t\n\"' .NA=?问答北京，", min_size=1, max_size=12).map(str.strip).filter(bool)
)
TABLES = st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6)


@given(TABLES, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "gbk", "utf-16"]))
def test_any_table_is_read_back(rows, delimiter, encoding):
    text = delimited([["问题", "答案"], *rows], delimiter=delimiter)
    assert pairs("a.csv", text.encode(encoding)) == rows
    lines = (json.dumps({"问题": q, "答案": a}, ensure_ascii=False) for q, a in rows)
    assert pairs("a.jsonl", "\r\n".join(lines).encode(encoding)) == rows


@settings(max_examples=25)
@given(TABLES)
def test_any_workbook_is_read_back(rows):
    def as_text(book):
        for cell in (cell for row in book["a"] for cell in row):
            cell.data_type = "s"

    assert pairs("a.xlsx", workbook(as_text, a=[["prompt", "expected"], *rows])) == rows


PIECES = [*',;\t\n\r"{}[]:1 \0|', "prompt", "answer", "check", "sep=", "A", "B", '{"prompt":']
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary()
COLUMNS = st.dictionaries(
    st.sampled_from(["prompt", "expected", "header"]), st.sampled_from(["1", "2", "B", "none", "x"])
)


@settings(max_examples=500)
@given(st.sampled_from(["a.csv", "a.tsv", "a.jsonl", "a"]), NOISE, COLUMNS)
def test_any_bytes_are_read_or_clearly_refused(name, content, columns):
    with suppress(UserError):
        cases = read_cases(name, content, columns)
        assert cases and all(case.prompt.strip() for case in cases)
