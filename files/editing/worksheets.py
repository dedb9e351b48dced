"""Where a worksheet has its cells, tables and filter."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from html import unescape
from itertools import product
from typing import NamedTuple

from openpyxl.utils import column_index_from_string

from common.errors import UserError
from files.editing.areas import LAST_PLACE, Area
from files.editing.packages import Package
from files.editing.xml_parts import Element, XmlPart

# A value, an inline text or a formula. A cell without one has only a style.
_CONTENT = re.compile(r"<(?:[\w.-]+:)?(?:v\b[^>/]*>[^<]|is\b|f\b)")
_FORMULA = re.compile(r"<(?:[\w.-]+:)?f\b")
_TEXT_TYPES = ("s", "inlineStr", "str")
# Such as SUM(C2:C9) or SUBTOTAL(9,C2:C9).
_SUM = re.compile(r"(?:SUM\(|SUBTOTAL\(\d+,\s*)(\$?[A-Z]{1,3}\$?\d+:\$?[A-Z]{1,3}\$?\d+)\)")


def has_formula(cell: Element) -> bool:
    return bool(_FORMULA.search(cell.content))


class Table(NamedTuple):
    """What Excel's "Format as Table" makes."""

    part: XmlPart
    element: Element

    @property
    def area(self) -> Area:
        return Area.of(self.element.attributes["ref"])

    @property
    def header_row(self) -> int | None:
        is_shown = self.element.attributes.get("headerRowCount") != "0"
        return self.area.rows[0] if is_shown else None

    @property
    def totals_row(self) -> int | None:
        is_shown = self.element.attributes.get("totalsRowCount", "0") != "0"
        return self.area.rows[-1] if is_shown else None


class Worksheet:
    def __init__(self, content: bytes, title: str) -> None:
        self.package = Package(content)
        [self.book_path] = self.package.related("", "officeDocument").values()
        self.book = self.package.part(self.book_path)
        sheets = [sheet.attributes for sheet in self.book.find_all("sheet")]
        self.index = [sheet["name"] for sheet in sheets].index(title)
        link = next(value for name, value in sheets[self.index].items() if name.endswith(":id"))
        self._path = self.package.related(self.book_path, "worksheet")[link]
        self.part = self.package.part(self._path)
        self.grid = next(self.part.find_all("sheetData"))

    @cached_property
    def tables(self) -> list[Table]:
        parts = map(self.package.part, self.package.related(self._path, "table").values())
        return [Table(part, next(part.find_all("table"))) for part in parts]

    @cached_property
    def merged(self) -> list[Area]:
        return self._areas_of("mergeCell")

    @cached_property
    def filters(self) -> list[Area]:
        return self._areas_of("autoFilter")

    def _areas_of(self, name: str) -> list[Area]:
        found = [element.attributes for element in self.part.find_all(name, self.grid.end)]
        return [Area.of(attributes["ref"]) for attributes in found if attributes.get("ref")]

    def rows(self, numbers: range) -> Iterator[tuple[int, Element]]:
        """Yields those of the rows that the file has, and reads no further than the last."""
        number = 0
        for row in self.part.inside(self.grid, "row"):
            number = int(float(row.attributes.get("r", number + 1)))
            if number >= numbers.stop:
                return
            if number in numbers:
                yield number, row

    def cells(self, row: Element) -> dict[int, Element]:
        """Returns a row's cells by their places."""
        cells, place = {}, -1
        for cell in self.part.inside(row, "c"):
            letters = cell.attributes.get("r", "").rstrip("0123456789")
            place = column_index_from_string(letters) - 1 if letters else place + 1
            cells[place] = cell
        return cells

    def filled_cells(self, row: Element) -> dict[int, Element]:
        cells = self.cells(row).items()
        return {place: cell for place, cell in cells if _CONTENT.search(cell.content)}

    def taken_places(self, numbers: range, places: Collection[int]) -> dict[int, set[int]]:
        """Returns, by row, which of the places are not free even if they show no text.

        Those are formulas and the cells that they spill into, numbers that their format hides,
        and the cells that a merged one covers.
        """
        taken: dict[int, set[int]] = {}
        for number, row in self.rows(numbers):
            taken[number] = {
                place
                for place, cell in self.filled_cells(row).items()
                if place in places
                and (has_formula(cell) or cell.attributes.get("t") not in _TEXT_TYPES)
            }
        formulas = (formula.attributes for formula in self.part.inside(self.grid, "f"))
        spilled = [Area.of(found["ref"]) for found in formulas if found.get("t") == "array"]
        for areas, first_is_free in ((self.merged, True), (spilled, False)):
            for area in areas:
                rows = range(max(area.rows.start, numbers.start), min(area.rows.stop, numbers.stop))
                for number, place in product(rows, [at for at in places if at in area.places]):
                    if not (first_is_free and (number, place) == (area.rows[0], area.places[0])):
                        taken.setdefault(number, set()).add(place)
        return taken

    def header_row(self) -> int | None:
        """Returns the row that heads the sheet's table or filter, if it has just one of those."""
        rows = [table.header_row for table in self.tables] + [area.rows[0] for area in self.filters]
        return rows[0] if len(set(rows)) == 1 else None

    def rows_with_sums(self, area: Area) -> set[int]:
        """Returns the rows in which a cell of the area adds up those above it."""
        numbers = set()
        for number, row in self.rows(area.rows):
            if not _SUM.search(row.content):
                continue
            for place, cell in self.cells(row).items():
                for summed in map(Area.of, _SUM.findall(unescape(cell.content))):
                    is_above = summed.places == range(place, place + 1) and summed.rows[-1] < number
                    if is_above and place in area.places:
                        numbers.add(number)
        return numbers

    def free_places(self, questions: Area, count: int) -> range:
        """Returns the places for so many new columns, beside the questions and their header.

        They are next to the questions' table, filter or block of cells if there is room, and else
        after all else. Excel sorts a block of cells only as far as its first empty column.
        """
        band = Area(questions.rows, range(LAST_PLACE + 1))
        tables = [table.area for table in self.tables]
        own = [area for area in tables + self.filters if area.overlaps(questions)]
        taken = {place for _, row in self.rows(band.rows) for place in self.filled_cells(row)}
        for places in {area.places for area in tables + self.merged if area.overlaps(band)}:
            taken.update(places)
        after_all = max(taken) + 1
        starts = [area.places.stop for area in own if area.places.stop < after_all]
        if not own:
            gap = min(set(range(questions.places.stop, after_all)) - taken, default=after_all)
            # A column stays empty, so that what stands further right does not join the block.
            starts = [gap] if taken.isdisjoint(range(gap, gap + count + 1)) else []
        for start in [*starts, after_all]:
            places = range(start, start + count)
            if taken.isdisjoint(places) and places[-1] <= LAST_PLACE:
                return places
        raise UserError("The sheet has no free columns on its right. Clear or unmerge some cells.")
