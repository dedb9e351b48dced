"""Small pieces that several pages use."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from common.i18n import Message, tr
from ui.charting import Chart
from ui.state import inputs
from ui.state.inputs import Binding, Id
from ui.state.tab import held
from ui.text import plain

T = TypeVar("T")

PAGE_SIZE = 10


def side_by_side(**options: Any) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", **options)


def one_line_form(key: str) -> DeltaGenerator:
    """Returns a row for text boxes and a button. `page.js` makes Enter press that button."""
    return st.container(horizontal=True, vertical_alignment="bottom", key=f"one-line-{key}")


def show_error(text: object) -> None:
    st.error(plain(text), icon=":material/error:")


def show_warning(text: object) -> None:
    st.warning(plain(text), icon=":material/warning:")


def draw_tabs(views: Sequence[tuple[Message, Callable[[], None]]], opened: Binding[str]) -> None:
    """Draws tabs, and the content of the open one alone. A tab's id is its English label."""
    opened_id, tab = inputs.tabs(opened, {label.template: str(label) for label, _ in views})
    with tab:
        next(draw for label, draw in views if label.template == opened_id)()


def fold(label: str, key: str) -> DeltaGenerator | None:
    """Draws an expander, and returns it only while it is open, so that a closed one is cheap."""
    expander = st.expander(label, key=key, on_change="rerun")
    return expander if expander.open else None


def grid(items: Sequence[T], columns: int, gap: Literal["small", "large"] = "small") -> Iterator[T]:
    """Lays out a grid row by row, and yields each item while its cell is being drawn in."""
    for first in range(0, len(items), columns):
        row = items[first : first + columns]
        for item, cell in zip(row, st.columns(columns, gap=gap), strict=False):
            with cell:
                yield item


def draw_charts(charts: Sequence[Chart]) -> None:
    for pair in zip_longest(charts[::2], charts[1::2]):
        row = [chart for chart in pair if chart]
        for chart, column in zip(row, st.columns(len(row), gap="large"), strict=True):
            with column:
                st.markdown(f"**{plain(chart.title)}**  \n:gray[:small[{plain(chart.note)}]]")
                config = {"displayModeBar": False}
                st.plotly_chart(chart.figure, key=f"chart-{chart.key}", config=config)


def text_table(rows: list[dict[str, str]]) -> None:
    """Draws a table of texts. `st.dataframe`'s own CSV download could make formulas of them."""
    st.table([{plain(k): plain(v) for k, v in row.items()} for row in rows], hide_index=True)


def table_or_list(rows: list[dict[str, str]], key: str) -> None:
    """Draws a table that a phone shows as a list, as it would hide the columns on the right.

    A row's first cell is its heading there, and cells that have no figure are left out.
    """
    with st.container(key=f"unless-phone-{key}"):
        text_table(rows)
    with st.container(key=f"only-phone-{key}"):
        for row in rows:
            (_, heading), *cells = row.items()
            lines = [
                f":gray[{plain(name)}] &nbsp; {plain(value)}"
                for name, value in cells
                if value not in ("", "–")
            ]
            st.markdown("  \n".join([f"**{plain(heading.strip())}**", *lines]))


@dataclass
class _PageNumbers:
    by_list: dict[str, int] = field(default_factory=dict)


def paged(key: str, fetch: Callable[[int, int], list[T]], draw: Callable[[T], None]) -> bool:
    """Draws one page of `fetch(limit, offset)`, and returns whether there is anything at all."""
    page_numbers = held(_PageNumbers).by_list
    page = page_numbers.get(key, 0)
    items = fetch(PAGE_SIZE + 1, page * PAGE_SIZE)
    while page and not items:  # Its last item was deleted.
        page -= 1
        items = fetch(PAGE_SIZE + 1, page * PAGE_SIZE)
    for item in items[:PAGE_SIZE]:
        draw(item)
    has_older = len(items) > PAGE_SIZE
    if page or has_older:
        turn_to = page_numbers.__setitem__
        with st.container(horizontal=True):
            inputs.button(tr("Newer"), turn_to, key, page - 1, disabled=not page)
            inputs.button(tr("Older"), turn_to, key, page + 1, disabled=not has_older)
    return bool(items)


def tick_box(label: str, row_id: str, ticked: list[str], disabled: bool = False) -> None:
    """Draws a box that puts a row of a list among the `ticked`, or takes it out."""

    def change(is_ticked: bool) -> None:
        others = [other for other in ticked if other != row_id]
        ticked[:] = [*others, row_id] if is_ticked else others

    binding = Binding(f"tick-{row_id}", row_id in ticked, change)
    inputs.checkbox(label, binding, label_visibility="collapsed", disabled=disabled)


def delete_button(
    key: str,
    question: str,
    action: Callable[..., object],
    *ids: Id,
    refusal: Message | None = None,
) -> None:
    """Draws a button that asks before it acts. With a `refusal`, it is disabled and says why."""
    look: dict[str, Any] = {"icon": ":material/delete:", "key": f"delete-{key}", "type": "tertiary"}
    if refusal:
        inputs.button(tr("Delete"), action, *ids, help=str(refusal), disabled=True, **look)
        return
    with st.popover(tr("Delete"), **look):
        st.text(question)
        inputs.button(tr("Delete for good"), action, *ids, key=f"confirm-{key}", type="primary")
