"""Blind votes on the answers of a run, one pair at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

import streamlit as st

from common.i18n import tr
from compare.votes.casting import vote_of
from compare.votes.differences import differences
from compare.votes.pairwise import PairwiseVoting
from compare.votes.rated import system_prompt_of
from history.records import Record
from ui import session
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.tab import held
from ui.text import plain, rich
from ui.votes.choices import draw_choices, draw_chosen, draw_nameless
from ui.widgets import side_by_side

LETTERS = "AB"


@dataclass
class _Position:
    """How far this tab has come."""

    pair: list[Record] | None = None
    number: int = 0  # In the widgets' keys, so that a double click cannot reach the next pair.
    skipped: set[frozenset[str]] = field(default_factory=set)

    def move_on(self) -> None:
        self.pair, self.number = None, self.number + 1

    def skip(self) -> None:
        self.skipped.add(frozenset(answer.id for answer in self.pair or ()))
        self.move_on()


@dataclass
class _Positions:
    by_scope: dict[str, _Position] = field(default_factory=dict)


def vote_on_answers(
    scope: str, answers: Sequence[Sequence[Record]], names_seen: Collection[str] = ()
) -> None:
    """Draws the next pair of answers to vote on.

    `answers` has each question's records, and `names_seen` the ids of those that the user has seen
    beside their model's name.
    """
    voting = PairwiseVoting(session.workspace().votes, user(), answers, names_seen)
    position = held(_Positions).by_scope.setdefault(scope, _Position())
    on_offer = {answer.id for answer in chain.from_iterable(answers)}
    if position.pair and not on_offer.issuperset(answer.id for answer in position.pair):
        position.move_on()
    position.pair = position.pair or voting.next_pair(position.skipped)
    key = f"{scope}-{position.number}"
    with st.container(key=f"voting-{scope}"):
        if position.pair:
            _pair(key, voting, position, position.pair)
        elif position.skipped:
            st.info(tr("Only the pairs that you skipped are left."))
            inputs.button(tr("Show them again"), position.skipped.clear, key=f"again-{key}")
        else:
            st.info(tr("No pair is left to vote on. A pair is two whole answers to one question."))


def _pair(key: str, voting: PairwiseVoting, position: _Position, pair: list[Record]) -> None:
    voted = vote_of(voting.store, voting.user, pair)
    with st.chat_message("user", avatar=":material/person:"):
        first, second = map(system_prompt_of, pair)
        if first and first == second:
            said = tr("{setting}: {value}", setting=tr("Instructions"), value=first)
            st.caption(plain(said))
        st.text(pair[0].prompt)
    for letter, answer, column in zip(LETTERS, pair, st.columns(2, border=True), strict=True):
        with column:
            if voted:
                st.markdown(f"**{letter} · {plain(answer.label.strip())}**")
                notes = differences(answer, pair)
                if notes:
                    st.caption(plain(" · ".join(notes)))
                st.markdown(rich(answer.text), anchors=False)
            else:
                draw_nameless(letter, answer)
    letters = {answer.id: letter for letter, answer in zip(LETTERS, pair, strict=True)}
    with side_by_side():
        if voted:
            inputs.button(tr("Next pair"), position.move_on, key=f"next-{key}", type="primary")
            draw_chosen(*voted, letters, pair)
            return
        draw_choices(key, letters, lambda choice: voting.cast(pair, choice))
        inputs.button(tr("Skip"), position.skip, key=f"skip-{key}", type="tertiary")
    blind, named = map(len, voting.open_pairs())
    st.caption(
        tr("Blind pairs left: {count}. The names show after you vote.", count=blind)
        if voting.is_blind(pair)
        else tr(
            "You have seen one of these answers beside its name, so this vote is kept with "
            "those cast with names showing. Such pairs left: {count}.",
            count=named,
        )
    )
