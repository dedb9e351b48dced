"""An answered sheet's rows, a page at a time, with the marked ones first."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from assistants.filling.answered_rows import AnsweredRow
from assistants.saved import SavedAssistant
from common.i18n import tr
from scoring.words import shortened
from ui.assistants.correcting import Corrector, corrections_in
from ui.assistants.draft import AssistantsDraft, RowsView
from ui.assistants.improving import refusal_to_change
from ui.assistants.shown_sheet import ShownSheet
from ui.documents import draw_passages_button
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import PAGE_SIZE, side_by_side

TEXT_SHOWN = 300  # Characters. A longer text opens in full.


def draw_rows(shown: ShownSheet, saved: SavedAssistant | None) -> None:
    view = draft_of(AssistantsDraft).view_of(shown.run.id)
    corrected = corrections_in(shown, saved.name if saved else "")
    refusal = refusal_to_change(saved) if saved else None
    corrector = Corrector.of(shown, saved.name) if saved and not refusal else None
    # A corrected row keeps its place, or the next click would land on another row.
    rows = sorted(_found(shown, view.search), key=lambda row: not row.check_this)
    page_count = max(1, math.ceil(len(rows) / PAGE_SIZE))
    if view.page is None:
        view.page = _first_page_to_check(rows, corrected)
    page = min(view.page, page_count - 1)
    with side_by_side():
        st.caption(plain(f"{_counts(shown, corrected)} {refusal or ''}"), width="stretch")
        _draw_search(view)
    for row in rows[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]:
        _draw_row(row, corrected.get(row.number), corrector)
    if not rows:
        st.caption(plain(tr("No row has “{text}”.", text=view.search.strip())))
    if page_count > 1:
        _draw_page_buttons(view, page, page_count)


def _found(shown: ShownSheet, search: str) -> list[AnsweredRow]:
    """Returns the rows that have the text in their question or their answer, or as their number."""
    sought = search.strip().casefold()
    return [
        row
        for row in shown.rows.values()
        if not sought
        or sought == str(row.number)
        or any(sought in text.casefold() for text in (row.case.prompt, *row.cells.values()))
    ]


def _first_page_to_check(rows: Sequence[AnsweredRow], corrected: Mapping[int, AnsweredRow]) -> int:
    to_check = (row.check_this and row.number not in corrected for row in rows)
    return next((place for place, is_open in enumerate(to_check) if is_open), 0) // PAGE_SIZE


def _counts(shown: ShownSheet, corrected: Mapping[int, AnsweredRow]) -> str:
    marked = {number for number, row in shown.rows.items() if row.check_this}
    sentences = []
    if marked:
        left = len(marked - corrected.keys())
        sentences.append(tr("The marked rows come first. Left to check: {count:,}.", count=left))
    if corrected:
        sentences.append(
            tr(
                "Rows answered by a person: {count:,}. The file has those answers.",
                count=len(corrected),
            )
        )
    return " ".join(sentences)


def _draw_search(view: RowsView) -> None:
    def search_for(text: str) -> None:
        view.search, view.page = text, None

    inputs.text(
        tr("Find a row"),
        replace(inputs.field(view, "search"), change=search_for),
        placeholder=tr("Find a row"),
        label_visibility="collapsed",
        icon=":material/search:",
        width=260,
    )


def _draw_page_buttons(view: RowsView, page: int, page_count: int) -> None:
    turn_to = partial(setattr, view, "page")
    with side_by_side():
        inputs.button(tr("Previous"), turn_to, page - 1, disabled=not page, key="previous-rows")
        inputs.button(
            tr("Next"), turn_to, page + 1, disabled=page + 1 == page_count, key="next-rows"
        )
        st.caption(tr("Page {number:,} of {count:,}", number=page + 1, count=page_count))


def _draw_row(row: AnsweredRow, corrected: AnsweredRow | None, corrector: Corrector | None) -> None:
    with st.container(key=f"line-row-{row.number}"):
        text, answer, actions = st.columns([9, 4, 10] if len(row.cells) == 1 else [9, 9, 5])
        with text:
            _draw_text(row, is_settled=corrected is not None)
        with answer:
            st.markdown(_answer(row, corrected or row))
            if row.passages:
                draw_passages_button(row.passages, f"passages-{row.number}")
        with actions, side_by_side(gap="xsmall"):
            if corrected:
                is_right = corrected.cells == row.cells
                status = tr("Confirmed") if is_right else tr("Corrected")
                st.markdown(f":green[:material/check: {status}]", width="content")
            if corrector:
                corrector.draw_buttons(row, corrected)
        if corrector:
            corrector.draw_form(row, corrected)


def _draw_text(row: AnsweredRow, is_settled: bool) -> None:
    lines = [f":gray[{row.number}] &nbsp; {plain(shortened(row.case.prompt, TEXT_SHOWN))}"]
    if others := [f"{header}: {shortened(cell, 60)}" for header, cell in row.case.cells if cell]:
        lines.append(f":gray[:small[{plain(' · '.join(others))}]]")
    if row.check_this:
        colour = "gray" if is_settled else "orange"
        lines.append(f":{colour}[:small[{plain(shortened(row.check_this, TEXT_SHOWN))}]]")
    st.markdown("  \n".join(lines))
    if len(row.case.prompt) > TEXT_SHOWN:
        key = f"whole-{row.number}"
        whole = st.popover(tr("The whole text"), type="tertiary", key=key, on_change="rerun")
        if whole.open:
            whole.text(row.case.transcript)


def _answer(row: AnsweredRow, final: AnsweredRow) -> str:
    """Returns the answer as Markdown, with what a person has replaced struck out."""
    lines = []
    for header, given in row.cells.items():
        cell = final.cells[header]
        parts = [f":gray[{plain(header)}]"] if len(row.cells) > 1 else []
        if given and given != cell:
            parts.append(f":gray[~~{plain(shortened(given, TEXT_SHOWN))}~~]")
        parts.append(f"**{plain(shortened(cell, TEXT_SHOWN))}**" if cell else "–")
        lines.append(" &nbsp; ".join(parts))
    return "  \n".join(lines)
