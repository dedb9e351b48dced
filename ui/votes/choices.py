"""What every vote shows: answers with no name, the choices, and what was chosen."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from common.i18n import tr
from compare.votes.casting import NEITHER, TIE, Choice, is_whole
from compare.votes.rated import rated_variant
from history.records import Record
from ui.notices import toasting
from ui.state import inputs
from ui.text import plain, rich


def draw_nameless(letter: str, record: Record | None) -> None:
    """Draws an answer's text alone, as reasoning, figures and errors would each tell the model."""
    st.markdown(f"**{tr('Answer {letter}', letter=letter)}**")
    if record is None:
        st.caption(tr("On its way…"))
    elif not is_whole(record):
        st.caption(tr("No whole answer came. The reason will show with the names."))
    elif record.text:
        st.markdown(rich(record.text), anchors=False)
    else:
        st.caption(tr("The answer is empty."))


def draw_choices(
    key: str, names: Mapping[str, str], vote: Callable[[Choice], object], quiet: bool = False
) -> None:
    """Draws the buttons of a vote. `names` is by the answers' ids, which the browser never gets."""
    labels = {answer: tr("{name} is better", name=plain(name)) for answer, name in names.items()}
    labels |= {TIE: tr("Tie"), NEITHER: tr("Neither is good")}
    icons = {TIE: "balance", NEITHER: "thumb_down"}
    for place, (choice, label) in enumerate(labels.items()):
        inputs.button(
            label,
            toasting(vote),
            choice,
            key=f"vote-{key}-{place}",
            type="tertiary" if quiet else "secondary",
            icon=f":material/{icons.get(choice, 'thumb_up')}:",
        )


def draw_chosen(
    choice: Choice, blind: bool, names: Mapping[str, str], answers: Sequence[Record]
) -> None:
    drawn = {TIE: tr("Tie"), NEITHER: tr("Neither is good")}
    said = drawn.get(choice) or tr("{name} is better", name=names[choice])
    seeing = tr("Your vote, with names showing: {choice}.", choice=said)
    lines = [tr("Your blind vote: {choice}.", choice=said) if blind else seeing]
    if len({rated_variant(answer).id for answer in answers}) == 1:
        lines.append(tr("It moves no rating, as the model and its settings were the same."))
    st.caption(f":material/how_to_vote: {plain(' '.join(lines))}", width="content")
