"""The list of stored speed tests, and two of them overlaid."""

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.speed.differences import differences
from compare.speed.plan import Plan
from compare.speed.series import RUN_LETTERS
from compare.wording import UNFINISHED_RUNS, run_text
from history.speed_tests import SpeedTest
from ui import session
from ui.sign_in.identity import user
from ui.speed.results import draw_results
from ui.text import plain
from ui.widgets import delete_button, paged, side_by_side, text_table, tick_box


def draw_speed_tests(catalog: Catalog) -> None:
    tests = session.workspace().speed_tests
    ticked: list[str] = st.session_state.setdefault("ticked_runs", [])
    runs = [run for run in map(tests.get, ticked) if run and run.kind == "speed_test"]
    ticked[:] = [run.id for run in runs]
    if len(runs) == 2:
        st.button(tr("Back to the list"), icon=":material/arrow_back:", on_click=ticked.clear)
        _overlay(sorted(runs, key=lambda run: run.created_at), catalog)
        return
    hint = st.empty()
    if paged("runs-page", tests.store.latest, lambda run: _row(run, ticked, catalog)):
        said = tr("Tick one more to overlay them.") if runs else tr("Tick two to overlay them.")
        hint.caption(said)
    else:
        st.info(tr("Tests from the Speed page and `abreast bench` will be listed here."))


def _row(run: SpeedTest, ticked: list[str], catalog: Catalog) -> None:
    plan = Plan.from_json(run.plan)
    details = f"{plan.grid.describe()} {UNFINISHED_RUNS.get(run.status, '')}".strip()
    with side_by_side(border=True, key=f"run-{run.id}"):
        tick_box(tr("Overlay"), run.id, ticked)
        st.markdown(f"{plain(run_text(run))}  \n:gray[:small[{plain(details)}]]", width="stretch")
        if st.button(tr("Open"), key=f"open-{run.id}"):
            session.go_to("speed", run=run.id)
        if st.button(
            tr("Repeat"), icon=":material/refresh:", type="tertiary", key=f"again-{run.id}"
        ):
            session.start_speed_test(plan, catalog)
        question = tr("Delete this test's figures?")
        if run.status != "running" and delete_button(run.id, question, user().refusal(run.owner)):
            session.workspace().speed_tests.delete(run, user())
            st.rerun()


def _overlay(runs: list[SpeedTest], catalog: Catalog) -> None:
    lettered = zip(RUN_LETTERS, runs, strict=True)
    for letter, run in lettered:
        note = (
            f" :orange[{plain(UNFINISHED_RUNS[run.status])}]"
            if run.status in UNFINISHED_RUNS
            else ""
        )
        st.markdown(f"**{letter}** {plain(run_text(run))}{note}")
    if differing := differences(*runs):
        headings = (tr("What differed"), tr("Name"), *RUN_LETTERS)
        text_table([dict(zip(headings, row, strict=True)) for row in differing])
    else:
        st.caption(tr("The settings, versions and machine were the same."))
    st.caption(tr("B's lines are dashed."))
    draw_results(runs, list(catalog.models))
