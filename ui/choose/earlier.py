"""The way back to a run that the page does not show: to go on with it, or to see its verdict."""

from dataclasses import asdict

import streamlit as st

from assistants.prompts import without_examples
from common.i18n import tr
from compare.evaluation.run import EvaluationRun
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.reports.cautions import UNFINISHED
from compare.reports.tables import title
from compare.variants import model_of
from compare.verdict.needs import Needs
from compare.wording import moment_text
from history.evaluations import Evaluation
from history.question_sets import QuestionSet
from ui import session
from ui.choose.questions.state import Intake, picked, store
from ui.choose.task.state import keep_task
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import side_by_side

WATCHED, SET_UP = "watched-evaluation", "choose-set-up"


def note_running(run: EvaluationRun) -> None:
    st.session_state[WATCHED] = run.result.id


def draw_earlier(shown_spec: str | None) -> None:
    """The run that this tab last watched, else the user's last one."""
    stored = session.workspace().evaluations.store.evaluations
    watched = stored.get(st.session_state.get(WATCHED, ""))
    is_apart = watched and (watched.owner != user().id or watched.fills_a_sheet)
    run = watched if is_apart else stored.last_by(user().id)
    if not run or run.spec == shown_spec:
        return
    name = f"{moment_text(run.created_at)} · {title(run)}"
    with side_by_side(key="earlier-run", border=run.status != "finished"):
        note = UNFINISHED.get(run.status, "")
        st.markdown(
            f":small[{plain(tr('Last run: {run}.', run=name))} {plain(note)}]", width="content"
        )
        draw_going_on(run)
        label = tr("See its answers") if run.fills_a_sheet else tr("See its verdict")
        if st.button(label, type="tertiary", icon=":material/fact_check:"):
            session.go_to("choose", run=run.id)


def draw_going_on(run: Evaluation) -> None:
    if (
        run.status not in ("finished", "running")
        and not run.fills_a_sheet
        and st.button(
            tr("Go on with it"),
            key=f"go-on-{run.id}",
            icon=":material/resume:",
            help=tr(
                "Sets up its questions, models and needs, so that you can measure what is missing."
            ),
        )
    ):
        _set_up(session.workspace().evaluations.store.evaluations.get(run.id) or run)
        session.go_to("choose")


def _set_up(run: Evaluation) -> None:
    state = picked()
    if (saved := store().get(run.name, run.version)) and without_examples(
        run.task, saved.cases
    ) == run.cases:
        state.select_saved(saved)
    elif run.name in starters.names():
        state.select(run.name, 0)
    else:  # From a file that the command read, or from a set that has been deleted.
        state.source = "file"
        state.file = Intake(run.name, draft=QuestionDraft(QuestionSet(run.name, run.cases)))
    keep_task(run.name, run.task)
    needs = Needs(**run.needs)
    asked = asdict(needs) | {"pass_rate": round(100.0 * needs.pass_rate, 6)}
    st.session_state[SET_UP] = {
        **{f"need-{name}": value for name, value in asked.items()},
        "choose-models": list(dict.fromkeys(model_of(one.id) for one in run.variants)),
        "choose-search": run.alternatives is not None,
        "choose-judge": run.judge.id if run.judge else "",
    }


def take_set_up() -> None:
    """Before the form is drawn, as only then can its values be set."""
    st.session_state.update(st.session_state.pop(SET_UP, {}))
