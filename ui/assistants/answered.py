"""A run that answers a sheet: its progress, and then its download and its rows."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from assistants.saved import SavedAssistant
from common.i18n import tr
from compare.evaluation import sheets
from compare.evaluation.run import EvaluationRun
from compare.reports.cautions import UNFINISHED
from files.editing.sheets import suffixes_for
from files.editing.values import text_of
from history.evaluations import EvaluationHeader
from scoring.words import shortened
from ui import session
from ui.assistants.address import show_sheet
from ui.assistants.correcting import corrections_in
from ui.assistants.improving import check_button
from ui.assistants.progress import draw_progress
from ui.assistants.rows import draw_rows
from ui.assistants.shown_sheet import ShownSheet, shown_sheet
from ui.live import LivePart
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.downloads import download_button
from ui.text import plain
from ui.widgets import show_warning, side_by_side, text_table

ROWS_SHOWN, COLUMNS_SHOWN = 10, 6


def draw_filled(run_id: str, saved: SavedAssistant | None = None) -> list[LivePart]:
    """Draws the run. Its rows can be corrected only if a `saved` assistant answered them."""
    running = session.workspace().runner.running(EvaluationRun)
    if running and running.result.id == run_id:
        return draw_progress(tr("Answering the sheet"), running.job)
    shown, name = shown_sheet(run_id), saved.name if saved else ""
    run = shown.run
    notes = [UNFINISHED.get(run.status), run.problem, run.variants[0].problem, *shown.filled.notes]
    for note in filter(None, notes):
        show_warning(note)
    with side_by_side():
        stem = tr("{name}-answered", name=PurePath(shown.sheet.name).stem)
        file_name, make = stem + suffixes_for(shown.sheet)[0], partial(_file, run_id, name)
        download_button(tr("The sheet with its answers"), make, file_name, type="primary")
        draw_going_on(run, name)
        st.markdown(plain(shown.summary), width="stretch")
        if saved:
            check_button(saved)
    if shown.rows:
        draw_rows(shown, saved)
    else:
        _draw_new_columns(shown)
    return []


def _file(run_id: str, name: str) -> bytes:
    """Returns the sheet's file, in which people's answers stand in for the assistant's."""
    shown = shown_sheet(run_id)
    corrected = corrections_in(shown, name)
    if not corrected:
        return shown.filled.content
    rows = list((shown.rows | corrected).values())
    return session.workspace().sheets.filled(run_id, rows).content


def draw_going_on(run: EvaluationHeader, name: str) -> None:
    if run.status not in ("finished", "running"):
        icon, key = ":material/resume:", f"go-on-{run.id}"
        inputs.button(tr("Go on with it"), _go_on, run.id, name, icon=icon, key=key)


def _go_on(run_id: str, name: str) -> None:
    show_sheet(name, session.workspace().sheets.go_on(run_id, user()).result.id)


def _draw_new_columns(shown: ShownSheet) -> None:
    """Draws the first rows of a sheet that a model of the catalogue answered."""
    columns = list(sheets.new_columns(shown.evidence).items())[:COLUMNS_SHOWN]
    text_table(
        [
            # The space keeps it apart from a new column of the same name.
            {f"{tr('Question')} ": shortened(case.prompt, 80)}
            | {name: shortened(text_of(cells[row]), 80) for name, cells in columns}
            for row, case in enumerate(shown.evidence.evaluation.cases[:ROWS_SHOWN])
        ]
    )
