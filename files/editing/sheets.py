"""A user's sheet with answers in it, in the kind of file that it came in."""

import codecs
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import PurePath
from typing import NamedTuple, TypeVar

from common.errors import UserError
from common.i18n import Message, msg, tr
from files.editing.delimited import DelimitedText, guarded
from files.editing.json_objects import with_keys
from files.editing.packages import Package
from files.editing.values import Cells, Value, text_of
from files.questions.cases import MAX_COLUMNS, Row
from files.questions.reading import CODE_FENCE, decoded_text
from files.sheets import Sheet, SheetReading, flags_for, read_sheet, worksheet_of
from files.tables.json_files import JSON_SUFFIXES, is_json
from files.tables.text_files import TABLE_SUFFIXES, delimiter_in
from files.tables.writing import csv_of, inert_if_it_runs
from files.user_files import BYTE_ORDER_MARK, FileText

Columns = Mapping[str, Sequence[Value]]  # By heading. Each has a value for each row that is asked.
OwnColumns = Mapping[int, Sequence[Value]]  # The same, by their places in the sheet.
Key = TypeVar("Key")
_LONGEST_HEADING = 200  # Excel's tables allow 255 characters.


class FilledSheet(NamedTuple):
    content: bytes
    notes: Sequence[Message] = ()  # On what could not stay as it was.


def suffixes_for(sheet: Sheet) -> list[str]:
    """Returns the suffixes of the files that `with_columns` can make, with the best one first."""
    if sheet.is_workbook:
        return [Package(sheet.content).suffix]
    own = _own_suffix(sheet)
    if own in TABLE_SUFFIXES:
        return [own]
    if own is None:
        return [".csv"]
    # A CSV file would lack the columns that were not read.
    return [own] if read_sheet(sheet).has_more_columns else [own, ".csv"]


def _own_suffix(sheet: Sheet) -> str | None:
    """Returns a text file's suffix if cells can be added to it, as they cannot to plain lines."""
    suffix, text = PurePath(sheet.name).suffix.lower(), _text_of(sheet).plain
    if suffix in (".yaml", ".yml") or CODE_FENCE.fullmatch(text):
        return None
    if is_json(suffix, text):
        return suffix if suffix in JSON_SUFFIXES else ".json"
    if suffix in TABLE_SUFFIXES or (suffix == ".txt" and _delimiter_of(sheet)):
        return suffix
    return None


def _text_of(sheet: Sheet) -> FileText:
    suffix = PurePath(sheet.name).suffix.lower()
    return decoded_text(suffix, sheet.content, sheet.columns.get("encoding"))


def _delimiter_of(sheet: Sheet) -> str | None:
    return delimiter_in(
        PurePath(sheet.name).suffix.lower(), _text_of(sheet).plain, flags_for(sheet)
    )


def unused_heading(heading: str, taken: Collection[str]) -> str:
    """Returns the heading on one line, with a number after it if it is taken, in any case."""
    heading = " ".join(text_of(heading).split())[:_LONGEST_HEADING] or "_"
    keys = {name.strip().casefold() for name in taken}
    candidates = chain([heading], (f"{heading} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in keys)


def with_columns(
    sheet: Sheet,
    columns: Columns,
    suffix: str | None = None,
    own: Mapping[int, Sequence[Value]] = {},
) -> FilledSheet:
    """Returns the file with these columns on its right. `suffix` is one of `suffixes_for`.

    `own` has values for columns that the sheet has. There, None leaves a cell as it is.
    """
    reading = read_sheet(sheet)
    taken = list(reading.layout.top.cells) if reading.layout.has_header else []
    renamed: dict[str, Sequence[Value]] = {}
    for heading, values in columns.items():
        renamed[unused_heading(heading, [*taken, *renamed])] = values
    if sheet.is_workbook:
        return _filled_workbook(sheet, reading, renamed, own)
    own_suffix = _own_suffix(sheet)
    if own_suffix is None or suffix not in (own_suffix, None):
        return _as_new_csv(reading, renamed, own)
    original = _text_of(sheet)
    if own_suffix in JSON_SUFFIXES:
        return _encoded(_filled_json(original.text, reading, renamed, own), original, "utf_8")
    delimiter = _delimiter_of(sheet)
    usual_delimiter = "\t" if own_suffix == ".tsv" else ","
    table = DelimitedText(original.text, delimiter or usual_delimiter, is_one_column=not delimiter)
    cells = _cells(reading, renamed, table.free_places(len(renamed)), own)
    text = table.with_cells(cells) if cells else original.text
    return _encoded(text, original, "utf_8_sig")  # Excel misreads UTF-8 without the mark.


def _values_by_row(
    reading: SheetReading, columns: Mapping[Key, Sequence[Value]]
) -> Iterator[tuple[Row, dict[Key, Value]]]:
    """Pairs each row that is asked with its value in each of the columns."""
    for row, *values in zip(reading.asked, *columns.values(), strict=True):
        yield row, dict(zip(columns, values, strict=True))


def _cells(reading: SheetReading, columns: Columns, places: range, own: OwnColumns) -> Cells:
    """Returns the cells to write, where the new columns go at these places."""
    by_place = {**own, **dict(zip(places, columns.values(), strict=True))}
    cells = {row.number: values for row, values in _values_by_row(reading, by_place) if values}
    if reading.layout.has_header and columns:
        cells[reading.layout.top.number] = dict(zip(places, columns, strict=True))
    return cells


def _filled_workbook(
    sheet: Sheet, reading: SheetReading, columns: Columns, own: OwnColumns
) -> FilledSheet:
    # These are imported late, as openpyxl is slow to import.
    from files.editing.areas import Area
    from files.editing.workbook_cells import put_cells
    from files.editing.workbook_columns import show_columns, widen_filter, widen_table

    layout, worksheet = reading.layout, worksheet_of(sheet)
    header_row = layout.top.number if layout.has_header else None
    place = layout.places["prompt"][0]
    numbers = [row.number for row in chain(reading.asked, (row for row, _ in reading.passed_over))]
    questions = Area(range(header_row or min(numbers), max(numbers) + 1), range(place, place + 1))
    places = worksheet.free_places(questions, len(columns)) if columns else range(0)
    cells = _cells(reading, columns, places, own)
    if cells:
        put_cells(worksheet, cells, header_row, own)
    if not columns:
        return FilledSheet(worksheet.package.edited())
    show_columns(worksheet, places, cells)
    widen_filter(worksheet, questions, places[-1])
    headings = dict(enumerate(layout.top.cells[: places[0]])) if header_row else {}
    headings |= zip(places, columns, strict=True)
    notes = []
    for table in worksheet.tables:
        if table.area.overlaps(questions) and not widen_table(
            worksheet, table, headings, header_row
        ):
            notes.append(
                msg(
                    "The new columns could not join the table at {cells}. Sorting that table "
                    "would part its rows from their answers.",
                    cells=table.element.attributes["ref"],
                )
            )
    return FilledSheet(worksheet.package.edited(), notes)


def _filled_json(text: str, reading: SheetReading, columns: Columns, own: OwnColumns) -> str:
    # Several objects may share a line, and so a number. The first row is that of the keys.
    indexes = {id(row): index for index, row in enumerate(reading.rows[1:])}
    by_key = {reading.rows[0].cells[place]: values for place, values in own.items()}
    members = {
        indexes[id(row)]: {
            key: value for key, value in values.items() if value is not None or key in columns
        }
        for row, values in _values_by_row(reading, {**by_key, **columns})
    }
    return with_keys(text, members)


def _as_new_csv(reading: SheetReading, columns: Columns, own: OwnColumns) -> FilledSheet:
    """Returns the rows of a file that is no CSV file as one, with the values in it."""
    if reading.has_more_columns:
        raise UserError(
            "The sheet has more than {most} columns. Remove those that are not needed.",
            most=MAX_COLUMNS,
        )
    width = max(len(row.cells) for row in reading.rows)
    places = range(width, width + len(columns))
    by_place = {**own, **dict(zip(places, columns.values(), strict=True))}
    values_by_row = {id(row): values for row, values in _values_by_row(reading, by_place)}
    lines = []
    if not reading.layout.has_header and width == 1:
        lines.append([tr("Question"), *map(guarded, columns)])
    header = reading.layout.top.number if reading.layout.has_header else None
    for row in reading.rows:
        values = values_by_row.get(id(row), {})
        if row.number == header:  # In JSON, the first object may have the same number.
            values, header = dict(zip(places, columns, strict=True)), None
        line = [inert_if_it_runs(cell.rstrip("\n")) for cell in row.cells]
        line += [""] * (places.stop - len(line))
        for place, value in values.items():
            if value is not None:
                line[place] = guarded(value)
        lines.append(line)
    return FilledSheet(csv_of(lines))


def _encoded(text: str, original: FileText, fallback: str) -> FilledSheet:
    """Returns the text in its file's encoding or, if that lacks a character, in `fallback`."""
    name = codecs.lookup(original.encoding).name
    try:
        if name == "gb18030":  # Windows opens it as GBK, which has fewer characters.
            new_characters = "".join(set(text) - set(original.text))
            new_characters.encode("gbk")  # Only to raise if GBK lacks one.
        return FilledSheet(text.encode(name))
    except UnicodeEncodeError:
        note = msg(
            "It is written in UTF-8, as {encoding} lacks characters that the new cells have.",
            encoding=original.encoding,
        )
        content = text.removeprefix(BYTE_ORDER_MARK).encode(fallback)
        return FilledSheet(content, [] if name == "ascii" else [note])
