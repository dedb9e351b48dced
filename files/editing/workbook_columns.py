"""Making new columns a part of a worksheet: in view, and in the questions' table and filter."""

from collections.abc import Mapping
from unicodedata import east_asian_width

from files.editing.areas import Area, widened
from files.editing.values import Cells, text_of
from files.editing.worksheets import Table, Worksheet
from files.editing.xml_parts import Element, XmlPart
from files.tables.writing import cell_text

NARROWEST, WIDEST = 10, 50  # In characters.
_ROOM_FOR_FILTER_BUTTON = 3


def show_columns(sheet: Worksheet, places: range, cells: Cells) -> None:
    """Makes the columns visible, and wide enough for their cells."""
    part, grid = sheet.part, sheet.grid
    dimension = part.find("dimension", 0, grid.start)
    if dimension:  # Some programs read no further than it says.
        _widen(part, dimension, places[-1])
    lists = list(part.find_all("cols", 0, grid.start))
    columns = [column.attributes for column in part.find_all("col", 0, grid.start)]
    first, last = places[0] + 1, places[-1] + 1  # The file counts columns from 1.
    styles: dict[int, str | None] = {}
    new_columns: list[Mapping[str, object]] = []
    for column in columns:
        start, end = int(column["min"]), int(column["max"])
        if start < first:
            new_columns.append(column | {"max": min(end, first - 1)})
        if end > last:
            new_columns.append(column | {"min": max(start, last + 1)})
        styles |= dict.fromkeys(range(max(start, first), min(end, last) + 1), column.get("style"))
    for place in places:
        width = _width_for([text_of(row.get(place)) for row in cells.values()])
        span = {"min": place + 1, "max": place + 1}
        new_columns.append(
            span | {"width": width, "style": styles.get(place + 1), "customWidth": 1}
        )
    new_columns.sort(key=lambda column: int(str(column["min"])))
    for old_list in lists:
        part.replace(old_list, "")
    markup = "".join(grid.markup("col", column) for column in new_columns)
    part.insert(grid.start, grid.markup("cols", {}, markup))


def _width_for(texts: list[str]) -> int:
    widths = (
        sum(2 if east_asian_width(character) in "WF" else 1 for character in text[:WIDEST])
        for text in texts
    )
    return min(max(max(widths) + _ROOM_FOR_FILTER_BUTTON, NARROWEST), WIDEST)


def widen_filter(sheet: Worksheet, questions: Area, last_place: int) -> None:
    """Makes the questions' filter, and the sorting that it remembers, reach to that place."""
    for name in ("autoFilter", "sortState"):
        for element in sheet.part.find_all(name, sheet.grid.end):
            reference = element.attributes.get("ref")
            if reference and Area.of(reference).overlaps(questions):
                _widen(sheet.part, element, last_place)
    if not any(area.overlaps(questions) for area in sheet.filters):
        return
    filter_name = {"name": "_xlnm._FilterDatabase", "localSheetId": str(sheet.index)}
    for defined in sheet.book.find_all("definedName"):
        title, mark, reference = defined.content.rpartition("!")
        if filter_name.items() <= defined.attributes.items() and reference.startswith("$"):
            sheet.book.set_content(defined, title + mark + widened(reference, last_place))


def widen_table(
    sheet: Worksheet, table: Table, headings: Mapping[int, str], header_row: int | None
) -> bool:
    """Makes a table reach to the last of the headings, and returns whether that could be done.

    `headings` has those of all the sheet's columns, by their places.
    """
    places = range(table.area.places.stop, max(headings) + 1)
    names = [cell_text(headings.get(place, "")).replace("\n", "_x000a_") for place in places]
    column_list = next(table.part.find_all("tableColumns"))
    columns = [column.attributes for column in table.part.inside(column_list, "tableColumn")]
    all_names = {name.casefold() for name in names + [column["name"] for column in columns]}
    gained = Area(table.area.rows, places)
    neighbours = sheet.merged + sheet.filters + [other.area for other in sheet.tables]
    # Excel calls a file damaged if any of these does not hold.
    is_possible = (
        table.element.attributes.get("tableType", "worksheet") == "worksheet"  # It is no query's.
        and table.header_row in (header_row, None)
        and all(names)
        and len(all_names) == len(names) + len(columns)
        and not any(area.overlaps(gained) for area in neighbours)
        and (table.header_row is None or _has_only_texts(sheet, table.header_row, places))
    )
    if not is_possible:
        return False
    first_id = max(int(column["id"]) for column in columns) + 1
    for column_id, name in enumerate(names, first_id):
        markup = column_list.markup("tableColumn", {"id": column_id, "name": name})
        table.part.insert(column_list.content_end, markup)
    table.part.set_attribute(column_list, "count", len(all_names))
    for name in ("table", "autoFilter", "sortState"):
        for element in table.part.find_all(name):
            _widen(table.part, element, places[-1])
    return True


def _has_only_texts(sheet: Worksheet, row_number: int, places: range) -> bool:
    """Returns whether a row has no number and no formula at these places."""
    [(_, row)] = sheet.rows(range(row_number, row_number + 1))
    cells = [cell for place, cell in sheet.filled_cells(row).items() if place in places]
    return all(cell.attributes.get("t") in ("s", "inlineStr") for cell in cells)


def _widen(part: XmlPart, element: Element, last_place: int) -> None:
    reference = element.attributes.get("ref")
    if reference:
        part.set_attribute(element, "ref", widened(reference, last_place))
