"""Several answers in one cell, as for the checks `any of` and `all of`, or several labels."""

import json
from collections.abc import Sequence

import regex

from common.errors import UserError
from scoring.structures import parsed, texts

MAX_ANSWERS = 500
_SEPARATOR = regex.compile("[;；\n]")
_BETWEEN_ITEMS = regex.compile(r"[;；，、|\n]|(?<!\d),|,(?!\d{3}(?!\d))")  # Not the comma in 1,200.


def join_answers(answers: Sequence[str]) -> str:
    """Writes answers with semicolons between them, or as JSON where that would be misread."""
    if any(_SEPARATOR.search(answer) or answer.startswith("[") for answer in answers):
        return json.dumps(answers, ensure_ascii=False)
    return "; ".join(answers)


def split_answers(expected: str) -> list[str]:
    """Reads the answers of a list, or those between semicolons or on lines of their own."""
    parts = texts(parsed(expected)) or _SEPARATOR.split(expected)
    answers = [part.strip() for part in parts if part.strip()]
    if not 0 < len(answers) <= MAX_ANSWERS:
        raise UserError(
            "List from 1 to {most} answers, with semicolons between them.", most=MAX_ANSWERS
        )
    return answers


def listed_in(text: str) -> list[str]:
    """Returns the items of a list in JSON or with commas, such as "red, blue", or else the text."""
    parts = texts(parsed(text)) or _BETWEEN_ITEMS.split(text)
    return [part.strip() for part in parts if part.strip()] or [text]
