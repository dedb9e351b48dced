"""A worksheet's rectangles of cells, such as A1:C20, which tables and filters refer to."""

import re
from typing import NamedTuple

from openpyxl.utils import get_column_letter, range_boundaries

from files.tables.workbooks import LAST_ROW

LAST_PLACE = 16_383  # Of Excel's last column, XFD.
_LAST_CELL = re.compile(r"(\$?)[A-Z]+(\$?\d*)$")  # What is before and after $C$9's letters.


class Area(NamedTuple):
    rows: range
    places: range

    @classmethod
    def of(cls, reference: str) -> "Area":
        left, top, right, bottom = range_boundaries(reference)
        rows = range(top or 1, (bottom or LAST_ROW) + 1)
        return cls(rows, range((left or 1) - 1, right or LAST_PLACE + 1))

    def overlaps(self, other: "Area") -> bool:
        return _overlap(self.rows, other.rows) and _overlap(self.places, other.places)


def widened(reference: str, last_place: int) -> str:
    """Returns the reference, reaching at least as far right as that place."""
    if last_place < Area.of(reference).places.stop:
        return reference
    first_cell, _, last_cell = reference.partition(":")
    letters = get_column_letter(last_place + 1)
    return f"{first_cell}:" + _LAST_CELL.sub(rf"\1{letters}\2", last_cell or first_cell)


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)
