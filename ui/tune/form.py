"""Choosing what to tune for, and what that will take."""

from dataclasses import replace
from functools import partial

import streamlit as st

from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import tr
from common.wording import ABOUT_TOKENS
from compare.speed.grid import AXES
from compare.tuning import workloads
from compare.tuning.obstacles import require_tunable
from compare.tuning.outlook import outlook
from compare.tuning.plan import CHANGES, GOALS
from compare.tuning.run import TuningRun
from ui import session
from ui.navigation import go_to, set_address
from ui.pickers import ABOUT_FEWER_BITS
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import postpone
from ui.text import plain
from ui.tune.draft import CHATS, SET_PREFIX, TuneDraft
from ui.widgets import show_error

MINUTES = (2, 5, 15, 30)


def tune_button(entry: Entry, key: str) -> None:
    """Draws the way to this page, on a model's card and in Settings."""
    if BACKENDS[entry.backend].local and not session.workspace().previews.is_encoder(entry):
        inputs.button(tr("Make it faster"), _open_for, entry.id, key=key, icon=":material/bolt:")


def _open_for(model: str) -> None:
    go_to("tune", model=model)


def _local_models(catalog: Catalog) -> dict[str, str]:
    names = session.writers(catalog).items()
    return {model: name for model, name in names if BACKENDS[catalog.models[model].backend].local}


def chosen_model(catalog: Catalog) -> str | None:
    """Returns the model that the address names, else the draft's, else the first local one."""
    draft, local = draft_of(TuneDraft), _local_models(catalog)
    candidates = (st.query_params.get("model"), draft.model, *local)
    draft.model = next((model for model in candidates if model in local), None)
    return draft.model


def draw_form(catalog: Catalog) -> None:
    model = chosen_model(catalog)
    if model is None:
        st.info(tr("Only a model on this machine can be tuned. Add one under Models."))
        return
    draft, entry, workspace = draft_of(TuneDraft), catalog.entry(model), session.workspace()
    try:
        _draw_inputs(draft, entry, catalog)
        plan, current = draft.plan(entry), workspace.registry.fallbacks.expected(entry)
        require_tunable(current, plan)
    except UserError as error:
        show_error(error.message)
        return
    ahead = outlook(current, plan, lambda variant: workspace.previews.get(variant.entry))
    if ahead:
        st.caption(f"{plain(ahead.describe())} {tr('Chat on local models waits meanwhile.')}")
    else:
        st.caption(tr("Finding out how long this takes…"))
    inputs.button(tr("Start"), _start, icon=":material/play_arrow:", type="primary")


def _draw_inputs(draft: TuneDraft, entry: Entry, catalog: Catalog) -> None:
    def choose_model(model: str) -> None:
        draft.model = model
        postpone(partial(st.query_params.update, model=model))

    with st.container(horizontal=True, gap="medium"):
        model = replace(inputs.field(draft, "model"), change=choose_model)
        inputs.select(tr("Model"), model, _local_models(catalog), width=300)
        goals = {goal: str(name) for goal, name in GOALS.items()}
        goal = inputs.segments(tr("Goal"), inputs.field(draft, "goal"), goals)
        inputs.number(
            tr("People at once"),
            inputs.entry(draft.users_by_goal, goal, draft.users),
            min_value=AXES["users"].least,
            max_value=AXES["users"].most,
            width=160,
        )
    label = tr("What it will be asked")
    inputs.select(label, inputs.field(draft, "workload"), _workload_names(), width=300)
    st.caption(f"{draft.lengths(entry).describe()} {ABOUT_TOKENS}")
    with st.container(horizontal=True, gap="medium"):
        inputs.segments(
            tr("Change to the answers that you accept"),
            inputs.field(draft, "bits"),
            {bits: str(name) for bits, name in CHANGES.items()},
            help=str(ABOUT_FEWER_BITS),
        )
        times = {minutes: tr("{number} min", number=minutes) for minutes in MINUTES}
        inputs.segments(tr("How long to search"), inputs.field(draft, "minutes"), times)


def _workload_names() -> dict[str, str]:
    workspace = session.workspace()
    names = {key: str(name) for key, (name, _) in workloads.PRESETS.items()}
    if workspace.conversations.latest(user(), limit=1):
        names[CHATS] = tr("Like my chats")
    for stored in reversed(workspace.question_sets.versions()):
        names[SET_PREFIX + stored.name] = tr("Like the questions in {name}", name=stored.name)
    return names


def _start() -> None:
    draft, workspace = draft_of(TuneDraft), session.workspace()
    entry = session.catalog_in_use().entry(draft.model or "")
    tuning = TuningRun.new(workspace.speed_tests, entry, draft.plan(entry), user().id)
    set_address(model=entry.id, run=workspace.runner.start(tuning).result.id)
