"""The table in which questions are looked at and edited."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from common.i18n import language, tr
from compare.questions.draft import Cells, QuestionDraft
from files.questions.layout import title_of
from history.records import new_id
from ui.widgets import if_changed

COLUMNS = ("prompt", "expected", "check", "tolerance", "category", "system_prompt", "earlier_turns")
ROW_HEIGHT, MOST_ROWS = 35, 8


@dataclass
class _Table:
    """Streamlit reports edits against the rows that it was first given, and may forget them."""

    first_rows: list[Cells]
    rows: list[Cells]
    frame: Any
    language: str
    key: str = field(default_factory=lambda: f"questions-table-{new_id()}")


def draw_table(draft: QuestionDraft) -> None:
    table: _Table | None = st.session_state.get("questions_table")
    if (
        table is None
        or table.key not in st.session_state
        or table.rows is not draft.rows
        or table.language != language.get()
    ):
        if draft.fault:
            draft.edit(enumerate(draft.rows, 1))  # The rows are numbered anew.
        table = _Table(draft.rows, draft.rows, _frame(draft.rows), language.get())
        st.session_state.questions_table = table

    def take() -> None:
        draft.edit(_edited(table.first_rows, st.session_state[table.key]))
        table.rows = draft.rows

    st.data_editor(
        table.frame,
        column_config=_columns(any(row.get("earlier_turns") for row in table.first_rows)),
        num_rows="dynamic",
        hide_index=False,
        placeholder="",
        height=ROW_HEIGHT * (min(max(len(table.first_rows), 3), MOST_ROWS) + 2) + 3,
        key=table.key,
        on_change=if_changed(table.key, st.session_state.get(table.key), take),
    )


def _frame(rows: list[Cells]) -> Any:
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    index = pd.RangeIndex(1, len(rows) + 1)
    return pd.DataFrame(rows, index=index, columns=list(COLUMNS), dtype="string")


def _edited(rows: list[Cells], edits: Mapping[str, Any]) -> Iterator[tuple[int, Cells]]:
    changed = {int(place): cells for place, cells in edits["edited_rows"].items()}
    deleted = set(edits["deleted_rows"])
    for place, cells in enumerate([*rows, *edits["added_rows"]]):
        if place not in deleted:
            now = {**cells, **changed.get(place, {})}
            yield place + 1, {name: now.get(name) for name in (*COLUMNS, "cells")}


def _columns(has_turns: bool) -> dict[str, Any]:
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
