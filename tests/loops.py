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
]
QUESTION = "Which is wrong?\nA. one\nB. two\nC. three"
EXPECTED = {
    "choice": "B",
    "regex": r"\bOslo\b",
    "json": None,
    "any of": "Oslo; 7",
    "formula": "x^{2}",
}
CHECKS = ["contains", "equals", "number", "all of", *EXPECTED]
READERS = {name: partial(score, Case(QUESTION, EXPECTED.get(name, "7"), name)) for name in CHECKS}
READERS |= {"csv": lambda text: as_csv([{"reply": text}]), "xlsx": cell_text}
