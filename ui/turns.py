"""The turns of a conversation: prompts, replies and their figures."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from catalog.schema import Catalog
from common.i18n import tr
from compare import wording
from compare.chat import Conversation, Reply, Seat, Turn
from history.records import Record
from ui.live import LivePart, live_progress
from ui.text import plain, rich
from ui.turn_chart import turn_chart
from ui.widgets import fold

RECENT_TURNS = 3  # Each turn on the page slows every redraw, so older ones are folded.
TURNS_PER_PAGE = 5


def draw_turns(conversation: Conversation, catalog: Catalog) -> list[LivePart]:
    folded = max(0, len(conversation.turns) - RECENT_TURNS)
    with st.container():
        if folded:
            _earlier_turns(conversation, folded, catalog)
    live = []
    for number in range(folded, len(conversation.turns)):
        live += _turn(conversation, number, catalog)
    return live


def _earlier_turns(conversation: Conversation, count: int, catalog: Catalog) -> None:
    label = tr("Earlier turns ({count})", count=count)
    if opened := fold(label, f"earlier-{conversation.id}"):
        with opened:
            pages = [range(count)[n : n + TURNS_PER_PAGE] for n in range(0, count, TURNS_PER_PAGE)]
            page = pages[-1]
            if len(pages) > 1:
                page = st.selectbox(
                    tr("Turns"),
                    pages[::-1],
                    format_func=lambda turns: f"{turns[0] + 1}–{turns[-1] + 1}",
                    width=200,
                )
            for number in page:
                _turn(conversation, number, catalog)


def _turn(conversation: Conversation, number: int, catalog: Catalog) -> list[LivePart]:
    turn, live = conversation.turns[number], []
    seats = {seat.id: seat for seat in conversation.seats}
    may_retry = turn is conversation.turns[-1] and not conversation.running
    with st.container(key=f"turn-{number}"):
        with st.chat_message("user", avatar=":material/person:"):
            st.text(turn.prompt)
        replies = list(turn.replies.items())
        for (seat_id, reply), column in zip(
            replies, st.columns(len(replies), border=True), strict=True
        ):
            with column:
                retry = (
                    _retry(conversation, seats[seat_id], catalog)
                    if may_retry and seat_id in seats
                    else None
                )
                if reply.running:
                    live += _running(reply)
                else:
                    _finished(reply.record, retry)
        if not live:
            _chart(turn, number, catalog)
    return live


def _retry(conversation: Conversation, seat: Seat, catalog: Catalog) -> Callable[[], None]:
    def retry() -> None:
        if not conversation.running:  # A double click arrives twice.
            conversation.retry(seat, catalog)

    return retry


def _heading(record: Record, slot: DeltaGenerator) -> None:
    slot.markdown(
        f"**{plain(record.label.strip())}** &nbsp; :gray[:small[{plain(record.backend)}]]"
    )


def _running(reply: Reply) -> list[LivePart]:
    record, job = reply.record, reply.job
    assert job

    def draw_text(slot: DeltaGenerator) -> None:
        slot.markdown(rich(record.text), anchors=False)

    with st.container():  # The text is redrawn alone, as each redraw takes CPU from the model.
        heading = LivePart(job, lambda: record.backend, lambda slot: _heading(record, slot))
        return [heading, LivePart(job, lambda: len(record.text), draw_text), live_progress(job)]


def _finished(record: Record, retry: Callable[[], None] | None) -> None:
    with st.container():  # As in a running reply, so that its text stays in place.
        _heading(record, st.empty())
        if record.text:
            st.markdown(rich(record.text), anchors=False)
    if record.error:
        st.error(plain(record.error), icon=":material/error:")
    for remark in wording.remarks(record):
        st.caption(f":material/info: {plain(remark)}")
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        for fact in wording.facts(record):
            st.caption(fact.text, help=fact.explanation, width="content")
    with st.container(horizontal=True, vertical_alignment="center"):
        if retry:
            icon = ":material/refresh:"
            st.button(
                tr("Retry"), icon=icon, type="tertiary", key=f"retry-{record.id}", on_click=retry
            )
        if record.text:
            _raw_view(record)


def _raw_view(record: Record) -> None:
    label, icon = tr("Raw text"), ":material/content_copy:"
    view = st.popover(label, icon=icon, type="tertiary", key=f"raw-{record.id}", on_change="rerun")
    if view.open:
        with view:
            st.code(record.text, language=None, wrap_lines=True)
            st.caption(plain(", ".join(f"{k} = {v}" for k, v in record.settings.items())))


def _chart(turn: Turn, number: int, catalog: Catalog) -> None:
    if chart := turn_chart([reply.record for reply in turn.replies.values()], catalog.models):
        st.plotly_chart(chart, key=f"chart-{number}", config={"displayModeBar": False})
