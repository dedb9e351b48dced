"""Which column of a table holds what, or else the question to ask."""

import re
from collections.abc import Iterable, Mapping, Sequence

from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.questions import checks
from compare.questions.cases import HEADER_WITHIN, Row
from compare.questions.choices import LETTERS
from compare.questions.headers import FIELDS, NAMES, NONE, key_of, meaning_of, place_of

FLAGS = {
    "prompt": "--prompt-column",
    "expected": "--expected-column",
    "check": "--check-column",
    "system_prompt": "--system-column",
    "category": "--category-column",
    "sheet": "--sheet",
    "header": "--header-row",
}


class Ambiguous(UserError):
    """The command names the flag, while the page asks."""

    def __init__(self, cause: Message, remedy: Message) -> None:
        super().__init__(joined(cause, remedy))
        self.cause = cause


class WhichSheet(Ambiguous):
    def __init__(self, cause: Message, sheets: Sequence[str]) -> None:
        super().__init__(cause, msg("Name one with --sheet: {names}.", names=_listed(sheets)))
        self.sheets = sheets


class WhichColumns(Ambiguous):
    """`top` is the header, or else the first row."""

    def __init__(
        self, cause: Message, field: str, top: Row, has_header: bool, guess: Mapping[str, int]
    ) -> None:
        remedy = msg(
            "Name it with {flag}: by its header, by its number where there is no header, "
            "or as none. Row {row} has: {names}.",
            flag=FLAGS[field],
            row=top.number,
            names=_listed(top.cells),
        )
        super().__init__(cause, remedy)
        self.top, self.has_header, self.guess = top, has_header, dict(guess)


def title_of(field: str) -> Message:
    return {
        "prompt": msg("Question"),
        "expected": msg("Expected answer"),
        "check": msg("Check"),
        "system_prompt": msg("System prompt"),
        "category": msg("Category"),
    }[field]


def find_columns(
    header: Row | None, body: Sequence[Row], columns: Mapping[str, str]
) -> dict[str, int]:
    """The place of each field, and of options under their letters."""
    filled = {place for row in body for place, cell in enumerate(row.cells) if cell.strip()}
    names = header.cells if header else []
    # Any title above a header that was not recognised is narrower than that header.
    top = header or max(body[:HEADER_WITHIN], key=lambda row: min(2, sum(map(bool, row.cells))))
    top = Row(top.number, top.cells + [""] * (max(filled, default=0) + 1 - len(top.cells)))
    asked = {field: columns[field].strip() for field in FIELDS if field in columns}
    found = _lettered_options(names)
    for field, name in asked.items():
        if (place := _named(name, field, names, top)) is not None:
            if twice := [other for other in FIELDS if found.get(other) == place]:
                one, other = title_of(twice[0]), title_of(field)
                cause = msg(
                    "One column cannot be both “{one}” and “{other}”.", one=one, other=other
                )
                raise WhichColumns(cause, field, top, bool(header), {})
            found[field] = place
    free = {p: meaning_of(name) for p, name in enumerate(names) if p not in found.values()}
    for place, meaning in free.items():
        if meaning == ("category", 1) and _holds_checks(body, place):  # Headed "type".
            free[place] = ("check", 1)
    doubled = []
    for field in (field for field in NAMES if field not in (*asked, "aside")):
        first, second = ([p for p in free if free[p] == (field, rank)] for rank in (0, 1))
        if places := [p for p in first if p in filled] or first or second:
            found[field] = places[0]
            doubled += [field] if len(places) > 1 and field in FIELDS else []
    unknown = {p for p in filled - {*found.values()} if not free.get(p) and _is_named(names, p)}
    if not header and not asked and len(filled) == 1:
        return {"prompt": min(filled)}
    if "prompt" not in found:
        unclear = msg("It is not clear which column has the questions.")
        raise WhichColumns(unclear, "prompt", top, bool(header), found)
    if doubled:
        cause = msg("More than one column could be “{field}”.", field=title_of(doubled[0]))
        raise WhichColumns(cause, doubled[0], top, bool(header), found)
    if unknown and "expected" not in (*found, *asked) and "prompt" not in asked:
        cause = msg("It is not clear whether a column has the expected answers.")
        raise WhichColumns(cause, "expected", top, bool(header), found | {"expected": min(unknown)})
    return found


def _is_named(names: Sequence[str], place: int) -> bool:
    """Left of the header's names there are only row numbers."""
    return any(map(key_of, names[: place + 1]))


def _named(name: str, field: str, names: Sequence[str], top: Row) -> int | None:
    same = [place for place, cell in enumerate(names) if key_of(cell) == key_of(name) != ""]
    if len(same) == 1:
        return same[0]
    if name.casefold() in (NONE, ""):
        return None
    if not same and 0 < place_of(name) <= len(top.cells):
        return place_of(name) - 1
    unclear = msg("“{name}” does not name one column.", name=name[:60])
    raise WhichColumns(unclear, field, top, bool(names), {})


def _lettered_options(names: Sequence[str]) -> dict[str, int]:
    keys = [re.sub("option|choice|选项", "", key_of(name)).upper() for name in names]
    found = {letter: keys.index(letter) for letter in LETTERS if letter in keys}
    return found if {"A", "B"} <= found.keys() else {}


def _holds_checks(body: Sequence[Row], place: int) -> bool:
    cells = {cell for row in body for cell in row.cells[place : place + 1] if cell.strip()}
    return all(map(checks.standard_form, cells))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{" ".join(name.split())[:30]}"' for name in list(names)[:12])
