"""Giving a sheet to an assistant, be it a saved one or a candidate that Choose has scored."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from assistants.filling.plan import notes_on
from backends.preview import Preview
from common.errors import UserError
from common.i18n import Message, tr
from compare.evaluation.sheet_speed import sheet_estimate
from compare.evaluation.spec import EvaluationSpec
from files.sheets import Sheet
from scoring.words import shortened
from ui import session
from ui.assistants.address import show_sheet
from ui.assistants.draft import AssistantsDraft
from ui.assistants.upload import draw_upload
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import show_error, show_warning, side_by_side

SpecFor = Callable[[Sheet], EvaluationSpec]


def draw_sheet_form(spec_for: SpecFor, name: str = "") -> None:
    """Draws the upload, the estimate and the button. `name` is that of a saved assistant.

    The button's action calls `spec_for` again, so that must look up the assistant each time.
    """
    label = tr("A spreadsheet of new rows. You get it back with the answers filled in.")
    upload = draw_upload(label, "sheet-file", draft_of(AssistantsDraft).sheets, name)
    if upload is None:
        return
    try:
        spec = upload.given_to(spec_for)
    except UserError as error:
        upload.draw_questions()
        show_error(error.message)
        return
    upload.draw_questions()
    if not (spec and spec.sheet):
        return
    first = tr("The first: {question}", question=shortened(spec.cases[0].prompt))
    notes = [first, *notes_on(spec.sheet)]
    st.caption("  \n".join(f":material/info: {plain(note)}" for note in notes))
    preview = session.workspace().previews.get(spec.entries[0])
    if preview and preview.problem:
        show_warning(preview.problem)
    with side_by_side():
        label, icon = tr("Answer {count:,} rows", count=len(spec.cases)), ":material/play_arrow:"
        inputs.button(label, partial(_start, spec_for), name, icon=icon, type="primary")
        estimate = _estimate(spec, preview) if preview else tr("Finding out how long this takes…")
        st.caption(plain(estimate or ""))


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
        show_sheet(name, run.result.id)
