"""Choose: from the user's own questions to the model to run."""

from contextlib import suppress

import streamlit as st

from assistants.prompts import examples_among, wordings_of
from assistants.task import Task
from backends.kinds import BACKENDS
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.evaluation.capacity import ArrivalRun
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.questions.draft import QuestionDraft
from compare.reports import tables
from compare.reports.cautions import UNFINISHED, changes_since
from compare.variants import model_of
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from compare.wording import moment_text
from history.evaluations import Evaluation
from ui import session
from ui.catalogue import current_catalog
from ui.choose.capacity import draw_arrivals
from ui.choose.earlier import draw_earlier, draw_going_on, note_running, take_set_up
from ui.choose.form import USUAL_NEEDS, choose_models, search_switch, state_needs
from ui.choose.measuring import draw_button, draw_missing_step, draw_progress
from ui.choose.questions.picker import pick_questions
from ui.choose.results import draw_results, evidence_for
from ui.choose.sheets import draw_filled
from ui.choose.task.fitting import draw_rooms, on_engines_that_force
from ui.choose.task.form import draw_task, task_switch
from ui.choose.task.state import task_for
from ui.live import kept_current
from ui.notices import draw_notice
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side


def show() -> None:
    catalog, evaluations = current_catalog(), session.workspace().evaluations
    running = session.workspace().runner.running(EvaluationRun)
    with kept_current() as live:
        if arrivals := session.workspace().runner.running(ArrivalRun):
            live += draw_arrivals(arrivals)
        elif stored := evaluations.store.evaluations.get(st.query_params.get("run", "")):
            _heading(stored)
            if stored.fills_a_sheet:
                live += draw_filled(stored, catalog)
            else:
                _stored(stored, catalog)
        else:
            take_set_up()
            top, spec, shown = st.container(), _steps(catalog), None
            with st.container():
                if running:
                    note_running(running)
                    live += draw_progress(running)
            # Drawing results would take CPU from the user's own speed test.
            if spec and not (running and running.result.owner == user().id):
                shown = _present(spec, catalog, may_start=not running)
            if not running:
                with top:
                    draw_earlier(shown)
        draw_notice()


def _step(number: int, heading: str) -> None:
    st.markdown(f"**{number}\\. {heading}**")


def _steps(catalog: Catalog) -> EvaluationSpec | None:
    last = session.workspace().evaluations.store.evaluations.last_by(user().id)
    st.subheader(tr("Which model should I run?"), anchor=False)
    _step(1, tr("Your questions"))
    task, is_open = Task(), False

    def beside_the_questions(draft: QuestionDraft) -> None:
        nonlocal task, is_open
        is_open = task_switch(task := task_for(draft))

    with st.container():
        questions = pick_questions(beside_the_questions)
    for_the_task = st.container()
    _step(2, tr("The models to try"))
    entries, judge = choose_models(catalog, questions, last, len(wordings_of(task)))
    if is_open:
        with for_the_task:
            draw_task(task, questions.cases if questions else (), entries)
    with st.container(), suppress(UserError):  # The spec meets the same fault, below.
        entries = on_engines_that_force(task, entries)
    _step(3, tr("What you need"))
    needs = state_needs(Needs(**last.needs) if last else USUAL_NEEDS, "need")
    search = any(BACKENDS[entry.backend].local for entry in entries) and search_switch()
    if not (questions and entries):
        draw_missing_step(
            tr("Choose the models to compare") if questions else tr("Add questions first")
        )
        return None
    try:
        return EvaluationSpec(questions, entries, needs, judge, search=search, task=task)
    except UserError as error:
        show_error(error.message)
        draw_missing_step(tr("Correct the instructions first"))
        return None


def _present(spec: EvaluationSpec, catalog: Catalog, may_start: bool) -> str | None:
    """Gives the key of the spec that it shows."""
    workspace = session.workspace()
    previews = list(filter(None, map(workspace.previews.get, spec.everyone)))
    if len(previews) < len(spec.everyone):
        st.caption(tr("Finding out how long this takes…"))
        return None
    draft = workspace.evaluations.draft(spec, user().id, since={})
    for variant, seen in zip(draft.variants, previews, strict=False):
        variant.parameters = seen.footprint.parameters
    sizes = {variant.id: variant.parameters for variant in draft.variants}
    for variant in draft.alternatives or ():
        variant.parameters = sizes[model_of(variant.id)]
    verdict = Verdict.of(evidence_for(draft), spec.needs, workspace.evaluations.store)
    with st.container():
        if left_out := examples_among(spec.task, spec.questions.cases):
            st.caption(plain(left_out))
        if not draw_rooms(spec, previews):
            draw_missing_step(tr("Make room for the document first"))
        elif may_start:
            draw_button(spec, verdict, previews)
        if draft.problem:
            show_error(draft.problem)
    if any(card.answered or card.variant.problem for card in verdict.evidence.cards):
        draw_results(verdict, catalog)
    return draft.spec


def _heading(evaluation: Evaluation) -> None:
    with side_by_side():
        heading = f"{moment_text(evaluation.created_at)} · {tables.title(evaluation)}"
        st.markdown(f"**{plain(heading)}**")
        draw_going_on(evaluation)
        st.button(tr("New choice"), icon=":material/add:", on_click=st.query_params.clear)


def _stored(evaluation: Evaluation, catalog: Catalog) -> None:
    notes = [UNFINISHED.get(evaluation.status), evaluation.problem]
    for note in filter(None, [*notes, *changes_since(evaluation, catalog)]):
        show_warning(note)
    needs = state_needs(Needs(**evaluation.needs), f"need-{evaluation.id}")
    evidence = evidence_for(evaluation, own_only=True)
    verdict = Verdict.of(evidence, needs, session.workspace().evaluations.store)
    draw_results(verdict, catalog)
