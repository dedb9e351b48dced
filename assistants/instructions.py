"""Instructions with `{{column}}` in them, filled from a row. A cell's own braces stay as text."""

import re
from functools import lru_cache
from typing import NamedTuple

from common.errors import UserError
from files.questions.headers import key_of, meaning_of
from files.questions.templates import MAX_TEMPLATES, PLACEHOLDER, names_in
from scoring.case import Case

MAX_WORDINGS = MAX_TEMPLATES


class InstructionParts(NamedTuple):
    fixed: str  # The paragraphs before any placeholder. They go into the system prompt.
    template: str  # The rest, which is filled in for each question.


@lru_cache(maxsize=32)
def split(instructions: str) -> InstructionParts:
    """Splits the instructions before the paragraph that has the first placeholder."""
    first = PLACEHOLDER.search(instructions)
    if not first:
        return InstructionParts(instructions.strip(), "")
    start = instructions.rfind("\n\n", 0, first.start()) + 1
    return InstructionParts(instructions[:start].strip(), instructions[start:].strip())


def texts_between_placeholders(template: str) -> list[str]:
    """Returns the parts that every filled copy of the template has."""
    return [text.strip() for text in PLACEHOLDER.split(template)[::2]]


def _column_named(name: str, case: Case) -> tuple[str, str | None]:
    """Returns the header and cell that a placeholder names. The question's own cell is None."""
    for normalise in (str.strip, key_of):  # An exact header comes before a similar one.
        for header, cell in case.cells:
            if normalise(header) == normalise(name):
                return header, cell
    if meaning_of(name) == ("prompt", 0):
        return name, None
    raise UserError(
        "The instructions ask for the column “{name}”, which is not there or holds the expected "
        "answers. Use one of: {known}.",
        name=name.strip(),
        known=", ".join(dict.fromkeys(["question", *(header for header, _ in case.cells)])),
    )


def _cell_named(name: str, case: Case) -> str | None:
    return _column_named(name, case)[1]


def other_columns(template: str, case: Case) -> tuple[str, ...]:
    """Returns the headers of the row's columns that the template names, besides the question's."""
    named = dict(_column_named(name, case) for name in names_in(template))
    return tuple(header for header, cell in named.items() if cell is not None)


def filled(template: str, case: Case, empty_cells: bool = False) -> str:
    """Fills the template from the row. The question follows, unless it has a placeholder.

    With `empty_cells`, every placeholder but the question's is left empty.
    """
    cells = {name: _cell_named(name, case) for name in PLACEHOLDER.findall(template)}
    question = case.prompt
    for cell in cells.values():
        if cell:  # A passage was joined to the question, and must not be sent twice.
            question = question.removeprefix(f"{cell}\n\n").removesuffix(f"\n\n{cell}")

    def text_for(placeholder: re.Match[str]) -> str:
        cell = cells[placeholder[1]]
        if cell is None:
            return question
        return "" if empty_cells else cell

    text = PLACEHOLDER.sub(text_for, template)
    if None not in cells.values():
        text = f"{text}\n\n{question}"
    return text.strip()
