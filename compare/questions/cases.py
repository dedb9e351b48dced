"""From the cells of a row to a case that can be run, within the limits of a set."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, TypeVar

from common.errors import UserError
from common.i18n import Message, msg
from common.units import MB
from compare.questions import checks
from compare.questions.conversations import Turns, turns_in, turns_text
from history.question_sets import Case

T = TypeVar("T")

MAX_BYTES = 20 * MB
MAX_CASES = 20_000
MAX_CELL = 100_000
MAX_COLUMNS = 100
HEADER_WITHIN = 30  # Rows that are not empty.

_LIST_OF_TEXTS = re.compile(r'\["[^"]*"(, ?"[^"]*")*\]')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Row(NamedTuple):
    number: int  # As a spreadsheet or an editor shows it.
    cells: list[str]

    def cell(self, place: int) -> str:
        return self.cells[place].strip() if place < len(self.cells) else ""


class BadRow(UserError):
    def __init__(self, number: int, fault: Message) -> None:
        super().__init__(msg("Row {row}: {fault}", row=number, fault=fault))


@contextmanager
def faults_in(number: int) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise BadRow(number, error.message) from error


def limited(rows: Iterable[T], most: int = MAX_CASES + HEADER_WITHIN) -> list[T]:
    """Reads no further than it takes to refuse."""
    if len(kept := list(islice(rows, most + 1))) > most:
        raise UserError(
            "There are more than {most:,} questions. Split them into sets.", most=MAX_CASES
        )
    return kept


def long_cell() -> Message:
    return msg("A cell has more than {most:,} characters. Shorten it.", most=MAX_CELL)


def cases_from(rows: Iterable[tuple[int, Mapping[str, str | None]]]) -> tuple[Case, ...]:
    """Each row has its number, and its cells by a case's fields and `tolerance`."""

    categories: dict[str, str] = {}

    def made() -> Iterator[Case]:
        for number, cells in rows:
            with faults_in(number):
                case = _case(cells, categories)
            if case:
                yield case

    return tuple(limited(made(), MAX_CASES))


def _case(cells: Mapping[str, str | None], categories: dict[str, str]) -> Case | None:
    given = {name: text for name, cell in cells.items() if cell and (text := _cleaned(cell))}
    expected = given.get("expected")
    if "prompt" not in given:
        if expected:
            raise UserError("There is an answer with no question. Add one, or delete the row.")
        return None
    if "tolerance" in given and checks.standard_form(given.get("check", "number")) == "number":
        given["check"] = f"number ±{given['tolerance'].lstrip('±')}"
    if "check" not in given and _LIST_OF_TEXTS.fullmatch(expected or ""):
        raise UserError(
            "The expected answer is a list. Name its check: any of, all of, "
            "or json for that very list."
        )
    if category := given.get("category"):  # "Maths" and "maths" get one pass rate.
        key = unicodedata.normalize("NFKC", category).casefold().rstrip(".。")
        category = categories.setdefault(key, category)
    prompt, earlier = given["prompt"], _earlier_turns(given.get("earlier_turns"))
    written = given.get("check") or (
        checks.default_check(prompt, expected) if expected else checks.OPEN
    )
    check = checks.standard_form(written) or written
    kind = None if check == checks.OPEN else check
    case = Case(prompt, expected, kind, given.get("system_prompt"), category, earlier)
    checks.describe(case)
    return case


def _earlier_turns(cell: str | None) -> Turns:
    turns = turns_in(cell) if cell else ()
    if turns is None or any(role == "system" for role, _ in turns):
        example = turns_text((("user", "…"), ("assistant", "…")))
        raise UserError("Write the earlier turns like {example}.", example=example)
    return tuple((role, _cleaned(text)) for role, text in turns)


def cells_of(case: Case) -> dict[str, str | None]:
    """As a file would have them."""
    return vars(case) | {"earlier_turns": turns_text(case.earlier_turns) or None}


def _cleaned(cell: str) -> str:
    if len(cell) > MAX_CELL:
        raise UserError(long_cell())
    if _NOT_TEXT.search(cell):
        raise UserError("A cell holds something that is not text. Type it again.")
    return cell.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").strip()
