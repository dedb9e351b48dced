"""The first few rows of a file or a set, by which a user knows it."""

from collections.abc import Mapping, Sequence
from itertools import islice

import streamlit as st

from compare.questions.draft import Cells
from compare.questions.field_cells import field_cells, field_names
from files.questions.cases import Row
from files.questions.layout import Layout, title_of
from scoring.words import shortened
from ui.choose.questions.columns import column_names
from ui.widgets import text_table

SHOWN = 5
_LONGEST_CELL = 90  # Characters.


def draw_first_rows(layout: Layout, rows: Sequence[Row]) -> None:
    """Draws a table's first rows under its own headers."""
    names = column_names(layout)
    below = (row for row in rows if not layout.has_header or row.number > layout.top.number)
    first = islice(below, SHOWN)
    _draw([{name: row.cell(place) for place, name in names.items()} for row in first])


def draw_first_questions(rows: Sequence[Cells]) -> None:
    """Draws the first questions of a set that has no file, or that was edited."""
    rows = rows[:SHOWN]
    fields = field_names(rows)

    def answer_of(row: Cells) -> Mapping[str, str]:
        if fields:
            return dict.fromkeys(fields, "") | field_cells(row)
        name = rows[0].get("answer_column") or str(title_of("expected"))
        return {name: row.get("expected") or ""}

    _draw([{str(title_of("prompt")): row.get("prompt") or "", **answer_of(row)} for row in rows])


def _draw(rows: Sequence[Mapping[str, str]]) -> None:
    short = [{name: shortened(cell, _LONGEST_CELL) for name, cell in row.items()} for row in rows]
    if short:
        with st.container(key="first-rows"):
            text_table(short)
