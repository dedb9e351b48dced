"""The list of stored speed tests, and two of them overlaid."""

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.speed.differences import differences
from compare.speed.plan import Plan
from compare.speed.series import RUN_LETTERS
from compare.speed.wording import UNFINISHED_RUNS, run_text
from history.speed_tests import SpeedTest
from ui import session
from ui.history.draft import HistoryDraft
from ui.navigation import open_run
from ui.sign_in.identity import user
from ui.speed.results import draw_results
from ui.speed.starting import repeat_test
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import delete_button, paged, side_by_side, text_table, tick_box


def draw_speed_tests(catalog: Catalog) -> None:
    tests = session.workspace().speed_tests
    ticked = draft_of(HistoryDraft).ticked_speed_tests
    runs = [run for run in map(tests.get, ticked) if run and run.kind == "speed_test"]
    ticked[:] = [run.id for run in runs]
    if len(runs) == 2:
        inputs.button(tr("Back to the list"), ticked.clear, icon=":material/arrow_back:")
        _overlay(sorted(runs, key=lambda run: run.created_at), catalog)
        return
    hint = st.empty()
    if paged("runs-page", tests.store.latest, lambda run: _row(run, ticked)):
        said = tr("Tick one more to compare them.") if runs else tr("Tick two to compare them.")
        hint.caption(said)
    else:
        st.info(tr("Tests from the Speed page will be listed here."))


def _row(run: SpeedTest, ticked: list[str]) -> None:
    sizes, unfinished = Plan.of(run).grid.describe(), UNFINISHED_RUNS.get(run.status)
    note = f"  \n:gray[:small[{plain(unfinished)}]]" if unfinished else ""
    with side_by_side(border=True, key=f"run-{run.id}"):
        tick_box(tr("Compare"), run.id, ticked)
        st.markdown(plain(run_text(run)) + note, help=plain(sizes), width="stretch")
        inputs.button(tr("Open"), open_run, "speed", run.id, key=f"open-{run.id}")
        inputs.button(
            tr("Repeat"),
            repeat_test,
            run.id,
            icon=":material/refresh:",
            type="tertiary",
            key=f"again-{run.id}",
        )
        draw_delete(run)


def draw_delete(run: SpeedTest) -> None:
    """Draws the button that deletes a speed test or a tuning, unless that is running."""
    if run.status != "running":
        question = tr("Delete this test's figures?")
        delete_button(run.id, question, _delete, run.id, refusal=user().refusal(run.owner))


def _delete(run_id: str) -> None:
    tests = session.workspace().speed_tests
    if run := tests.get(run_id):
        tests.delete(run, user())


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
