"""A spreadsheet's rows as the open questions of a task."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from assistants.task import Task
from files.questions.cases import require_formula_results
from files.questions.headers import field_of, key_of
from files.questions.layout import WhichColumns
from files.questions.templates import names_in
from files.sheets import Sheet, read_sheet, with_header, without_totals
from scoring.case import Case
from scoring.structures import parsed, texts

_CASES_COMPARED = 100
_BY_ITS_NAME = "auto"  # As a flag's value, this lets the header say which column has a field.


def columns_named_by(task: Task) -> list[str]:
    """Returns the names in the placeholders of the task's instructions."""
    return [name for wording in task.wordings for name in names_in(wording.instructions)]


def prepared(sheet: Sheet, task: Task) -> Sheet:
    """Settles which column and rows of the sheet are asked, or raises `Ambiguous`."""
    flags, named = tuple(sheet.columns.items()), tuple(columns_named_by(task))
    return _prepared(sheet.name, sheet.content, flags, named)


@lru_cache(maxsize=4)  # A page asks at each redraw, and a workbook would be unpacked each time.
def _prepared(
    name: str, content: bytes, flags: tuple[tuple[str, str], ...], named: tuple[str, ...]
) -> Sheet:
    sheet = with_header(Sheet(name, content, dict(flags)))
    return without_totals(_with_question_column(sheet, named))


def _with_question_column(sheet: Sheet, named: Sequence[str]) -> Sheet:
    """Lets the instructions say which column has the questions.

    It is one that they name and that is headed like a question. If the header gives no other,
    it is the last one that they name.
    """
    if "prompt" in sheet.columns:
        return sheet
    candidates = [name for name in named if field_of(name) == "prompt"]
    try:
        layout = read_sheet(sheet).layout
        if not layout.has_header:
            candidates = candidates or list(named)
        elif key_of(layout.name_of("prompt")) in map(key_of, candidates):
            return sheet
    except WhichColumns:
        candidates = candidates or list(named)
    for name in reversed(candidates):
        with suppress(WhichColumns):
            if read_sheet(sheet.with_flags({"prompt": name})).layout.has_header:
                return sheet.with_flags({"prompt": name})
    return sheet


def read_as_scored(sheet: Sheet, scored: Sequence[Case]) -> Sheet:
    """Lets the sheet give those further parts of a question that the scored questions had."""
    layout, flags = read_sheet(sheet).layout, {}
    unused = {key_of(layout.name_at(place)) for place in layout.unused}
    for case in scored[:_CASES_COMPARED]:
        for name, cell in case.cells:
            if not cell or key_of(name) not in unused:
                continue
            first_text, *_ = texts(parsed(cell)) or [cell]
            if cell == case.system_prompt:
                flags["system_prompt"] = name
            elif case.prompt.startswith(f"{first_text}\n\n") or f"\n\n{cell}" in case.prompt:
                flags["passage"] = name
            elif field_of(name) == "options" or f"\nA. {cell}" in case.prompt:
                flags["options"] = _BY_ITS_NAME
        if case.earlier_turns:
            flags["earlier_turns"] = _BY_ITS_NAME
    return sheet.with_flags(flags)


def questions_in(sheet: Sheet, task: Task) -> tuple[Case, ...]:
    """Returns the rows as questions, each with no other cells than those that the task reads."""
    reading = read_sheet(sheet)
    layout, named = reading.layout, set(map(key_of, columns_named_by(task)))
    headers = enumerate(map(layout.name_at, range(len(layout.top.cells))))
    names_by_place = {place: name for place, name in headers if name and key_of(name) in named}
    places_read = set(names_by_place).union(*layout.places.values())
    require_formula_results(reading.asked, places_read)
    names = list(names_by_place.values())
    if named - set(map(key_of, names)) - {"question", "prompt"}:
        return tuple(reading.cases)  # With all their cells, which the error will then offer.
    cases = []
    for case in reading.cases:
        # A case has no cell for a column that is empty throughout, or for the question alone.
        cells = {layout.name_of("prompt"): None} | dict(reversed(case.cells))
        cases.append(replace(case, cells=tuple((name, cells.get(name, "")) for name in names)))
    return tuple(cases)
