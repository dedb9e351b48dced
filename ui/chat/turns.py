"""The turns of a conversation: prompts, replies and their figures."""

from collections.abc import Iterator
from functools import partial

import streamlit as st

from assistants.named import saved_in
from catalog.schema import Catalog
from common.i18n import tr
from compare.chat.conversation import Conversation
from compare.chat.turns import Turn
from compare.votes.differences import differences
from ui import session
from ui.chat.chart import turn_chart
from ui.chat.draft import ChatDraft, still_open
from ui.chat.rows import draw_prompt
from ui.chat.vote import draw_vote
from ui.live import LivePart, live_progress
from ui.notices import toasting
from ui.replies import draw_reply
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.votes.choices import draw_nameless
from ui.widgets import fold

RECENT_TURNS = 3  # Each turn on the page slows every redraw, so older ones are folded.
TURNS_PER_PAGE = 5


def draw_turns(conversation: Conversation, catalog: Catalog) -> list[LivePart]:
    turns = conversation.turns
    folded = max(0, len(turns) - RECENT_TURNS)
    with st.container():
        if folded:
            for number in _earlier_turns(conversation, folded):
                _turn(conversation, turns, number, catalog)
    live = []
    for number in range(folded, len(turns)):
        live += _turn(conversation, turns, number, catalog)
    return live


def _earlier_turns(conversation: Conversation, count: int) -> Iterator[int]:
    """Draws the fold, and yields the numbers of the turns that the caller is to draw in it."""
    label = tr("Earlier turns ({count})", count=count)
    if opened := fold(label, f"earlier-{conversation.id}"):
        with opened:
            firsts = range(0, count, TURNS_PER_PAGE)
            spans = {first: f"{first + 1}–{min(first + TURNS_PER_PAGE, count)}" for first in firsts}
            first = firsts[-1]
            if len(firsts) > 1:
                picked = inputs.entry(
                    draft_of(ChatDraft).earlier_turns_from, conversation.id, first
                )
                first = inputs.select(tr("Turns"), picked, dict(reversed(spans.items())), width=200)
            yield from range(first, min(first + TURNS_PER_PAGE, count))


def _turn(
    conversation: Conversation, turns: list[Turn], number: int, catalog: Catalog
) -> list[LivePart]:
    turn = turns[number]
    if not turn.replies:  # Lost to a full disk, or with a damaged history.
        return []
    with st.container(key=f"turn-{number}"):
        with st.chat_message("user", avatar=":material/person:"):
            draw_prompt(turn.prompt, conversation, catalog)
        unfinished = turn.unfinished  # Asked first, as it may end between the two.
        if turn.names_hidden:
            live = _nameless(turn, unfinished)
        else:
            live = _named(conversation, turns, number, catalog)
        if not (live or unfinished):
            draw_vote(conversation, turn, number)
            if not turn.names_hidden:
                _chart(turn, number, catalog)
    return live


def _nameless(turn: Turn, unfinished: bool) -> list[LivePart]:
    """Draws a blind turn. No answer shows until all have ended, as its pace would tell a model."""
    sides = turn.by_side().values()
    for (letter, reply), cell in zip(sides, st.columns(len(sides), border=True), strict=True):
        with cell:
            draw_nameless(letter, None if unfinished else reply.record)
    if unfinished and not turn.job:
        st.caption(tr("Another Abreast is still writing this. Reload to see more."))
    return [live_progress(turn.job)] if unfinished and turn.job else []


def _named(
    conversation: Conversation, turns: list[Turn], number: int, catalog: Catalog
) -> list[LivePart]:
    sides, live = turns[number].by_side(), []
    may_retry = number == len(turns) - 1 and not conversation.running
    column_ids = {column.id for column in conversation.columns}
    after_hidden_names = any(turn.names_hidden for turn in turns[:number])
    cells = st.columns(len(sides), border=True)
    for (column_id, (letter, reply)), cell in zip(sides.items(), cells, strict=True):
        with cell:
            retry = None
            if may_retry and column_id in column_ids:
                retry = partial(_retry, conversation.id, number, column_id)
            notes = _telling_apart(conversation, turns[number], column_id)
            saved = saved_in(catalog, reply.record.model)
            live += draw_reply(
                reply,
                retry,
                letter,
                prompt_sent=not after_hidden_names,
                notes=notes,
                has_fields=bool(saved and saved.assistant.columns.fields),
            )
            difference = turns[number].unequal.get(column_id)
            if difference and not reply.running:
                st.caption(f":material/info: {plain(difference)}")
    return live


def _telling_apart(conversation: Conversation, turn: Turn, column_id: str) -> list[str]:
    """Says how a reply differs from those of the same name, and where a shuffled one came from."""
    record = turn.replies[column_id].record
    records = [reply.record for reply in turn.replies.values()]
    notes = [] if turn.unfinished else differences(record, records)
    has_namesake = sum(other.label == record.label for other in records) > 1
    column_ids = [column.id for column in conversation.columns]
    if turn.blind and has_namesake and column_id in column_ids:
        notes.insert(0, tr("Column {number}", number=column_ids.index(column_id) + 1))
    return notes


@toasting
def _retry(conversation_id: str, number: int, column_id: str) -> None:
    conversation = still_open(conversation_id)
    is_last = number == len(conversation.turns) - 1
    for column in conversation.columns:
        if column.id == column_id and is_last and not conversation.running:  # Or a double click.
            conversation.retry(column, session.catalog_with_assistants(), user())


def _chart(turn: Turn, number: int, catalog: Catalog) -> None:
    sides = enumerate(turn.by_side().values(), 1)
    records = {letter or str(place): reply.record for place, (letter, reply) in sides}
    if chart := turn_chart(records, catalog.models):
        st.plotly_chart(chart, key=f"chart-{number}", config={"displayModeBar": False})
