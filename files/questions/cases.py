"""From the cells of a row to a case that can be run, within the limits of a set."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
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
from scoring.check_names import OPEN, standard_form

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

    unasked: list[bool] = []  # Whether each has `contains` only for want of a check.

    def made() -> Iterator[Case]:
        columns: tuple[tuple[str, str | None], ...] = ()
        for number, cells in rows:
            with faults_in(number):
                case = _case(cells, categories)
            if case:
                if not case.cells and columns:  # A row that was added in the table.
                    case = replace(case, cells=tuple((name, cell and "") for name, cell in columns))
                columns = columns or case.cells
                unasked.append(case.check == "contains" and not (cells.get("check") or "").strip())
                yield case

    return _with_labels(limited(made(), MAX_CASES), unasked)


def _with_labels(cases: list[Case], unasked: list[bool]) -> tuple[Case, ...]:
    """Only the whole set shows that its answers are labels, and which there are."""
    pairs = list(zip(cases, unasked, strict=True))
    plain = [case.expected or "" for case, is_plain in pairs if is_plain or case.check == "label"]
    asked = [case.expected or "" for case in cases if case.check == "label"]
    found = labels.are_labels(plain)
    if len(known := labels.distinct(plain if found else asked)) > labels.MAX_LABELS:
        raise UserError(
            "There are more than {most} labels. Use the check equals instead.",
            most=labels.MAX_LABELS,
        )
    return tuple(
        replace(case, check="label", labels=known)
        if case.check == "label" or (found and is_plain)
        else case
        for case, is_plain in pairs
    )


def _case(cells: Mapping[str, str | None], categories: dict[str, str]) -> Case | None:
    filled = ((name, cell) for name, cell in cells.items() if cell and name != "cells")
    given = {name: text for name, cell in filled if (text := _cleaned(cell))}
    expected = given.get("expected")
    if "prompt" not in given:
        if expected:
            raise UserError("There is an answer with no question. Add one, or delete the row.")
        return None
    if "tolerance" in given and standard_form(given.get("check", "number")) == "number":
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
    written = given.get("check") or (checks.default_check(prompt, expected) if expected else OPEN)
    check = standard_form(written) or written
    kind = None if check == OPEN else check
    others = tuple(map(tuple, json.loads(cells.get("cells") or "[]")))
    case = Case(prompt, expected, kind, given.get("system_prompt"), category, earlier, (), others)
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
    own = {name: cell for name, cell in vars(case).items() if name not in ("labels", "cells")}
    return own | {"earlier_turns": turns_text(case.earlier_turns) or None}


def other_cells(cells: Iterable[tuple[str, str | None]]) -> str:
    """A case's `cells`, as the one text that `cases_from` takes."""
    named = [(name, cell and _NOT_TEXT.sub("", cell)) for name, cell in cells]
    return json.dumps(named, ensure_ascii=False) if named else ""


def _cleaned(cell: str) -> str:
    if len(cell) > MAX_CELL:
        raise UserError(long_cell())
    if _NOT_TEXT.search(cell):
        raise UserError("A cell holds something that is not text. Type it again.")
    return cell.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").strip()
