"""Running the winner over a spreadsheet, and getting it back with the answers."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from assistants import sheets
from assistants.task import Task
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.reports.cautions import UNFINISHED
from compare.verdict.advice import variant_of
from compare.verdict.scorecards import Scorecard
from files.questions.layout import Ambiguous, WhichColumns, WhichSheet
from history.evaluations import EvaluatedVariant, Evaluation, Sheet
from scoring.words import shortened
from ui import session
from ui.choose.measuring import draw_progress
from ui.documents import UPLOAD_MB
from ui.live import LivePart
from ui.notices import guarded
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import (
    download_button,
    in_this_language,
    named,
    show_error,
    show_warning,
    side_by_side,
    text_table,
)

ROWS_SHOWN, COLUMNS_SHOWN = 10, 6


def draw_sheet_form(winner: Scorecard, evaluation: Evaluation, catalog: Catalog) -> None:
    label = tr("A spreadsheet of new questions. You get it back with the answers as new columns.")
    if not (file := st.file_uploader(label, max_upload_size=UPLOAD_MB, key="sheet-file")):
        return
    task = replace(evaluation.task, wordings=(winner.wording,) * bool(winner.wording.name))
    try:
        if not (sheet := _understood(Sheet(file.name, file.getvalue(), {}), winner)):
            return
        spec = _spec(sheet, winner.variant, task, evaluation.seed, catalog)
    except UserError as error:
        show_error(error.message)
        return
    with side_by_side():
        label = tr("Answer {count:,} rows", count=len(spec.cases))
        st.button(
            label, icon=":material/play_arrow:", type="primary", on_click=_start, args=(spec,)
        )
        st.caption(plain(tr("The first: {question}", question=shortened(spec.cases[0].prompt))))


def _understood(sheet: Sheet, winner: Scorecard) -> Sheet | None:
    """None while the page waits to be told the sheet or the column."""
    as_scored = next((name for name, cell in winner.cases[0].cells if cell is None), None)
    if isinstance(unclear := _unclear(sheet), WhichSheet):
        label, hint = tr("Which sheet has the questions?"), tr("Pick a sheet")
        if not (page := st.selectbox(label, unclear.sheets, None, placeholder=hint, width=380)):
            return None
        unclear = _unclear(sheet := sheet._replace(columns={"sheet": page}))
    if as_scored and not _unclear(alike := _asking_in(sheet, as_scored)):
        return alike
    if not isinstance(unclear, WhichColumns):
        return sheet
    headers = enumerate(unclear.layout.top.cells, 1)
    names = {str(number): f"{number}: {shortened(cell, 40)}" for number, cell in headers}
    look: dict[str, Any] = {"index": None, "placeholder": tr("Pick a column"), "width": 380}
    column = st.selectbox(plain(unclear.cause), **named(names), **look)
    return _asking_in(sheet, column) if column else None


def _asking_in(sheet: Sheet, column: str) -> Sheet:
    return sheet._replace(columns=sheet.columns | {"prompt": column})


def _unclear(sheet: Sheet) -> Ambiguous | None:
    try:
        sheets.read_sheet(sheet)
    except Ambiguous as question:
        return question
    return None


def _spec(
    sheet: Sheet, variant: EvaluatedVariant, task: Task, seed: int, catalog: Catalog
) -> EvaluationSpec:
    return sheets.spec_for(sheet, variant_of(variant, catalog).entry, task, seed)


@guarded
def _start(spec: EvaluationSpec) -> None:
    workspace = session.workspace()
    draft = workspace.evaluations.draft(spec, user().id, since={})
    workspace.runner.start(EvaluationRun(workspace.evaluations, spec, draft))
    st.query_params["run"] = draft.id


def draw_filled(evaluation: Evaluation, catalog: Catalog) -> list[LivePart]:
    workspace = session.workspace()
    if (run := workspace.runner.running(EvaluationRun)) and run.result.id == evaluation.id:
        return draw_progress(run)
    store, [variant] = workspace.evaluations.store, evaluation.variants
    evidence, sheet = (
        store.evidence(evaluation, own_only=True),
        store.evaluations.sheet(evaluation.id),
    )
    if not sheet:
        return []
    for note in filter(
        None, [UNFINISHED.get(evaluation.status), evaluation.problem, variant.problem]
    ):
        show_warning(note)
    st.markdown(plain(sheets.summary(evidence)))
    with side_by_side():
        name = tr("{name}-answered", name=PurePath(sheet.name).stem) + sheets.suffix_for(sheet)
        make = in_this_language(partial(sheets.filled, sheet, evidence))
        download_button(tr("The sheet with its answers"), make, name)
        if evaluation.status not in ("finished", "running"):
            spec = partial(_spec, sheet, variant, evaluation.task, evaluation.seed, catalog)
            st.button(
                tr("Go on with it"),
                icon=":material/resume:",
                on_click=guarded(lambda: _start(spec())),
            )
    columns = list(sheets.new_columns(evidence).items())[:COLUMNS_SHOWN]
    text_table(
        [
            {f"{tr('Question')} ": shortened(case.prompt, 80)}
            | {name: shortened(cells[n], 80) for name, cells in columns}
            for n, case in enumerate(evaluation.cases[:ROWS_SHOWN])
        ]
    )
    return []
