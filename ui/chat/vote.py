"""The vote under a turn of a conversation."""

from collections import Counter
from functools import partial

import streamlit as st

from common.errors import UserError
from common.i18n import tr
from compare.chat.conversation import Conversation
from compare.chat.turns import Turn
from compare.votes.casting import Choice, cast, vote_of
from ui import session
from ui.chat.draft import still_open
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.state import inputs
from ui.votes.choices import draw_choices, draw_chosen
from ui.widgets import side_by_side


def _vote(conversation_id: str, number: int, shown: list[str], choice: Choice) -> None:
    conversation = still_open(conversation_id)
    turn = conversation.turns[number]
    now = turn.to_vote_on()
    answers = now if [answer.id for answer in now] == shown else []  # Which `cast` refuses.
    # Hidden now, not when this was drawn: another tab may have shown the names since.
    cast(session.workspace().votes, user(), answers, choice, blind=turn.names_hidden)
    conversation.reveal(turn)


@toasting
def _reveal(conversation_id: str, number: int) -> None:
    conversation = still_open(conversation_id)
    conversation.reveal(conversation.turns[number])


def draw_vote(conversation: Conversation, turn: Turn, number: int) -> None:
    if turn.regrouped and len(turn.replies) > 1:
        st.caption(tr("There is no vote here, as the models did not have the same conversation."))
    answers = turn.to_vote_on()
    if len(answers) < 2:
        return
    store, names_hidden = session.workspace().votes, turn.names_hidden
    vote = partial(_vote, conversation.id, number, [answer.id for answer in answers])
    try:
        voted = vote_of(store, user(), answers)
    except UserError:  # An unusable history must not stop a chat.
        voted = None
    key = f"{conversation.id}-{number}"
    with side_by_side(key=f"votes-{number}"):
        if voted and not names_hidden:
            draw_chosen(*voted, _names(turn), answers)
            return
        draw_choices(key, _names(turn), vote, quiet=not names_hidden)
        if names_hidden:
            inputs.button(
                tr("Show the names"),
                _reveal,
                conversation.id,
                number,
                key=f"reveal-{key}",
                type="tertiary",
                help=tr("A vote after that is kept apart from the blind ones."),
            )


def _names(turn: Turn) -> dict[str, str]:
    """Returns each answer's letter, or else its name in the turn's chart, by its record's id."""
    sides, whole = turn.by_side().values(), turn.to_vote_on()
    label_counts = Counter(reply.record.label for _, reply in sides)
    names = {}
    for place, (letter, reply) in enumerate(sides, 1):
        record = reply.record
        if record in whole:
            name = f"{place}. {record.label}" if label_counts[record.label] > 1 else record.label
            names[record.id] = letter or name
    return names
