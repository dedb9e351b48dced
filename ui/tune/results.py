"""What a tuning found, and the buttons that act on it."""

from contextlib import suppress

import streamlit as st

from access.roles import ADMINS_ONLY
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from common.units import size_text
from common.wording import ABOUT_TOKENS, moment_text
from compare.alternatives import settings_text
from compare.chat.columns import OFFERED, Column
from compare.speed.wording import users_text
from compare.tuning import findings
from compare.tuning.outcome import Outcome
from compare.tuning.plan import GOALS, TuningPlan
from compare.tuning.run import TuningRun, can_resume
from compare.tuning.workloads import Lengths
from history.speed_tests import Tuning
from manage import tuning
from ui import session
from ui.chat.draft import start_chat
from ui.notices import announce
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.tune.chart import goal_against_faithfulness
from ui.widgets import draw_charts, fold, show_warning, side_by_side, table_or_list


def heading_of(run: Tuning, catalog: Catalog) -> tuple[str, str]:
    """Returns a tuning's heading, and the line under it that sums up its plan."""
    plan = TuningPlan.of(run)
    lengths = Lengths(plan.input_tokens, plan.output_tokens, plan.shared_tokens)
    name = catalog.names().get(plan.model, plan.model)
    details = f"{GOALS[plan.goal]} · {users_text(plan.users)} · {lengths.describe()}"
    return f"{moment_text(run.created_at)} · {name}", details


def draw_results(outcome: Outcome, catalog: Catalog) -> None:
    workspace = session.workspace()
    is_listed = outcome.plan.model in catalog.models
    applied = is_listed and tuning.is_applied(outcome, workspace)
    outdated = tuning.is_outdated(outcome, workspace)
    heading, details = heading_of(outcome.run, catalog)
    st.markdown(f"**{plain(heading)}**  \n:gray[:small[{plain(details)}]]", help=str(ABOUT_TOKENS))
    with st.container(border=True, key="tuned"):
        sentence = f"**{plain(findings.sentence(outcome, outdated))}**"
        if outcome.better:
            st.success(sentence)
        else:
            st.info(sentence)
        if outdated and not applied:
            show_warning(findings.OUTDATED)
        for caution in findings.cautions(outcome):
            st.caption(f":material/info: {plain(caution)}")
        if is_listed:
            with side_by_side():
                _draw_buttons(outcome, catalog, applied)
    chart = goal_against_faithfulness(outcome)
    draw_charts([chart] if chart else [])
    if outcome.results and (opened := fold(tr("All that was tried"), "all-tried")):
        with opened:
            table_or_list(findings.table(outcome, outdated), key="tried")
            if outcome.better:
                best = outcome.better.variant
                settings = settings_text(best.backend, best.engine)
                st.caption(plain(tr("The best settings: {settings}", settings=settings)))


def _draw_buttons(outcome: Outcome, catalog: Catalog, applied: bool) -> None:
    run, entry = outcome.run, catalog.entry(outcome.plan.model)
    refusal = None if user().admin else str(ADMINS_ONLY)
    if can_resume(run, entry) and user().controls(run.owner):
        icon = ":material/resume:"
        inputs.button(tr("Go on with it"), _resume, run.id, icon=icon, type="primary")
    if applied:
        st.badge(tr("In use"), icon=":material/check:", color="green")
    elif outcome.better:
        inputs.button(
            tr("Apply"),
            _apply,
            run.id,
            key=f"apply-{run.id}",
            type="primary",
            disabled=bool(refusal),
            help=refusal,
        )
        hint = tr("Side by side with the current settings.")
        inputs.button(tr("Try it"), _try_in_chat, run.id, icon=":material/forum:", help=hint)
    with suppress(UserError, OSError):
        size = tuning.losers_size(outcome, session.workspace())
        if size:
            inputs.button(
                tr("Delete the copies that lost ({size})", size=size_text(size)),
                _free_losers,
                run.id,
                type="tertiary",
                disabled=bool(refusal),
                help=refusal,
            )


def _try_in_chat(run_id: str) -> None:
    """Opens Chat with the model as it is now, beside the best variant that the tuning found."""
    outcome = Outcome(_stored_tuning(run_id))
    changes = tuning.changes_to_apply(outcome, session.workspace())
    if not user().admin:  # A member may pick a precision, and none of the other engine settings.
        changes = {setting: value for setting, value in changes.items() if setting in OFFERED}
    start_chat([Column(outcome.plan.model), Column(outcome.plan.model, changes)])


def _stored_tuning(run_id: str) -> Tuning:
    run = session.workspace().speed_tests.store.get_tuning(run_id)
    if run is None:
        raise UserError("That run was deleted.")
    return run


def _resume(run_id: str) -> None:
    workspace, stored = session.workspace(), _stored_tuning(run_id)
    entry = workspace.catalog().entry(TuningPlan.of(stored).model)
    workspace.runner.start(TuningRun.resumed(workspace.speed_tests, entry, stored, user()))


def _apply(run_id: str) -> None:
    outcome = Outcome(_stored_tuning(run_id))
    edits = tuning.edits_for(outcome, session.workspace(), user())
    if edits:
        announce_saved(catalog_editor().edit(edits))


def _free_losers(run_id: str) -> None:
    freed = tuning.free_losers(Outcome(_stored_tuning(run_id)), session.workspace(), user())
    announce(msg("Freed {size}.", size=size_text(freed)))
