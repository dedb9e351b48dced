"""A small table whose rows can be edited, added and deleted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from history.records import new_id
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held

Row = Mapping[str, Any]

ROW_PX, BORDERS_PX = 35, 3
FEWEST_ROWS_SHOWN, MOST_ROWS_SHOWN = 3, 8


@dataclass
class _Table:
    """Streamlit reports all edits against the rows that it was first given, by their places."""

    first_rows: Sequence[Row]
    columns: Mapping[str, Any]
    rows: Sequence[Row] | None  # What its edits came to. None until the run after an edit.
    edits: Mapping[str, Any] = field(default_factory=lambda: inputs.NO_EDITS)
    name: str = field(default_factory=lambda: f"rows-{new_id()}")

    def edited(self) -> list[Row]:
        empty_row = dict.fromkeys(self.columns)
        return [empty_row | row for _, row in rows_after(self.edits, self.first_rows)]


@dataclass
class _Tables:
    by_name: dict[str, _Table] = field(default_factory=dict)


def row_editor(rows: Binding[Sequence[Row]], columns: Mapping[str, Any]) -> None:
    """Draws the rows under Streamlit's column settings. A row that is half typed stays in view."""
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

    tables = held(_Tables).by_name
    table = tables.get(rows.name)
    if (
        table is None
        or not inputs.is_on_page(table.name)
        or table.rows not in (None, rows.value)  # They were changed from elsewhere.
        or table.columns != columns
    ):
        table = tables[rows.name] = _Table(rows.value, columns, rows.value)
    table.rows = rows.value

    def take(edits: Mapping[str, Any]) -> None:
        table.edits, table.rows = edits, None
        rows.change(table.edited())

    inputs.table(
        Binding(table.name, table.edits, take),
        pd.DataFrame(list(table.first_rows), columns=list(columns), dtype=object),
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        height=editor_height_px(len(table.first_rows)),
    )


def rows_after(
    edits: Mapping[str, Any], first_rows: Sequence[Row]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each row that is left after Streamlit's edits, with its place in the table."""
    changed = {int(place): cells for place, cells in edits["edited_rows"].items()}
    deleted = set(edits["deleted_rows"])
    for place, row in enumerate([*first_rows, *edits["added_rows"]]):
        if place not in deleted:
            yield place, {**row, **changed.get(place, {})}


def editor_height_px(row_count: int) -> int:
    """Returns the height of an editable table. One with many rows scrolls."""
    shown = min(max(row_count, FEWEST_ROWS_SHOWN), MOST_ROWS_SHOWN)
    return ROW_PX * (shown + 2) + BORDERS_PX  # With the headings, and the row that adds another.
