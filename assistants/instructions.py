"""Instructions with `{{column}}` in them, filled from a row. A cell is never read as more."""

import re
from functools import lru_cache

from catalog.schema import QUESTION
from common.errors import UserError
from files.questions.headers import key_of, meaning_of
from scoring.case import Case

MAX_WORDINGS = 6
PLACEHOLDER = re.compile(r"\{\{([^{}\n\"]{1,100})\}\}")


def names_in(instructions: str) -> list[str]:
    return [name.strip() for name in PLACEHOLDER.findall(instructions)]


@lru_cache(maxsize=32)
def split(instructions: str) -> tuple[str, str]:
    """The paragraphs that are the same for every question, and those from the first column on."""
    if not (first := PLACEHOLDER.search(instructions)):
        return instructions.strip(), ""
    place = instructions.rfind("\n\n", 0, first.start()) + 1
    return instructions[:place].strip(), instructions[place:].strip()


def _cell(name: str, case: Case) -> str | None:
    """None for the question itself."""
    for same in (str.strip, key_of):
        for header, cell in case.cells:
            if same(header) == same(name):
                return cell
    if meaning_of(name) == ("prompt", 0):
        return None
    raise UserError(
        "The instructions ask for the column “{name}”, which is not there or holds the expected "
        "answers. Use one of: {known}.",
        name=name.strip(),
        known=", ".join(dict.fromkeys(["question", *(header for header, _ in case.cells)])),
    )


def filled(template: str, case: Case, blank: bool = False) -> str:
    """The question follows, unless the template has a place for it. `blank` empties the cells."""
    cells = {name: _cell(name, case) for name in PLACEHOLDER.findall(template)}
    question = case.prompt
    for cell in filter(None, cells.values()):  # A passage is part of the question already.
        question = question.removeprefix(f"{cell}\n\n").removesuffix(f"\n\n{cell}")

    def text_for(found: re.Match[str]) -> str:
        return question if (cell := cells[found[1]]) is None else "" if blank else cell

    text = PLACEHOLDER.sub(text_for, template)
    return (text if None in cells.values() else f"{text}\n\n{question}").strip()


def question_format(template: str, case: Case) -> str | None:
    """The template as a catalogue's entry holds it. None where it needs other columns."""
    if any(_cell(name, case) is not None for name in names_in(template)):
        return None
    return PLACEHOLDER.sub(QUESTION, template)
