"""Which of a sheet's columns an assistant reads and fills, and which of its rows it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from pydantic import TypeAdapter

from assistants.columns import Columns
from assistants.filling.answer_shape import AnswerShape, shape_of
from assistants.sheets import read_as_scored
from common.errors import UserError
from common.i18n import Message, msg
from files.questions.cases import Row, require_formula_results
from files.questions.headers import field_of, key_of
from files.questions.layout import WhichColumns
from files.questions.reading import MORE_COLUMNS
from files.sheet_headers import header_with, places_of
from files.sheets import (
    FILLING,
    Sheet,
    passing_over,
    read_sheet,
    taken_places,
    with_header,
    without_totals,
)
from scoring.case import Case

CHECK_THIS = "Check this"  # It is the same in every language, as scripts look for it.
# What a person may type under that header to say that a row is right. "Yes" could mean either.
_CONFIRMATIONS = {
    "ok",
    "okay",
    "correct",
    "right",
    "confirmed",
    "checked",
    "对",
    "正确",
    "确认",
    "已确认",
}
_TICKS = ("✓", "✔", "√", "✅", "☑")
_ROWS_COMPARED = 100


class NothingToFill(UserError):
    """Every row of a sheet has its answers. `sheet` is ready to be written as it is."""

    def __init__(self, sheet: Sheet, plan: "Plan") -> None:
        super().__init__(
            msg("Every row has its answer already. Empty the cells that are to be filled.")
        )
        self.sheet, self.plan = sheet, plan


@dataclass(frozen=True)
class Plan:
    """It is stored with its sheet, which can so be written whatever becomes of the assistant."""

    read: tuple[str, ...]  # The assistant's headers, with the question's first.
    shape: AnswerShape
    places: dict[str, int]  # By the assistant's headers, of the columns that the sheet has.
    assistant: str = ""  # Its name, if it has one.
    version: int = 0
    # The header of the sheet's column for all the fields as one JSON object, if it has one.
    object_header: str = ""

    @classmethod
    def of(cls, sheet: Sheet) -> "Plan | None":
        """Returns the sheet's plan. One that a model answers in new columns has none."""
        stored = sheet.columns.get(FILLING)
        return _PLAN_JSON.validate_json(stored) if stored else None

    def kept_in(self, sheet: Sheet) -> Sheet:
        return sheet.with_flags({FILLING: _PLAN_JSON.dump_json(self).decode()})

    @property
    def written(self) -> list[str]:
        return [column.header for column in self.shape]

    @property
    def own_places(self) -> dict[str, int]:
        """The places of those columns to write in that the sheet has, by their headers."""
        headers = (*self.written, CHECK_THIS, *filter(None, [self.object_header]))
        return {header: self.places[header] for header in headers if header in self.places}

    def cell(self, row: Row, header: str) -> str:
        """Returns what the row has in one of the assistant's columns, which the sheet may lack."""
        return row.cell(self.places[header]) if header in self.places else ""

    def case_of(self, row: Row, case: Case) -> Case:
        """Returns the case with only the cells that are read, under the assistant's headers."""
        question, *others = self.read
        cells = ((question, None), *((header, self.cell(row, header)) for header in others))
        return replace(case, cells=cells)


_PLAN_JSON = TypeAdapter(Plan)


def is_confirmation(cell: str) -> bool:
    return key_of(cell) in _CONFIRMATIONS or cell.startswith(_TICKS)


def located(sheet: Sheet, columns: Columns, rows: Sequence[Case]) -> tuple[Sheet, Plan]:
    """Finds the assistant's columns, or raises `Ambiguous`. `rows` are its labelled ones."""
    flags, shape = tuple(sheet.columns.items()), shape_of(columns, rows)
    return _located(sheet.name, sheet.content, flags, columns, shape, tuple(rows[:_ROWS_COMPARED]))


@lru_cache(maxsize=4)  # A page asks at each redraw, and a workbook would be unpacked each time.
def _located(
    name: str,
    content: bytes,
    flags: tuple[tuple[str, str], ...],
    columns: Columns,
    shape: AnswerShape,
    rows: tuple[Case, ...],
) -> tuple[Sheet, Plan]:
    sheet, (question, *others) = Sheet(name, content, dict(flags)), columns.read
    headers = [*columns.read, *(column.header for column in shape), CHECK_THIS]
    header = header_with(headers, sheet)
    sought = headers[1:] if "prompt" in sheet.columns else headers[:]
    has_one_object = bool(columns.fields and columns.answer and columns.answer not in headers)
    if has_one_object:
        sought.append(columns.answer)
    places = places_of(sought, header) if header else {}
    if columns.passage and "passage" in sheet.columns:  # The user has named its column.
        others.remove(columns.passage)
    for missing in (other for other in others if other not in places):
        raise UserError(
            "The sheet has no column “{name}”, which the assistant reads. Add it, or give one "
            "that header.",
            name=missing,
        )
    if header:
        named = {"prompt": question, "passage": columns.passage}
        found = {flag: _flag_for(places[of], header) for flag, of in named.items() if of in places}
        sheet = sheet.with_flags({"header": str(header.number)} | found | sheet.columns)
    sheet = _with_question(with_header(sheet), places)
    sheet = without_totals(read_as_scored(sheet, rows).with_flags(sheet.columns))
    reading = read_sheet(sheet)
    if reading.has_more_columns and not places.keys() >= set(headers[1:]):
        raise UserError(MORE_COLUMNS)  # A column that is added could not be found again.
    places[question] = reading.layout.places["prompt"][0]
    if columns.passage:
        places[columns.passage] = reading.layout.places.get("passage", [places[question]])[0]
    object_header = columns.answer if has_one_object and columns.answer in places else ""
    return sheet, Plan(columns.read, shape, places, object_header=object_header)


def _flag_for(place: int, header: Row) -> str:
    """Names a column by its header, which also tells a workbook's sheets apart, or by number."""
    keys = list(map(key_of, header.cells))
    return header.cell(place) if keys[place] and keys.count(keys[place]) == 1 else str(place + 1)


def _with_question(sheet: Sheet, places: dict[str, int]) -> Sheet:
    """Finds the questions where their header is new: by its name, or as the only other column."""
    is_named = "prompt" in sheet.columns
    try:
        layout = read_sheet(sheet).layout
    except WhichColumns as unclear:
        if is_named or unclear.field != "prompt":
            raise
        layout = unclear.layout
    place = layout.places.get("prompt", [None])[0]
    asides = {other for other in layout.filled if field_of(layout.name_at(other)) == "aside"}
    unknown = layout.filled - asides - set(places.values())
    if is_named or place in unknown:
        return sheet
    if len(unknown) != 1:
        raise WhichColumns(msg("It is not clear which column has the questions."), "prompt", layout)
    return sheet.with_flags({"prompt": _flag_for(unknown.pop(), layout.top)})


def planned(sheet: Sheet, plan: Plan) -> Sheet:
    """Returns the sheet with its plan, and passes over the rows that have nothing to fill.

    A row that a person has confirmed is passed over too, as its empty cells are meant to be.
    """
    if plan.places[plan.read[0]] in plan.own_places.values():
        raise UserError("The questions cannot be in a column that is to be filled. Pick another.")
    rows, passed_over = read_sheet(sheet).asked, []
    for index, (row, taken) in enumerate(zip(rows, taken_columns(sheet, plan), strict=True)):
        answers = taken - {CHECK_THIS}
        is_confirmed = answers and is_confirmation(plan.cell(row, CHECK_THIS))
        if is_confirmed or plan.object_header in answers or len(answers) == len(plan.shape):
            passed_over.append(index)
    sheet = plan.kept_in(passing_over(sheet, passed_over))
    if len(passed_over) == len(rows):
        raise NothingToFill(sheet, plan)
    return sheet


def taken_columns(sheet: Sheet, plan: Plan) -> list[set[str]]:
    """Returns for each row that is asked under which of the written headers it has something."""
    own = {place: header for header, place in plan.own_places.items()}
    return [{own[place] for place in places} for places in taken_places(sheet, own)]


def questions_in(sheet: Sheet, plan: Plan) -> tuple[Case, ...]:
    """Returns the rows that are asked."""
    reading = read_sheet(sheet)
    places_read = {plan.places[header] for header in plan.read}
    require_formula_results(reading.asked, places_read.union(*reading.layout.places.values()))
    return tuple(map(plan.case_of, reading.asked, reading.cases))


def notes_on(sheet: Sheet) -> list[Message]:
    """Says how the sheet was read, what is filled and added, and how many rows are left alone."""
    reading, plan = read_sheet(sheet), Plan.of(sheet)
    notes = list(reading.remarks)
    if plan is None:
        return notes
    for header, place in plan.places.items():
        own = reading.layout.name_at(place)
        if own and key_of(own) != key_of(header):
            notes.append(msg("The column “{own}” is taken as “{name}”.", own=own, name=header))
    added = [header for header in (*plan.written, CHECK_THIS) if header not in plan.places]
    if added:
        notes.append(msg("Columns that are added: {names}.", names=", ".join(added)))
    if reading.passed_over:
        count = len(reading.passed_over)
        notes.append(msg("Rows with nothing to fill, which are not asked: {count}.", count=count))
    return notes
