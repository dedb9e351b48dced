"""Options that a file gives apart from the question, and answers that are an option's number."""

import re
from collections.abc import Sequence

from common.errors import UserError
from common.i18n import msg
from files.questions.headers import NONE
from files.questions.layout import WhichNumbering
from scoring.options import LETTERS, only_letters, options_in
from scoring.structures import parsed, texts

_NUMBERS = re.compile(r"\[?\d{1,2}(?:\.0)?(?:, ?\d{1,2})*\]?")


def options_of(cell: str) -> list[str] | None:
    """None for a text that is to follow the question as it is."""
    given = parsed(cell)
    if isinstance(given, dict):
        by_label = all(len(str(label)) == 1 for label in given)
        given = (
            [given[label] for label in sorted(given, key=str)] if by_label else given.get("text")
        )
    if isinstance(given, list):
        given = [item.get("text") if isinstance(item, dict) else item for item in given]
        given = texts(["" if item is None else item for item in given])
    elif not options_in(cell):
        mark = next((mark for mark in "\n|;；" if mark in cell), None)
        inner = re.fullmatch(r"\[(.*)\]", cell)
        given = texts(cell.split(mark) if mark else inner and inner[1].split(","))
    return given if given is not None and len(given) != 1 else None


def lettered(options: Sequence[str]) -> str:
    if any(options[len(LETTERS) :]):
        raise UserError(
            "A question can have {most} options at most. Remove some.", most=len(LETTERS)
        )
    pairs = [(letter, text) for letter, text in zip(LETTERS, options, strict=False) if text]
    bare = [
        re.sub(rf"^[(（]?{letter}(?:[)）:：、．]|\.(?!\w\.))\s*", "", text)
        for letter, text in pairs
    ]
    if all(text != without for (_, text), without in zip(pairs, bare, strict=True)):
        pairs = [(letter, text) for (letter, _), text in zip(pairs, bare, strict=True)]
    return "\n".join(f"{letter}. {text}" for letter, text in pairs)


def first_number(rows: Sequence[tuple[Sequence[str], str]], given: str | None) -> int | None:
    """What the first option is called by answers that are numbers. None where they are its text.

    Each row has its options and its answer.
    """
    if given is not None:
        if given.strip() not in ("0", "1", NONE):
            raise WhichNumbering(msg("“{name}” is not 0, 1 or none.", name=given[:60]))
        return None if given.strip() == NONE else int(given)
    rows = [row for row in rows if row[0] and row[1] and not only_letters(row[1])]
    if not rows or not all(_NUMBERS.fullmatch(answer) for _, answer in rows):
        return None
    readings = {
        n: [letters_for(answer, options, n) for options, answer in rows] for n in (None, 0, 1)
    }
    sound = {first: letters for first, letters in readings.items() if all(letters)}
    if len(set(map(tuple, sound.values()))) != 1:
        raise WhichNumbering(
            msg("The answers are numbers, and it is not clear which option each one means.")
        )
    return next(iter(sound))


def letters_for(answer: str, options: Sequence[str], first: int | None) -> str:
    """Empty where the answer is no option."""
    if first is None:
        places = [options.index(answer)] if answer in options else []
    else:
        numbers = re.findall(r"(?<!\.)\d+", answer) if _NUMBERS.fullmatch(answer) else []
        places = [int(number) - first for number in numbers]
    sound = all(0 <= place < min(len(options), len(LETTERS)) and options[place] for place in places)
    return ", ".join(LETTERS[place] for place in places) if sound else ""
