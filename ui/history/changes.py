"""Two evaluations: what changed between them, and which questions that fixed or broke."""

import streamlit as st

from common.i18n import tr
from common.wording import moment_text
from compare.evaluation.store import Evaluation
from compare.reports import tables
from compare.reports.changes import Change, Side
from compare.reports.comparisons import paired_text
from compare.speed.series import RUN_LETTERS
from compare.verdict.marks import Mark
from scoring.words import shortened
from ui import session
from ui.history.draft import HistoryDraft
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import text_table

MOST_QUESTIONS = 50
MOST_CHARACTERS = 2000


def draw_change(earlier: Evaluation, later: Evaluation) -> None:
    left, right = st.columns(2)
    with left:
        before = _side(RUN_LETTERS[0], earlier, {variant.id for variant in later.variants})
    with right:
        after = _side(RUN_LETTERS[1], later, {before.card.variant.id})
    change = Change(before, after)
    st.markdown(f"**{tr('What differed')}**")
    if rows := [[text[:MOST_CHARACTERS] for text in row] for row in change.differences()]:
        text_table([dict(zip((" ", *RUN_LETTERS), row, strict=True)) for row in rows])
    else:
        st.caption(tr("The prompt, the settings and the machine were the same."))
    if not change.shared:
        st.info(tr("They share no question with the same expected answer."))
        return
    st.markdown(plain(paired_text(before, after, change.paired_test)))
    st.caption(tr("Questions that both asked: {count}.", count=len(change.shared)))
    fixed, broken = change.fixed_and_broken()
    _questions(tr("Fixed in B: {count}", count=len(fixed)), fixed, change)
    _questions(tr("Broken in B: {count}", count=len(broken)), broken, change)


def _side(letter: str, evaluation: Evaluation, wanted: set[str]) -> Side:
    """Offers its scorecards. At first the best is picked, of the `wanted` variants if any."""
    cards = session.workspace().evaluations.store.evidence(evaluation, linked_only=True).cards
    ranked = sorted(
        cards,
        key=lambda card: (card.variant.id not in wanted, -card.rate.share if card.rate else 1),
    )
    names = {card.id: f"{card.label}: {tables.rate_text(card.rate)}" for card in ranked}
    heading = f"{moment_text(evaluation.created_at)} · {tables.title(evaluation)}"
    picked = inputs.entry(draft_of(HistoryDraft).compared_cards, evaluation.id, ranked[0].id)
    chosen = inputs.select(f"**{letter}** {plain(heading)}", picked, names)
    return Side(evaluation, next(card for card in cards if card.id == chosen), letter)


def _questions(heading: str, places: list[tuple[int, int]], change: Change) -> None:
    before, after = change.before.card, change.after.card
    st.markdown(f"**{heading}**")
    rows = [
        {
            tr("Question"): f"{new + 1}. {shortened(after.cases[new].prompt, 160)}",
            tr("Expected answer"): shortened(after.cases[new].expected or "", 160),
            RUN_LETTERS[0]: _reply(before.marks[old]),
            RUN_LETTERS[1]: _reply(after.marks[new]),
        }
        for old, new in places[:MOST_QUESTIONS]
    ]
    if rows:
        text_table(rows)
    if len(places) > MOST_QUESTIONS:
        st.caption(tr("And {count} more.", count=len(places) - MOST_QUESTIONS))


def _reply(mark: Mark | None) -> str:
    return f"{tables.mark_text(mark)}: {shortened(mark.reply if mark else '', 160)}"
