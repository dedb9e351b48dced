"""The rows of an XLSX file, with each cell as Excel shows it."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from common.errors import UserError
from common.i18n import msg
from common.units import MB, size_text
from files.questions.cases import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    FormulaWithoutResult,
    Row,
    within_row_limit,
)
from files.questions.headers import find_header
from files.questions.layout import WhichSheet
from files.tables.cell_formats import as_excel_shows

MAX_UNPACKED = 60 * MB  # Without the cells that have only a style.
MAX_WITH_EMPTY_CELLS = 200 * MB  # Excel writes 85 MB for one column that is styled to its end.
LAST_ROW = 1_048_576  # Excel's.

_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')  # B2:B5, in a sheet's XML.
# A cell with only a style, and a row with no cells. A column may have a million of them.
_EMPTY_CELL = re.compile(rb'<(?:\w+:)?c r="[^<>]*+(?:(?<=/)>|></(?:\w+:)?c>)')
_EMPTY_ROW = re.compile(rb'<(?:\w+:)?row r="[^<>]*+(?:(?<=/)>|>\s*+</(?:\w+:)?row>)')
_PACKAGE_LINKS = "_rels/.rels"
# The type of the link to a file's main part. In the usual format it has another address.
_STRICT_MAIN_PART = b"http://purl.oclc.org/ooxml/officeDocument/relationships/officeDocument"

warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles, which are not read.


class _UnreadFormula(str):
    """Stands in a row for a formula, until its result has been read."""


def workbook_rows(content: bytes, flags: Mapping[str, str]) -> list[Row]:
    """Returns the rows of the sheet that has the questions."""
    try:
        content = _without_empty_cells(content)
        _refuse_strict_format(content)
        with _opened(content) as book, ZipFile(io.BytesIO(content)) as archive:
            sheet = _find_sheet(book, flags)
            rows = within_row_limit(_rows_of(sheet))
            # Read-only sheets do not give their merged cells.
            merged_ranges = _MERGED_RANGE.findall(archive.read(sheet._worksheet_path))
        _fill_in_formula_results(rows, content, sheet.title)
        _fill_in_merged_cells(rows, merged_ranges)
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in zipfile, the XML parser or openpyxl.
        raise UserError(
            "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV."
        ) from error
    return rows


def sheet_with_questions(content: bytes, flags: Mapping[str, str]) -> str:
    """Returns the name of the sheet that `workbook_rows` has read from this workbook."""
    with _opened(_without_empty_cells(content)) as book:
        return str(_find_sheet(book, flags).title)


def _without_empty_cells(content: bytes) -> bytes:
    """Returns a copy of the workbook to read. openpyxl is as slow on empty cells as on others."""
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as archive, ZipFile(copy, "w") as copied:
        if sum(part.file_size for part in archive.infolist()) > MAX_WITH_EMPTY_CELLS:
            raise _too_large()
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as part, copied.open(name, "w") as copied_part:
                # A cell that is cut by the end of a piece stays, which does no harm.
                while piece := part.read(MB):
                    if "/worksheets/" in name:
                        piece = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", piece))
                    copied_part.write(piece)
                    if copy.tell() > MAX_UNPACKED:
                        raise _too_large()
    return copy.getvalue()


def _refuse_strict_format(content: bytes) -> None:
    """Raises for a Strict Open XML workbook, in which openpyxl would find no sheets."""
    with ZipFile(io.BytesIO(content)) as archive:
        links = archive.read(_PACKAGE_LINKS) if _PACKAGE_LINKS in archive.namelist() else b""
    if _STRICT_MAIN_PART in links:
        raise UserError(
            "This workbook is saved as Strict Open XML, which cannot be read. "
            "In Excel, choose Save As, and then the type “Excel Workbook (.xlsx)”."
        )


def _too_large() -> UserError:
    return UserError(
        "The workbook unpacks to over {most}. Copy the questions to a new one.",
        most=size_text(MAX_UNPACKED),
    )


def _opened(content: bytes, with_results: bool = False) -> closing[Any]:
    """Opens a workbook, with its formulas or else with their saved results."""
    book: Any = load_workbook(
        io.BytesIO(content), read_only=True, data_only=with_results, rich_text=True
    )
    # openpyxl misses some formats of dates and invents others, so it is to leave all as numbers.
    book._date_formats = set()
    return closing(book)


def _find_sheet(book: Any, flags: Mapping[str, str]) -> Any:
    """Returns the named sheet, else the only one with a header, else the only one with rows."""
    name = flags.get("sheet", "").strip()
    if name:
        return _sheet_named(name, book)
    first_rows = {
        sheet.title: list(islice(_rows_of(sheet), HEADER_WITHIN))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    with_rows = [title for title, rows in first_rows.items() if rows]
    # The header's row number would find a header in every sheet, so it tells nothing.
    other_flags = {flag: value for flag, value in flags.items() if flag != "header"}
    with_header = [title for title in with_rows if find_header(first_rows[title], other_flags)]
    likely = with_header or with_rows
    if len(likely) > 1:
        raise WhichSheet(msg("More than one sheet could have the questions."), with_rows)
    return book[likely[0]] if likely else book.worksheets[0]


def _sheet_named(name: str, book: Any) -> Any:
    """Returns the sheet with that name, or else the one with that number, from 1."""
    for sheet in book.worksheets:
        if sheet.title.strip().casefold() == name.casefold():
            return sheet
    for number, sheet in enumerate(book.worksheets, 1):
        if str(number) == name:
            return sheet
    titles = [sheet.title for sheet in book.worksheets]
    raise WhichSheet(msg("There is no sheet “{name}”.", name=name[:60]), titles)


def _numbered_cells(sheet: Any) -> Iterator[tuple[int, Any]]:
    """Yields each row's number with openpyxl's cells, for the rows that have any."""
    sheet.reset_dimensions()  # Some programs write them wrong.
    for number, cells in enumerate(islice(sheet.iter_rows(), LAST_ROW), 1):
        if cells:
            yield number, cells


def _rows_of(sheet: Any) -> Iterator[Row]:
    """Yields the rows that are not empty, each up to its last filled cell."""
    for number, cells in _numbered_cells(sheet):
        has_more = any(cell.value is not None for cell in cells[MAX_COLUMNS:])
        texts = [_text_of(cell) for cell in cells[:MAX_COLUMNS]]
        while texts and not texts[-1] and not has_more:
            texts.pop()
        if has_more:
            texts.append("…")  # It stands for the further columns, so that the user can be told.
        if "".join(texts).strip():
            yield Row(number, texts)


def _text_of(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type == "f":
        return _UnreadFormula("=")
    return as_excel_shows(cell)


def _fill_in_formula_results(rows: list[Row], content: bytes, sheet_title: str) -> None:
    """Puts each formula's saved result into its row, or else a `FormulaWithoutResult`.

    openpyxl gives either formulas or their results, so this reads the sheet a second time. With
    results alone, a missing one would look like an empty cell.
    """
    with_formulas = {
        row.number: row
        for row in rows
        if any(isinstance(text, _UnreadFormula) for text in row.cells)
    }
    if not with_formulas:
        return
    with _opened(content, with_results=True) as book:
        for number, results in _numbered_cells(book[sheet_title]):
            if number not in with_formulas:
                continue
            texts = with_formulas[number].cells
            for place, text in enumerate(texts):
                if isinstance(text, _UnreadFormula):
                    texts[place] = _saved_result(results[place])


def _saved_result(cell: Any) -> str:
    # A formula whose result is an empty text has no value either, but its type is not "n".
    if cell.value is None and cell.data_type == "n":
        return FormulaWithoutResult(cell.coordinate)
    return _text_of(cell)


def _fill_in_merged_cells(rows: list[Row], merged_ranges: list[bytes]) -> None:
    """Copies a cell that is merged down several rows, such as a category, into each of them."""
    last_rows = {}  # By the row number and the place of each range's first cell.
    for merged_range in merged_ranges:
        left, top, _, bottom = (bound or 0 for bound in range_boundaries(merged_range.decode()))
        last_rows[top, left - 1] = bottom
    merged_above: dict[int, tuple[int, str]] = {}  # The last row and the text, by place.
    for number, texts in rows:
        for place, (last_row, text) in merged_above.items():
            if number <= last_row:
                texts.extend([""] * (place + 1 - len(texts)))
                texts[place] = text
        for place, text in enumerate(texts):
            if (number, place) in last_rows:
                merged_above[place] = (last_rows[number, place], text)
