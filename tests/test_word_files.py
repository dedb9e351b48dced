"""A Word file is read as Word shows it."""

import io
import tracemalloc
from zipfile import ZIP_BZIP2, ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import UserError
from files.documents import read_document
from files.word.numbering import spelled
from files.word.package import MAX_HELD_BYTES
from tests.documents import cell, count_steps, docx, paragraph, run, table

RAISED = '<w:vertAlign w:val="superscript"/>'
LOWERED = '<w:vertAlign w:val="subscript"/>'
PICTURE = "<w:r><w:drawing><a:graphic><a:pic/></a:graphic></w:drawing></w:r>"


def read(*blocks, **parts):
    return read_document("a.docx", docx(*blocks, **parts)).text


def val(name, value):
    return f'<w:{name} w:val="{value}"/>'


def field(instruction, result=None, data=""):
    def mark(kind, content=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{content}</w:fldChar></w:r>'

    if not instruction.startswith("<"):
        instruction = f"<w:r><w:instrText> {instruction} </w:instrText></w:r>"
    shown = "" if result is None else mark("separate") + run(result)
    return mark("begin", f"<w:ffData>{data}</w:ffData>") + instruction + shown + mark("end")


def old_box(states):
    return field("FORMCHECKBOX", data=f"<w:checkBox>{states}</w:checkBox>")


def old_drop_down(choice):
    entries = val("listEntry", "Low") + val("listEntry", "High")
    return field("FORMDROPDOWN", data=f"<w:ddList>{choice}{entries}</w:ddList>")


def control(kind, content):
    return f"<w:sdt><w:sdtPr>{kind}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def box(state, glyph):
    return control(f'<w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox>', run(glyph))


def ruby(above, base):
    return (
        f"<w:r><w:ruby><w:rt>{run(above)}</w:rt><w:rubyBase>{run(base)}</w:rubyBase></w:ruby></w:r>"
    )


@pytest.mark.parametrize(
    ("parts", "shown"),
    [
        ([box(0, "☐"), " Yes ", box(1, "\uf052"), " No"], "☐ Yes ☒ No"),
        ([old_box(val("default", 0) + "<w:checked/>"), old_box(val("default", 0))], "☒☐"),
        ([old_box(val("default", 1)), old_box(val("default", 1) + val("checked", 0))], "☒☐"),
        (['<w:r><w:sym w:font="Wingdings 2" w:char="0052"/></w:r>', "是"], "☑是"),
        ([run("\uf0a8", '<w:rFonts w:ascii="Wingdings"/>'), "否"], "☐否"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        ([old_drop_down(val("result", 1)), " ", old_drop_down("")], "High Low"),
        ([control("<w:dropDownList/>", run("Gold"))], "Gold"),
        (["By ", f'<w:fldSimple w:instr="MERGEFIELD N">{run("Mia")}</w:fldSimple>'], "By Mia"),
        ([field("=SUM(ABOVE)", "1280"), "元"], "1280元"),
        ([field(field("MERGEFIELD Sex", "f"), "Madam")], "Madam"),
        ([field("MACROBUTTON NoMacro Your name"), field('XE "index"')], "Your name"),
        (["10", run("-", RAISED), run("6", RAISED), " H", run("2", LOWERED), "O"], "10⁻⁶ H₂O"),
        (["1", run("st", RAISED), " x", run("a+b", RAISED)], "1st x^(a+b)"),
        ([run("8", "<w:strike/>"), run("0", "<w:dstrike/>"), "60"], "~~80~~60"),
        ([run("80", val("strike", "false"))], "80"),
        ([ruby("běi", "北"), field(r"EQ \* jc2 \o\ad(\s\up 9(jīng),京)")], "北京"),
        (["a", run("secret", "<w:vanish/>"), run("b", val("vanish", 0))], "ab"),
        (["10", '<w:r><w:br w:type="page"/></w:r>', "20", "<w:r><w:cr/></w:r>", "3"], "10\n20\n3"),
        (["1", "<w:r><w:tab/></w:r>", "2", "<w:r><w:noBreakHyphen/></w:r>", "3"], "1\t2-3"),
        ([f"<w:del>{PICTURE}</w:del><w:ins>{run('new')}</w:ins>"], "new"),
        ([f"<w:moveFrom>{run('x')}</w:moveFrom>", "a", f"<w:moveTo>{run('x')}</w:moveTo>"], "ax"),
        ([f"<w:hyperlink><w:smartTag>{run('⻓沙 ﬁle')}</w:smartTag></w:hyperlink>"], "长沙 file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_paragraph(parts, shown):
    assert read(paragraph(*parts)) == shown


def test_styles_hide_and_strike_out_too():
    styles = (
        '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
        f'<w:style w:styleId="Hint">{val("basedOn", "Secret")}</w:style>'
        f'<w:style w:styleId="Old">{val("basedOn", "Old")}<w:rPr><w:strike/></w:rPr></w:style>'
    )
    hint = paragraph("hidden", run("shown", val("vanish", 0)), properties=val("pStyle", "Hint"))
    price = paragraph(run("80", val("rStyle", "Old")))
    assert read(hint, price, styles=styles) == "shown\n~~80~~"


def test_a_drop_cap_and_a_deleted_paragraph_mark_run_on():
    first = paragraph("O", properties='<w:framePr w:dropCap="drop"/>')
    second = paragraph("nce ", properties="<w:rPr><w:del/></w:rPr>")
    assert read(first, second, paragraph("more")) == "Once more"


def math(name, **parts):
    def xml(content):
        return content if content.startswith("<") else f"<m:r><m:t>{content}</m:t></m:r>"

    inside = "".join(f"<m:{part}>{xml(content)}</m:{part}>" for part, content in parts.items())
    return f"<m:{name}>{inside}</m:{name}>"


@pytest.mark.parametrize(
    ("equation", "shown"),
    [
        (math("f", num="a+1", den="2b"), "(a+1)/(2b)"),
        ("<m:r><m:t>1</m:t></m:r>" + math("f", num="1", den="2"), "1(1/2)"),
        (math("sSup", e=math("f", num="a", den="b"), sup="2"), "(a/b)²"),
        ("<m:r><m:t>a=b</m:t></m:r></m:oMath><m:oMath><m:r><m:t>c=d</m:t></m:r>", "a=b; c=d"),
        (math("rad", deg="3", e=math("sSup", e="x", sup="10")), "³√(x¹⁰)"),
        (
            math("sSub", e="a", sub="n") + math("func", fName="cos", e=math("d", e="x")),
            "a_n cos(x)",
        ),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i"), "∑_(i=1)ⁿ i"),
    ],
    ids=lambda value: "" if value.startswith("<") else value,
)
def test_an_equation(equation, shown):
    assert read(paragraph(f"<m:oMath>{equation}</m:oMath>")) == shown


def level(depth, number_format, pattern, more=""):
    settings = val("start", 1) + val("numFmt", number_format) + val("lvlText", pattern)
    return f'<w:lvl w:ilvl="{depth}">{more}{settings}</w:lvl>'


NUMBERING = (
    '<w:abstractNum w:abstractNumId="7">'
    + level(0, "chineseCounting", "第%1条", val("start", 4))
    + level(1, "decimal", "%1.%2", "<w:isLgl/>" + val("pStyle", "Clause"))
    + level(2, "lowerLetter", "(%3)")
    + level(3, "bullet", "\uf0b7")
    + f'</w:abstractNum><w:num w:numId="1">{val("abstractNumId", 7)}</w:num>'
    + f'<w:num w:numId="2">{val("abstractNumId", 7)}'
    + f'<w:lvlOverride w:ilvl="0">{val("startOverride", 1)}</w:lvlOverride></w:num>'
)


def item(depth, list_id=1, more=""):
    numbering = f"<w:numPr>{val('ilvl', depth)}{val('numId', list_id)}</w:numPr>"
    return paragraph("x", properties=numbering + more)


def test_automatic_numbers_count_on_and_start_again():
    items = [*map(item, [0, 1, 2, 2, 3, 1, 2, 0, 1]), item(0, 2), item(0, 2), item(0, 0)]
    assert read(*items, numbering=NUMBERING).replace("\n", ", ") == (
        "第四条 x, 4.1 x, (a) x, (b) x,       - x, 4.2 x, (a) x, 第五条 x, 5.1 x, "
        "第一条 x, 第二条 x, x"
    )


def test_a_style_numbers_its_paragraphs_and_a_deleted_one_takes_no_number():
    style = (
        f'<w:style w:styleId="Clause"><w:pPr><w:numPr>{val("numId", 1)}</w:numPr></w:pPr></w:style>'
    )
    clause = paragraph("x", properties=val("pStyle", "Clause"))
    deleted = paragraph(properties=val("pStyle", "Clause") + "<w:rPr><w:del/></w:rPr>")
    assert read(clause, deleted, clause, numbering=NUMBERING, styles=style) == "4.1 x\n4.2 x"


def test_numbers_in_words_and_letters():
    chinese = [spelled(number, "chineseCounting") for number in (10, 12, 20, 105, 110, 1001)]
    assert chinese == ["十", "十二", "二十", "一百零五", "一百一十", "一千零一"]
    assert (spelled(1994, "upperRoman"), spelled(28, "lowerLetter")) == ("MCMXCIV", "bb")
    assert (spelled(3, "decimalEnclosedCircle"), spelled(10**9, "upperLetter")) == ("③", str(10**9))


def test_headers_footers_and_notes_come_once_each():
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header1"/>'
        '<w:headerReference w:type="first" r:id="header2"/>'
        '<w:footerReference w:type="default" r:id="footer1"/></w:sectPr>'
    )
    body = paragraph("Pay 5", '<w:r><w:footnoteReference w:id="8"/></w:r>', properties=section)
    document = read_document(
        "a.docx",
        docx(
            body,
            section,
            header1=paragraph(PICTURE, "Contract 17"),
            header2=paragraph("No page shows this"),
            footer1=paragraph("Confidential"),
            footnotes=f'<w:footnote w:id="8">{paragraph("In euros")}</w:footnote>',
        ),
    )
    assert document.text == "Contract 17\nPay 5[1]\n[1] In euros\nConfidential"
    assert document.left_out() is None


def test_a_text_box_comes_once_and_smart_art_is_read():
    content = f"<w:txbxContent>{paragraph('Note')}</w:txbxContent>"
    both = f"<mc:Choice>{content}</mc:Choice><mc:Fallback>{content}</mc:Fallback>"
    text_box = f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    art = '<w:r><w:drawing><a:relIds r:dm="diagramData"/></w:drawing></w:r>'
    steps = "<a:p><a:r><a:t>Plan</a:t></a:r></a:p><a:p/><a:p><a:r><a:t>Do</a:t></a:r></a:p>"
    assert read(paragraph("1", text_box, "2", art), diagramData=steps) == "1\nNote\n2\nPlan\nDo"


def test_each_value_of_a_table_is_under_its_own_header():
    rows = [
        ["Plan", "Setup", "Monthly"],
        [cell("Business", val("gridSpan", 3))],
        [cell("Basic", val("vMerge", "restart")), cell("free", val("gridSpan", 2))],
        [cell("", "<w:vMerge/>"), "", control("", cell(paragraph("20") + paragraph("a|b")))],
        [f"<w:trPr>{val('gridBefore', 2)}</w:trPr>", "9"],
        ["<w:trPr><w:del/></w:trPr>", "Gone"],
        ["Pro", cell(table(["EU", "4"], ["US", "5"])), ""],
    ]
    assert read(table(*rows)).split("\n") == [
        "| Plan | Setup | Monthly |",
        "| Business |",
        "| Basic | free | free |",
        r"| Basic |  | 20<br>a\|b |",
        "|  |  | 9 |",
        "| Pro | EU; 4<br>US; 5 |  |",
    ]


def test_a_forms_uneven_grid_and_a_long_merged_cell_repeat_nothing():
    long = "word " * 20
    rows = [
        [
            cell("Name", val("gridSpan", 2)),
            cell(long, val("gridSpan", 5) + val("vMerge", "restart")),
        ],
        [cell("Age", val("gridSpan", 2)), cell("", val("gridSpan", 5) + "<w:vMerge/>")],
        [cell("Address", val("gridSpan", 3)), cell("Oslo", val("gridSpan", 4))],
    ]
    assert read(table(*rows)) == f"| Name | {long}|\n| Age | 〃 |\n| Address | Oslo |"


@given(st.lists(st.lists(st.sampled_from(["", "7", "甲"]), min_size=3, max_size=3), max_size=4))
def test_any_table_is_read_back(rows):
    lines = read(table(["a", "b", "c"], *rows)).split("\n")[1:]
    assert [line[2:-2].split(" | ") for line in lines] == [row for row in rows if any(row)]


def test_what_cannot_be_read_is_marked_and_counted():
    others = "<w:r><w:object/><w:drawing><a:chart/></w:drawing><w:commentReference/></w:r>"
    document = read_document("a.docx", docx(paragraph("See ", PICTURE, others)))
    assert document.text == "See [picture][object][object]"
    assert (document.pictures, document.objects, document.comments) == (1, 2, 1)
    assert "marked [picture] in the text: 1." in str(document.left_out())
    with pytest.raises(UserError, match="probably a scan"):
        read(paragraph(PICTURE), paragraph(PICTURE))


def test_a_frame_whose_rows_are_merged_gives_its_text_once():
    frame = table([cell("Pay 5", val("vMerge", "restart"))], [cell("", "<w:vMerge/>")], ["Thanks"])
    assert read(frame) == "Pay 5\nThanks"


def test_a_huge_span_is_one_column():
    assert read(table(["a", cell("b", val("gridSpan", 10**12))])) == "| a | b |"


def fields_that_never_end(count):
    start = '<w:r><w:fldChar w:fldCharType="begin"/><w:fldChar w:fldCharType="separate"/></w:r>'
    return docx(paragraph((start + run("x")) * count))


def list_with_a_long_pattern(count):
    return docx(item(0) * (count // 10), numbering=NUMBERING.replace("第%1条", "%9" * count))


@pytest.mark.parametrize("made", [fields_that_never_end, list_with_a_long_pattern])
def test_the_work_grows_as_the_file_does(made):
    def steps(count):
        return count_steps(lambda: read_document("a.docx", made(count)))

    assert steps(1000) < 5.5 * steps(200)


def test_a_table_in_a_cell_is_given_up_once_it_is_too_long(monkeypatch):
    monkeypatch.setattr("files.documents.MAX_CHARACTERS", 100)
    monkeypatch.delattr("files.word.reading.equation_text")
    never_reached = paragraph("<m:oMath/>")
    with pytest.raises(UserError, match="more than 100 characters"):
        read(table(["a", cell(table(*[["b", "c"]] * 20) + never_reached)]))


def test_a_long_body_is_read_a_block_at_a_time(monkeypatch):
    monkeypatch.setattr("files.word.package.MAX_HELD_BYTES", 20_000)
    monkeypatch.setattr("files.word.package.MAX_HELD_ELEMENTS", 20)
    assert read(*map(paragraph, map(str, range(900)))).split() == list(map(str, range(900)))
    for too_large in (table(*[["a", "b", "c"]] * 900), paragraph("x" * 50_000)):
        with pytest.raises(UserError, match="more formatting than"):
            read(too_large)
    with pytest.raises(UserError, match="more formatting than"):
        read(paragraph("x"), styles="<a/>" * 21)
    monkeypatch.setattr("files.word.package.MAX_BODY", 1000)
    with pytest.raises(UserError, match="more formatting than"):
        read(paragraph("x" * 1000))


def test_memory_does_not_grow_with_the_sections():
    def peak(count):
        section = f"<w:p><w:pPr><w:sectPr>{'<w:pgSz/>' * 50}</w:sectPr></w:pPr></w:p>"
        content = docx(paragraph("x"), section * count)
        tracemalloc.start()
        try:
            read_document("a.docx", content)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(600) < 2 * peak(100)


def test_a_file_that_is_packed_as_word_never_does_is_not_unpacked():
    usual, repacked = ZipFile(io.BytesIO(docx(paragraph("x")))), io.BytesIO()
    with ZipFile(repacked, "w", ZIP_BZIP2) as archive:
        for name in usual.namelist():
            archive.writestr(name, usual.read(name))
    with pytest.raises(UserError, match="cannot read"):
        read_document("a.docx", repacked.getvalue())


def test_the_limits():
    with pytest.raises(UserError, match="more formatting than"):
        read(paragraph("x"), styles=" " * MAX_HELD_BYTES)
    with pytest.raises(UserError, match="more than 6,000,000 characters"):
        read(*[paragraph("x" * 100_000)] * 61)
