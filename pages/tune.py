"""Make it faster: search for the engine and settings that suit one model on this machine."""

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from common.wording import moment_text
from compare.tuning.outcome import Outcome
from compare.tuning.run import TuningRun
from history.speed_tests import Tuning
from ui import session
from ui.catalogue import current_catalog
from ui.live import LivePart, kept_current, live_progress
from ui.sign_in.identity import user
from ui.state import inputs
from ui.text import plain
from ui.tune.form import chosen_model, draw_form
from ui.tune.results import draw_results
from ui.widgets import fold, side_by_side


def show() -> None:
    catalog, workspace = current_catalog(), session.workspace()
    with kept_current() as live:
        if running := workspace.runner.running(TuningRun):
            live += _running(running, catalog)
        elif stored := _run_to_show(catalog):
            if form := fold(tr("Tune again, or another model"), f"new-{stored.id}"):
                with form:
                    draw_form(catalog)
            draw_results(Outcome(stored), catalog)
        else:
            st.subheader(tr("Make a model faster"), anchor=False)
            draw_form(catalog)


def _run_to_show(catalog: Catalog) -> Tuning | None:
    """Returns the tuning that the address names, else the model's latest."""
    store = session.workspace().speed_tests.store
    if named := store.get_tuning(st.query_params.get("run", "")):
        return named
    latest = store.tunings(1, model=chosen_model(catalog))
    return store.get_tuning(latest[0].id) if latest else None


def _running(run: TuningRun, catalog: Catalog) -> list[LivePart]:
    """Draws a tuning's progress. It draws no figures, as that would take CPU from the rounds."""
    st.query_params["run"] = run.result.id
    name = catalog.names().get(run.plan.model, run.plan.model)
    with st.container(border=True, key="tuning"):
        with side_by_side():
            st.markdown(f"**{moment_text(run.result.created_at)} · {plain(name)}**")
            refusal = user().refusal(run.result.owner)
            inputs.button(
                tr("Cancel"),
                lambda: run.cancel(user()),
                icon=":material/stop:",
                help=str(refusal) if refusal else None,
                disabled=bool(refusal),
            )
        progress = live_progress(run.job)
        st.caption(tr("You may close this tab. For true figures, leave the machine alone."))
    return [progress]
