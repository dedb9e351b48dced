"""A PDF is read as a viewer shows it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.errors import UserError
from files.characters import ordinary
from files.documents import read_document
from files.pdf import reading
from tests.documents import WIDTH, count_steps, drawn_pdf, field_at, line, pdf, picture, text_at

STATEMENT = [["Item", "Debit", "Credit"], ["Rent", "900", ""], ["Refund", "", "40"]]
ON_AND_OFF = "/AP <</N <</Yes 4 0 R /Off 4 0 R>>>>"


def read(*drawn, **more):
    return read_document("a.pdf", drawn_pdf("".join(drawn), **more)).text


def rows_in(text):
    return [line[2:-2].split(" | ") for line in text.split("\n") if line.startswith("|")]


def cells(rows, align_right=False):
    """Draws the texts of a table whose cells are 100 wide and 20 high, from (50, 100)."""
    drawn = ""
    for down, row in enumerate(rows):
        for across, text in enumerate(row):
            indent = 95 - WIDTH * len(text) if align_right and down and across else 5
            drawn += text_at(50 + 100 * across + indent, 114 + 20 * down, text)
    return drawn


def rules(rows, style):
    bottom = 100 + 20 * len(rows)
    ys = {"none": [], "columns": [100, 120, bottom]}.get(style, range(100, bottom + 1, 20))
    xs = {"none": [], "rows": [], "open sides": [150, 250]}.get(style, [50, 150, 250, 350])
    return "".join([*(line(50, y, 350, y) for y in ys), *(line(x, 100, x, bottom) for x in xs)])


STYLES = ["grid", "open sides", "columns", "rows", "none"]


@pytest.mark.parametrize("align_right", [False, True])
@pytest.mark.parametrize("style", STYLES)
def test_each_value_of_a_table_is_under_its_own_header(style, align_right):
    table = cells(STATEMENT, align_right) + rules(STATEMENT, style)
    assert read(text_at(50, 80, "March"), table, text_at(50, 180, "Thank you")) == (
        "March\n\n| Item | Debit | Credit |\n| Rent | 900 |  |\n| Refund |  | 40 |\n\nThank you"
    )


VALUES = st.sampled_from(["", "7", "1,200.00", "yes"])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(VALUES, VALUES).filter(any), min_size=1, max_size=6), st.sampled_from(STYLES)
)
def test_any_table_is_read_back(values, style):
    rows = [STATEMENT[0], *([f"Row {number}", *row] for number, row in enumerate(values))]
    assert rows_in(read(cells(rows), rules(rows, style))) == rows


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0", "-1 0 0 -1 600 800", "0 -1 1 0 -400 600"])
def test_a_turned_page(turn):
    assert rows_in(read(f"{turn} cm\n", cells(STATEMENT), rules(STATEMENT, "grid"))) == STATEMENT


def test_a_merged_cell_belongs_to_each_of_its_rows_and_columns():
    rows = [["Plan", "Setup", "Monthly"], ["Basic", "free", ""], ["", "5", "9"]]
    across = [line(50, y, 350, y) for y in (100, 120, 160)] + [line(150, 140, 350, 140)]
    down = [line(x, 100, x, 160) for x in (50, 150, 350)]
    down += [line(250, 100, 250, 120), line(250, 140, 250, 160)]
    assert rows_in(read(cells(rows), *across, *down))[1:] == [
        ["Basic", "free", "free"],
        ["Basic", "5", "9"],
    ]


@pytest.mark.parametrize("is_ruled", [False, True])
def test_wrapped_text_stays_in_its_cell(is_ruled):
    wrapped = [(55, 134, "Late"), (55, 145, "refund"), (255, 134, "on"), (255, 145, "request")]
    texts = [text_at(*place) for place in [*wrapped, (55, 165, "Rent"), (155, 165, "900")]]
    grid = [line(50, y, 350, y) for y in (100, 120, 152, 172)]
    grid += [line(x, 100, x, 172) for x in (50, 150, 250, 350) if is_ruled]
    assert rows_in(read(cells(STATEMENT[:1]), *texts, *grid))[1:] == [
        ["Late refund", "", "on request"],
        ["Rent", "900", ""],
    ]


def test_a_tight_table_below_another():
    def table(top, lefts):
        return "".join(
            text_at(left, top + 12 * down, text)
            for down, row in enumerate(STATEMENT)
            for left, text in zip(lefts, row, strict=True)
        )

    assert rows_in(read(table(100, (50, 105, 150)), table(150, (50, 90, 124)))) == STATEMENT * 2


def test_a_forms_labels_that_are_drawn_out_of_order():
    lines = [(50, 100, "Gender:"), (50, 160, "Nationality:"), (70, 130, "Female")]
    box = field_at(50, 130, f"/FT/Btn /T (a) /V/Yes /AS/Yes {ON_AND_OFF}", 12)
    text = read(*(text_at(*place) for place in lines), fields=[box])
    assert text == "Gender:\n☒ Female\nNationality:"


def test_columns_of_text_and_lists_are_no_tables():
    lines = [(x, 100 + 12 * row, f"Line {row} at {x}") for x in (50, 220, 390) for row in range(9)]
    assert read(*(text_at(*place) for place in lines)).split("\n") == [text for *_, text in lines]
    assert read(cells([["1.", "First"], ["2.", "Second"]])) == "1. First\n2. Second"


def test_justified_text_is_no_table():
    lines = [["all", "foreign", "persons", "who"], ["voluntarily", "join", "it", "and"]]
    drawn = ""
    for row, words in enumerate(lines):
        x, gap = 50, (180 - WIDTH * len("".join(words))) / 3
        for word in words:
            drawn += text_at(x, 100 + 12 * row, word)
            x += WIDTH * len(word) + gap
    assert read(drawn) == "all foreign persons who\nvoluntarily join it and"


def test_check_boxes_that_are_only_drawn():
    squares = "50 698 10 10 re S 120 698 10 10 re S 300 300 10 10 re S 50 668 8 8 re f\n"
    cross = line(120, 92, 130, 102) + line(120, 102, 130, 92)
    labels = text_at(64, 100, "Yes") + text_at(134, 100, "No") + text_at(64, 130, "A bullet")
    assert read(squares, cross, labels) == "☐ Yes ☒ No\nA bullet"


def test_a_forms_values_are_beside_their_labels():
    labels = [(50, 100, "Claimant:"), (300, 100, "Date:"), (70, 130, "Urgent"), (170, 130, "Paid")]
    labels += [(50, 160, "Office"), (50, 190, "Remarks"), (50, 250, "I, __________, agree.")]
    fields = [
        field_at(110, 100, "/FT/Tx /T (a) /V <feff5f204e09>"),
        field_at(350, 100, "/FT/Tx /T (b) /V (5 March)"),
        field_at(50, 130, f"/FT/Btn /T (c) /V/Yes /AS/Yes {ON_AND_OFF}", 12),
        field_at(150, 130, f"/FT/Btn /T (d) /V/Off /AS/Off {ON_AND_OFF}", 12),
        field_at(110, 160, "/FT/Ch /Ff 131072 /T (e) /V (2) /Opt [[(1) (York)] [(2) (Leeds)]]"),
        field_at(50, 210, "/Contents (Typed on)", subtype="FreeText"),
        field_at(68, 250, "/FT/Tx /T (f) /V (Mia)", 60),
        field_at(50, 300, "/FT/Tx /T (g) /V (hidden)").replace("/F 4", "/F 2"),
        field_at(50, 330, "/FT/Tx /Ff 8192 /T (h) /V (password)"),
    ]
    assert read(*(text_at(*label) for label in labels), fields=fields).split("\n") == [
        "Claimant: 张三 Date: 5 March",
        "☒ Urgent ☐ Paid",
        "Office Leeds",
        "Remarks",
        "Typed on",
        "I, Mia , agree.",
    ]


def test_values_that_were_printed_onto_a_form_or_lost_their_form():
    labels = text_at(50, 100, "Claimant:") + text_at(50, 130, "Amount:")
    values = text_at(120, 100, "Mia") + text_at(120, 130, "482.10")
    assert read(labels, values) == "Claimant: Mia\nAmount: 482.10"
    fields = [field_at(120, 100, "/FT/Tx /T (a) /V (Mia)")]
    assert read(labels, fields=fields, catalog="/Lang (en)") == "Claimant: Mia\nAmount:"


def test_radicals_and_ligatures_become_ordinary_characters():
    meanings = dict(zip("abcdefgh", "⻓沙⻔店，⼯ﬁ𠮷", strict=True))
    assert read(text_at(50, 100, "abcdefgh"), meanings=meanings) == "长沙门店，工fi𠮷"
    radicals = "".join(
        map(chr, [*range(0x2E81, 0x2E9A), *range(0x2E9B, 0x2EF4), *range(0x2F00, 0x2FD6)])
    )
    assert not re.search("[\u2e80-\u2fdf]", ordinary(radicals))
    assert ordinary("客⼾ 10⁶ ½ ①：") == "客户 10⁶ ½ ①："


def test_a_space_under_a_ligature_is_none():
    under = "BT /F 10 Tf 50 700 Td [(de#) 600 ( ) (ne a# b)] TJ ET"
    assert read(under, meanings={"#": "fi"}) == "define afi b"


def test_ticks_in_wingdings():
    meanings = {"a": "¨", "b": "þ", "c": "ü"}
    assert read(text_at(50, 100, "abc"), meanings=meanings, font="Wingdings") == "☐☑✓"
    assert read(text_at(50, 100, "abc"), meanings=meanings) == "¨þü"


def test_arabic_words_keep_their_order_of_letters():
    meanings = {"s": "س", "L": "لا", "m": "م"}
    assert read(text_at(50, 100, "mLs"), meanings=meanings) == "سلام"
    # A browser gives the text of each of a word's shapes apart from the font.
    marked = (
        f"/Span <</ActualText <feff{letter.encode('utf-16-be').hex()}>>> BDC "
        f"{text_at(50 + WIDTH * place, 100, 'x')} EMC\n"
        for place, letter in enumerate(reversed("مرحبا"))
    )
    assert read(*marked) == "مرحبا"


def test_raised_lowered_and_struck_out_text():
    power = text_at(50, 100, "10") + text_at(62, 96, "6", 7) + text_at(72, 100, "H")
    water = text_at(78, 102, "2", 7) + text_at(82.2, 100, "O")
    prices = text_at(50, 130, "8060") + line(50, 127, 62, 127)
    underlined = text_at(50, 160, "Total") + line(50, 161.5, 80, 161.5)
    outside = text_at(700, 100, "Off the page")
    assert read(power, water, prices, underlined, outside) == "10⁶ H₂O\n~~80~~60\nTotal"


def test_what_cannot_be_read_is_named():
    words, scan = text_at(50, 100, "Words"), picture(600)
    pages = [words + picture(20), scan, scan, "", words + picture(300), scan, text_at(9, 9, "?")]
    document = read_document("a.pdf", drawn_pdf(*pages, meanings={"?": "\ufffd"}))
    assert str(document.left_out()) == (
        "These pages have no text, and may be scans that the model does not see: 2–3, 6. "
        "These pages have pictures, which the model does not see: 5. "
        "These pages have characters that could not be made out: 7."
    )
    comment = field_at(9, 9, "/Contents (Check this)", subtype="Text")
    files = "/Names <</EmbeddedFiles <</Names [(a.xlsx) <</F (a.xlsx)>>]>>>>"
    document = read_document("a.pdf", drawn_pdf(words, fields=[comment], catalog=files))
    assert (document.text, document.objects, document.comments) == ("Words", 1, 1)


def test_a_form_that_only_adobe_shows_is_refused():
    with pytest.raises(UserError, match="XFA form"):
        read(text_at(9, 9, "Please wait"), catalog="/NeedsRendering true /AcroForm <</XFA 4 0 R>>")


def test_reading_stops_once_the_text_is_too_long(monkeypatch):
    monkeypatch.setattr("files.documents.MAX_CHARACTERS", 5)
    damaged = pdf("Three", "words", "here").replace(b"7 0 R]", b"99 0 R]")
    with pytest.raises(UserError, match="more than 5 characters"):
        read_document("a.pdf", damaged)


def test_a_file_that_is_too_long_is_refused_before_any_page_is_laid_out(monkeypatch):
    monkeypatch.setattr("files.documents.MAX_CHARACTERS", 5)
    monkeypatch.delattr(reading.PageContents, "glyphs")
    with pytest.raises(UserError, match="more than 5 characters"):
        read_document("a.pdf", pdf("Two", "more"))


def lines_from_the_bottom(count):
    return [text_at(9, 790 - row, "a", 0.5) for row in range(count)]


def long_ruled_table(count):
    rows = range(10, 10 + count * 3 // 2, 6)
    texts = [text_at(x, y + 4, "a", 2) for y in rows for x in (9, 39)]
    across = [line(5, y, 65, y) for y in rows]
    return [*texts, *across, *(line(x, 10, x, rows[-1] + 6) for x in (5, 35, 65))]


def dashes_through_a_line(count):
    dashes = (line(9 + 6 * place, 98.7, 12 + 6 * place, 98.7) for place in range(count))
    return [text_at(9, 100, "ab" * count, 5), *dashes]


def squares_along_a_line(count):
    squares = (f"{9 + 40 * place} 696 10 10 re S\n" for place in range(count // 10))
    return [text_at(9, 100, "abcd" * count, 2), *squares]


@pytest.mark.parametrize(
    "drawn", [lines_from_the_bottom, long_ruled_table, dashes_through_a_line, squares_along_a_line]
)
def test_the_work_for_a_crowded_page_grows_as_the_page_does(drawn):
    def steps(count):
        content = drawn_pdf("".join(drawn(count)), width=14_400)
        return count_steps(lambda: read_document("a.pdf", content))

    assert steps(500) < 5.5 * steps(100)


def test_several_people_attach_at_once(monkeypatch):
    readers, read_page = [], reading.read_page

    def counted(*arguments):
        readers.append(1)
        page = read_page(*arguments)
        assert len(readers) == 1  # PDFium may crash if two threads are in it.
        readers.pop()
        return page

    monkeypatch.setattr(reading, "read_page", counted)
    names = [f"File {number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda name: read_document("a", pdf(name)).text, names)) == names
