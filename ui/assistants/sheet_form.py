"""Giving a sheet to an assistant, be it a saved one or a candidate that Choose has scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from assistants.filling.plan import notes_on
from backends.preview import Preview
from common.errors import UserError
from common.i18n import Message, msg, tr
from compare.evaluation.sheet_speed import sheet_estimate
from compare.evaluation.spec import EvaluationSpec
from compare.previews import LISTED_FRESH_S
from files.sheets import Sheet
from scoring.words import shortened
from ui import session
from ui.assistants.address import open_sheet, show_sheet
from ui.assistants.draft import AssistantsDraft
from ui.assistants.upload import SheetUpload, draw_upload
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side

SpecFor = Callable[[Sheet], EvaluationSpec]


@dataclass
class _Reading:
    """What the form says of the upload. It is kept between runs, as a sheet may have many rows."""

    made_from: object = None  # All that it depends on.
    spec: EvaluationSpec | None = None  # None while something is unclear or wrong.
    notes: Sequence[Message] = ()
    problem: Message | None = None
    preview: Preview | None = None  # The one that the estimate was made with.
    estimate: Message | None = None


def draw_sheet_form(spec_for: SpecFor, assistant_key: object, name: str = "") -> None:
    """Draws the upload, the estimate and the button. `name` is that of a saved assistant.

    The button's action calls `spec_for` again, so that must look up the assistant each time.
    `assistant_key` is any value that changes when the assistant does.
    """
    label = tr("A spreadsheet of new rows. You get it back with the answers filled in.")
    upload = draw_upload(label, "sheet-file", draft_of(AssistantsDraft).sheets, name)
    if upload is None:
        return
    reading = held(_Reading)
    made_from = upload.id, upload.flags, assistant_key
    if reading.made_from != made_from:
        _read(upload, spec_for, reading)
        reading.made_from = made_from
    upload.draw_questions()
    if reading.problem:
        show_error(reading.problem)
    if reading.spec:
        st.caption("  \n".join(f":material/info: {plain(note)}" for note in reading.notes))
        _draw_start(reading.spec, reading, partial(_start, spec_for, name))


def _read(upload: SheetUpload, spec_for: SpecFor, reading: _Reading) -> None:
    reading.spec = reading.problem = reading.preview = None
    try:
        reading.spec = spec = upload.given_to(spec_for)
    except UserError as error:
        reading.problem = error.message
        return
    if spec and spec.sheet:
        first = msg("The first: {question}", question=shortened(spec.cases[0].prompt))
        reading.notes = [first, *notes_on(spec.sheet)]


def _draw_start(spec: EvaluationSpec, reading: _Reading, start: Callable[[], None]) -> None:
    preview = session.workspace().previews.get(spec.entries[0], LISTED_FRESH_S)
    if preview and preview.problem:
        show_warning(preview.problem)
    with side_by_side():
        label, icon = tr("Answer {count:,} rows", count=len(spec.cases)), ":material/play_arrow:"
        inputs.button(label, start, icon=icon, type="primary", key="answer-sheet")
        if preview is None:
            st.caption(tr("Finding out how long this takes…"))
            return
        if reading.preview is None or reading.preview.inspected != preview.inspected:
            reading.estimate, reading.preview = _estimate(spec, preview), preview
        st.caption(plain(reading.estimate or ""))


def _estimate(spec: EvaluationSpec, preview: Preview) -> Message | None:
    evaluations = session.workspace().evaluations
    evidence = evaluations.store.evidence(evaluations.evaluation_for(spec, user().id, since={}))
    return sheet_estimate(spec, evidence, [preview], evaluations)


def _start(spec_for: SpecFor, name: str) -> None:
    uploads = draft_of(AssistantsDraft).sheets
    spec = uploads[name].given_to(spec_for) if name in uploads else None
    if spec:  # Otherwise the page asks what is unclear.
        run = session.workspace().sheets.start(spec, user())
        del uploads[name]
        if session.workspace().sheets.assistant_of(run.result.id) and not name:
            open_sheet(run.result.id)  # It was just saved on Choose.
        else:
            show_sheet(name, run.result.id)
