import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from common.errors import UserError
from compare.questions.starters import NAMES, starter
from scoring import patterns
from scoring.case import Case
from scoring.check_names import standard_form
from scoring.checks import describe, passes, score
from tests.loops import CHECKS, FRAGMENTS, OPENINGS, READERS

CAPITALS = (
    "Which is in France?\nA. London\nB. Paris\nC. York\nD. New York\nAnswer with A, B, C or D."
)
首都 = "哪个是首都？ Ａ．上海 Ｂ．北京 Ｃ．广州 Ｄ．深圳"


def wrongly_scored(check, expected, right, wrong, prompt="Well?"):
    case = Case(prompt, expected, check)
    return [text for text in (*right, *wrong) if passes(case, text) is not (text in right)]


def wide(text):
    return "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "4",
            ["4", "It is 4.", "**4**", "_4_", "答案是４。", "2+2=4", "4kg", "$4.00", "- 4", "3, 4"],
            ["42", "14", "4.5", "0.4", ".4", "-4", "是−4", "1,400", "4,000", "3/4", "A4", "4:30"],
        ),
        ("4", [r"\boxed{4}", "有4个"], ["4万", "4²", "2⁴", "4½", r"\frac{3}{4}", "4e3", "", "-$4"]),
        ("42", ["(42)"], ["4²", "4 2"]),
        ("-4", ["x = -4", "是－４", "−4°C"], ["4", "3-4", "-42"]),
        ("1400", ["1,400", "１，４００", "1400.0"], ["1,4000", "21,400", "1，400"]),
        ("200", ["100，200，300"], ["100,200"]),
        ("007", ["Agent 007."], ["7", "0071"]),
        ("3/4", [r"$\frac{3}{4}$", "¾"], ["3/40", "13/4"]),
        ("50%", ["50 %", "５０％"], ["50", "150%"]),
        (
            "cat",
            ["A Cat!", "the cat's", "ＣＡＴ", "是cat吗", "'cat'"],
            ["category", "bobcat", "cats"],
        ),
        ("can", ["I can."], ["I can't", "I can’t"]),
        ("four", ["Four."], ["twenty-four", "twenty four", "fourteen"]),
        ("New York.", ["in new\nyork, of course", "**New** York"], ["New Yorker", "York"]),
        ("Straße", ["STRASSE"], []),
        ("café", ["cafe\u0301"], ["cafe"]),
        ("H2O", ["H₂O"], ["H2O2"]),
        ("C++", ["Use C++.", "c++17"], ["C", "C#"]),
        ("C#", ["用C#写"], ["C", "C++"]),
        ("C", ["It is C."], ["C++", "C#"]),
        (".NET", ["Use .NET", "ASP.NET"], ["internet"]),
        ("?", ["Use ?"], ["No", ""]),
        ("“北京”。", ["中国的首都是北京市", "北 京"], ["南京", "北，京"]),
        (
            "四",
            ["有四个", "四。"],
            ["十四", "四十", "二十四", "四百", "三点四", "四分之一", "负四"],
        ),
        ("十四", ["共十四个"], ["二十四", "十四万"]),
        ("张三", ["张三一定知道"], []),
        ("正确", ["完全正确"], ["不正确"]),
        ("红、绿", ["红，绿", "红, 绿"], ["绿、红"]),
    ],
)
def test_contains(expected, right, wrong):
    assert wrongly_scored("contains", expected, right, wrong) == []


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("Paris", ["paris.", " **PARIS**\n", "「Ｐａｒｉｓ」！", "`Paris`"], ["It is Paris", ""]),
        ("4", ["4.", "４", "$4$", r"\(\boxed{4}\)"], ["-4", "42", ".4", "4%", "4 4", ">4", "<4"]),
        ("C#", ["c#."], ["C"]),
        ("不能", ["不能。"], ["能", "不，能"]),
        ("a+b", ["a + b"], ["a-b"]),
        ("...", ["…"], ["", "!"]),
    ],
)
def test_equals(expected, right, wrong):
    assert wrongly_scored("equals", expected, right, wrong) == []


@pytest.mark.parametrize(
    ("check", "expected", "right", "wrong"),
    [
        (
            "number",
            "4",
            ["4.", "4.0", "４", "Four.", "四个", "8/2", "4 m²"],
            ["42", "-4", "十四", ""],
        ),
        ("number", "4", ["四边形有四条边"], ["A4", "4/0", "4e99999999", "4" * 5000, "NaN", "4万"]),
        ("number", "-4", ["−4", "负四", "零下4度", "minus 4", "-$4"], ["4", "8-4", "8 minus 4"]),
        ("number", "1,400", ["$1400.00", "1.4e3", "1.4 × 10^3", "一千四", "1{,}400"], ["1.400"]),
        ("number", "121", ["one hundred and twenty-one", "一百二十一"], ["twenty-one"]),
        ("number", "2.5 million", ["2,500,000", "250万", "两百五十万"], ["2.5"]),
        ("number", "3/4", ["0.75", ".75", "75%", r"\frac{3}{4}", "四分之三", "¾"], ["3", "4"]),
        ("number", "1.5", ["1½", "1 1/2", "一点五"], ["11/2"]),
        ("number", "50%", ["50 percent", "0.5", "百分之五十", "50"], ["0.5%", "5%"]),
        ("number ±0.1", "0.3", ["0.2", "0.4"], ["0.41", "0.19"]),
        ("number ±5%", "-200", ["-190", "-210"], ["-189", "200"]),
        ("number", "9007199254740993", ["9007199254740993"], ["9007199254740992"]),
    ],
)
def test_numbers_in_their_forms(check, expected, right, wrong):
    assert wrongly_scored(check, expected, right, wrong) == []


def test_which_number_of_a_worked_answer_counts():
    right = [
        "4 × 3 = 12 and 2 × 7 = 14, so the total is 26.",
        "1. Pens: 12\n2. Books: 14\n3. Total: 26",
        "The answer is 26. Check: 26 - 14 = 12.",
        "**Answer:** 12 + 14 = 26 dollars",
        "The answer is 25. No, wait. The answer is:\n\n26",
        r"So we get \boxed{26}, in 5 steps.",
        "26\n\nThe pens cost 12 and the books 14.",
        "It costs $26 for 4 pens and 2 books.",
        "It costs $26 (about 24 euros).",
        "It costs 26. That is one way to do it.",
        "4 pens and 2 books cost twenty-six dollars.",
        "4 支笔和 2 个本子一共二十六元。",
        "答案是26，因为笔要12元。",
        "12+14=26\n#### 26",
    ]
    wrong = [
        "12 + 14 = 26, and with tax it is 28.",
        "The answer is 26 or 27.",
        "Not 26. The answer is 30.",
        "26 - 22 = 4",
        "24, 25, 26, 27",
    ]
    prompt = "Pens cost 3 and books 7. What do 4 pens and 2 books cost?"
    assert wrongly_scored("number", "26", right, wrong, prompt) == []


@pytest.mark.parametrize(
    ("prompt", "expected", "right", "wrong"),
    [
        (
            CAPITALS,
            "B",
            ["B", "b", "(B)", "**B.** Paris", "Ｂ。", "Paris", "The answer is b.", "Answer:\nB"],
            ["A", "A or B", "B or C", "A, B", "AB", "Paris or London", "", "Bad", CAPITALS],
        ),
        (
            CAPITALS,
            "b)",
            [
                "A city in France is Paris, so B.",
                "I think B, as A is wrong.",
                "It is not A but B.",
                "B is correct. A and C are in England.",
                "B. Paris\nA is in England.",
                "A. London\nB. Paris\nC. York\nD. New York\n\nThe correct answer is B.",
                "A. London\nB. Paris\nC. York\nD. New York\n\nB",
                "The answer is a city, namely Paris.",
                "The answer is A. No: the answer is B",
                r"\boxed{\text{B}}",
            ],
            ["The answer is B or C.", "Not B.", "B is wrong, C is right", "B. Paris\nC. York"],
        ),
        (
            CAPITALS,
            "A",
            ["A", "a.", "A is the one.", "The answer is A because of that.", "A London", "London"],
            ["A city such as Paris.", "The answer is a city.", "A good question!", "The U.S.A."],
        ),
        (CAPITALS, "New York", ["D", "It is New York."], ["York", "C"]),
        (CAPITALS, "A, C", ["AC", "C and A", "答案：A、C", "A. London\nC. York"], ["A", "A, B, C"]),
        (
            首都,
            "B. 北京",
            ["选B", "答案是Ｂ。", "北京", "不选A，选B", "A不对，B正确"],
            ["A和B", "上海"],
        ),
        ("Pick one of the four.", "C", ["I would say C."], ["A", "C++"]),
        ("Which? (a) 4 (b) 42 (c) 14", "a", ["4", "(a)"], ["42", "14"]),
    ],
)
def test_multiple_choice(prompt, expected, right, wrong):
    assert wrongly_scored("choice", expected, right, wrong, prompt) == []


def test_an_options_letter_is_a_choice_even_with_no_check_named():
    assert wrongly_scored("contains", "A", ["A."], ["It is a city: B"], CAPITALS) == []


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        ("^yes$", ["Yes.", "“ＹＥＳ”\n"], ["yes and no"]),
        (r"^\d+$", ["４２。"], ["-4", "4%", ".4"]),
        ("（是），", ["(是),", "（是），"], ["是，"]),
        (r"^\D+\.$", ["No digits."], ["4."]),
    ],
)
def test_regular_expressions(pattern, right, wrong):
    assert wrongly_scored("regex", pattern, right, wrong) == []


def test_json():
    right = ['{"a": 1}', "```json\n[1]\n```", "Here:\n```\n{}\n```\nDone.", '```json {"a":1}```']
    right += ['{"code": "```x```"}']
    wrong = ["", "{'a': 1}", '{"a": NaN}', "[Infinity]", "[1,]", 'So {"a": 1}', "[" * 100_000]
    assert wrongly_scored("json", None, right, wrong) == []


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"type": "object", "required": ["a"]}, ['{"a": 1}'], ["{}", "[]"]),
        ({"a": 1, "b": [True]}, ['{"b": [true], "a": 1.0}'], ["{}", '{"a": 1, "b": [1]}']),
        ({"$defs": {"n": {"pattern": r"^\d$"}}, "$ref": "#/$defs/n"}, ['"4"'], ['"42"']),
        (
            {"patternProperties": {"^n": {"type": "number"}}, "additionalProperties": False},
            ['{"n1": 1}'],
            ['{"n1": "1"}', '{"m": 1}'],
        ),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"const": 1}]},
            ["[1, 2]"],
            ["[2]"],
        ),
        ({"properties": {"patternProperties": {"const": 1}}}, ["{}"], ['{"patternProperties":2}']),
    ],
)
def test_json_schemas(schema, right, wrong):
    assert wrongly_scored("json", json.dumps(schema), right, wrong) == []


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_schema_fetches_nothing(keyword):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        schema = json.dumps({keyword: f"http://127.0.0.1:{server.getsockname()[1]}/schema"})
        with pytest.raises(UserError, match="Nothing is fetched"):
            passes(Case("?", schema, "json"), "{}")
        with pytest.raises(BlockingIOError):
            server.accept()


SLOW, BAIT = "^(a|aa)+$", "a" * 80 + "!b"
DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)} | {"40": {}}


@pytest.mark.parametrize(
    ("check", "expected", "answer"),
    [
        ("regex", SLOW, BAIT),
        ("json", {"pattern": SLOW}, BAIT),
        ("json", {"additionalProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        (
            "json",
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": SLOW,
            },
            [BAIT],
        ),
        ("json", {"$defs": DOUBLING, "$ref": "#/$defs/0"}, 1),
    ],
)
def test_a_check_that_would_not_end_is_stopped(check, expected, answer, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT_S", 0.05)
    if check == "json":
        expected, answer = json.dumps(expected), json.dumps(answer)
    with ThreadPoolExecutor() as pool, pytest.raises(UserError, match="took more than"):
        pool.submit(passes, Case("?", expected, check), answer).result()


@pytest.mark.parametrize(
    ("check", "expected", "cause"),
    [
        ("similar", "x", "is not a check"),
        ("equals", None, "needs an expected answer"),
        ("number", "3,14", "not one number"),
        ("number", "many", "not one number"),
        ("choice", "E", "not one of the options"),
        ("regex", "(", "not valid"),
        ("regex", "((a{999}){999}){999}", "too large"),
        ("json", "{type: object}", "not a valid JSON Schema"),
        ("json", '{"type": "thing"}', "not a valid JSON Schema"),
        ("json", '{"pattern": "("}', "not valid"),
        ("json", '{"$ref": "#/nowhere"}', "not in it"),
    ],
)
def test_a_check_that_cannot_work_is_refused_before_any_answer(check, expected, cause):
    with pytest.raises(UserError, match=cause):
        describe(Case(CAPITALS, expected, check))


def test_checks_as_people_write_them():
    written = {
        "contains": [" Contains ", "包含"],
        "equals": ["EXACT_MATCH", "等于"],
        "choice": ["Multiple-choice", "选择题"],
        "regex": ["Regular expression", "正则"],
        "json": ["ＪＳＯＮ"],
        "number ±0.5": [
            "number 0.5",
            "number:0.5",
            "Number (+/- 0.5)",
            "数字 误差0.5",
            "number 0,5",
        ],
        "number ±2%": ["number within 2 %", "数值±２％"],
        None: ["contains 5", "number -1", "number 1,000", "number about", "5", ""],
    }
    for form, spellings in written.items():
        for spelling in spellings:
            assert standard_form(spelling) == form, spelling


@pytest.mark.parametrize("code", NAMES)
def test_a_starter_uses_every_check_and_is_not_passed_by_an_echo(code):
    cases = starter(code).cases
    kinds = {case.check and case.check.split()[0] for case in cases}
    assert kinds == {"contains", "equals", "number", "choice", "regex", "json", None}
    assert [case for case in cases if passes(case, case.prompt) or passes(case, "")] == []
    literal = [case for case in cases if case.check not in ("regex", "json", None)]
    assert [case for case in literal if not passes(case, case.expected)] == []


FRAMES = st.sampled_from(["{}", "{}.", "It is {}!", "**{}**", "答案是{}。", "（{}）", "= {}\n"])
AMOUNTS = st.decimals(-(10**7), 10**7, places=2).map(lambda n: n.normalize() + 0)


@given(AMOUNTS, AMOUNTS, FRAMES, st.sampled_from(["contains", "number"]), st.booleans())
def test_a_number_matches_itself_and_no_other(expected, other, frame, check, is_wide):
    case = Case("?", f"{expected:f}", check)
    for number in (expected, other, expected * 10 + 2, -expected, expected + Decimal("0.001")):
        text = frame.format(f"{number.normalize() + 0:,f}")
        assert passes(case, wide(text) if is_wide else text) == (number == expected)


@given(AMOUNTS, AMOUNTS, AMOUNTS.map(abs))
def test_a_tolerance_is_exact(expected, answer, tolerance):
    case = Case("?", f"{expected:f}", f"number {tolerance:f}")
    assert passes(case, f"{answer:f}") == (abs(answer - expected) <= tolerance)
    assert passes(case, f"{expected + tolerance:f}")


@given(st.text("abcxyz", min_size=1), st.text("abcxyz", min_size=1), FRAMES)
def test_a_word_matches_in_any_case_and_width_but_not_inside_another(word, more, frame):
    case = Case("?", word, "contains")
    assert passes(case, frame.format(wide(word.upper())))
    assert not passes(case, frame.format(word + more)) and not passes(case, more + word)


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_is_its_own_right_answer(text):
    assert passes(Case("?", text, "contains"), text) and passes(Case("?", text, "equals"), text)


PIECES = [*'AB.,:/-%e019()[]{}"\\$ \n十万点两负²½٣', "分之", "answer is ", "\\boxed{", "```", "one"]
AWKWARD = st.lists(st.sampled_from(PIECES)).map("".join) | st.text()


@pytest.mark.parametrize("check", ["contains", "equals", "number", "choice", "regex", "json"])
@given(AWKWARD, AWKWARD, AWKWARD)
def test_any_case_is_scored_or_clearly_refused(check, prompt, expected, answer):
    sure = {"number": "1", "choice": "A", "json": None}.get(check, "x")
    assert passes(Case(prompt, sure, check), answer) in (True, False)
    with suppress(UserError):
        assert passes(Case(prompt, expected, check), answer) in (True, False)


PROSE = "A is too far north, and C is too small.\n"
NESTED = "Match them.\nA. (a) 1, (b) 2\nB. (a) 2, (b) 1\nC. (a) 3, (b) 1\nD. (a) 1, (b) 3"


@pytest.mark.parametrize(
    "ending",
    [
        "【答案】B",
        "【答案】 B <eoa>",
        "ANSWER: $B$",
        "*Answer*: *B*",
        "### Final Answer\nB",
        "**Final Answer**\n\n**B**",
        '{"answer": "B"}',
        "<answer>B</answer>",
        r"$\boxed{\text{B}}$",
        "故选：B。",
    ],
)
def test_an_announced_letter_counts_and_the_prose_before_it_does_not(ending):
    assert [
        letter for letter in "ABCD" if passes(Case(CAPITALS, letter, "choice"), PROSE + ending)
    ] == ["B"]


@pytest.mark.parametrize(
    ("prompt", "reply", "picked"),
    [
        (首都, "A正确。因此，说法错误的是B。", "B"),
        ("下列说法错误的是\nA. 甲\nB. 乙\nC. 丙", "A正确，B错误，C正确。", "B"),
        (CAPITALS, "F = B * q * v, so next", None),
        (CAPITALS, "With $F = B q v$ and $A = 2$ we have " + "more working, " * 20, None),
        (NESTED, "B, not D", "B"),
        (NESTED, "The answer is (D).", "D"),
    ],
)
def test_which_letter_a_reply_picks(prompt, reply, picked):
    offered = "ABC" if "丙" in prompt else "ABCD"
    right = [letter for letter in offered if passes(Case(prompt, letter, "choice"), reply)]
    assert right == ([picked] if picked else [])


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "-0.5",
            [r"\boxed{-\frac{1}{2}}", r"$-\dfrac12$", r"\boxed{\frac{-1}{2}}"],
            [r"\frac{1}{2}"],
        ),
        ("0.5", [r"\boxed{\frac{1}{2}}"], [r"\boxed{-\frac{1}{2}}"]),
        ("72000", [r"72,\!000", r"72\,000", r"\boxed{72{,}000}"], ["72", "72, 000 and 1"]),
        ("2", ["2"], [r"\boxed{2\pi}", r"\boxed{\sqrt{2}}", r"\boxed{2^{10}}"]),
        ("18", ["9 * 2 = 18\n#### 18"], ["9 * 2 = 18, and 18 + 6 = 24 in all."]),
    ],
)
def test_numbers_as_models_typeset_them(expected, right, wrong):
    assert not wrongly_scored("number", expected, right, wrong)


@pytest.mark.parametrize(
    ("check", "expected", "reply", "reason", "flagged"),
    [
        ("number", "18", "It is 18.", "Took “18” as the answer, and expected “18”.", False),
        ("number", "18", "From 18 we get 24.", "Took “24” as the answer, and expected “18”.", True),
        ("number", "18", "No idea.", "Found no answer in the reply, and expected “18”.", False),
        ("choice", "B", "B is near. Answer: C", "Took “C” as the answer, and expected “B”.", True),
        ("choice", "B", "C", "Took “C” as the answer, and expected “B”.", False),
        ("equals", "Oslo", "In Oslo", "Took “In Oslo” as the answer, and expected “Oslo”.", True),
        ("contains", "Oslo", "Bergen", "Did not find “Oslo” in the reply.", False),
        ("contains", "025", "25", "Did not find “025” in the reply.", True),
        ("all of", "a1; b2", "a1", "Did not find “b2” in the reply.", False),
        ("any of", "a1; b2", "so b2", "Found “b2” in the reply.", False),
        (
            "formula",
            "x^{2}+1",
            "$1+x^2$",
            "Took “1+x^2” as the answer, and expected “x^{2}+1”.",
            True,
        ),
        ("json", None, "{a}", "Took “{a}” as the answer, and expected JSON.", False),
    ],
)
def test_a_score_says_what_was_taken_and_what_was_expected(check, expected, reply, reason, flagged):
    scored = score(Case(CAPITALS, expected, check), reply)
    assert (str(scored.reason), scored.flagged) == (reason, flagged)


LOOPS = (st.sampled_from(OPENINGS), st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=2))


def assert_length_of_loop_changes_nothing(opening, fragments):
    """A check that took exponential time would never end. benchmarks/loops.py times the growth."""
    shorter, longer = (opening + "".join(fragments) * times for times in (250, 500))
    for name, read in READERS.items():
        of_shorter, of_longer = read(shorter), read(longer)
        if name in CHECKS:
            assert of_shorter.passed == of_longer.passed
        else:
            assert len(of_shorter) <= len(of_longer)


@settings(max_examples=10)
@given(*LOOPS)
@example("人口是一", ["万"])
@example("", ["A, "])
@example("", ["```\n", "x"])
def test_a_reply_that_loops_is_scored_the_same_however_long_it_loops(opening, fragments):
    assert_length_of_loop_changes_nothing(opening, fragments)


@pytest.mark.slow
@settings(max_examples=150)
@given(*LOOPS)
def test_many_more_replies_that_loop(opening, fragments):
    assert_length_of_loop_changes_nothing(opening, fragments)
