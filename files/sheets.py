"""Reading a spreadsheet's rows as questions, and writing the same file with more columns."""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import count
from pathlib import PurePath
from typing import NamedTuple

from common.errors import UserError
from files.questions.cases import MAX_COLUMNS
from files.questions.headers import NONE
from files.questions.reading import Reading, decoded_text, read_cases
from files.tables.text_files import delimiter_in
from files.tables.writing import csv_of, inert, put_text
from files.user_files import ZIP

_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
CellsByRow = Mapping[int, Sequence[str]]  # By the row's number in the file.


class Sheet(NamedTuple):
    """A user's spreadsheet, as the file that they gave."""

    name: str
    content: bytes
    columns: dict[str, str]  # What the user said of its layout: the `flags` of `read_cases`.


def read_sheet(sheet: Sheet) -> Reading:
    """Reads its rows as questions. No column is taken for the expected answers."""
    return _read(sheet.name, sheet.content, tuple(sheet.columns.items()))


@lru_cache(maxsize=2)  # A page asks at each redraw.
def _read(name: str, content: bytes, flags: tuple[tuple[str, str], ...]) -> Reading:
    reading = read_cases(name, content, dict(flags) | {"expected": NONE, "check": NONE})
    if not reading.layout:
        raise UserError("This file is no table. Save its rows as XLSX or CSV.")
    if any(len(row.cells) >= MAX_COLUMNS for row in reading.rows):
        raise UserError(
            "The sheet has {most} columns or more. Remove those that are not needed.",
            most=MAX_COLUMNS,
        )
    return reading


def suffix_for(sheet: Sheet) -> str:
    """Returns the suffix of the file that `with_columns` makes."""
    if sheet.content.startswith(ZIP):
        return ".xlsx"
    return ".tsv" if sheet.name.lower().endswith(".tsv") else ".csv"


def unused_heading(heading: str, taken: Collection[str]) -> str:
    """Returns the heading, with a number after it if it is taken."""
    if heading not in taken:
        return heading
    numbered = (f"{heading} ({number})" for number in count(2))
    return next(candidate for candidate in numbered if candidate not in taken)


def with_columns(sheet: Sheet, columns: Mapping[str, Sequence[str]]) -> bytes:
    """Returns the file with these columns on its right. Each has a cell for each question."""
    reading = read_sheet(sheet)
    new_rows = zip(*columns.values(), strict=True)
    new_cells: dict[int, Sequence[str]] = dict(zip(reading.numbers, new_rows, strict=True))
    if reading.layout and reading.layout.has_header:
        header = reading.layout.top
        new_cells[header.number] = [unused_heading(heading, header.cells) for heading in columns]
    if suffix_for(sheet) == ".xlsx":
        return _extended_workbook(sheet, reading, new_cells)
    return _extended_text(sheet, reading, new_cells)


def _extended_workbook(sheet: Sheet, reading: Reading, new_cells: CellsByRow) -> bytes:
    from openpyxl import load_workbook  # Imported late, as that is slow.

    from files.tables.workbooks import sheet_with_questions

    book = load_workbook(io.BytesIO(sheet.content), rich_text=True)
    worksheet = book[sheet_with_questions(sheet.content, sheet.columns | {"expected": NONE})]
    first_row = min(new_cells)
    widths = [len(row.cells) for row in reading.rows]
    widths += [span.max_col for span in worksheet.merged_cells.ranges if span.max_row >= first_row]
    first_free_column = max(widths) + 1
    for row_number, texts in new_cells.items():
        for column, text in enumerate(texts, first_free_column):
            put_text(worksheet.cell(row_number, column), text)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _extended_text(sheet: Sheet, reading: Reading, new_cells: CellsByRow) -> bytes:
    suffix = PurePath(sheet.name).suffix.lower()
    is_table = suffix in (".csv", ".tsv")  # Others, such as plain lines, become a CSV file.
    width = max(len(row.cells) for row in reading.rows)
    rows: list[list[str]] = []
    for row in reading.rows:
        while is_table and len(rows) < row.number - 1:  # Empty rows stay where they were.
            rows.append([])
        cells = [cell.rstrip("\n") for cell in row.cells]
        cells += [""] * (width - len(cells))
        cells += new_cells.get(row.number, ())
        rows.append([cell if _NUMBER.fullmatch(cell) else str(inert(cell)) for cell in cells])
    delimiter = None
    if is_table:
        delimiter = delimiter_in(suffix, decoded_text(suffix, sheet.content), sheet.columns)
    return csv_of(rows, delimiter or ("\t" if suffix == ".tsv" else ","))
