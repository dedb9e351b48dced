"""From the cells of a row to a case that can be run, within the limits of a set."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from common.errors import UserError
from common.i18n import Message, msg
from common.units import MB
from compare.questions import checks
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


class BadRow(UserError):
    def __init__(self, number: int, fault: Message) -> None:
        super().__init__(msg("Row {row}: {fault}", row=number, fault=fault))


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
            try:
                if case := _case(cells, categories):
                    yield case
            except UserError as error:
                raise BadRow(number, error.message) from error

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
            "The expected answer is a list. Name its check: json for that very list, "
            "or regex with one|other for any of them."
        )
    if category := given.get("category"):  # "Maths" and "maths" get one pass rate.
        key = unicodedata.normalize("NFKC", category).casefold().rstrip(".。")
        category = categories.setdefault(key, category)
    written = given.get("check", "contains" if expected else checks.OPEN)
    check = checks.standard_form(written) or written
    kind = None if check == checks.OPEN else check
    case = Case(given["prompt"], expected, kind, given.get("system_prompt"), category)
    checks.describe(case)
    return case


def _cleaned(cell: str) -> str:
    if len(cell) > MAX_CELL:
        raise UserError(long_cell())
    if _NOT_TEXT.search(cell):
        raise UserError("A cell holds something that is not text. Type it again.")
    return cell.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").strip()
