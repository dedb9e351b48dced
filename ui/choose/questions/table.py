"""The table in which questions are looked at and edited."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from common.i18n import language, tr
from compare.questions.draft import Cells, QuestionDraft
from compare.questions.field_cells import field_cells, field_names, with_fields
from files.questions.layout import title_of
from history.records import new_id
from ui.row_editor import editor_height_px, rows_after
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held

COLUMNS = ("prompt", "expected", "check", "tolerance", "category", "system_prompt", "earlier_turns")
FIELD = "field "  # Begins the name of a column that holds one field of the expected objects.


@dataclass
class _Table:
    """Streamlit reports all edits against the rows that it was first given, by their places."""

    first_rows: list[Cells]
    rows: list[Cells]  # With the edits.
    frame: Any
    language: str
    fields: list[str]  # Those of the expected objects, which have a column each.
    edits: Mapping[str, Any] = field(default_factory=lambda: inputs.NO_EDITS)
    name: str = field(default_factory=lambda: f"questions-table-{new_id()}")


@dataclass
class _ShownTable:
    table: _Table | None = None


def draw_table(questions: QuestionDraft) -> None:
    table = _table_of(questions)

    def take(edits: Mapping[str, Any]) -> None:
        questions.edit(_edited(table.first_rows, table.fields, edits))
        table.edits, table.rows = edits, questions.rows

    inputs.table(
        Binding(table.name, table.edits, take),
        table.frame,
        column_config=_columns(table),
        num_rows="dynamic",
        hide_index=False,
        placeholder="",
        height=editor_height_px(len(table.first_rows)),
    )


def _table_of(questions: QuestionDraft) -> _Table:
    """Returns the table on the page if it still shows these rows, and otherwise a new one."""
    shown = held(_ShownTable)
    table = shown.table
    if (
        table is None
        or not inputs.is_on_page(table.name)
        or table.rows is not questions.rows
        or table.language != language.get()
    ):
        if questions.fault:
            questions.edit(enumerate(questions.rows, 1))  # The rows are numbered anew.
        rows, fields = questions.rows, field_names(questions.rows)
        table = shown.table = _Table(rows, rows, _frame(rows, fields), language.get(), fields)
    return table


def _frame(rows: list[Cells], fields: list[str]) -> Any:
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    columns = list(COLUMNS)
    if fields:
        columns[1:2] = [FIELD + name for name in fields]
        rows = [
            {**row, **{FIELD + name: cell for name, cell in field_cells(row).items()}}
            for row in rows
        ]
    index = pd.RangeIndex(1, len(rows) + 1)
    return pd.DataFrame(rows, index=index, columns=columns, dtype="string")


def _edited(
    rows: list[Cells], fields: list[str], edits: Mapping[str, Any]
) -> Iterator[tuple[int, Cells]]:
    """Yields each row that is left after the edits, with the number that the table shows."""
    for place, row in rows_after(edits, rows):
        typed = {name: row[FIELD + name] for name in fields if FIELD + name in row}
        cells = with_fields(row, fields, typed) if typed else row
        yield place + 1, {name: cells.get(name) for name in (*COLUMNS, "cells", "answer_column")}


def _columns(table: _Table) -> dict[str, Any]:
    has_turns = any(row.get("earlier_turns") for row in table.first_rows)
    checks = {
        "contains": tr("Contains"),
        "equals": tr("Equals"),
        "number": tr("Number"),
        "choice": tr("Multiple choice"),
        "any of": tr("Any of"),
        "all of": tr("All of"),
        "label": tr("Label"),
        "fields": tr("Field by field"),
        "formula": tr("Formula"),
        "regex": tr("Regular expression"),
        "json": "JSON",
        "open": tr("Open question"),
    }
    text = st.column_config.TextColumn
    return {
        **{FIELD + name: text(name) for name in table.fields},
        "prompt": text(str(title_of("prompt")), width=350),
        "expected": text(
            str(title_of("expected")),
            width=180,
            help=tr("Leave it empty for an open question, which no check scores."),
        ),
        "check": st.column_config.SelectboxColumn(
            str(title_of("check")),
            width=140,
            options=list(checks),
            format_func=lambda check: checks[str(check)],
            help=tr(
                "Left empty, a number is checked as a number, an option as a choice, and other "
                "text must be in the reply. Put semicolons between several answers."
            ),
        ),
        "tolerance": text(
            tr("Tolerance"), width=100, help=tr("How far off a number may be, such as 0.5 or 2%.")
        ),
        "category": text(str(title_of("category"))),
        "system_prompt": text(str(title_of("system_prompt"))),
        "earlier_turns": text(tr("Earlier turns")) if has_turns else None,
    }
