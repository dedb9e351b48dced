"""Telling a row of totals from a question, by its cells' texts."""

import re

from files.questions.cases import FormulaWithoutResult, Row
from files.questions.headers import key_of

_LABEL = re.compile("(grand|sub)?totals?|sum|[合总總小共][计計]|汇总|总和|总数")
_AMOUNT = re.compile(r"\W{0,3}\d.{0,24}")  # Such as 180, $1,200.00 or 5 tickets.


def is_totals_row(row: Row) -> bool:
    """Returns whether a row begins with a word such as "Total", and has only amounts after it."""
    filled = [cell for cell in row.cells if cell.strip() not in ("", "-", "—")]
    if len(filled) < 2 or not _LABEL.fullmatch(key_of(filled[0])):
        return False
    return all(map(_may_be_amount, filled[1:]))


def _may_be_amount(cell: str) -> bool:
    return isinstance(cell, FormulaWithoutResult) or bool(_AMOUNT.fullmatch(cell.strip()))
