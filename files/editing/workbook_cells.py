"""Writing values into a worksheet's cells."""

import re
from collections.abc import Container, Iterable
from xml.sax.saxutils import escape

from openpyxl.utils import get_column_letter

from files.editing.values import Cells, Value, text_of
from files.editing.worksheets import Worksheet, has_formula
from files.editing.xml_parts import Element
from files.tables.writing import cell_text
from scoring.structures import WrittenNumber

MOST_DIGITS = 15  # Excel turns any further ones into zeros.
_MOST_DIGITS_SHOWN = 11  # By the format General, which shows a longer number as 1.23457E+11.
_GENERAL, _WHOLE_NUMBER, _TWO_DECIMALS = "0", "1", "2"  # The ids of Excel's own formats.
_DIGITS = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_WITH_EXPONENT = re.compile(r"-?[0-9](\.[0-9]{1,14})?[eE][-+]?[0-9]{1,2}")
_LEADING_ZERO = re.compile(r"-?0[0-9]")


def put_cells(
    sheet: Worksheet, cells: Cells, header_row: int | None, own_places: Container[int] = ()
) -> None:
    """Puts the values into the cells, but never over a formula. An empty text clears a cell.

    A heading gets the style of the one on its left. The user's own columns keep their formats.
    """
    writer = _CellWriter(sheet, cells, header_row, own_places)
    for number, row in sheet.rows(range(min(cells), max(cells) + 1)):
        if number in cells:
            writer.write_row(number, row)
    writer.styles.finish()


class _Styles:
    """The workbook's cell styles, to which changed copies are added as they are needed."""

    def __init__(self, sheet: Worksheet) -> None:
        paths = sheet.package.related(sheet.book_path, "styles").values()
        self._part = sheet.package.part(next(iter(paths), sheet.book_path))
        self._list = self._part.find("cellXfs")
        self._existing = list(self._part.inside(self._list, "xf")) if self._list else []
        self._added: dict[str, int] = {}  # Each one's index, by its markup.

    def changed(self, index: int, changes: dict[str, str]) -> int:
        """Returns the index of a style that is like this one, and has these attributes."""
        if index >= len(self._existing):
            return index
        style = self._existing[index]
        attributes = style.attributes
        if all(attributes.get(name, "0") == value for name, value in changes.items()):
            return index
        markup = style.markup("xf", attributes | changes | {"applyNumberFormat": 1}, style.content)
        return self._added.setdefault(markup, len(self._existing) + len(self._added))

    def finish(self) -> None:
        if self._list and self._added:
            self._part.insert(self._list.content_end, "".join(self._added))
            self._part.set_attribute(self._list, "count", len(self._existing) + len(self._added))


class _CellWriter:
    def __init__(
        self, sheet: Worksheet, cells: Cells, header_row: int | None, own_places: Container[int]
    ) -> None:
        self.styles, self._own_places = _Styles(sheet), own_places
        self._sheet, self._cells, self._header_row = sheet, cells, header_row
        places = {place for values in cells.values() for place in values}
        self._places_with_codes = {
            place for place in places if _has_codes(row.get(place) for row in cells.values())
        }
        self._column_styles = {
            place: column.get("style", "0")
            for column in (
                col.attributes for col in sheet.part.find_all("col", 0, sheet.grid.start)
            )
            for place in places
            if int(column["min"]) <= place + 1 <= int(column["max"])
        }

    def write_row(self, number: int, row: Element) -> None:
        part, existing = self._sheet.part, self._sheet.cells(row)
        part.set_attribute(row, "spans", None)  # It is a hint at which columns the row has.
        for place, value in sorted(self._cells[number].items()):
            old = existing.get(place)
            if value is None or (old and has_formula(old)):
                continue
            if not text_of(value):
                if not (old and old.content):
                    continue
                markup = row.markup("c", {"r": _name(place, number), "s": old.attributes.get("s")})
            elif number == self._header_row:
                filled = self._sheet.filled_cells(row)
                neighbour = max((other for other in filled if other < place), default=None)
                style = "0" if neighbour is None else filled[neighbour].attributes.get("s", "0")
                markup = self._text_cell(row, _name(place, number), int(style), value)
            else:
                style = self._style_shown(row, old, place)
                markup = self._value_cell(row, place, number, int(style), value)
            if old:
                part.replace(old, markup)
            else:
                ends = [cell.end for other, cell in existing.items() if other < place]
                part.insert(max(ends, default=row.content_start), markup)

    def _style_shown(self, row: Element, cell: Element | None, place: int) -> str:
        """Returns the style that an empty cell has: its own, else its row's, else its column's."""
        if cell:
            return cell.attributes.get("s", "0")
        if row.attributes.get("customFormat") in ("1", "true"):
            return row.attributes.get("s", "0")
        return self._column_styles.get(place, "0")

    def _value_cell(self, row: Element, place: int, number: int, style: int, value: Value) -> str:
        name, text = _name(place, number), text_of(value)
        if isinstance(value, bool):
            content = row.markup("v", {}, str(int(value)))
            return row.markup("c", {"r": name, "s": style or None, "t": "b"}, content)
        is_number = _is_exact_number(text) and place not in self._places_with_codes
        if is_number or (isinstance(value, WrittenNumber) and _WITH_EXPONENT.fullmatch(text)):
            if place not in self._own_places:  # The empty cell's format might show it as a date.
                style = self.styles.changed(style, {"numFmtId": _format_for(text)})
            return row.markup("c", {"r": name, "s": style or None}, row.markup("v", {}, text))
        return self._text_cell(row, name, style, text)

    def _text_cell(self, row: Element, name: str, style: int, text: str) -> str:
        if text.startswith(("=", "+", "-", "@")):  # So that it stays a text when it is edited.
            style = self.styles.changed(style, {"quotePrefix": "1"})
        escaped = escape(cell_text(text), {"\r": "&#13;"})
        content = row.markup("is", {}, row.markup("t", {"xml:space": "preserve"}, escaped))
        return row.markup("c", {"r": name, "s": style or None, "t": "inlineStr"}, content)


def _name(place: int, row_number: int) -> str:
    return f"{get_column_letter(place + 1)}{row_number}"


def _is_exact_number(text: str) -> bool:
    """Returns whether a text is a number of which Excel loses no digit before the point."""
    is_number = bool(_DIGITS.fullmatch(text)) and not _LEADING_ZERO.match(text)
    return is_number and len(text.lstrip("-").partition(".")[0]) <= MOST_DIGITS


def _has_codes(values: Iterable[Value]) -> bool:
    """Returns whether a column has digits such as 007, which show that it holds no amounts."""
    return any(
        _DIGITS.fullmatch(text) and not _is_exact_number(text) for text in map(text_of, values)
    )


def _format_for(number: str) -> str:
    """Returns the id of the format that shows a number as it was written."""
    whole, _, decimals = number.lstrip("-").partition(".")
    if len(decimals) == 2 and decimals.endswith("0"):
        return _TWO_DECIMALS
    return _WHOLE_NUMBER if len(whole) > _MOST_DIGITS_SHOWN and not decimals else _GENERAL
