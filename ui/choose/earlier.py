"""The way back to the last run: to go on with it, or to see its verdict."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from assistants.prompts import without_examples
from common.errors import UserError
from common.i18n import msg, tr
from common.wording import moment_text
from compare.evaluation.run import EvaluationRun
from compare.evaluation.store import Evaluation
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from compare.reports.cautions import UNFINISHED
from compare.reports.tables import title
from compare.verdict.needs import Needs
from history.evaluations import EvaluationHeader
from ui import session
from ui.choose.draft import NEW_RUN, ChooseDraft, Intake, as_typed
from ui.choose.scrolling import scroll_to_outcome
from ui.choose.task.chosen import keep_task
from ui.choose.task.draft import TaskDraft
from ui.navigation import go_to, open_run
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import side_by_side

GONE = msg("That run was deleted, or belongs to another browser.")


@dataclass
class _Watched:
    run_id: str = ""  # Of the run whose progress this tab last showed.


def note_running(run: EvaluationRun) -> None:
    watched = held(_Watched)
    if watched.run_id != run.result.id and run.result.owner == user().id:
        scroll_to_outcome()  # The tab was opened while it runs.
    watched.run_id = run.result.id


def draw_earlier(shown_spec: str | None) -> None:
    """Points to the run that this tab last watched, else to the user's last one."""
    stored = session.workspace().evaluations.store.evaluations
    watched = stored.get(held(_Watched).run_id)
    run: EvaluationHeader | None
    if watched and (watched.owner != user().id or watched.kind == "sheet"):
        run = watched
    else:  # If it watched an evaluation of the user's own, that is their last or an older one.
        run = stored.last_by(user().id)
    if not run:
        return
    is_below = run.spec == shown_spec
    name = f"{moment_text(run.created_at)} · {title(run)}"
    with side_by_side(key="earlier-run", border=run.status != "finished" and not is_below):
        note = UNFINISHED.get(run.status, "")
        st.markdown(
            f":small[{plain(tr('Last run: {run}.', run=name))} {plain(note)}]", width="content"
        )
        if not is_below:
            draw_going_on(run)
        label = tr("See its answers") if run.kind == "sheet" else tr("See its verdict")
        show = scroll_to_outcome if is_below else partial(open_run, "choose", run.id)
        inputs.button(label, show, type="tertiary", icon=":material/fact_check:")


def draw_going_on(run: EvaluationHeader) -> None:
    if run.status in ("finished", "running") or run.kind == "sheet":
        return
    inputs.button(
        tr("Go on with it"),
        _set_up_like,
        run.id,
        key=f"go-on-{run.id}",
        icon=":material/resume:",
        help=tr(
            "Sets up its questions, models and needs, so that you can measure what is missing."
        ),
    )


def stored_run(run_id: str) -> Evaluation:
    run = session.workspace().evaluations.store.evaluations.get(run_id)
    if run is None:
        raise UserError(GONE)
    return run


def _set_up_like(run_id: str) -> None:
    """Fills the draft with a run's questions, task, models and needs, and opens Choose."""
    draft, run = draft_of(ChooseDraft), stored_run(run_id)
    saved = _stored_set_of(run)
    if saved:
        draft.choose_saved(saved)
    elif run.name in starters.names():
        draft.choose_set(run.name)
    else:  # From a file that the command read, or from a set that is deleted or private.
        questions = QuestionDraft(QuestionSet(run.name, run.all_cases))
        draft.source, draft.file = "file", Intake(name=run.name, questions=questions)
    keep_task(draft, run.name, TaskDraft.of(run.task))
    known = session.catalog_in_use().models  # A proposed encoder may not be in the catalogue.
    models = dict.fromkeys(variant.model for variant in run.variants)
    draft.models = [model for model in models if model in known]
    draft.teach = run.teaches
    draft.sure = next((variant.sure for variant in run.variants if variant.sure), draft.sure)
    draft.judge = run.judge.id if run.judge else ""
    draft.engine = ""  # The pick goes to the engine that has the answers.
    draft.needs[NEW_RUN] = as_typed(Needs(**run.needs))
    draft.search = run.alternatives is not None
    draft.minutes = run.minutes
    go_to("choose")


def _stored_set_of(run: Evaluation) -> QuestionSet | None:
    sets = session.workspace().question_sets
    for version in sets.numbered(run.name, run.version):
        saved = sets.read(version.id)
        if saved is None:
            continue
        stored = saved.cases if run.teaches else without_examples(run.task, saved.cases)
        if stored == run.all_cases:
            return saved
    return None
