"""The list of stored tunings."""

from functools import partial

import streamlit as st

from catalog.schema import Catalog
from common.i18n import tr
from compare.speed.wording import UNFINISHED_RUNS
from compare.tuning.plan import TuningPlan
from history.speed_tests import Tuning
from ui import session
from ui.history.speed_tests import draw_delete
from ui.navigation import go_to
from ui.state import inputs
from ui.text import plain
from ui.tune.results import heading_of
from ui.widgets import paged, side_by_side


def draw_tunings(catalog: Catalog) -> None:
    store = session.workspace().speed_tests.store
    any_listed = paged("tunings-page", store.tunings, partial(_draw_row, catalog))
    if not any_listed:
        st.info(tr("Runs of “Make it faster” will be listed here."))


def _draw_row(catalog: Catalog, run: Tuning) -> None:
    heading, details = heading_of(run, catalog)
    details = f"{details} {UNFINISHED_RUNS.get(run.status, '')}"
    with side_by_side(border=True, key=f"run-{run.id}"):
        st.markdown(f"{plain(heading)}  \n:gray[:small[{plain(details.strip())}]]", width="stretch")
        inputs.button(tr("Open"), _open, run.id, TuningPlan.of(run).model, key=f"open-{run.id}")
        draw_delete(run)


def _open(run_id: str, model: str) -> None:
    go_to("tune", run=run_id, model=model)
