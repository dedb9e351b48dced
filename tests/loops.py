"""Replies that say one fragment over and over, and everything that reads a reply."""

from functools import partial

from files.tables.writing import as_csv, cell_text
from scoring.case import Case
from scoring.checks import score

OPENINGS = ["", "人口是一", "The answer is "]
FRAGMENTS = [
    *'万一零1A \n\t;"$*#({[-.=`⟦',
    *("一万", "十分之", "1,", ",000", "1 ", "1/", "1.", "0.0", "2^", "one ", "one hundred and "),
    *(
        "A, ",
        "A. x\n",
        "(a) ",
        "B and ",
        "not B ",
        "A正确",
        "so ",
        "so B ",
        "选",
        "答案",
        "错误的是",
    ),
    *("answer is ", "Answer\n", "#### ", "```\n", "```json\n{", "\\boxed{", "\\frac{1}", "\\text{"),
    *("\\frac ", "$x=", " \n", "\n- ", '" ', "_x0041", "\u0301\u0316", "is ", "(1", "1 = "),
    *(
        "not ",
        "not 7 ",
        "不是7",
        "7 ",
        "7 out of 7 ",
        "1万",
        "march 5 ",
        '{"a": ',
        "{a: 1} ",
        "a, ",
    ),
    *("Therefore 7", "Let me ", "($7) ", "7_"),
]
QUESTION = "Which is wrong?\nA. one\nB. two\nC. three"
EXPECTED = {
    "choice": "B",
    "regex": r"\bOslo\b",
    "json": None,
    "any of": "Oslo; 7",
    "formula": "x^{2}",
    "label": "7",
    "fields": '{"a": ["7", "2024-03-05"]}',
    "all of": "7; 2024-03-05",
}
_NAMES = ["contains", "equals", "number", *EXPECTED]
READERS = {name: partial(score, Case(QUESTION, EXPECTED.get(name, "7"), name)) for name in _NAMES}
READERS |= {
    f"cut {name}": partial(READERS[name], is_cut_off=True) for name in ("contains", "number")
}
CHECKS = list(READERS)
READERS |= {"csv": lambda text: as_csv([{"reply": text}]), "xlsx": cell_text}
