"""Choose's three steps: the file, the job, and what to measure."""

from dataclasses import replace

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.verdict.needs import Needs
from ui import session
from ui.choose.draft import USUAL_NEEDS, ChooseDraft
from ui.choose.questions.chosen import chosen_questions
from ui.choose.questions.picker import draw_questions
from ui.choose.task.form import draw_job
from ui.sign_in.identity import user


def draw_file_and_job(draft: ChooseDraft, catalog: Catalog) -> bool:
    """Draws the first step, and the second once there are rows. Returns whether there are."""
    _start_like_last_run(draft)
    st.subheader(tr("Which model should I run?"), anchor=False)
    draw_heading(1, tr("Bring a file"))
    with st.container():
        draw_questions(draft)
    chosen = chosen_questions(draft)
    if chosen is None or not chosen.rows:
        return False
    draw_heading(2, tr("Confirm the job"))
    with st.container():
        draw_job(draft, catalog)
    return True


def _start_like_last_run(draft: ChooseDraft) -> None:
    last = session.workspace().evaluations.store.evaluations.last_by(user().id)
    if last is None:
        draft.start_with(first_needs=draft.first_needs)
        return
    needs = Needs(**last.needs)
    draft.start_with(
        judge=last.judge.id if last.judge else "",
        # A run for a sheet has no wait, which a chat should not take over from it.
        first_needs=replace(needs, wait_s=needs.wait_s or USUAL_NEEDS.wait_s),
    )


def draw_heading(number: int, text: str) -> None:
    st.markdown(f"**{number}\\. {text}**")
