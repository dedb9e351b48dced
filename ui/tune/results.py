"""What a tuning found, and what can be done with it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from access.roles import ADMINS_ONLY
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg, tr
from common.units import size_text
from compare import metrics
from compare.alternatives import settings_text
from compare.chat.columns import OFFERED, Column
from compare.tuning.outcome import Outcome, Tried, table
from compare.tuning.plan import GOALS, TuningPlan
from compare.tuning.run import TuningRun, can_go_on
from compare.tuning.workloads import Lengths
from compare.wording import moment_text, users_text
from history.speed_tests import SpeedTest
from manage import tuning
from ui import session
from ui.charting import PALETTE, Chart, figure, label
from ui.notices import announce, guarded
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import draw_charts, side_by_side, text_table


def heading_of(run: SpeedTest, catalog: Catalog) -> tuple[str, str]:
    plan = TuningPlan.from_json(run.plan)
    lengths = Lengths(plan.input_tokens, plan.output_tokens, plan.shared_tokens)
    name = catalog.names().get(plan.model, plan.model)
    details = f"{GOALS[plan.goal]} · {users_text(plan.users)} · {lengths.describe()}"
    return f"{moment_text(run.created_at)} · {name}", details


def draw_results(outcome: Outcome, catalog: Catalog) -> None:
    heading, details = heading_of(outcome.run, catalog)
    st.markdown(f"**{plain(heading)}**  \n:gray[:small[{plain(details)}]]")
    with st.container(border=True, key="tuned"):
        (st.success if outcome.better else st.info)(f"**{plain(outcome.sentence())}**")
        if better := outcome.better:
            st.caption(plain(settings_text(better.facts["backend"], better.facts["engine"])))
        for caution in outcome.cautions():
            st.caption(f":material/info: {plain(caution)}")
        if outcome.plan.model in catalog.models:
            with side_by_side():
                _buttons(outcome, catalog)
    draw_charts(_charts(outcome))
    if outcome.tried:
        text_table(table(outcome))


def _buttons(outcome: Outcome, catalog: Catalog) -> None:
    run, entry = outcome.run, catalog.entry(outcome.plan.model)
    locked: dict[str, Any] = {
        "disabled": not user().admin,
        "help": None if user().admin else str(ADMINS_ONLY),
    }
    if can_go_on(run, entry) and user().controls(run.owner):
        st.button(
            tr("Go on with it"),
            icon=":material/resume:",
            type="primary",
            on_click=_go_on,
            args=(run.id,),
        )
    if tuning.is_applied(outcome, catalog):
        st.badge(tr("In use"), icon=":material/check:", color="green")
    elif better := outcome.better:
        st.button(tr("Apply"), type="primary", on_click=_apply, args=(run.id,), **locked)
        if st.button(
            tr("Try it"),
            icon=":material/forum:",
            help=tr("Side by side with the current settings."),
        ):
            # A member may pick a precision in a column, and none of the other engine settings.
            own = {k: v for k, v in better.changes.items() if user().admin or k in OFFERED}
            session.start_chat([Column(entry.id), Column(entry.id, own)])
    with suppress(UserError, OSError):
        if size := sum(one.size for one in tuning.losers_files(outcome, catalog)):
            text = tr("Free the {size} of copies that lost", size=size_text(size))
            st.button(text, type="tertiary", on_click=_free, args=(run.id,), **locked)


def _stored(run_id: str) -> SpeedTest:
    if not (found := session.workspace().speed_tests.store.get(run_id)):
        raise UserError("That run was deleted.")
    return found


@guarded
def _go_on(run_id: str) -> None:
    workspace, stored = session.workspace(), _stored(run_id)
    entry = workspace.catalog().entry(TuningPlan.from_json(stored.plan).model)
    workspace.runner.start(TuningRun.resumed(workspace.speed_tests, entry, stored, user()))


@guarded
def _apply(run_id: str) -> None:
    if edits := tuning.edits_for(Outcome(_stored(run_id)), session.workspace().catalog(), user()):
        announce_saved(catalog_editor().edit(edits))


@guarded
def _free(run_id: str) -> None:
    freed = tuning.free_losers(Outcome(_stored(run_id)), session.workspace(), user())
    announce(msg("Freed {size}.", size=size_text(freed)))


def _charts(outcome: Outcome) -> Sequence[Chart]:
    """One mark for each engine and precision."""
    marks: dict[tuple[str, str], tuple[float, Tried]] = {}
    for one in outcome.tried:
        if one.same_top_token and (seconds := one.cell.spread(metrics.total_s).p50):
            key = one.facts["backend"], one.facts["engine"].get("precision")
            if key not in marks or one is outcome.better:
                marks[key] = seconds, one
    if len(marks) < 2:
        return []
    traces = [
        go.Scatter(
            x=[60 * outcome.plan.users / seconds],
            y=[100 * (one.same_top_token or 0)],
            mode="markers",
            name=label(one.label),
            marker={
                "size": 16,
                "color": colour,
                "symbol": "star" if one is outcome.better else "circle",
            },
            cliponaxis=False,
        )
        for (seconds, one), colour in zip(marks.values(), PALETTE, strict=False)
    ]
    drawn = figure(traces, tr("Whole answers a minute"), tr("Same next word (%)"))
    lowest = min(100 * (one.same_top_token or 0) for _, one in marks.values())
    drawn.update_layout(yaxis_range=[min(90, lowest - 3), 101], height=280)
    note = tr("Up and to the right is better. A star marks the best found.")
    return [Chart("tuning", tr("Speed against faithfulness"), note, drawn)]
