"""Answer a sheet: the form for a new one, and the way back to those that were given before."""

from functools import partial

import streamlit as st

from assistants.saved import SavedAssistant
from common.i18n import tr
from common.wording import moment_text
from compare.evaluation.assistant_sheets import DELETED
from compare.evaluation.spec import EvaluationSpec
from compare.reports.cautions import UNFINISHED
from files.sheets import Sheet
from history.evaluations import EvaluationHeader
from ui import session
from ui.assistants.address import saved_as, show_sheet
from ui.assistants.answered import draw_filled, draw_going_on
from ui.assistants.sheet_form import draw_sheet_form
from ui.live import LivePart
from ui.navigation import set_address
from ui.state import inputs
from ui.text import plain
from ui.widgets import paged, side_by_side

UNFINISHED_SHOWN_FIRST = 2


def draw_answering(saved: SavedAssistant, run_id: str) -> list[LivePart]:
    """Draws the sheet whose run the address names, or else the form."""
    name, runs = saved.name, session.workspace().sheets.runs_of(saved.name)
    if opened := next((run for run in runs if run.id == run_id), None):
        with side_by_side():
            st.markdown(f"**{plain(_title(opened))}**", width="stretch")
            another, icon = partial(set_address, name=name), ":material/add:"
            inputs.button(tr("Another sheet"), another, icon=icon, type="tertiary")
        return draw_filled(run_id, saved)
    if run_id:
        st.toast(str(DELETED), icon=":material/info:", duration="long")
        del st.query_params["run"]
    unfinished = [run for run in runs if run.status != "finished"][:UNFINISHED_SHOWN_FIRST]
    for run in unfinished:
        _draw_run(name, run)
    draw_sheet_form(partial(_spec_for, name), (name, saved.saved_at), name)
    if earlier := [run for run in runs if run not in unfinished]:
        st.markdown(f"**{tr('Earlier sheets')}**")
        paged(
            f"sheets-of-{name}",
            lambda limit, offset: earlier[offset : offset + limit],
            partial(_draw_run, name),
        )
    return []


def _spec_for(name: str, sheet: Sheet) -> EvaluationSpec:
    return session.workspace().sheets.spec_for(saved_as(name), sheet)


def _title(run: EvaluationHeader) -> str:
    return f"{moment_text(run.created_at)} · {run.name}"


def _draw_run(name: str, run: EvaluationHeader) -> None:
    note = (
        f"  \n:orange[:small[{plain(UNFINISHED[run.status])}]]" if run.status in UNFINISHED else ""
    )
    with side_by_side(border=True, key=f"sheet-run-{run.id}"):
        st.markdown(plain(_title(run)) + note, width="stretch")
        draw_going_on(run, name)
        inputs.button(tr("Open"), show_sheet, name, run.id, key=f"open-{run.id}")
