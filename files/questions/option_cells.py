"""Options that a file gives apart from the question, and answers that are an option's number."""

import re
from collections.abc import Sequence
from itertools import pairwise

from common.errors import UserError
from common.i18n import msg
from files.questions.headers import NONE
from files.questions.layout import WhichNumbering
from scoring.options import LETTERS, markers_in, only_letters, options_in
from scoring.structures import parsed, texts

_SEPARATORS = "\n|;；"  # The first of these that a cell has is the one between its options.
_OPTION_NUMBERS = re.compile(r"\[?\d{1,2}(?:\.0)?(?:, ?\d{1,2})*\]?")  # 2, 2.0 or [0, 2]
_WHOLE_NUMBER = re.compile(r"(?<!\.)\d+")  # Not the 0 in 2.0.


def options_of(cell: str) -> list[str] | None:
    """Returns the options in a cell, or None if it is a text to follow the question as it is."""
    value = parsed(cell)
    if isinstance(value, dict):
        is_by_letter = all(len(str(key)) == 1 for key in value)  # {"A": "Bergen", "B": "Oslo"}
        if is_by_letter:
            value = [value[key] for key in sorted(value, key=str)]
        elif isinstance(value.get("text"), list | None):
            value = value.get("text")
        else:
            return _options_in_text(value["text"])
    if isinstance(value, list):
        items = [item.get("text") if isinstance(item, dict) else item for item in value]
        value = texts(["" if item is None else item for item in items])
    elif not options_in(cell):
        value = _split_options(cell)
    return None if value is None or len(value) == 1 else value


def _options_in_text(text: object) -> list[str]:
    """Returns the options of one text that has them all, such as `A. Bergen B. Oslo`."""
    options = None
    if isinstance(text, str):
        starts = [marker.start() for marker in markers_in(text)]
        as_written = [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]
        options = as_written or list(options_in(text).values()) or _split_options(text)
    if not options:
        raise UserError(
            "The options cannot be told apart. Write them like {example}.",
            example='["Bergen", "Oslo"]',
        )
    return options


def _split_options(cell: str) -> list[str] | None:
    """Splits a text such as `Bergen | Oslo` or `[Bergen, Oslo]`, and returns None for others."""
    for separator in _SEPARATORS:
        if separator in cell:
            return texts(cell.split(separator))
    if cell.startswith("[") and cell.endswith("]"):
        return texts(cell[1:-1].split(","))
    return None


def as_lettered_lines(options: Sequence[str]) -> str:
    """Writes each option on a line such as `A. Bergen`. An empty one keeps its letter unused."""
    if any(options[len(LETTERS) :]):
        raise UserError(
            "A question can have {most} options at most. Remove some.", most=len(LETTERS)
        )
    by_letter = {letter: text for letter, text in zip(LETTERS, options, strict=False) if text}
    without_letters = {letter: _without_letter(letter, text) for letter, text in by_letter.items()}
    if all(without_letters[letter] != text for letter, text in by_letter.items()):
        by_letter = without_letters  # Every option began with its own letter already.
    return "\n".join(f"{letter}. {text}" for letter, text in by_letter.items())


def _without_letter(letter: str, option: str) -> str:
    """Removes an opening such as "(A)", "A:" or "A.", but not the start of "A.D. 800"."""
    return re.sub(rf"^[(（]?{letter}(?:[)）:：、．]|\.(?!\w\.))\s*", "", option)


def first_option_number(rows: Sequence[tuple[Sequence[str], str]], flag: str | None) -> int | None:
    """Returns whether answers count the options from 0 or from 1, or None if they do not count.

    Each row is a question's options and its answer. Unless `flag` settles it, every way of reading
    the answers that fits all the rows must give the same letters, or the user is asked.
    """
    if flag is not None:
        if flag.strip() not in ("0", "1", NONE):
            raise WhichNumbering(msg("“{name}” is not 0, 1 or none.", name=flag[:60]))
        return None if flag.strip() == NONE else int(flag)
    rows = [
        (options, answer)
        for options, answer in rows
        if options and answer and not only_letters(answer)
    ]
    if not rows or not all(_OPTION_NUMBERS.fullmatch(answer) for _, answer in rows):
        return None
    fitting: dict[int | None, tuple[str, ...]] = {}
    for first_number in (None, 0, 1):
        letters = tuple(letters_for(answer, options, first_number) for options, answer in rows)
        if all(letters):
            fitting[first_number] = letters
    if len(set(fitting.values())) != 1:
        raise WhichNumbering(
            msg("The answers are numbers, and it is not clear which option each one means.")
        )
    return next(iter(fitting))


def letters_for(answer: str, options: Sequence[str], first_number: int | None) -> str:
    """Returns the letters that an answer stands for, such as "A, C", or "" if it is no option.

    With no `first_number`, the answer is taken as an option's own text.
    """
    if first_number is None:
        indexes = [options.index(answer)] if answer in options else []
    elif _OPTION_NUMBERS.fullmatch(answer):
        indexes = [int(number) - first_number for number in _WHOLE_NUMBER.findall(answer)]
    else:
        indexes = []
    count = min(len(options), len(LETTERS))
    if not all(0 <= index < count and options[index] for index in indexes):
        return ""
    return ", ".join(LETTERS[index] for index in indexes)
