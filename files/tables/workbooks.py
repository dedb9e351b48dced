"""The rows of an XLSX file, with each cell as Excel shows it."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from common.errors import UserError
from common.i18n import msg
from common.units import MB, size_text
from files.questions.cases import HEADER_WITHIN, MAX_COLUMNS, BadRow, Row, limited
from files.questions.headers import find_header
from files.questions.layout import WhichSheet

MAX_UNPACKED = 60 * MB
LAST_ROW = 1_048_576  # Excel's.

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')

warnings.filterwarnings("ignore", module="openpyxl")  # Of styles and such, which are not read.


class _Formula(str):
    """A cell whose result is not read yet."""


def workbook_rows(content: bytes, columns: Mapping[str, str]) -> list[Row]:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise UserError(
                    "The workbook unpacks to over {most}. Copy the questions to a new one.",
                    most=size_text(MAX_UNPACKED),
                )
            with closing(load_workbook(io.BytesIO(content), read_only=True)) as book:
                sheet = _sheet(book, columns)
                rows = limited(_rows(sheet))
                # Read-only sheets do not give their merged cells.
                merged = _MERGED.findall(archive.read(sheet._worksheet_path))
        _fill_results(rows, content, sheet.title)
        _fill_merged(rows, merged)
    except UserError:
        raise
    except Exception as error:  # A damaged file fails in zipfile, the XML parser or openpyxl.
        raise UserError(
            "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV."
        ) from error
    return rows


def sheet_with_questions(content: bytes, columns: Mapping[str, str]) -> str:
    """Its name, in a workbook that has been read."""
    with closing(load_workbook(io.BytesIO(content), read_only=True)) as book:
        return str(_sheet(book, columns).title)


def _sheet(book: Any, columns: Mapping[str, str]) -> Any:
    """The one that is named, else the only one with a header, else the only one with anything."""
    names = [sheet.title for sheet in book.worksheets]
    if asked := columns.get("sheet", "").strip():
        for keys in ([name.strip().casefold() for name in names], range(1, len(names) + 1)):
            for key, sheet in zip(keys, book.worksheets, strict=True):
                if str(key) == asked.casefold():
                    return sheet
        raise WhichSheet(msg("There is no sheet “{name}”.", name=asked[:60]), names)
    shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    tops = {sheet.title: top for sheet in shown if (top := [*islice(_rows(sheet), HEADER_WITHIN)])}
    by_name = {field: name for field, name in columns.items() if field != "header"}
    likely = [name for name, top in tops.items() if find_header(top, by_name)] or list(tops)
    if len(likely) > 1:
        raise WhichSheet(msg("More than one sheet could have the questions."), list(tops))
    return book[(likely or names)[0]]


def _cells(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs write them wrong.
    previous = None
    for number, cells in enumerate(islice(sheet.iter_rows(max_col=MAX_COLUMNS), LAST_ROW), 1):
        if cells is not previous:  # Every row of a gap is one object.
            yield number, cells
        previous = cells


def _rows(sheet: Any) -> Iterator[Row]:
    for number, cells in _cells(sheet):
        if filled := [place for place, cell in enumerate(cells) if cell.value is not None]:
            texts = [_shown(cell) for cell in cells[: filled[-1] + 1]]
            if "".join(texts).strip():
                yield Row(number, texts)


def _fill_results(rows: list[Row], content: bytes, title: str) -> None:
    """openpyxl gives formulas or their results, and only both tell a missing result from none."""
    waiting = {row.number: row for row in rows if _Formula in map(type, row.cells)}
    if not waiting:
        return
    with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book:
        for number, cells in _cells(book[title]):
            texts = waiting[number].cells if number in waiting else []
            for place in (p for p, text in enumerate(texts) if isinstance(text, _Formula)):
                if cells[place].value is None and cells[place].data_type == "n":
                    fault = msg(
                        "The formula in {cell} has no saved result. "
                        "Open the file in Excel and save it, or make that cell text.",
                        cell=cells[place].coordinate,
                    )
                    raise BadRow(number, fault)
                texts[place] = _shown(cells[place])


def _fill_merged(rows: list[Row], ranges: list[bytes]) -> None:
    """A category that is merged down several rows belongs to each."""
    ends = {}
    for cells in ranges:
        left, top, _, bottom = (bound or 0 for bound in range_boundaries(cells.decode()))
        ends[top, left - 1] = bottom
    running: dict[int, tuple[int, str]] = {}
    for number, texts in rows:
        for place, (bottom, text) in running.items():
            if number <= bottom:
                texts.extend([""] * (place + 1 - len(texts)))
                texts[place] = text
        running |= {p: (ends[number, p], t) for p, t in enumerate(texts) if (number, p) in ends}


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case _ if cell.data_type == "f":
            return _Formula("=")
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(Decimal(f"{value:.15g}" if value % 1 else value), cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            text = str(value) if "s" in cell.number_format else str(value).removesuffix(":00")
            return text if "hh" in cell.number_format else text.removeprefix("0")
    return str(value).replace("_x000D_", "\r")


def _number(value: Decimal, number_format: str) -> str:
    """With the format's leading zeros, decimals and percent sign, and without its currency."""
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", number_format).partition(";")[0]
    digits = re.search(r"([#,]*0[0,]*)(?:\.(0*)(#*))?", bare)
    if not digits or re.search(r"[Ee][-+]|/|0[- ]+0", bare):
        return f"{value:f}"
    sign = "%" if "%" in bare else ""
    least, optional = len(digits[2] or ""), len(digits[3] or "")
    step = Decimal(10) ** -(least + optional)
    rounded = (abs(value) * (100 if sign else 1)).quantize(step, ROUND_HALF_UP, Context(prec=400))
    whole, _, decimals = format(rounded, ",f" if "," in digits[1] else "f").partition(".")
    decimals = decimals[:least] + decimals[least:].rstrip("0")
    shown = f"{whole.zfill(digits[1].count('0'))}.{decimals}".rstrip(".")
    return f"{'-' if value < 0 else ''}{shown}{sign}"
