"""Finding a table's layout, from its header, its cells and what the user has said."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile
from string import ascii_lowercase

from common.i18n import msg
from files.questions import promptfoo
from files.questions.answer_cells import ALTERNATIVES
from files.questions.cases import HEADER_WITHIN, Row
from files.questions.headers import (
    EXPECTED_FIELD,
    FIELDS,
    NAMES,
    NONE,
    is_multiple_choice,
    is_unknown_header,
    key_of,
    meaning_of,
    place_of,
)
from files.questions.layout import Layout, WhichColumns, title_of
from scoring.check_names import standard_form

_TASK = ("instruction", "指令", "input", "输入")
_TEXT = ("text", "content", "内容")  # The question, where nothing else is.
_OPTION = re.compile(
    r"(?:option|choice|opt?|选项)?([a-z])(?:选项)?|(?:option|choice|opt|ending|选项)(\d+)"
)


def find_columns(header: Row | None, body: Sequence[Row], columns: Mapping[str, str]) -> Layout:
    filled = {place for row in body for place, cell in enumerate(row.cells) if cell.strip()}
    names = header.cells if header else []
    # Any title above a header that was not recognised is narrower than that header.
    top = header or max(body[:HEADER_WITHIN], key=lambda row: min(2, sum(map(bool, row.cells))))
    top = Row(top.number, top.cells + [""] * (max(filled, default=0) + 1 - len(top.cells)))
    asked = {field: columns[field].strip() for field in FIELDS if field in columns}
    layout = Layout(top, bool(header), filled, {})
    found = layout.places
    _take_named(layout, asked)
    if not header:
        _take_by_shape(layout, body, asked)
    elif lettered := _option_columns(names, layout.free):
        found["lettered"] = lettered
    if header and "expected" not in asked:
        _take_expected_fields(layout)
    doubled = _take_by_header(layout, body, {*found, *asked}) if header else []
    if "prompt" not in found:
        layout.seems_headed = not header and is_unknown_header(body[:HEADER_WITHIN])
        raise WhichColumns(msg("It is not clear which column has the questions."), "prompt", layout)
    if doubled:
        cause = msg("More than one column could be “{field}”.", field=title_of(doubled[0]))
        raise WhichColumns(cause, doubled[0], layout)
    unknown = [
        p
        for p in layout.free
        if p in filled and _is_named(names, p) and not meaning_of(top.cells[p])
    ]
    if unknown and "expected" not in (*found, *asked) and "prompt" not in asked:
        found["expected"] = unknown[:1]
        cause = msg("It is not clear whether a column has the expected answers.")
        raise WhichColumns(cause, "expected", layout)
    return layout


def _take_named(layout: Layout, asked: Mapping[str, str]) -> None:
    for field, name in asked.items():
        if not (named := _all_named(name, field, layout)):
            continue
        if twice := [other for other, places in layout.places.items() if {*places} & {*named}]:
            one, other = title_of(twice[0]), title_of(field)
            cause = msg("One column cannot be both “{one}” and “{other}”.", one=one, other=other)
            raise WhichColumns(cause, field, replace(layout, places={}))
        layout.places[field] = named


def _all_named(name: str, field: str, layout: Layout) -> list[int]:
    """The expected answer may be several columns, with commas between their names."""
    is_one = field != "expected" or key_of(name) in map(key_of, layout.top.cells)
    places = (
        _named(n.strip(), field, layout) for n in ([name] if is_one else re.split("[,，]", name))
    )
    found = list(dict.fromkeys(place for place in places if place is not None))
    if found[1:] and not layout.has_header:
        cause = msg("Several expected columns need a header, which names their fields.")
        raise WhichColumns(cause, field, replace(layout, places={}))
    return found


def _take_expected_fields(layout: Layout) -> None:
    """Such as `expected category` and `expected order`, where no column is the whole answer."""
    meanings = {place: meaning_of(layout.top.cells[place]) for place in layout.free}
    named = [
        p for p, known in meanings.items() if not known and EXPECTED_FIELD.match(layout.top.cell(p))
    ]
    if named and ("expected", 0) not in meanings.values():
        layout.places["expected"] = named


def _take_by_shape(layout: Layout, body: Sequence[Row], asked: Mapping[str, str]) -> None:
    found, last = layout.places, len(layout.top.cells) - 1
    if not asked and len(layout.filled) == 1:
        found["prompt"] = list(layout.filled)
    elif is_multiple_choice(body[:HEADER_WITHIN]):
        for field, place in (("prompt", int(_holds_numbering(body, 0))), ("expected", last)):
            if field not in asked and place in layout.free:
                found[field] = [place]
        first = found.get("prompt", [last])[0]
        found["lettered"] = [place for place in layout.free if first < place < last]


def _take_by_header(layout: Layout, body: Sequence[Row], asked: Collection[str]) -> list[str]:
    """Gives the fields that several columns could hold."""
    found, doubled = layout.places, []
    meanings = {place: _meaning(layout, body, place) for place in layout.free}
    keys = {
        key_of(layout.top.cells[place]): place for place in layout.free if place in layout.filled
    }
    for field in (field for field in NAMES if field not in (*asked, "aside")):
        first, second = ([p for p in layout.free if meanings[p] == (field, r)] for r in (0, 1))
        full_first, full_second = ([p for p in ps if p in layout.filled] for ps in (first, second))
        if field == "prompt":  # An instruction is the question, and its input goes with it.
            if not first and len(full_second) == 2 and {*full_second} <= {*map(keys.get, _TASK)}:
                full_second = [keys[name] for name in _TASK if name in keys][:1]
            first += [] if first or second else [keys[name] for name in _TEXT if name in keys]
        elif field == "passage":
            full_second += [keys[name] for name in _TASK if keys.get(name) in layout.free][:1]
        elif field == "expected" and keys.get("label") in layout.free and first:
            first = [keys["label"]]  # Some sets have both, and fill one.
        if places := full_first or first or full_second or second:
            found[field] = places[:1]
            rivals = [p for p in places[1:] if not _never_differ(body, places[0], p)]
            doubled += [field] if rivals and field in FIELDS else []
    _take_companions(layout, body)
    return doubled


def _take_companions(layout: Layout, body: Sequence[Row]) -> None:
    """Further columns for the question or its answer."""
    found = layout.places
    for place in layout.free:
        name = layout.top.cells[place]
        if promptfoo.HEADER.fullmatch(name):
            if promptfoo.HEADER.fullmatch(layout.name_of("expected")):
                found["expected"].append(place)
        elif key_of(name) == "bestanswer" and key_of(layout.name_of("expected")) in ALTERNATIVES:
            found["best"] = [place]
        elif (meaning_of(name) or ("",))[0] == "prompt" and "prompt" in found:
            found["prompt"] += [place] if _never_differ(body, found["prompt"][0], place) else []


def _meaning(layout: Layout, body: Sequence[Row], place: int) -> tuple[str, int] | None:
    meaning = meaning_of(name := layout.top.cells[place])
    if promptfoo.HEADER.fullmatch(name):
        is_first = not any(map(promptfoo.HEADER.fullmatch, layout.top.cells[:place]))
        return ("expected", 0) if is_first else ("aside", 0)
    if meaning == ("category", 1) and _holds_checks(body, place):  # Headed "type".
        return "check", 1
    if (
        meaning
        and meaning[0] == "prompt"
        and len(layout.filled) > 2
        and _holds_numbering(body, place)
    ):
        return "aside", 0
    return meaning


def _never_differ(body: Sequence[Row], one: int, other: int) -> bool:
    """Whether they are copies, or each row fills only one of them."""
    return all(len({row.cell(one), row.cell(other)} - {""}) < 2 for row in body)


def _is_named(names: Sequence[str], place: int) -> bool:
    """Left of the header's names there are only row numbers."""
    return any(map(key_of, names[: place + 1]))


def _named(name: str, field: str, layout: Layout) -> int | None:
    names = layout.top.cells if layout.has_header else []
    same = [place for place, cell in enumerate(names) if key_of(cell) == key_of(name) != ""]
    if len(same) == 1:
        return same[0]
    if name.casefold() in (NONE, ""):
        return None
    if not same and 0 < place_of(name) <= len(layout.top.cells):
        return place_of(name) - 1
    unclear = msg("“{name}” does not name one column.", name=name[:60])
    raise WhichColumns(unclear, field, replace(layout, places={}))


def _option_columns(names: Sequence[str], free: Sequence[int]) -> list[int]:
    """Headed A and B, option_a and option_b, or choice0 and choice1."""
    found = (_OPTION.fullmatch(key_of(names[p])) if p < len(names) else None for p in free)
    places = {label[1] or label[2]: p for p, label in zip(free, found, strict=True) if label}
    for labels in (ascii_lowercase, map(str, count(0)), map(str, count(1))):
        if len(run := list(takewhile(places.__contains__, labels))) > 1:
            return [places[label] for label in run]
    return []


def _holds_numbering(body: Sequence[Row], place: int) -> bool:
    """1, 2, 3 or Q1, Q2, Q3."""
    cells = [row.cell(place).lstrip("Qq#").rstrip(".") for row in body[:HEADER_WITHIN]]
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _holds_checks(body: Sequence[Row], place: int) -> bool:
    cells = {cell for row in body for cell in row.cells[place : place + 1] if cell.strip()}
    return all(map(standard_form, cells))
