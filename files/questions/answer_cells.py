"""What a file's answer means where no check is named: working, or a list of answers."""

import regex

from scoring import numbers
from scoring.answer_lists import join_answers
from scoring.options import names_options
from scoring.structures import WrittenNumber, parsed, texts
from scoring.words import INSIDE_BRACES

# Headers, as `key_of` gives them.
ALTERNATIVES = {
    "correctanswers",
    "acceptedanswers",
    "acceptableanswers",
    "possibleanswers",
    "ideal",
}
EXAMPLES = {"output", "response", "completion", "solution", "reference", "输出", "回答"}
LONG = 150  # Bytes. No reply has so much of an example word for word.

_RESULT = regex.compile(r"(?i)(?:####|\n(?:A|answer|答案?)[:：]|answer is:?) *+(\S{1,40}?)[.。]?$")
_BOXED = regex.compile(rf"\\boxed *+\{{({INSIDE_BRACES})\}}")
_WITH_UNIT = regex.compile(r"(\S++) \([\p{L} ]++\)")


def final_answer(cell: str) -> str:
    """Of working that ends in `#### 18` or has a `\\boxed{18}`, and of `18 (apples)`."""
    found = _RESULT.search(cell) or _WITH_UNIT.fullmatch(cell)
    if found and numbers.is_plain(found[1]):
        return found[1].strip()
    boxed: str = [cell, *_BOXED.findall(cell)][-1].strip()
    return boxed or cell


def expectation(cell: str, header: str, question: str) -> tuple[str, str]:
    """The expected answer, and its check or else nothing."""
    answers = _answers(cell, header)
    if answers is None:
        return final_answer(cell), ""
    if len(answers) < 2:
        return final_answer("".join(answers)), ""
    if header != "ideal" and names_options(", ".join(answers), question):
        return ", ".join(answers), "choice"
    return join_answers(answers), "any of"


def _answers(cell: str, header: str) -> list[str] | None:
    given = parsed(cell)
    if isinstance(given, dict):  # As SQuAD and TriviaQA have them.
        given = given.get("aliases") or ("answer_start" in given and given.get("text"))
    if (answers := texts(given)) is None:
        split = header in ALTERNATIVES - {"ideal"}
        answers = texts(regex.split("[;；]", cell)) if split else None
    elif header not in ALTERNATIVES | {"answers"}:
        # Under such a header, or with numbers in it, the list itself may be what to write.
        is_output = header.startswith(("expected", "output", "预期", "期望", "输出"))
        if is_output or any(isinstance(item, WrittenNumber) for item in given):
            return None
    return answers and list(dict.fromkeys(filter(None, answers)))
