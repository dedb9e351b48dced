"""Running the winner over a spreadsheet, and getting it back with the answers."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import tr
from compare.evaluation import sheets
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.reports.cautions import UNFINISHED
from compare.verdict.advice import variant_of
from compare.verdict.scorecards import Scorecard
from files.questions.layout import Ambiguous, WhichColumns, WhichSheet
from files.sheets import Sheet, read_sheet, suffix_for
from scoring.words import shortened
from ui import session
from ui.choose.draft import ChooseDraft, SheetToAnswer
from ui.choose.earlier import stored_run
from ui.choose.progress import draw_progress
from ui.choose.shown import shown_card
from ui.documents import UPLOAD_MB, draw_file_name
from ui.live import LivePart
from ui.navigation import set_address
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.downloads import download_button
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side, text_table

ROWS_SHOWN, COLUMNS_SHOWN = 10, 6


@dataclass
class _SheetReading:
    """The uploaded sheet with its questions' place, and what had to be asked to find that."""

    sheet: Sheet | None = None  # None until the user has answered.
    which_sheet: WhichSheet | None = None
    which_columns: WhichColumns | None = None


def draw_sheet_form(winner: Scorecard, evaluation: Evaluation, catalog: Catalog) -> None:
    draft = draft_of(ChooseDraft)

    def take(name: str, content: bytes) -> None:
        draft.sheet = SheetToAnswer(name=name, content=content)

    def remove() -> None:
        draft.sheet = None

    label = tr("A spreadsheet of new questions. You get it back with the answers as new columns.")
    inputs.upload(label, "sheet-file", take, max_upload_size=UPLOAD_MB)
    if draft.sheet is None:
        return
    draw_file_name(draft.sheet.name, remove)
    try:
        reading = _read(draft.sheet, winner)
        _ask_about(draft.sheet, reading)
        if reading.sheet is None:
            return
        cases = _spec_for(reading.sheet, winner, evaluation, catalog).cases
    except UserError as error:
        show_error(error.message)
        return
    with side_by_side():
        label, icon = tr("Answer {count:,} rows", count=len(cases)), ":material/play_arrow:"
        inputs.button(label, _answer_rows, evaluation.spec, winner.id, icon=icon, type="primary")
        st.caption(plain(tr("The first: {question}", question=shortened(cases[0].prompt))))


def _read(uploaded: SheetToAnswer, winner: Scorecard) -> _SheetReading:
    """Finds the questions: in a column headed like the scored ones', else where the user says."""
    reading, sheet = _SheetReading(), Sheet(uploaded.name, uploaded.content, {})
    ambiguity = _ambiguity_in(sheet)
    if isinstance(ambiguity, WhichSheet):
        reading.which_sheet = ambiguity
        if uploaded.worksheet is None:
            return reading
        sheet = sheet._replace(columns={"sheet": uploaded.worksheet})
        ambiguity = _ambiguity_in(sheet)
    scored_header = next((name for name, cell in winner.cases[0].cells if cell is None), None)
    if scored_header and not _ambiguity_in(_with_questions_in(sheet, scored_header)):
        reading.sheet = _with_questions_in(sheet, scored_header)
    elif isinstance(ambiguity, WhichColumns):
        reading.which_columns = ambiguity
        if uploaded.question_column:
            reading.sheet = _with_questions_in(sheet, uploaded.question_column)
    else:
        reading.sheet = sheet
    return reading


def _with_questions_in(sheet: Sheet, column: str) -> Sheet:
    return sheet._replace(columns=sheet.columns | {"prompt": column})


def _ambiguity_in(sheet: Sheet) -> Ambiguous | None:
    try:
        read_sheet(sheet)
    except Ambiguous as question:
        return question
    return None


def _ask_about(uploaded: SheetToAnswer, reading: _SheetReading) -> None:
    def pick_worksheet(worksheet: str) -> None:
        uploaded.worksheet, uploaded.question_column = worksheet, None

    if reading.which_sheet:
        inputs.select(
            tr("Which sheet has the questions?"),
            replace(inputs.field(uploaded, "worksheet"), change=pick_worksheet),
            {name: name for name in reading.which_sheet.sheets},
            placeholder=tr("Pick a sheet"),
            width=380,
        )
    if reading.which_columns:
        headers = enumerate(reading.which_columns.layout.top.cells, 1)
        inputs.select(
            plain(reading.which_columns.cause),
            inputs.field(uploaded, "question_column"),
            {str(number): f"{number}: {shortened(cell, 40)}" for number, cell in headers},
            placeholder=tr("Pick a column"),
            width=380,
        )


def _spec_for(
    sheet: Sheet, winner: Scorecard, evaluation: Evaluation, catalog: Catalog
) -> EvaluationSpec:
    """Returns the run that answers the sheet as the winner answered the evaluation."""
    wordings = (winner.wording,) if winner.wording.name else ()
    task = replace(evaluation.task, wordings=wordings)
    return sheets.spec_for(sheet, variant_of(winner.variant, catalog).entry, task, evaluation.seed)


def _answer_rows(spec_key: str, card_id: str) -> None:
    winner, evaluation = shown_card(spec_key, card_id)
    uploaded = draft_of(ChooseDraft).sheet
    sheet = _read(uploaded, winner).sheet if uploaded else None
    if sheet:  # Otherwise the page asks what is unclear.
        _start(_spec_for(sheet, winner, evaluation, session.catalog_in_use()))


def _go_on(run_id: str) -> None:
    run = stored_run(run_id)
    if sheet := session.workspace().evaluations.store.evaluations.sheet(run_id):
        entry = variant_of(run.variants[0], session.catalog_in_use()).entry
        _start(sheets.spec_for(sheet, entry, run.task, run.seed))


def _start(spec: EvaluationSpec) -> None:
    workspace = session.workspace()
    evaluation = workspace.evaluations.evaluation_for(spec, user().id, since={})
    workspace.runner.start(EvaluationRun(workspace.evaluations, spec, evaluation))
    set_address(run=evaluation.id)


def draw_filled(evaluation: Evaluation) -> list[LivePart]:
    """Draws a run that answers a sheet: its progress, or else its download and first rows."""
    workspace = session.workspace()
    running = workspace.runner.running(EvaluationRun)
    if running and running.result.id == evaluation.id:
        return draw_progress(running)
    store = workspace.evaluations.store
    sheet = store.evaluations.sheet(evaluation.id)
    if not sheet:
        return []
    evidence = store.evidence(evaluation, linked_only=True)
    notes = [UNFINISHED.get(evaluation.status), evaluation.problem, evaluation.variants[0].problem]
    for note in filter(None, notes):
        show_warning(note)
    st.markdown(plain(sheets.summary(evidence)))
    with side_by_side():
        name = tr("{name}-answered", name=PurePath(sheet.name).stem) + suffix_for(sheet)
        make = partial(sheets.filled, sheet, evidence)
        download_button(tr("The sheet with its answers"), make, name)
        if evaluation.status not in ("finished", "running"):
            inputs.button(tr("Go on with it"), _go_on, evaluation.id, icon=":material/resume:")
    columns = list(sheets.new_columns(evidence).items())[:COLUMNS_SHOWN]
    text_table(
        [
            # The space keeps it apart from a new column of the same name.
            {f"{tr('Question')} ": shortened(case.prompt, 80)}
            | {name: shortened(cells[row], 80) for name, cells in columns}
            for row, case in enumerate(evaluation.cases[:ROWS_SHOWN])
        ]
    )
    return []
