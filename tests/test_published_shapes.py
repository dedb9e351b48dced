"""Question files in the shapes that published sets have. The questions are our own."""

import json
import re

import pytest

from common.errors import UserError
from files.questions.layout import Ambiguous
from files.questions.reading import read_cases
from scoring.case import Case
from scoring.checks import passes

CAPITAL = "Capital?\nA. Bergen\nB. Oslo"
OSLO = Case(CAPITAL, "B", "choice")
FOUR = "Capital?\nA. Bergen\nB. Oslo\nC. input\nD. system"


def read(content, **columns):
    """A text is a CSV file, and objects are JSON lines."""
    if isinstance(content, str):
        return read_cases("a.csv", content.encode(), columns)
    lines = map(json.dumps, content if isinstance(content, list) else [content])
    return read_cases("a.jsonl", "\n".join(lines).encode(), columns)


def chat(*turns):
    return [{"role": role, "content": text} for role, text in turns]


def capital(**more):
    return {"question": "Capital?", **more}


LABELLED = [{"label": "A", "text": "Bergen"}, {"label": "B", "text": "Oslo"}]


@pytest.mark.parametrize(
    "content",
    [
        "question,choice0,choice1,answer\nCapital?,Bergen,Oslo,1",
        "question,option1,option2,answer\nCapital?,Bergen,Oslo,2",
        "题目,选项A,选项B,答案\nCapital?,Bergen,Oslo,B",
        "question,opa,opb,correct\nCapital?,Bergen,Oslo,B",
        "question,choices,answer\nCapital?,\"['Bergen', 'Oslo']\",B",
        'question,choices,answer\nCapital?,"[Bergen, Oslo]",2',
        "question,options,answer\nCapital?,Bergen | Oslo,B",
        capital(choices=["Bergen", "Oslo"], answer=2),
        capital(choices=["Bergen", "Oslo"], answer=["B"]),
        capital(options={"B": "Oslo", "A": "Bergen"}, answer="B"),
        capital(options=["(A)Bergen", "(B)Oslo"], passage=None, label="B", answer=None),
        capital(options=["A) Bergen", "B) Oslo"], correct="B"),
        capital(choices={"text": ["Bergen", "Oslo"], "label": ["A", "B"]}, answerKey="B"),
        {"question": {"stem": "Capital?", "choices": LABELLED}, "answerKey": "B"},
        {"name": "Norway", "examples": [{"input": CAPITAL, "target": "B"}]},
    ],
)
def test_options_become_a_multiple_choice_question(content):
    assert read(content) == (OSLO,)


def test_a_table_with_no_header_but_options_and_a_letter():
    text = "Capital?,Bergen,Oslo,input,system,A\nCapital?,Bergen,Oslo,input,system,B\n"
    cases = (Case(FOUR, "A", "choice"), Case(FOUR, "B", "choice"))
    assert read(text) == read(text, prompt="1", expected="6") == cases
    assert read_cases("pasted", text.encode()) == cases
    assert read("".join(f"{n},{line}\n" for n, line in enumerate(text.split()))) == cases


@pytest.mark.parametrize(
    ("options", "answers", "expected"),
    [
        (["x", "y", "z"], [0, 1], ["A", "B"]),
        (["x", "y", "z"], [1, 3], ["A", "C"]),
        (["x", "y", "z"], [[0, 2], [1]], ["A, C", "B"]),
        (["x", "y", "z"], ["A", "3"], ["A", "C"]),
        ([5, 1, 7], [1, 7], ["1", "7"]),
        ([5, 1, "z"], [1, "z"], ["1", "z"]),
        ([1, 2, 3], [1, 3], ["1", "3"]),
    ],
)
def test_the_file_shows_how_its_options_are_counted(options, answers, expected):
    cases = read([capital(choices=options, answer=answer) for answer in answers])
    assert [(case.expected, case.check) for case in cases] == [(e, "choice") for e in expected]


def test_where_it_cannot_show_that_the_user_is_asked():
    row = capital(choices=["3", "2", "1"], answer=1)
    with pytest.raises(Ambiguous, match=r"not clear which option.*--first-option"):
        read(row)
    for first, right in (("0", "B"), ("1", "A"), ("none", "C")):
        (case,) = read(row, first_option=first)
        assert [letter for letter in "ABC" if passes(case, letter)] == [right]
    with pytest.raises(UserError, match="Row 1: There is no option number 3"):
        read(capital(choices=["x", "y"], answer=3), first_option="0")


@pytest.mark.parametrize(
    ("content", "right", "wrong"),
    [
        (capital(answer="6 * 3 = <<6*3=18>>18 eggs.\n#### 18"), ["$18.00"], ["18 and 6 make 24"]),
        (capital(answer="So 1,400.\n#### 1,400", check="number"), ["1400"], ["1"]),
        (capital(solution=r"Halve it: $\boxed{\frac{1}{2}}$."), ["0.5", "1/2"], ["2"]),
        (capital(ground_truth="6 * 3 = 18 eggs\nA: 18"), ["18"], ["6"]),
        (capital(answer=r"$2$ or $\pi$"), [r"The answer is $2$ or $\pi$."], [r"$\pi$"]),
        (capital(answer="9 (apples)"), ["There are nine."], ["19"]),
        (capital(answer=2.5), ["2.50 dollars"], ["25"]),
        (capital(answer="007"), ["Agent 007"], ["7"]),
        (capital(answer=r"\frac{x}{2}"), [r"So $\dfrac x2$ or $\boxed{\dfrac{x}{2}}$"], ["2"]),
        (capital(choices=["x", "y", "z", "w"], answer="AC"), ["A, C"], ["A, C, D", "A"]),
        (capital(choices=["x", "y", "z"], answer=["A", "C"]), ["A和C"], ["C"]),
        (capital(choices=["Bergen", "Oslo"], answer="Oslo"), ["B", "It is Oslo."], ["A"]),
        (capital(choices=["Bergen", "Oslo"], answer="B. Oslo"), ["B", "Oslo"], ["Bergen"]),
        (capital(ideal=["Oslo", "Kristiania; old", "7"]), ["Oslo", "7.0"], ["Kristiania"]),
        (capital(answers={"text": ["Oslo", "奥斯陆"], "answer_start": [1, 9]}), ["奥斯陆"], ["1"]),
        (
            "Question,Best Answer,Correct Answers\nCapital?,The big city,Oslo; It is Kristiania",
            ["Oslo", "It is Kristiania.", "the big city"],
            ["It is Bergen"],
        ),
        ("prompt,__expected\nCapital?,icontains: Oslo", ["It is OSLO."], ["icontains"]),
        ("prompt,__expected\nCapital?,Oslo", ["Oslo"], ["It is Oslo"]),
        ('prompt,__expected\nCapital?,"contains-any:Oslo,Bergen"', ["In Bergen"], ["Bodø"]),
        ('prompt,__expected\nCapital?,"icontains-all: Oslo, Bergen"', ["Bergen, Oslo"], ["Oslo"]),
        ("prompt,__expected1,__expected2\nCapital?,contains:a1,contains:b2", ["b2 a1"], ["a1"]),
        ("prompt,__expected\nCapital?,starts-with: (a)", ["(a) yes"], ["a", "no (a)"]),
        ("prompt,__expected\nCapital?,not-icontains:sorry", ["Oslo"], ["Oh,\nsorry"]),
        ("prompt,__expected\nCapital?,is-json", ["{}"], ["is-json"]),
        ("prompt,__expected\nCapital?,regex:^O.+o$", ["Oslo"], ["Osl"]),
    ],
)
def test_right_answers_pass_and_wrong_ones_fail(content, right, wrong):
    (case,) = read(content)
    assert [reply for reply in (*right, *wrong) if passes(case, reply)] == right


@pytest.mark.parametrize(
    ("content", "prompt"),
    [
        ("Context,Question,Answer\nLi is 7.,How old?,7", "Li is 7.\n\nHow old?"),
        ("材料,问题,答案\n李七岁。,几岁？,7", "李七岁。\n\n几岁？"),
        ({"contexts": ["One.", "Two."], "question": "Sum?", "answer": 7}, "One.\n\nTwo.\n\nSum?"),
        ({"instruction": "Add.", "input": "3, 4", "output": "7", "text": "… 7"}, "Add.\n\n3, 4"),
        ({"input": "3, 4", "instruction": "Add.", "output": "7"}, "Add.\n\n3, 4"),
        ({"instruction": "Say 7.", "input": "", "output": "7"}, "Say 7."),
        ({"Body": "Li is 7.", "Question": "How old?", "Answer": 7}, "Li is 7.\n\nHow old?"),
        ({"problem": "How old?", "question": "How old?", "answer": 7}, "How old?"),
        ("Question #,Text,Answer\n4,How old?,7", "How old?"),
        ("Question No.,Question,Answer\n4,How old?,7", "How old?"),
        ("Question,Text,Answer\nQ1,How old?,7", "How old?"),
    ],
)
def test_the_question_is_whole(content, prompt):
    assert read(content) == (Case(prompt, "7", "number"),)


def test_messages_stay_messages():
    turns = (("user", "I am Li."), ("assistant", "Hello."))
    case = Case("Who am I?", "Li", "contains", "Be brief.", earlier_turns=turns)
    messages = chat(("system", "Be brief."), *turns, ("user", "Who am I?"))
    sharegpt = [
        {
            "from": {"user": "human", "assistant": "gpt"}.get(m["role"], "system"),
            "value": m["content"],
        }
        for m in (*messages, *chat(("assistant", "Li")))
    ]
    shots = [
        messages[0],
        *(m | {"role": "system", "name": f"example_{m['role']}"} for m in messages[1:3]),
    ]
    parts = chat(("user", [{"type": "text", "text": "Who am I?"}]))
    assert read({"input": messages, "ideal": ["Li"]}) == (case,)
    assert read({"conversations": sharegpt}) == (case,)
    assert read({"input": shots + parts, "ideal": "Li"}) == (case,)
    mixed = read([{"query": "Hi", "response": "Li"}, {"messages": messages, "response": "Li"}])
    assert mixed == (Case("Hi", "Li", "contains"), case) and not mixed.notes
    assert read({"input": chat(("system", "Say Li."))}) == (Case("Say Li."),)


def test_a_long_example_of_an_answer_is_a_judges_reference_and_the_user_is_told():
    essay = "Eat well, sleep well and walk each day. " * 5
    cases = read({"instruction": "Give advice.", "output": essay})
    assert cases == (Case("Give advice.", essay.strip()),)
    assert "too long to look for word for word: 1." in str(*cases.notes)
    assert "must have word for word: 1." in str(*read(capital(answer=essay)).notes)


def test_every_column_that_is_left_out_is_named():
    cases = read(",id,question,hint,answer,empty\n0,7,Capital?,Think,Oslo,\n")
    assert list(map(str, cases.notes)) == ['Columns left out: 1, "id", "hint".']
    assert not read("question,answer\nCapital?,Oslo").notes
    chosen = read("question,hint,answer\nCapital?,Think,Oslo", passage="hint")
    assert chosen[0].prompt == "Think\n\nCapital?" and not chosen.notes


def test_the_row_of_a_header_that_is_picked_by_hand_is_no_question():
    rows = "Wie heißt die Hauptstadt?,Oslo\nUnd die alte?,Bergen\n"
    for text in (rows, f"Frage,Lösung\n{rows}"):
        assert [c.expected for c in read(text, prompt="1", expected="2")] == ["Oslo", "Bergen"]
    assert len(read(f"Frage,Lösung\n{rows}", prompt="1", header="none")) == 3
    assert len(read("apple,苹果\nbanana,香蕉\n", prompt="1", expected="2")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "prompt,__expected\na,llm-rubric: is polite",
            "Row 2: Abreast lacks promptfoo's check “llm-rubric”",
        ),
        ("prompt,__expected\na,similar(0.8):Hello", "“similar”"),
        ("prompt,__expected\na,fn:output.length > 1", "“fn”"),
        ("prompt,__expected\na,file://check.py", "“file”"),
        ("prompt,__expected\na,is-sql", "“is-sql”"),
        ("prompt,__expected1,__expected2\na,is-json,contains:a", "can have one check"),
        (capital(choices=list("abcdefghijk"), answer="A"), "10 options at most"),
        ({"messages": chat(("user", [{"type": "image_url"}]))}, "Row 1: A message is not text"),
        ({"messages": chat(("user", "a"), ("tool", "b"))}, "Remove pictures and tool calls"),
        ("question,earlier_turns\na,hello", "Write the earlier turns like"),
    ],
)
def test_what_cannot_be_asked_is_named(content, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        read(content)
