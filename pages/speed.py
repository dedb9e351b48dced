"""Speed: measure models on this machine, and chart the result."""

from contextlib import suppress

import streamlit as st

from access.roles import NOT_YOURS
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.speed.plan import Plan
from compare.speed.run import SpeedRun
from compare.speed.wording import UNFINISHED_RUNS, run_text
from history.speed_tests import SpeedTest
from ui import session
from ui.catalogue import current_catalog
from ui.live import follow, live_progress
from ui.notices import toasting
from ui.sign_in.identity import user
from ui.speed.form import draw_form
from ui.speed.results import draw_results
from ui.speed.starting import repeat_test
from ui.state import inputs
from ui.text import plain
from ui.widgets import fold, show_error, side_by_side


def show() -> None:
    catalog, workspace = current_catalog(), session.workspace()
    if run := workspace.runner.running(SpeedRun):
        _running(run, catalog)
        return
    test, awaited = _run_to_show(), []
    with st.container():
        if test is None:
            st.subheader(tr("How fast are the models on this machine?"), anchor=False)
            awaited = draw_form(catalog)
        elif form := fold(tr("New test"), f"new-{test.id}"):
            with form:
                awaited = draw_form(catalog)
    if test:
        _heading(test)
        draw_results([test], list(catalog.models))
    if awaited:
        follow([], until=lambda: any(map(workspace.previews.get, awaited)))


def _run_to_show() -> SpeedTest | None:
    """Returns the test that the address names, else the latest."""
    tests = session.workspace().speed_tests
    with suppress(UserError):  # An unusable history must not stop a new test.
        named = tests.get(st.query_params.get("run", ""))
        if named and named.kind == "speed_test":
            return named
        for latest in tests.store.latest(limit=1):
            return tests.get(latest.id)
    last = session.workspace().runner.latest(SpeedRun)
    return last.result if last else None


def _heading(test: SpeedTest) -> None:
    with side_by_side():
        st.markdown(f"**{plain(run_text(test))}**")
        hint = f"{tr('Run the same test again.')} {Plan.of(test).grid.describe()}"
        inputs.button(tr("Repeat"), repeat_test, test.id, icon=":material/refresh:", help=hint)
    if test.status in UNFINISHED_RUNS:
        st.info(str(UNFINISHED_RUNS[test.status]), icon=":material/info:")
    if test.problem:
        show_error(test.problem)


def _running(run: SpeedRun, catalog: Catalog) -> None:
    job, test = run.job, run.watch()
    st.query_params["run"] = test.id
    theirs = not user().controls(test.owner)
    with st.container(border=True):
        with side_by_side():
            st.markdown(f"**{plain(run_text(test))}**")
            cancel = toasting(lambda: run.cancel(user()))
            inputs.button(tr("Cancel"), cancel, icon=":material/stop:", disabled=theirs)
        if theirs:
            st.caption(f":material/lock: {NOT_YOURS}")
        progress_bar = live_progress(job)
        st.caption(tr("You may close this tab. For true figures, leave the machine alone."))
    draw_results([test], list(catalog.models))
    follow([progress_bar], until=lambda: len(run.watch().rounds) != len(test.rounds))
