"""The list of stored evaluations."""

import streamlit as st

from common.i18n import tr
from compare.evaluation.cautions import UNFINISHED
from compare.evaluation.tables import title
from compare.wording import moment_text
from history.evaluations import Evaluation
from ui import session
from ui.choose.earlier import draw_going_on
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import delete_button, paged, side_by_side


def draw_evaluations() -> None:
    store = session.workspace().evaluations.store.evaluations
    if not paged("evaluations-page", store.latest, _row):
        st.info(tr("Runs from the Choose page and `abreast eval` will be listed here."))


def _row(evaluation: Evaluation) -> None:
    key, labels = evaluation.id, ", ".join(model.label for model in evaluation.variants)
    heading = f"{moment_text(evaluation.created_at)} · {title(evaluation)}"
    details = f"{labels} · {note}" if (note := UNFINISHED.get(evaluation.status)) else labels
    with side_by_side(border=True, key=f"run-{key}"):
        st.markdown(f"{plain(heading)}  \n:gray[:small[{plain(details)}]]", width="stretch")
        draw_going_on(evaluation)
        if st.button(tr("Open"), key=f"open-{key}"):
            session.go_to("choose", run=key)
        question, refusal = tr("Delete this run and its answers?"), user().refusal(evaluation.owner)
        if evaluation.status != "running" and delete_button(key, question, refusal):
            session.workspace().evaluations.delete(evaluation, user())
            st.rerun()
