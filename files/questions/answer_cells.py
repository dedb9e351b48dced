"""What a file's answer means where no check is named: working, or a list of answers."""

from typing import NamedTuple

import regex

from scoring import numbers
from scoring.answer_lists import join_answers
from scoring.options import names_options
from scoring.structures import WrittenNumber, parsed, texts
from scoring.words import INSIDE_BRACES

# Headers are written here as `key_of` gives them.
# Under these, a cell lists answers of which any one is right.
ALTERNATIVES_HEADERS = {
    "correctanswers",
    "acceptedanswers",
    "acceptableanswers",
    "possibleanswers",
    "ideal",
}
# Under these, a cell may be only an example of a good reply.
EXAMPLE_HEADERS = {"output", "response", "completion", "solution", "reference", "输出", "回答"}
# Under those that begin so, a list may be the very thing that a model is to write.
_OUTPUT_HEADER_STARTS = ("expected", "output", "预期", "期望", "输出")

LONG_ANSWER_BYTES = 150  # No reply has so much of an example word for word.

# The end of working: "#### 18", "The answer is 18.", or "A: 18" on a line of its own.
_RESULT = regex.compile(r"(?i)(?:####|\n(?:A|answer|答案?)[:：]|answer is:?) *+(\S{1,40}?)[.。]?$")
_BOXED = regex.compile(rf"\\boxed *+\{{({INSIDE_BRACES})\}}")  # \boxed{18}
_WITH_UNIT = regex.compile(r"(\S++) \([\p{L} ]++\)")  # 18 (apples)


class Expectation(NamedTuple):
    """An expected answer and its check, as the cells of a row would have them."""

    expected: str
    check: str = ""  # Empty for whichever check suits the answer.


def final_answer(cell: str) -> str:
    """Returns the result of a worked answer such as `… #### 18`, and any other cell as it is."""
    result = _RESULT.search(cell) or _WITH_UNIT.fullmatch(cell)
    if result and numbers.is_plain(result[1]):
        return result[1].strip()
    boxed: list[str] = _BOXED.findall(cell)
    answer = boxed[-1] if boxed else cell
    return answer.strip() or cell


def expectation(cell: str, header: str, question: str) -> Expectation:
    """Returns what a cell under that header expects of a reply to the question."""
    answers = _listed_answers(cell, header)
    if answers is None:
        return Expectation(final_answer(cell))
    answers = list(dict.fromkeys(answer for answer in answers if answer))
    if not answers:
        return Expectation("")
    if len(answers) == 1:
        return Expectation(final_answer(answers[0]))
    # Several letters must all be picked, except in OpenAI's evals, where any "ideal" will do.
    if header != "ideal" and names_options(", ".join(answers), question):
        return Expectation(", ".join(answers), "choice")
    return Expectation(join_answers(answers), "any of")


def _listed_answers(cell: str, header: str) -> list[str] | None:
    """Returns the answers that a cell lists, or None if the whole cell is the answer."""
    value = parsed(cell)
    if isinstance(value, dict):
        if value.get("aliases"):  # As TriviaQA has them.
            value = value["aliases"]
        elif "answer_start" in value:  # As SQuAD has them.
            value = value.get("text")
    answers = texts(value)
    if answers is None:
        if header in ALTERNATIVES_HEADERS and header != "ideal":
            return texts(regex.split("[;；]", cell))
        return None
    if header in ALTERNATIVES_HEADERS or header == "answers":
        return answers
    has_numbers = any(isinstance(item, WrittenNumber) for item in value)
    if has_numbers or header.startswith(_OUTPUT_HEADER_STARTS):
        return None  # The list itself may be what a model is to write.
    return answers
