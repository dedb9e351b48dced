"""Finding columns by the headers that they had in another sheet, however they were typed again."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from common.errors import UserError
from files.questions.cases import HEADER_WITHIN, MAX_COLUMNS, Row
from files.questions.headers import EXPECTED_FIELD, key_of
from files.questions.reading import table_rows
from files.sheets import Sheet, flags_for

_REMARK_START = re.compile(r"[(（\[【/\n]")  # As in "Team (fill in)" or "Team/团队".
_LONGEST_NAME = 200  # Characters.
_SHORTEST_WITH_A_SLIP = 8  # In a shorter name, one letter often makes another word.
_LEAST_LIKENESS = 0.9  # About one slip in ten letters.


def _is_identical(name: str, header: str) -> bool:
    return name.strip() == header


def _has_same_letters(name: str, header: str) -> bool:
    return key_of(name) == key_of(header) != ""


def _differs_by_a_remark(name: str, header: str) -> bool:
    """Only one of the two may have it, as "Price (USD)" is not "Price (EUR)"."""
    without_remark, other = _REMARK_START.split(name)[0], _REMARK_START.split(header)[0]
    prefixed = EXPECTED_FIELD.fullmatch(header)  # The field "order" came from "expected order".
    other = prefixed["field"] if prefixed else other
    return _has_same_letters(without_remark, header) or _has_same_letters(name, other)


def _differs_by_a_plural(name: str, header: str) -> bool:
    shorter, longer = sorted((key_of(name), key_of(header)), key=len)
    plurals = (f"{shorter}s", f"{shorter}es", f"{shorter.removesuffix('y')}ies")
    return len(shorter) > 2 and longer in plurals


def _differs_by_a_slip(name: str, header: str) -> bool:
    """A slip is inside the name, as "Subcategory" and "Address B" are other columns."""
    first, second = key_of(name), key_of(header)
    return (
        min(len(first), len(second)) >= _SHORTEST_WITH_A_SLIP
        and (first[0], first[-1]) == (second[0], second[-1])
        and re.findall(r"\d+", first) == re.findall(r"\d+", second)
        and SequenceMatcher(None, first, second).ratio() >= _LEAST_LIKENESS
    )


_SUREST_FIRST: Sequence[Callable[[str, str], bool]] = (
    _is_identical,
    _has_same_letters,
    _differs_by_a_remark,
    _differs_by_a_plural,
    _differs_by_a_slip,
)


def _candidates(names: Sequence[str], header: Row) -> dict[str, list[int]]:
    """Returns the places of the likeliest columns for each name that has any."""
    free = {
        place: header.cell(place)
        for place in range(min(len(header.cells), MAX_COLUMNS))
        if 0 < len(header.cell(place)) < _LONGEST_NAME
    }
    found: dict[str, list[int]] = {}
    for is_match in _SUREST_FIRST:
        for name in names:
            places = [] if name in found else [at for at in free if is_match(name, free[at])]
            if places:
                found[name] = places
                free = {at: cell for at, cell in free.items() if at not in places}
    return found


def places_of(names: Sequence[str], header: Row) -> dict[str, int]:
    """Returns the place of each name that the header has, or raises if two columns could be it."""
    found = _candidates(names, header)
    for name, places in found.items():
        if len(places) > 1:
            raise UserError(
                "The columns {first} and {second} could both be “{name}”. Rename one of them.",
                first=places[0] + 1,
                second=places[1] + 1,
                name=name,
            )
    return {name: places[0] for name, places in found.items()}


def header_with(names: Sequence[str], sheet: Sheet) -> Row | None:
    """Returns the header that the user named, or else the first row with most of these names."""
    flags = flags_for(sheet)
    if names:  # The first name helps to tell a workbook's sheets, and a text's delimiter.
        flags = {"prompt": names[0]} | flags
    rows = table_rows(sheet.name, sheet.content, flags)
    if "header" in flags:
        return next((row for row in rows if str(row.number) == flags["header"].strip()), None)
    keys = set(map(key_of, names))

    def likeness(row: Row) -> tuple[int, bool, int]:  # A title above it may have a name too.
        alike = keys.intersection(key_of(cell[:_LONGEST_NAME]) for cell in row.cells)
        return len(_candidates(names, row)), row.has_several_cells, len(alike)

    likeliest = max(rows[:HEADER_WITHIN], key=likeness, default=None)
    return likeliest if likeliest and _candidates(names, likeliest) else None
