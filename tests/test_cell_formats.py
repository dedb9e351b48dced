"""A workbook's cells are read as Excel shows them."""

import io
from datetime import date, datetime, time, timedelta
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from files.questions.cases import MAX_COLUMNS
from files.questions.reading import read_cases
from files.tables.number_formats import formatted_number
from files.tables.workbooks import sheet_with_questions, workbook_rows
from scoring.checks import passes

MARCH_5 = 45356


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_rows(book, rows, shared_strings=""):
    """Adds rows as XML, and the shared strings that Excel writes and openpyxl does not."""
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/>'
    file = io.BytesIO()
    with ZipFile(io.BytesIO(saved(book))) as source, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name in source.namelist():
            xml = source.read(name).decode().replace("</sheetData>", f"{rows}</sheetData>")
            archive.writestr(name, xml.replace("</Types>", f"{listed}</Types>"))
        strings = f'<sst xmlns="{SHEET_MAIN_NS}">{shared_strings}</sst>'
        archive.writestr("xl/sharedStrings.xml", strings)
    return file.getvalue()


def shown(*cells, epoch=None):
    """Reads back each pair of a value and a format, which may be a built-in format's number."""
    book = Workbook()
    book.epoch = epoch or book.epoch
    for row, (value, number_format) in enumerate(cells, 1):
        cell = book.active.cell(row, 1, value)
        cell.number_format = str(number_format)
        if isinstance(number_format, int):
            cell._style.numFmtId = number_format
    return [row.cells[0] for row in workbook_rows(saved(book), {})]


NUMBERS = [
    (7, "000", "007"),
    (4.0, "General", "4"),
    (0.1 + 0.2, "General", "0.3"),
    (1e-7, "General", "0.0000001"),
    (13800138000, "General", "13800138000"),
    (13800138000, "000-0000-0000", "138-0013-8000"),
    (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
    (0.15, "0%", "15%"),
    (0.125, "0.0%", "12.5%"),
    (2.5, "0.00", "2.50"),
    (0.5, "#.0#", "0.5"),
    (1200, '"$"#,##0.00', "$1,200.00"),
    (1200, "[$€-407]#,##0.00", "€1,200.00"),
    (1200, r"#,##0.00\ [$€-407]", "1,200.00 €"),
    (1200, "[$¥-804]#,##0", "¥1,200"),
    (1200, "[$-409]#,##0", "1,200"),
    (1200, 44, "$1,200.00"),
    (1200, r'_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ ', "¥1,200.00"),
    (-1200, r'_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ ', "-¥1,200.00"),
    (0, r'_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ ', "¥0.00"),
    (-1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "-$1,234.50"),
    (-40, "0;[Red]0", "-40"),
    (-40, '"$"0', "-$40"),
    (12.5, '0.0" kg"', "12.5 kg"),
    (12.5, "0.0m", "12.5m"),
    (3, 'General" days"', "3 days"),
    (35000, '0!.0,"万元"', "3.5万元"),
    (35000, r'0"."0000"万"', "3.5000万"),
    (2500000, '#,##0.0,,"M"', "2.5M"),
    (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
    (0, '"Yes";;"No"', "No"),
    (12345, "0.00E+00", "1.23E+04"),
    (0.0009999, "0.00E+00", "1.00E-03"),
    (12345, "##0.0E+0", "12.3E+3"),
    (1.5, "# ?/?", "1 1/2"),
    (0.5, "# ?/8", "4/8"),
    (0.3, "# ??/100", "30/100"),
    (5, ";;;", "5"),
]
DATES = [
    (date(2024, 3, 5), "d/m/yy", "2024-03-05"),
    (datetime(2024, 3, 5, 9, 30), "d/m/yy h:mm", "2024-03-05 09:30"),
    (datetime(2024, 3, 5, 9, 30), "d/m/yy", "2024-03-05"),
    (datetime(2024, 3, 5, 9, 30), "hh:mm", "09:30"),
    (MARCH_5 + 0.999999, "d/m/yy h:mm:ss", "2024-03-06"),
    (MARCH_5, 'yyyy"年"m"月"d"日"', "2024-03-05"),
    (MARCH_5, "[$-804]aaaa;@", "2024-03-05"),
    (MARCH_5, "[$-F800]dddd, mmmm dd, yyyy", "2024-03-05"),
    (time(9, 30), "h:mm", "9:30"),
    (time(21, 30, 5), "h:mm:ss AM/PM", "21:30:05"),
    (time(0, 2, 5, 500_000), "mm:ss.0", "02:05.5"),
    (timedelta(hours=36), "[h]:mm", "36:00"),
    (timedelta(minutes=90), "[mm]:ss", "90:00"),
    (0.5, 32, "12:00"),
    (0.5, 33, "12:00:00"),
    (0.5, 55, "12:00"),
    (13800138000, "d/m/yy", "13800138000"),
]
OTHERS = [
    ("007", "@", "007"),
    (True, "General", "TRUE"),
    ("#N/A", "General", "#N/A"),
    ("a_x000D_\nb", "General", "a\r\nb"),
]


@pytest.mark.parametrize("cells", [NUMBERS, DATES, OTHERS], ids=["numbers", "dates", "others"])
def test_cells_are_read_as_excel_shows_them(cells):
    assert shown(*(cell[:2] for cell in cells)) == [text for _, _, text in cells]


CURRENCIES = [
    '"$"#,##0.00;[Red]("$"#,##0.00)',
    "[$€-407]#,##0.00",
    r"#,##0.00\ [$€-407]",
    r'_ "¥"* #,##0.00_ ;_ "¥"* \-#,##0.00_ ;_ "¥"* "-"??_ ;_ @_ ',
    '"￥"#,##0.00;"￥"-#,##0.00',
    '#,##0.00"元"',
    "[$£-809]#,##0.00",
    r"[$CHF-807]\ #,##0.00",
    r"[$USD]\ #,##0.00",
    r"[$R$-416]\ #,##0.00",
    "[$HK$-C04]#,##0.00",
    r"[$₹-4009]\ #,##0.00",
    r"#,##0.00\ [$Ft-40E]",
    r"#,##0.00\ [$kr.-406]",
    r"#,##0.00\ [$Kč-405]",
    r"[$MXN]\ #,##0.00",
    "[$RM-4409]#,##0.00",
    "[$Rp-421]#,##0.00",
    r"[$R-1C09]\ #,##0.00",
]


@pytest.mark.parametrize("amount", [1200.5, -1200.5])
def test_amounts_of_money_are_marked_as_numbers(amount):
    book = Workbook()
    book.active.append(["prompt", "expected"])
    for row, number_format in enumerate(CURRENCIES, 2):
        book.active.cell(row, 1, f"What is the total of bill {row}?")
        book.active.cell(row, 2, amount).number_format = number_format
    misjudged = [
        (case.expected, case.check, reply)
        for case in read_cases("a.xlsx", saved(book))
        for reply, is_right in [
            (f"The total is {amount}.", True),
            (case.expected, True),
            (f"The total is {-amount}.", False),
            (case.expected.replace("1,200", "11,200"), False),
        ]
        if passes(case, reply) != is_right
    ]
    assert misjudged == []


def test_raised_and_struck_out_parts_of_a_text():
    book = Workbook()
    book.active["A1"] = "prompt"
    parts = [("<strike/>", "80"), ("", "10"), ('<vertAlign val="superscript"/>', "6")]
    text = "".join(f"<r><rPr>{font}</rPr><t>{part}</t></r>" for font, part in parts)
    content = with_rows(book, '<row r="2"><c r="A2" t="s"><v>0</v></c></row>', f"<si>{text}</si>")
    assert workbook_rows(content, {})[1].cells == ["~~80~~10⁶"]


def test_every_built_in_format_of_a_date():
    formats = [*range(14, 18), *range(27, 32), *range(34, 37), *range(50, 59), *range(71, 75), 81]
    assert shown(*((MARCH_5, number) for number in formats)) == ["2024-03-05"] * len(formats)
    assert shown((MARCH_5 - 1462, 31), epoch=MAC_EPOCH) == ["2024-03-05"]


@given(st.integers(-(10**12), 10**12))
def test_any_amount_keeps_its_value(cents):
    text = formatted_number(cents / 100, '"$"#,##0.00;[Red]("$"#,##0.00)')
    assert text == f"{'-' if cents < 0 else ''}${abs(cents) / 100:,.2f}"


@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.lists(st.sampled_from([*'0#?.,%/ ;-8"@', "E+", "[>5]", "General"])).map("".join),
)
def test_no_format_makes_reading_fail(value, number_format):
    assert formatted_number(value, number_format)


def test_cells_that_have_only_a_style_are_neither_parsed_nor_counted(monkeypatch):
    monkeypatch.setattr("files.tables.workbooks.MAX_UNPACKED", 100_000)
    book = Workbook()
    book.active.append(["prompt", None, "expected"])
    book.active["B1"].number_format = "0.00"
    styled = "".join(f'<row r="{row}"><c r="B{row}" s="1"/></row>' for row in range(2, 50_000))
    last = '<row r="1048576"><c r="A1048576" s="1"></c><c r="C1048576"><v>4</v></c></row>'
    content = with_rows(book, styled + last)
    parsed, parse_row = [], WorkSheetParser.parse_row
    monkeypatch.setattr(
        WorkSheetParser, "parse_row", lambda *args: parsed.append(1) or parse_row(*args)
    )
    rows = workbook_rows(content, {})
    assert rows == [(1, ["prompt", "", "expected"]), (1_048_576, ["", "", "4"])]
    assert sheet_with_questions(content, {}) == "Sheet" and len(parsed) < 20


def test_one_more_cell_stands_for_the_columns_past_the_limit():
    book = Workbook()
    book.active["A1"], book.active["XFD1"] = "prompt", "far"
    assert workbook_rows(saved(book), {})[0].cells == ["prompt", *[""] * (MAX_COLUMNS - 1), "…"]
