"""Choosing what to tune for, and what that will take."""

from typing import Any

import streamlit as st

from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg, tr
from compare.speed.grid import AXES
from compare.tuning import stages, workloads
from compare.tuning.plan import CHANGES, GOALS, MANY_USERS, TuningPlan
from compare.tuning.run import TuningRun
from compare.tuning.workloads import Lengths
from history.question_sets import QuestionSets
from ui import session
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import named, show_error

CHATS, SET = "chats", "set "
CONVERSATIONS = 20
MINUTES = (2, 5, 15, 30)


def tune_button(entry: Entry, key: str) -> None:
    """For a model's card, and for Settings."""
    if BACKENDS[entry.backend].local and st.button(
        tr("Make it faster"), key=key, icon=":material/bolt:"
    ):
        session.go_to("tune", model=entry.id)


def _local(catalog: Catalog) -> dict[str, str]:
    names = catalog.names().items()
    return {model: name for model, name in names if BACKENDS[catalog.models[model].backend].local}


def chosen_model(catalog: Catalog) -> str | None:
    named_one, local = st.query_params.get("model"), _local(catalog)
    return named_one if named_one in local else next(iter(local), None)


def draw_form(catalog: Catalog) -> None:
    if not (model := chosen_model(catalog)):
        st.info(tr("Only a model on this machine can be tuned. Add one under Models."))
        return
    try:
        plan = _plan(entry := catalog.entry(model), catalog)
        current = session.workspace().registry.fallbacks.expected(entry)
        stages.require_tunable(current, plan)
    except UserError as error:
        show_error(error.message)
        return
    previews = session.workspace().previews
    if ahead := stages.outlook(current, plan, lambda variant: previews.get(variant.entry)):
        st.caption(f"{plain(ahead.describe())} {tr('Chat on local models waits meanwhile.')}")
    else:
        st.caption(tr("Finding out how long this takes…"))
    st.button(
        tr("Start"),
        icon=":material/play_arrow:",
        type="primary",
        on_click=_start,
        args=(entry, plan),
    )


def _pick(name: str, label: str, names: dict[Any, Any], first: object, **more: Any) -> Any:
    key = f"tune-{name}"
    if st.session_state.get(key) not in names:
        st.session_state[key] = first
    texts = {option: str(text) for option, text in names.items()}
    return st.segmented_control(
        label, **named(texts), required=True, key=key, persist_state="session", **more
    )


def _plan(entry: Entry, catalog: Catalog) -> TuningPlan:
    def choose() -> None:
        st.query_params["model"] = st.session_state["tuned-model"]

    with st.container(horizontal=True, gap="medium"):
        st.session_state["tuned-model"] = entry.id
        st.selectbox(
            tr("Model"), **named(_local(catalog)), key="tuned-model", on_change=choose, width=300
        )
        goal = _pick("goal", tr("Goal"), GOALS, "speed")
        users = st.number_input(
            tr("People at once"),
            AXES["users"].least,
            AXES["users"].most,
            MANY_USERS if goal == "users" else 1,
            key=f"tune-users-{goal}",
            persist_state="session",
            width=160,
        )
    lengths = _lengths(entry)
    with st.container(horizontal=True, gap="medium"):
        hint = tr("Fewer bits are faster and smaller. The result shows how much each one changes.")
        bits = _pick(
            "bits", tr("Change to the answers that you accept"), CHANGES, TuningPlan.bits, help=hint
        )
        times = {count: msg("{number} min", number=count) for count in MINUTES}
        minutes = _pick("minutes", tr("How long to search"), times, TuningPlan.minutes)
    return TuningPlan(entry.id, goal, users=users, minutes=minutes, bits=bits, **lengths._asdict())


def _lengths(entry: Entry) -> Lengths:
    workspace, key = session.workspace(), "tune-workload"
    sets = QuestionSets(workspace.database)
    newest = {SET + one.name: one for one in reversed(sets.versions())}
    chats = workspace.conversations.latest(user(), CONVERSATIONS)
    names = {name: str(text) for name, (text, _) in workloads.PRESETS.items()}
    names |= {CHATS: tr("Like my chats")} if chats else {}
    names |= {
        option: tr("Like the questions in {name}", name=one.name) for option, one in newest.items()
    }
    if st.session_state.get(key) not in names:
        st.session_state[key] = next(iter(names))
    chosen = st.selectbox(
        tr("What it will be asked"), **named(names), key=key, persist_state="session", width=300
    )
    lengths = workloads.PRESETS.get(chosen, workloads.PRESETS["chat"])[1]
    if chosen == CHATS:
        records = (workspace.conversations.records(one.id, user()) for one in chats)
        lengths = workloads.of_chats([record for own in records for record in own]) or lengths
    elif (one := newest.get(chosen)) and (found := sets.get(one.name, one.version)):
        lengths = workloads.of_questions(found.cases, entry.system_prompt)
    st.caption(str(lengths.describe()))
    return lengths


@guarded
def _start(entry: Entry, plan: TuningPlan) -> None:
    workspace = session.workspace()
    run = workspace.runner.start(TuningRun.new(workspace.speed_tests, entry, plan, user().id))
    st.query_params["run"] = run.result.id
