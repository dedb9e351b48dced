"""Choosing a table's columns and its header. Each change reads the table again."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

import streamlit as st

from common.i18n import tr
from files.questions.cases import HEADER_WITHIN
from files.questions.headers import FIELDS, NONE
from files.questions.layout import Layout, as_flag, title_of
from ui.choose.draft import ChooseDraft, Intake
from ui.choose.questions.reading import read_intake
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain

_RARER_FIELDS = ("passage", "category", "check", "system_prompt")
_NO_COLUMN = -1
_LONGEST_NAME = 40  # Characters.


def column_names(layout: Layout) -> dict[int, str]:
    """Returns a different name for each column that has a header or anything in it, by place."""
    names = {
        place: " ".join(layout.name_at(place).split())[:_LONGEST_NAME]
        or tr("Column {number}", number=place + 1)
        for place in range(len(layout.top.cells))
        if place in layout.filled or layout.name_at(place) or place not in layout.unused
    }
    uses = Counter(names.values())
    return {
        place: f"{name} ({place + 1})" if uses[name] > 1 else name for place, name in names.items()
    }


def draw_columns(draft: ChooseDraft, intake: Intake, layout: Layout) -> None:
    """Draws the list for the column to read, and a tick for each that could be produced."""
    names, is_locked = column_names(layout), intake.is_edited
    read, produced = layout.places.get("prompt", []), layout.places.get("expected", [])
    with st.container(horizontal=True, gap="medium", key="columns"):
        inputs.select(
            tr("Column to read"),
            Binding("column-prompt", _first(read), partial(_pick, draft, intake, "prompt")),
            names,
            width=260,
            disabled=is_locked,
        )
        with st.container(gap="xsmall"):
            st.markdown(f":small[{tr('Columns to produce')}]")
            with st.container(horizontal=True):
                for place in sorted(names.keys() - {*read, *layout.places.get("lettered", ())}):
                    tick = partial(_tick, draft, intake, place)
                    ticked = Binding(f"produce-{place}", place in produced, tick)
                    inputs.checkbox(plain(names[place]), ticked, disabled=is_locked)
    for place in layout.places.get("passage", ()):
        st.caption(plain(tr("“{name}” is read with it.", name=names[place])))


def draw_rarer_columns(draft: ChooseDraft, intake: Intake, layout: Layout) -> None:
    names = {_NO_COLUMN: tr("No column")} | column_names(layout)
    read = layout.places.get("prompt", ())
    for field in _RARER_FIELDS:
        place = layout.places.get(field, [_NO_COLUMN])[0]
        inputs.select(
            str(title_of(field)),
            Binding(f"column-{field}", place, partial(_pick, draft, intake, field)),
            {other: name for other, name in names.items() if other not in read},
            width=200,
            disabled=intake.is_edited,
        )


def may_have_header(intake: Intake) -> bool:
    """Returns whether it is a table in which any row could be the header, unlike lines or JSON."""
    rows, suffix = intake.outcome.rows, PurePath(intake.name).suffix.lower()
    if not rows or suffix in (".json", ".jsonl", ".yaml", ".yml"):
        return False
    return suffix in (".xlsx", ".csv") or any(row.has_several_cells for row in rows[:HEADER_WITHIN])


def draw_header_row(draft: ChooseDraft, intake: Intake) -> None:
    def take(number: str) -> None:
        kept = {key: flag for key, flag in intake.columns.items() if key in ("sheet", "encoding")}
        intake.columns = kept | {"header": number}
        intake.outcome.which_numbering = None
        read_intake(draft, intake)

    layout = intake.outcome.layout
    found = str(layout.top.number) if layout and layout.has_header else NONE
    header = intake.columns.get("header", found)
    names = {NONE: tr("No header")} | {
        str(row.number): f"{row.number}: {' '.join(', '.join(row.cells[:9]).split())[:60]}"
        for row in intake.outcome.rows[:HEADER_WITHIN]
    }
    inputs.select(
        tr("Header row"),
        Binding("header", header if header in names else None, take),
        names,
        width=260,
        disabled=intake.is_edited,
    )


def _first(places: Sequence[int]) -> int | None:
    return places[0] if places else None


def _pick(draft: ChooseDraft, intake: Intake, field: str, place: int | None) -> None:
    _assign(draft, intake, field, [] if place is None or place == _NO_COLUMN else [place])


def _tick(draft: ChooseDraft, intake: Intake, place: int, is_ticked: bool) -> None:
    layout = intake.outcome.layout
    if layout is None:
        return
    # Fields go by their names, so with no header there is only one column to produce.
    kept = set(layout.places.get("expected", ())) if layout.has_header else set()
    _assign(draft, intake, "expected", sorted(kept | {place} if is_ticked else kept - {place}))


def _assign(draft: ChooseDraft, intake: Intake, field: str, places: Sequence[int]) -> None:
    """Gives the columns to a field, and takes them from any other that has them."""
    layout = intake.outcome.layout
    for other in FIELDS:
        its_places = layout.places.get(other, []) if layout else []
        if set(its_places) & set(places):
            intake.columns[other] = as_flag(place for place in its_places if place not in places)
    intake.columns[field] = as_flag(places)
    if "first_option" not in intake.columns:
        intake.outcome.which_numbering = None
    read_intake(draft, intake)
