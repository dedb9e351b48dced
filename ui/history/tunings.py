"""The list of stored tunings."""

from functools import partial

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.speed.wording import UNFINISHED_RUNS
from compare.tuning.plan import TuningPlan
from history.speed_tests import Tuning
from ui import session
from ui.sign_in.identity import user
from ui.text import plain
from ui.tune.results import heading_of
from ui.widgets import delete_button, paged, side_by_side


def draw_tunings(catalog: Catalog) -> None:
    store = session.workspace().speed_tests.store
    any_listed = paged("tunings-page", store.tunings, partial(_draw_row, catalog))
    if not any_listed:
        st.info(tr("Runs of “Make it faster” and `abreast tune` will be listed here."))


def _draw_row(catalog: Catalog, run: Tuning) -> None:
    heading, details = heading_of(run, catalog)
    details = f"{details} {UNFINISHED_RUNS.get(run.status, '')}"
    with side_by_side(border=True, key=f"run-{run.id}"):
        st.markdown(f"{plain(heading)}  \n:gray[:small[{plain(details.strip())}]]", width="stretch")
        if st.button(tr("Open"), key=f"open-{run.id}"):
            session.go_to("tune", run=run.id, model=TuningPlan.of(run).model)
        question = tr("Delete this test's figures?")
        if run.status != "running" and delete_button(run.id, question, user().refusal(run.owner)):
            session.workspace().speed_tests.delete(run, user())
            st.rerun()
