"""Choose: from the user's own questions to the model to run."""

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from common.wording import moment_text
from compare.evaluation.capacity import ArrivalRun
from compare.evaluation.run import EvaluationRun
from compare.evaluation.store import Evaluation
from compare.reports import tables
from compare.reports.cautions import UNFINISHED, changes_since
from compare.verdict.needs import Needs
from ui import session
from ui.assistants.answered import draw_filled
from ui.catalogue import current_catalog
from ui.choose.asked_needs import needs_of_run
from ui.choose.capacity import draw_arrivals
from ui.choose.draft import ChooseDraft
from ui.choose.earlier import GONE, draw_earlier, draw_going_on, note_running
from ui.choose.form import draw_file_and_job, draw_heading
from ui.choose.measuring import draw_measuring, spec_or_missing_step
from ui.choose.needs import draw_folded_needs, draw_needs
from ui.choose.private_run import draw_private_progress
from ui.choose.progress import draw_progress
from ui.choose.results import draw_results
from ui.choose.scrolling import mark_outcome
from ui.choose.settings import draw_settings
from ui.choose.shown import show_results_of
from ui.live import LivePart, kept_current
from ui.navigation import set_address
from ui.sharing import draw_run_sharing
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import fold, show_warning, side_by_side


def show() -> None:
    catalog, workspace = current_catalog(), session.workspace()
    with kept_current() as live:
        run_id = st.query_params.get("run", "")
        if arrivals := workspace.runner.job_at_work(ArrivalRun):
            live += draw_arrivals(arrivals)
        elif stored := workspace.evaluations.store.evaluations.get(run_id):
            live += _stored_run(stored, catalog)
        else:
            if run_id:
                st.toast(str(GONE), icon=":material/info:", duration="long")
                del st.query_params["run"]
            live += _new_run(catalog)


def _new_run(catalog: Catalog) -> list[LivePart]:
    draft, runner = draft_of(ChooseDraft), session.workspace().runner
    running = runner.running(EvaluationRun)
    job = running.job if running else runner.job_at_work(EvaluationRun)
    top, live = st.container(), []
    spec = place_for_notes = shown_spec = None
    with st.container():
        if draw_file_and_job(draft, catalog):
            draw_heading(3, tr("Measure"))
            place_for_notes = draw_settings(draft, catalog)
            spec = spec_or_missing_step(draft, catalog)
    is_own_job = job is not None and job.owner == user().id
    with st.container(key="outcome"):
        with st.container():
            if running:
                note_running(running)
                live = draw_progress(running)
            elif job:
                live = draw_private_progress(job)
        if spec and not is_own_job:  # The whole verdict would take CPU from the user's timings.
            shown_spec = draw_measuring(spec, catalog, place_for_notes, may_start=not job)
        if is_own_job or shown_spec:
            mark_outcome(is_running=is_own_job)
    if not job:
        with top:
            draw_earlier(shown_spec)
    return live


def _stored_run(evaluation: Evaluation, catalog: Catalog) -> list[LivePart]:
    with side_by_side():
        heading = f"{moment_text(evaluation.created_at)} · {tables.title(evaluation)}"
        st.markdown(f"**{plain(heading)}**")
        draw_run_sharing(evaluation)
        draw_going_on(evaluation)
        inputs.button(tr("New choice"), set_address, icon=":material/add:")
    if evaluation.kind == "sheet":
        return draw_filled(evaluation.id)
    notes = [UNFINISHED.get(evaluation.status), evaluation.problem]
    changes = changes_since(evaluation, session.catalog_with_assistants(catalog))
    for note in filter(None, [*notes, *changes]):
        show_warning(note)
    _draw_needs_of(evaluation)
    draw_results(show_results_of(evaluation, evaluation.id), catalog)
    return []


def _draw_needs_of(evaluation: Evaluation) -> None:
    draft, first, asked = draft_of(ChooseDraft), Needs(**evaluation.needs), needs_of_run(evaluation)
    draw_needs(draft, evaluation.id, first, asked.in_view)
    opened = fold(tr("More settings"), "run-settings") if asked.folded else None
    with opened or st.container():
        if opened:
            draw_needs(draft, evaluation.id, first, asked.folded)
        else:
            draw_folded_needs(draft.needs_for(evaluation.id, first, asked.names), asked.folded)
