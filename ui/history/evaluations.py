"""The list of stored evaluations, with their scores."""

from functools import partial

import streamlit as st

from common.i18n import tr
from common.wording import moment_text
from compare.reports.cautions import UNFINISHED
from compare.reports.sentences import amount
from compare.reports.tables import title
from history.evaluations import EvaluationHeader
from ui import session
from ui.assistants.address import open_sheet
from ui.choose.earlier import draw_going_on
from ui.history.changes import draw_change
from ui.history.draft import HistoryDraft
from ui.navigation import open_run
from ui.sharing import draw_run_sharing
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import delete_button, paged, side_by_side, tick_box


def draw_evaluations() -> None:
    store = session.workspace().evaluations.store.evaluations
    ticked = draft_of(HistoryDraft).ticked_evaluations
    runs = list(filter(None, map(store.get, ticked)))
    ticked[:] = [run.id for run in runs]
    if len(runs) == 2:
        inputs.button(tr("Back to the list"), ticked.clear, icon=":material/arrow_back:")
        draw_change(*sorted(runs, key=lambda run: run.created_at))
        return
    hint = st.empty()
    if paged("evaluations-page", store.latest, lambda run: _row(run, ticked)):
        hint.caption(
            tr("Tick one more to compare them.") if runs else tr("Tick two to compare them.")
        )
    else:
        st.info(tr("Runs from the Choose page will be listed here."))


def _row(evaluation: EvaluationHeader, ticked: list[str]) -> None:
    key, scores = evaluation.id, session.workspace().evaluations.scores(evaluation)
    scored = [
        f"{label}: {amount('pass_rate', rate.share)} ({rate.fraction})" for label, rate in scores
    ]
    heading = f"{moment_text(evaluation.created_at)} · {title(evaluation)}"
    details = scored or [", ".join(model.label for model in evaluation.variants)]
    if evaluation.kind == "sheet":
        details.append(tr("A spreadsheet's answers"))
    if evaluation.status in UNFINISHED:
        details.append(str(UNFINISHED[evaluation.status]))
    with side_by_side(border=True, key=f"run-{key}"):
        tick_box(tr("Compare"), key, ticked, disabled=not scores and key not in ticked)
        said = f"{plain(heading)}  \n:gray[:small[{plain(' · '.join(details))}]]"
        st.markdown(said, width="stretch")
        draw_run_sharing(evaluation)
        draw_going_on(evaluation)
        opening = open_sheet if evaluation.kind == "sheet" else partial(open_run, "choose")
        inputs.button(tr("Open"), opening, key, key=f"open-{key}")
        if evaluation.status != "running":
            question = tr("Delete this run and its answers?")
            delete_button(key, question, _delete, key, refusal=user().refusal(evaluation.owner))


def _delete(run_id: str) -> None:
    evaluations = session.workspace().evaluations
    if evaluation := evaluations.store.evaluations.get(run_id):
        evaluations.delete(evaluation, user())
