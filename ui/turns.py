"""The turns of a conversation: prompts, replies and their figures."""

from collections.abc import Callable

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.chat import Conversation, Seat, Turn
from ui.live import LivePart
from ui.replies import draw_reply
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
                live += draw_reply(reply, retry)
        if not live:
            _chart(turn, number, catalog)
    return live


def _retry(conversation: Conversation, seat: Seat, catalog: Catalog) -> Callable[[], None]:
    def retry() -> None:
        if not conversation.running:  # A double click arrives twice.
            conversation.retry(seat, catalog)

    return retry


def _chart(turn: Turn, number: int, catalog: Catalog) -> None:
    if chart := turn_chart([reply.record for reply in turn.replies.values()], catalog.models):
        st.plotly_chart(chart, key=f"chart-{number}", config={"displayModeBar": False})
