"""Finding a table's layout, from its header, its cells and what the user has said.

The functions named `_assign_…` each add to the `places` of the layout that they are given.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile
from string import ascii_lowercase

from common.i18n import Message, msg
from files.questions import promptfoo
from files.questions.answer_cells import ALTERNATIVES_HEADERS
from files.questions.cases import HEADER_WITHIN, Row
from files.questions.headers import (
    BY_NUMBER,
    EXPECTED_FIELD,
    FALLBACK,
    FIELDS,
    NAMES_BY_FIELD,
    NONE,
    USUAL,
    ColumnMeaning,
    column_number,
    field_of,
    is_multiple_choice,
    key_of,
    meaning_of,
    starts_with_unknown_header,
)
from files.questions.layout import Layout, WhichColumns, title_of
from scoring.check_names import standard_form

# Headers are written here as `key_of` gives them.
# Of two such columns, as in Alpaca, the first here is the question and the other its passage.
_INSTRUCTION_AND_INPUT = ("instruction", "指令", "input", "输入")
# These are the question where no other column is.
_TEXT_HEADERS = ("text", "content", "内容")
_OPTION_HEADER = re.compile(
    r"(?:option|choice|opt?|选项)?(?P<letter>[a-z])(?:选项)?"  # A, option_a, opa or A选项
    r"|(?:option|choice|opt|ending|选项)(?P<number>\d+)"  # choice0 or option1
)
_REFERENCE = re.compile(
    r"[A-Za-z0-9_./:#-]{1,100}"  # 184, A-17 or a link
    r"|(?i:§|第|p\.|page|para\.?|paragraph|art\.?|article|section) ?[\d.一二三四五六七八九十百]+\w?"
    r"|(?i:[^\n]{1,80}\.(?:pdf|docx?|txt|md))"
)


def find_columns(header: Row | None, body: Sequence[Row], flags: Mapping[str, str]) -> Layout:
    """Returns which column holds which field, or raises `WhichColumns` if the user must say."""
    layout = _empty_layout(header, body)
    named = {field: flags[field].strip() for field in FIELDS if field in flags}
    _assign_named_columns(layout, named)
    unclear_fields = []
    if header:
        ruled_out = {field for field in NAMES_BY_FIELD if flags.get(field) == NONE}
        if "options" not in ruled_out:
            _assign_option_columns(layout)
        if "expected" not in named:
            _assign_expected_fields(layout)
        settled = {*layout.places, *named, *ruled_out}
        unclear_fields = _assign_by_header(layout, body, settled)
        _assign_further_columns(layout, body)
    else:
        _assign_by_shape(layout, body, named)

    is_unsettled = "prompt" not in layout.places and "prompt" not in named
    if is_unsettled and len(layout.filled) == 1 and layout.filled <= set(layout.unused):
        layout.places["prompt"] = list(layout.filled)
    if "prompt" not in layout.places:
        layout.seems_headed = not header and starts_with_unknown_header(body[:HEADER_WITHIN])
        raise WhichColumns(msg("It is not clear which column has the questions."), "prompt", layout)
    if unclear_fields:
        cause = msg("More than one column could be “{field}”.", field=title_of(unclear_fields[0]))
        raise WhichColumns(cause, unclear_fields[0], layout)
    # A user who has named either column has already looked at the columns.
    if "expected" not in layout.places and named.keys().isdisjoint({"prompt", "expected"}):
        unknown = _columns_with_unknown_names(layout)
        if unknown:
            layout.places["expected"] = unknown[:1]
            cause = msg("It is not clear whether a column has the expected answers.")
            raise WhichColumns(cause, "expected", layout)
    return layout


def _empty_layout(header: Row | None, body: Sequence[Row]) -> Layout:
    """Returns a table's layout before any column has been given a field."""
    filled = {place for row in body for place, cell in enumerate(row.cells) if cell.strip()}
    # Above a header that was not recognised there may be a title, which has only one cell.
    top = header or next((row for row in body[:HEADER_WITHIN] if row.has_several_cells), body[0])
    missing_cells = max(filled, default=0) + 1 - len(top.cells)
    padded = Row(top.number, top.cells + [""] * missing_cells)
    return Layout(padded, has_header=header is not None, filled=filled, places={})


def _columns_with_unknown_names(layout: Layout) -> list[int]:
    """Returns the unused columns that have something in them, under a name that is not known."""
    if not layout.has_header:
        return []
    names = layout.top.cells
    return [
        place
        for place in layout.unused
        if place in layout.filled
        and not meaning_of(names[place])
        # Left of the header's first name there are only row numbers.
        and any(key_of(name) for name in names[: place + 1])
    ]


def _assign_named_columns(layout: Layout, named: Mapping[str, str]) -> None:
    """Gives each field the columns that the user has named for it."""
    for field, flag in named.items():
        places = _places_named_by(flag, field, layout)
        for other_field, other_places in layout.places.items():
            if set(places) & set(other_places):
                cause = msg(
                    "One column cannot be both “{one}” and “{other}”.",
                    one=title_of(other_field),
                    other=title_of(field),
                )
                raise _wrong_flag(cause, field, layout)
        if places:
            layout.places[field] = places


def _places_named_by(flag: str, field: str, layout: Layout) -> list[int]:
    """Returns the columns that a flag names. For "expected" it may name several, with commas."""
    is_one_header = key_of(flag) in map(key_of, layout.top.cells) and not _is_by_number(flag)
    names = re.split("[,，]", flag) if field == "expected" and not is_one_header else [flag]
    places = []
    for name in names:
        place = _place_named(name.strip(), field, layout)
        if place is not None and place not in places:
            places.append(place)
    if len(places) > 1 and not layout.has_header:
        cause = msg("Several expected columns need a header, which names their fields.")
        raise _wrong_flag(cause, field, layout)
    return places


def _place_named(name: str, field: str, layout: Layout) -> int | None:
    """Returns the column with that header, number or letter, or None for the name "none"."""
    key = key_of(name)
    headers = layout.top.cells if layout.has_header and not _is_by_number(name) else []
    matching = [place for place, header in enumerate(headers) if key and key_of(header) == key]
    if len(matching) == 1:
        return matching[0]
    if name.casefold() in (NONE, ""):
        return None
    number = column_number(name)
    if not matching and number is not None and number <= len(layout.top.cells):
        return number - 1
    raise _wrong_flag(msg("“{name}” does not name one column.", name=name[:60]), field, layout)


def _is_by_number(flag: str) -> bool:
    return flag.startswith(BY_NUMBER) and flag[1:2].isdecimal()


def _wrong_flag(cause: Message, field: str, layout: Layout) -> WhichColumns:
    """Returns the error for a flag that cannot be followed. It offers no guess at the columns."""
    return WhichColumns(cause, field, replace(layout, places={}))


def _assign_by_shape(layout: Layout, body: Sequence[Row], named: Collection[str]) -> None:
    """Reads a table with no header, if it is shaped like multiple choice."""
    if is_multiple_choice(body[:HEADER_WITHIN]):
        first = 1 if _holds_row_numbers(body, 0) else 0
        last = len(layout.top.cells) - 1
        for field, place in (("prompt", first), ("expected", last)):
            if field not in named and place in layout.unused:
                layout.places[field] = [place]
        question = layout.places["prompt"][0] if "prompt" in layout.places else last
        layout.places["lettered"] = [place for place in layout.unused if question < place < last]


def _assign_option_columns(layout: Layout) -> None:
    """Finds columns that are headed A and B, option_a and option_b, or choice0 and choice1."""
    place_by_label = {}
    for place in layout.unused:
        match = _OPTION_HEADER.fullmatch(key_of(layout.top.cells[place]))
        if match:
            place_by_label[match["letter"] or match["number"]] = place
    for sequence in (ascii_lowercase, map(str, count(0)), map(str, count(1))):
        labels = list(takewhile(lambda label: label in place_by_label, sequence))
        if len(labels) > 1:
            layout.places["lettered"] = [place_by_label[label] for label in labels]
            return


def _assign_expected_fields(layout: Layout) -> None:
    """Finds columns such as `expected category`, unless one column is the whole answer."""
    meanings = {place: meaning_of(layout.top.cells[place]) for place in layout.unused}
    places = [
        place
        for place, meaning in meanings.items()
        if meaning is None and EXPECTED_FIELD.match(layout.top.cell(place))
    ]
    if places and ("expected", USUAL) not in meanings.values():
        layout.places["expected"] = places


def _assign_by_header(layout: Layout, body: Sequence[Row], settled: Collection[str]) -> list[str]:
    """Gives each field that is not settled its likeliest column, going by the header's names.

    Returns the fields for which several columns are equally likely.
    """
    meanings = {place: _meaning_of_column(layout, body, place) for place in layout.unused}
    filled_by_key = {
        key_of(layout.top.cells[place]): place for place in layout.unused if place in layout.filled
    }
    unclear_fields = []
    for field in NAMES_BY_FIELD:
        if field in settled or field == "aside":
            continue
        candidates = _candidates_for(field, layout, meanings, filled_by_key)
        if not candidates:
            continue
        chosen, *rivals = candidates
        layout.places[field] = [chosen]
        if field in FIELDS and any(_ever_differ(body, chosen, rival) for rival in rivals):
            unclear_fields.append(field)
    return unclear_fields


def _candidates_for(
    field: str,
    layout: Layout,
    meanings: Mapping[int, ColumnMeaning | None],
    filled_by_key: Mapping[str, int],
) -> list[int]:
    """Returns the unused columns that are likeliest to hold a field.

    A usual name goes before a fallback name, and then a filled column before an empty one.
    """

    def filled_columns_headed(*keys: str) -> list[int]:
        return [filled_by_key[key] for key in keys if key in filled_by_key]

    unused = layout.unused
    usual = [place for place in unused if meanings[place] == (field, USUAL)]
    fallback = [place for place in unused if meanings[place] == (field, FALLBACK)]
    filled_usual = [place for place in usual if place in layout.filled]
    filled_fallback = [place for place in fallback if place in layout.filled]
    instruction_and_input = filled_columns_headed(*_INSTRUCTION_AND_INPUT)

    if field == "prompt" and not usual:
        if not fallback:
            return filled_columns_headed(*_TEXT_HEADERS)
        if len(filled_fallback) == 2 and set(filled_fallback) <= set(instruction_and_input):
            return instruction_and_input[:1]
    elif field == "passage":
        filled_fallback += [place for place in instruction_and_input if place in unused][:1]
    elif field == "expected" and usual and filled_by_key.get("label") in unused:
        # Some sets have both an "answer" and a "label", and fill only one.
        return filled_usual or [filled_by_key["label"]]
    return filled_usual or usual or filled_fallback or fallback


def _assign_further_columns(layout: Layout, body: Sequence[Row]) -> None:
    """Adds the columns that belong with the question's or the expected answer's first one."""
    expected_name = layout.name_of("expected")
    for place in layout.unused:
        name = layout.top.cells[place]
        if promptfoo.is_header(name):
            if promptfoo.is_header(expected_name):
                layout.places["expected"].append(place)
        elif key_of(name) == "bestanswer" and key_of(expected_name) in ALTERNATIVES_HEADERS:
            layout.places["best"] = [place]  # As TruthfulQA has it.
        elif field_of(name) == "prompt" and "prompt" in layout.places:
            question_places = layout.places["prompt"]
            if not _ever_differ(body, question_places[0], place):
                question_places.append(place)


def _meaning_of_column(layout: Layout, body: Sequence[Row], place: int) -> ColumnMeaning | None:
    """Returns what a column's name means, unless its cells show that it holds something else."""
    name = layout.top.cells[place]
    if promptfoo.is_header(name):
        is_first = not any(promptfoo.is_header(earlier) for earlier in layout.top.cells[:place])
        return ColumnMeaning("expected" if is_first else "aside", USUAL)
    meaning = meaning_of(name)
    if meaning == ("category", FALLBACK) and _holds_checks(body, place):  # Such as "type".
        return ColumnMeaning("check", FALLBACK)
    if field_of(name) == "prompt" and len(layout.filled) > 2 and _holds_row_numbers(body, place):
        return ColumnMeaning("aside", USUAL)
    if field_of(name) == "passage" and _holds_references(body, place):
        return ColumnMeaning("aside", USUAL)
    return meaning


def _ever_differ(body: Sequence[Row], place: int, other_place: int) -> bool:
    """Returns whether any row fills both columns, and with different texts."""
    pairs = ((row.cell(place), row.cell(other_place)) for row in body)
    return any(cell and other_cell and cell != other_cell for cell, other_cell in pairs)


def _holds_row_numbers(body: Sequence[Row], place: int) -> bool:
    """Returns whether a column counts its rows, as 0, 1, 2 or Q1, Q2, Q3 do."""
    cells = [row.cell(place).lstrip("Qq#").rstrip(".") for row in body[:HEADER_WITHIN]]
    return any(
        cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1)
    )


def _holds_references(body: Sequence[Row], place: int) -> bool:
    """Returns whether a column says where a text is, by a number, an id or a file's name."""
    cells = [row.cell(place) for row in body if row.cell(place)]
    return bool(cells) and all(_REFERENCE.fullmatch(cell) for cell in cells)


def _holds_checks(body: Sequence[Row], place: int) -> bool:
    """Returns whether every filled cell of a column is the name of a check."""
    cells = {row.cells[place] for row in body if row.cell(place)}
    return all(standard_form(cell) for cell in cells)
