"""Taking corrections from a sheet that was corrected in a spreadsheet program."""

import streamlit as st

from common.i18n import tr
from ui import session
from ui.assistants.draft import AssistantsDraft
from ui.assistants.upload import draw_upload
from ui.notices import announce
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of


def draw_corrected_sheet(name: str) -> None:
    st.markdown(f"**{tr('Upload a corrected sheet')}**")
    label = tr(
        "Change the wrong answers in it. Where a marked row is right, type OK under “Check this”."
    )
    upload = draw_upload(label, "corrected-file", draft_of(AssistantsDraft).corrected_sheets, name)
    if upload:
        upload.draw_questions()
        inputs.button(tr("Take its corrections"), _take_corrections, name, type="primary")


def _take_corrections(name: str) -> None:
    uploads, changes = draft_of(AssistantsDraft).corrected_sheets, session.workspace().changes
    if name not in uploads:  # The click came twice.
        return
    taken = uploads[name].given_to(lambda sheet: changes.correct_from(name, sheet, user()))
    if taken:  # Otherwise the page asks what is unclear.
        del uploads[name]
        announce(taken)
