"""Running the winner over a spreadsheet, and getting it back with the answers."""

from dataclasses import dataclass, replace
from pathlib import PurePath

import streamlit as st

from assistants.sheets import prepared, read_as_scored
from assistants.task import Task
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
from files.editing.sheets import suffixes_for
from files.editing.values import text_of
from files.questions.layout import Ambiguous, WhichColumns, WhichSheet
from files.sheets import Sheet, read_sheet
from scoring.words import shortened
from ui import session
from ui.choose.draft import ChooseDraft, SheetToAnswer
from ui.choose.earlier import stored_run
from ui.choose.progress import draw_progress
from ui.choose.shown import shown_card
from ui.documents import UPLOAD_MB, draw_file_name
from ui.encodings import ask_encoding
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
    ask_encoding(draft.sheet.content, inputs.field(draft.sheet, "encoding"))
    try:
        reading = _read(draft.sheet, winner, _task_of(winner, evaluation))
        _ask_about(draft.sheet, reading)
        if reading.sheet is None:
            return
        cases = _spec_for(reading.sheet, winner, evaluation, catalog).cases
    except UserError as error:
        show_error(error.message)
        return
    for remark in read_sheet(reading.sheet).remarks:
        st.caption(f":material/info: {plain(remark)}")
    with side_by_side():
        label, icon = tr("Answer {count:,} rows", count=len(cases)), ":material/play_arrow:"
        inputs.button(label, _answer_rows, evaluation.spec, winner.id, icon=icon, type="primary")
        st.caption(plain(tr("The first: {question}", question=shortened(cases[0].prompt))))


def _read(uploaded: SheetToAnswer, winner: Scorecard, task: Task) -> _SheetReading:
    """Finds the questions: in a column headed like the scored ones', else where the user says."""
    flags = {"encoding": uploaded.encoding} if uploaded.encoding else {}
    reading, sheet = _SheetReading(), Sheet(uploaded.name, uploaded.content, flags)
    found = _prepared(sheet, task)
    if isinstance(found, WhichSheet):
        reading.which_sheet = found
        if uploaded.worksheet is None:
            return reading
        sheet = sheet.with_flags({"sheet": uploaded.worksheet})
        found = _prepared(sheet, task)
    scored_header = next((name for name, cell in winner.cases[0].cells if cell is None), None)
    if scored_header:
        like_the_scored = _prepared(sheet.with_flags({"prompt": scored_header}), task)
        if isinstance(like_the_scored, Sheet):
            found = like_the_scored
    if isinstance(found, WhichColumns):
        reading.which_columns = found
        if not uploaded.question_column:
            return reading
        found = _prepared(sheet.with_flags({"prompt": uploaded.question_column}), task)
    if isinstance(found, Ambiguous):
        raise UserError(found.cause)
    reading.sheet = read_as_scored(found, winner.cases)
    return reading


def _prepared(sheet: Sheet, task: Task) -> Sheet | Ambiguous:
    try:
        return prepared(sheet, task)
    except Ambiguous as question:
        return question


def _task_of(winner: Scorecard, evaluation: Evaluation) -> Task:
    """Returns the evaluation's task, with the winner's wording alone."""
    return replace(evaluation.task, wordings=(winner.wording,) if winner.wording.name else ())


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
    task = _task_of(winner, evaluation)
    return sheets.spec_for(sheet, variant_of(winner.variant, catalog).entry, task, evaluation.seed)


def _answer_rows(spec_key: str, card_id: str) -> None:
    winner, evaluation = shown_card(spec_key, card_id)
    uploaded = draft_of(ChooseDraft).sheet
    sheet = _read(uploaded, winner, _task_of(winner, evaluation)).sheet if uploaded else None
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
    evaluation = stored_run(evaluation.id)  # It may have ended since the page read it.
    store = workspace.evaluations.store
    sheet = store.evaluations.sheet(evaluation.id)
    if not sheet:
        return []
    evidence = store.evidence(evaluation, linked_only=True)
    notes = [UNFINISHED.get(evaluation.status), evaluation.problem, evaluation.variants[0].problem]
    for note in filter(None, notes):
        show_warning(note)
    st.markdown(plain(sheets.summary(evidence)))
    filled = sheets.filled(sheet, evidence)
    for note in filled.notes:
        show_warning(note)
    with side_by_side():
        name = tr("{name}-answered", name=PurePath(sheet.name).stem) + suffixes_for(sheet)[0]
        download_button(tr("The sheet with its answers"), lambda: filled.content, name)
        if evaluation.status not in ("finished", "running"):
            inputs.button(tr("Go on with it"), _go_on, evaluation.id, icon=":material/resume:")
    columns = list(sheets.new_columns(evidence).items())[:COLUMNS_SHOWN]
    text_table(
        [
            # The space keeps it apart from a new column of the same name.
            {f"{tr('Question')} ": shortened(case.prompt, 80)}
            | {name: shortened(text_of(cells[row]), 80) for name, cells in columns}
            for row, case in enumerate(evaluation.cases[:ROWS_SHOWN])
        ]
    )
    return []
