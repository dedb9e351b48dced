"""Reading a spreadsheet's rows as questions that are to be answered in it."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from common.errors import UserError
from common.i18n import Message, msg
from files.questions.cases import HEADER_WITHIN, Row
from files.questions.headers import NAMES_BY_FIELD, NONE, field_of, starts_with_unknown_header
from files.questions.layout import Layout, WhichColumns
from files.questions.reading import Reading, read_cases
from files.questions.totals import is_totals_row
from files.user_files import ZIP
from scoring.case import Case

if TYPE_CHECKING:
    from files.editing.worksheets import Worksheet

# In a user's own sheet, a column called "system" or "A" holds anything but a part of a question.
_ONLY_THE_QUESTION = {field: NONE for field in NAMES_BY_FIELD if field != "prompt"}
# These keys in `Sheet.columns` say what was decided about the sheet, and not how to read it.
_TOTALS = "totals"  # The numbers of the rows that hold totals.
_PASSED_OVER = "passed_over"  # Among the other questions, the indexes of those that are not asked.
FILLING = "filling"  # What an assistant writes into which columns, as JSON.
_LONGEST_LABEL = 40  # Characters. A longer question is asked even if its row has a sum.
_LONGEST_NAME = 20  # Bytes, as a Chinese sentence has few characters and no spaces.
_ROWS_NAMED = 10


class Sheet(NamedTuple):
    """A user's spreadsheet, as the file that they gave."""

    name: str
    content: bytes
    columns: dict[str, str]  # What is known of its layout: the `flags` of `read_cases`.

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(ZIP)

    def with_flags(self, flags: Mapping[str, str]) -> "Sheet":
        return self._replace(columns={**self.columns, **flags})


class SheetReading(NamedTuple):
    layout: Layout
    rows: list[Row]  # All that are not empty, with the header.
    asked: list[Row]
    cases: list[Case]  # One for each row that is asked.
    remarks: list[Message]
    has_more_columns: bool  # Than those that were read.
    passed_over: list[tuple[Row, Case]]  # The questions that are not asked.


def read_sheet(sheet: Sheet) -> SheetReading:
    """Reads its rows as questions. No column but theirs is used, unless `columns` names it.

    Its cells may hold a `FormulaWithoutResult`.
    """
    reading = _read(sheet.name, sheet.content, tuple(flags_for(sheet).items()))
    if not reading.layout:
        raise UserError("This file is no table. Save its rows as XLSX or CSV.")
    totals = sheet.columns.get(_TOTALS, "").split()
    kept = [index for index, row in enumerate(reading.asked) if str(row.number) not in totals]
    left = {kept[int(index)] for index in sheet.columns.get(_PASSED_OVER, "").split()}
    kept = [index for index in kept if index not in left]
    layout, remarks = reading.layout, list(reading.remarks)
    has_known_name = field_of(layout.name_of("prompt")) or FILLING in sheet.columns
    if layout.has_header and len(layout.filled) == 1 and not has_known_name:
        remarks.append(
            msg(
                "Row {row} is taken as the header. If it is a question, put a header above it.",
                row=layout.top.number,
            )
        )
    if totals:
        numbers = ", ".join(totals[:_ROWS_NAMED]) + (", …" if len(totals) > _ROWS_NAMED else "")
        remarks.append(msg("Rows with totals, which are not asked: {rows}.", rows=numbers))
    return SheetReading(
        layout,
        list(reading.rows),
        [reading.asked[index] for index in kept],
        [reading[index] for index in kept],
        remarks,
        reading.has_more_columns,
        [(reading.asked[index], reading[index]) for index in sorted(left)],
    )


def passing_over(sheet: Sheet, indexes: Iterable[int]) -> Sheet:
    """Notes that the questions at these indexes are not asked. Its totals must be settled."""
    passed_over = {_PASSED_OVER: " ".join(map(str, indexes))}
    return sheet.with_flags({_TOTALS: sheet.columns.get(_TOTALS, "")} | passed_over)


def taken_places(sheet: Sheet, places: Iterable[int]) -> list[set[int]]:
    """Returns for each row that is asked at which of these places it has something."""
    places, rows = set(places), read_sheet(sheet).asked
    taken = [{place for place in places if row.cell(place)} for row in rows]
    if sheet.is_workbook and places and rows:
        unseen = worksheet_of(sheet).taken_places(
            range(rows[0].number, rows[-1].number + 1), places
        )
        for row, its_places in zip(rows, taken, strict=True):
            its_places |= unseen.get(row.number, set())
    return taken


def flags_for(sheet: Sheet) -> dict[str, str]:
    """Returns the `flags` with which the sheet is read."""
    flags = _ONLY_THE_QUESTION | sheet.columns
    return {
        name: flags[name] for name in sorted(flags) if name not in (_TOTALS, _PASSED_OVER, FILLING)
    }


@lru_cache(maxsize=3)  # A page asks at each redraw.
def _read(name: str, content: bytes, flags: tuple[tuple[str, str], ...]) -> Reading:
    return read_cases(name, content, dict(flags), check_formulas=False)


def worksheet_of(sheet: Sheet) -> "Worksheet":
    """Opens the worksheet that has a workbook's questions."""
    from files.editing.worksheets import Worksheet  # Imported late, as openpyxl is slow to import.

    title = _title(sheet.content, tuple(flags_for(sheet).items()))
    try:
        return Worksheet(sheet.content, title)
    except (LookupError, ValueError, StopIteration) as error:  # Reading needs fewer of its parts.
        raise UserError(
            "This is not an XLSX workbook, or it is damaged. Save it again as XLSX or CSV."
        ) from error


@lru_cache(maxsize=3)
def _title(content: bytes, flags: tuple[tuple[str, str], ...]) -> str:
    from files.tables.workbooks import sheet_with_questions

    return sheet_with_questions(content, dict(flags))


def with_header(sheet: Sheet) -> Sheet:
    """Finds a header whose names do not give it away.

    That is the first row of a workbook's table or filter, or a short name above a single column.
    """
    is_table = sheet.is_workbook or sheet.name.lower().endswith(".csv")
    if not is_table or "header" in sheet.columns:
        return sheet
    try:
        reading = read_sheet(sheet)
        layout, rows = reading.layout, reading.asked
    except WhichColumns as unclear:
        layout, rows = unclear.layout, []
    if layout.has_header:
        return sheet
    number = worksheet_of(sheet).header_row() if sheet.is_workbook else None
    if number is None and _starts_with_a_name(rows):
        number = rows[0].number
    if number is None or number < layout.top.number:
        return sheet
    return sheet.with_flags({"header": str(number)})


def _starts_with_a_name(rows: list[Row]) -> bool:
    if not starts_with_unknown_header(rows[:HEADER_WITHIN]):
        return False
    return len("".join(rows[0].cells).strip().encode()) <= _LONGEST_NAME


def without_totals(sheet: Sheet) -> Sheet:
    """Notes the rows that hold totals, so that they are not asked.

    They are stored with the sheet, so its answers find their rows however later releases judge.
    """
    if _TOTALS in sheet.columns:
        return sheet
    reading = read_sheet(sheet)
    totals = {row.number for row in reading.asked if is_totals_row(row)}
    if sheet.is_workbook:
        totals |= _totals_in_workbook(worksheet_of(sheet), reading)
    numbers = [str(row.number) for row in reading.asked if row.number in totals]
    if not 0 < len(numbers) < len(reading.asked):
        return sheet
    return sheet.with_flags({_TOTALS: " ".join(numbers)})


def _totals_in_workbook(worksheet: "Worksheet", reading: SheetReading) -> set[int]:
    """Returns a table's own totals row, and the rows that have a short label and a sum."""
    from files.editing.areas import Area

    layout, place = reading.layout, reading.layout.places["prompt"][0]
    totals = {table.totals_row for table in worksheet.tables if place in table.area.places}
    # A sum beyond an empty column belongs to something beside the questions.
    gaps = [other for other, cell in enumerate(layout.top.cells) if not cell.strip()]
    end = min((gap for gap in gaps if gap > place), default=len(layout.top.cells))
    start = max((gap + 1 for gap in gaps if gap < place), default=0)
    rows = range(reading.asked[0].number, reading.asked[-1].number + 1)
    labelled = {row.number for row in reading.asked if len(row.cell(place)) <= _LONGEST_LABEL}
    with_sums = worksheet.rows_with_sums(Area(rows, range(start, end)))
    return set(filter(None, totals)) | (labelled & with_sums)
