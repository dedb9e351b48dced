"""From the cells of a row to a case that can be run, within the limits of a set."""

import json
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeVar

from common.errors import UserError
from common.i18n import Message, msg
from common.units import MB
from files.questions.conversations import Turns, turns_in, turns_text
from scoring import checks, labels
from scoring.case import Case
from scoring.case_sets import with_labels
from scoring.check_names import OPEN, standard_form

T = TypeVar("T")
# A row's cells, by the names of a case's fields. There may also be a `tolerance`.
CellsByField = Mapping[str, str | None]

MAX_BYTES = 20 * MB
MAX_CASES = 20_000
MAX_CELL = 100_000  # Characters.
MAX_COLUMNS = 100
HEADER_WITHIN = 30  # The header is among the first so many rows that are not empty.

_LIST_OF_TEXTS = re.compile(r'\["[^"]*"(, ?"[^"]*")*\]')  # ["Oslo", "Bergen"]
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # NUL, or half of a surrogate pair.


class Row(NamedTuple):
    """One row of a table, with every cell as text."""

    number: int  # As a spreadsheet or an editor shows it.
    cells: list[str]

    def cell(self, place: int) -> str:
        """Returns a cell without the spaces round it. Past the row's end, cells are empty."""
        return self.cells[place].strip() if place < len(self.cells) else ""

    @property
    def has_several_cells(self) -> bool:
        """Whether more than one of its cells is filled."""
        return len([cell for cell in self.cells if cell]) > 1


class BadRow(UserError):
    """A fault in a file, with the number of the row that has it."""

    def __init__(self, number: int, fault: Message) -> None:
        super().__init__(msg("Row {row}: {fault}", row=number, fault=fault))


class FormulaWithoutResult(str):
    """Stands in a row for a formula that no spreadsheet has worked out, as programs write them."""

    cell_name: str  # Such as B2.

    def __new__(cls, cell_name: str) -> "FormulaWithoutResult":
        formula = super().__new__(cls, "=")  # Not empty, as its cell is filled.
        formula.cell_name = cell_name
        return formula


def require_formula_results(rows: Iterable[Row], places: Container[int]) -> None:
    """Raises `BadRow` if one of these columns has a formula with no saved result."""
    for row in rows:
        for place, cell in enumerate(row.cells):
            if isinstance(cell, FormulaWithoutResult) and place in places:
                fault = msg(
                    "The formula in {cell} has no saved result. "
                    "Open the file in Excel and save it, or make that cell text.",
                    cell=cell.cell_name,
                )
                raise BadRow(row.number, fault)


class _ReadCase(NamedTuple):
    case: Case
    may_be_label: bool  # It has the check `contains` only because its row names none.


@contextmanager
def faults_in(row_number: int) -> Iterator[None]:
    """Adds the row's number to any `UserError` that is raised inside."""
    try:
        yield
    except UserError as error:
        raise BadRow(row_number, error.message) from error


def within_row_limit(rows: Iterable[T], most: int = MAX_CASES + HEADER_WITHIN) -> list[T]:
    """Returns all the rows, or raises a `UserError` as soon as there is one too many."""
    kept = list(islice(rows, most + 1))
    if len(kept) > most:
        raise UserError(
            "There are more than {most:,} questions. Split them into sets.", most=MAX_CASES
        )
    return kept


def long_cell_fault() -> Message:
    return msg("A cell has more than {most:,} characters. Shorten it.", most=MAX_CELL)


def cases_from(rows: Iterable[tuple[int, CellsByField]]) -> tuple[Case, ...]:
    """Makes a case of each numbered row that has a question, or raises `BadRow`."""
    return _with_labels(within_row_limit(_read_cases(rows), MAX_CASES))


def cells_of(case: Case) -> dict[str, str | None]:
    """Returns a case's fields as the cells of a file would have them."""
    not_cells = ("labels", "cells", "answer_column")
    cells = {name: value for name, value in vars(case).items() if name not in not_cells}
    return cells | {"earlier_turns": turns_text(case.earlier_turns) or None}


def other_cells(cells: Iterable[tuple[str, str | None]]) -> str:
    """Writes a case's `cells` as the one text that `cases_from` takes under that name."""
    pairs = [(name, None if cell is None else _NOT_TEXT.sub("", cell)) for name, cell in cells]
    return json.dumps(pairs, ensure_ascii=False) if pairs else ""


def _read_cases(rows: Iterable[tuple[int, CellsByField]]) -> Iterator[_ReadCase]:
    categories: dict[str, str] = {}
    blank_cells: tuple[tuple[str, str | None], ...] = ()
    for number, cells in rows:
        with faults_in(number):
            case = _case_from(cells, categories)
        if case is None:
            continue
        # A row that was added on the page gets the same columns as the file's rows, left empty.
        if not blank_cells:
            blank_cells = tuple((name, None if cell is None else "") for name, cell in case.cells)
        elif not case.cells:
            case = replace(case, cells=blank_cells)
        names_a_check = bool((cells.get("check") or "").strip())
        yield _ReadCase(case, may_be_label=case.check == "contains" and not names_a_check)


def _with_labels(read: list[_ReadCase]) -> tuple[Case, ...]:
    """Returns the cases with the set's labels, and refuses a set that has too many."""
    cases = with_labels([case for case, _ in read], [may_be_label for _, may_be_label in read])
    if any(len(case.labels) > labels.MAX_LABELS for case in cases):
        raise UserError(
            "There are more than {most} labels. Use the check equals instead.",
            most=labels.MAX_LABELS,
        )
    return cases


def _case_from(cells: CellsByField, categories: dict[str, str]) -> Case | None:
    """Makes one row's case, or returns None for a row with neither a question nor an answer."""
    texts = {name: cleaned(cell) for name, cell in cells.items() if cell and name != "cells"}
    filled = {name: text for name, text in texts.items() if text}
    if "prompt" not in filled:
        if "expected" in filled:
            raise UserError("There is an answer with no question. Add one, or delete the row.")
        return None
    case = Case(
        prompt=filled["prompt"],
        expected=filled.get("expected"),
        check=_check_of(filled),
        system_prompt=filled.get("system_prompt"),
        category=_first_spelling(filled["category"], categories) if "category" in filled else None,
        earlier_turns=_earlier_turns(filled["earlier_turns"]) if "earlier_turns" in filled else (),
        cells=tuple((name, cell) for name, cell in json.loads(cells.get("cells") or "[]")),
        answer_column=filled.get("answer_column", ""),
    )
    checks.describe(case)  # To refuse a check that cannot work.
    return case


def _check_of(filled: Mapping[str, str]) -> str | None:
    """Returns the check that a row names or that suits its answer, or None for an open question."""
    if "tolerance" in filled and standard_form(filled.get("check", "number")) == "number":
        written = f"number ±{filled['tolerance'].lstrip('±')}"
    elif "check" in filled:
        written = filled["check"]
    elif "expected" not in filled:
        return None
    elif _LIST_OF_TEXTS.fullmatch(filled["expected"]):
        raise UserError(
            "The expected answer is a list. Name its check: any of, all of, "
            "or json for that very list."
        )
    else:
        written = checks.default_check(filled["prompt"], filled["expected"])
    check = standard_form(written) or written  # What is no check is kept, for the error to quote.
    return None if check == OPEN else check


def _first_spelling(category: str, categories: dict[str, str]) -> str:
    """Returns a category as the set first wrote it, so "Maths" and "maths." get one pass rate.

    `categories` holds those that have been seen, and a new one is added to it.
    """
    key = unicodedata.normalize("NFKC", category).casefold().rstrip(".。")
    return categories.setdefault(key, category)


def _earlier_turns(cell: str) -> Turns:
    turns = turns_in(cell)
    if turns is None or any(role == "system" for role, _ in turns):
        example = turns_text((("user", "…"), ("assistant", "…")))
        raise UserError("Write the earlier turns like {example}.", example=example)
    return tuple((role, cleaned(text)) for role, text in turns)


def cleaned(cell: str) -> str:
    """Returns a cell stripped and with Unix line ends, and refuses one that cannot be asked."""
    if len(cell) > MAX_CELL:
        raise UserError(long_cell_fault())
    if _NOT_TEXT.search(cell):
        raise UserError("A cell holds something that is not text. Type it again.")
    return cell.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").strip()
