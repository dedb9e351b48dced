"""Small pieces that several pages use."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import copy_context
from functools import partial
from itertools import zip_longest
from typing import Any, Literal, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from common.i18n import Message, tr
from history.records import new_id
from ui.charting import Chart
from ui.text import plain

T = TypeVar("T")

PAGE_SIZE = 10


def side_by_side(**options: Any) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", **options)


def one_line_form(key: str) -> DeltaGenerator:
    return st.form(key, border=False).container(horizontal=True, vertical_alignment="bottom")


def show_error(text: object) -> None:
    st.error(plain(text), icon=":material/error:")


def show_warning(text: object) -> None:
    st.warning(plain(text), icon=":material/warning:")


def key_showing(key: str, value: object) -> str:
    """A value from elsewhere gets a new widget. A browser that has not heard of it, behind a
    closed popover or between two quick clicks, would send the old one back as a change."""
    keys: dict[str, str] = st.session_state.setdefault("widget-keys", {})
    if st.session_state.get(keys.setdefault(key, key), value) != value:
        keys[key] = f"{key}-{new_id()}"
    return keys[key]


def if_changed(key: str, shown: object, on_change: Callable[[], None]) -> Callable[[], None]:
    """After a quick second click, the browser sends the value of a widget that has just gone.
    Streamlit has forgotten that value by then, and calls it a change."""

    def changed() -> None:
        nonlocal shown
        if st.session_state[key] != shown:
            shown = st.session_state[key]
            on_change()

    return changed


def named(names: Mapping[Any, str]) -> dict[str, Any]:
    """The arguments for a widget that offers these keys, and shows their names."""
    return {"options": list(names), "format_func": names.__getitem__}


def open_tab(labels: Mapping[str, str], key: str) -> tuple[str, DeltaGenerator]:
    """Tabs by their ids. Streamlit knows them by label, which another language would change."""
    kept, ids = f"open-tab-{key}", {label: id_ for id_, label in labels.items()}
    if st.session_state.get(kept) not in labels:
        st.session_state[kept] = next(iter(labels))
    st.session_state[key] = labels[chosen := st.session_state[kept]]

    def switch() -> None:
        st.session_state[kept] = ids.get(st.session_state[key], chosen)

    return chosen, st.tabs(list(ids), key=key, on_change=switch)[list(labels).index(chosen)]


def draw_tabs(views: Sequence[tuple[Message, Callable[[], None]]], key: str) -> None:
    """Only the open one is drawn."""
    chosen, tab = open_tab({label.template: str(label) for label, _ in views}, key)
    with tab:
        next(draw for label, draw in views if label.template == chosen)()


def fold(label: str, key: str) -> DeltaGenerator | None:
    """An expander, given only while it is open, so that what it hides costs nothing."""
    expander = st.expander(label, key=key, on_change="rerun")
    return expander if expander.open else None


def grid(items: Sequence[T], columns: int, gap: Literal["small", "large"] = "small") -> Iterator[T]:
    """Row by row. Each item is given while its cell is the place being drawn in."""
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
    """Not `st.dataframe`, whose own CSV download would not keep text from becoming a formula."""
    st.table([{plain(k): plain(v) for k, v in row.items()} for row in rows], hide_index=True)


def in_this_language(make: Callable[[], bytes]) -> Callable[[], bytes]:
    """Streamlit makes a download in another thread."""
    context = copy_context()
    return lambda: context.copy().run(make)


def download_button(label: str, content: bytes | Callable[[], bytes], file_name: str) -> None:
    st.download_button(label, content, file_name, icon=":material/download:", on_click="ignore")


def download_buttons(stem: str, files: Iterable[tuple[str, str, Callable[[], bytes]]]) -> None:
    """Each file is a label, a suffix, and what makes it on a click."""
    with st.container(horizontal=True):
        for name, suffix, make in files:
            download_button(name, in_this_language(make), f"{stem}.{suffix}")


def paged(key: str, fetch: Callable[[int, int], list[T]], draw: Callable[[T], None]) -> bool:
    """Draw one page of `fetch(limit, offset)`. False when there is nothing at all."""
    page = st.session_state.get(key, 0)
    while not (items := fetch(PAGE_SIZE + 1, page * PAGE_SIZE)) and page:
        page -= 1  # Its last item was deleted.
    for item in items[:PAGE_SIZE]:
        draw(item)
    if page or len(items) > PAGE_SIZE:
        turns = ((tr("Newer"), -1, page), (tr("Older"), 1, len(items) > PAGE_SIZE))
        with st.container(horizontal=True):
            for name, step, possible in turns:
                turn_page = partial(st.session_state.update, {key: page + step})
                st.button(name, disabled=not possible, on_click=turn_page)
    return bool(items)


def tick_box(label: str, id_: str, ticked: list[str], disabled: bool = False) -> None:
    """It puts a row of a list among the `ticked`, or takes it out."""
    key, is_ticked = f"tick-{id_}", id_ in ticked
    st.session_state[key] = is_ticked

    def switch() -> None:
        (ticked.remove if id_ in ticked else ticked.append)(id_)

    st.checkbox(
        label,
        label_visibility="collapsed",
        disabled=disabled,
        key=key,
        on_change=if_changed(key, is_ticked, switch),
    )


def delete_button(key: str, question: str, refusal: Message | None = None) -> bool:
    """With a `refusal`, it is disabled and says why."""
    look: dict[str, Any] = {"icon": ":material/delete:", "key": f"delete-{key}", "type": "tertiary"}
    if refusal:
        return st.button(tr("Delete"), help=str(refusal), disabled=True, **look)
    with st.popover(tr("Delete"), **look):
        st.text(question)
        return st.button(tr("Delete for good"), key=f"confirm-{key}", type="primary")
