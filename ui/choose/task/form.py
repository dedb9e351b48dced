"""The second step of Choose: the job in one sentence, and a fold in which to change it."""

import streamlit as st

from assistants.kinds import SHEET_KINDS
from catalog.schema import Catalog
from common.i18n import tr
from ui.choose.draft import ChooseDraft
from ui.choose.spec import chosen_entries, chosen_task, usable_questions
from ui.choose.task.changing import draw_changes
from ui.choose.task.documents import draw_document_upload, draw_documents
from ui.choose.task.draft import TaskDraft
from ui.choose.task.mismatches import mismatches
from ui.choose.task.sentence import sentence_for
from ui.state import inputs
from ui.text import plain
from ui.widgets import fold, show_warning, side_by_side


def draw_job(draft: ChooseDraft, catalog: Catalog) -> None:
    task, questions = chosen_task(draft), usable_questions(draft)
    cases = questions.cases if questions else ()
    with st.container(key="task"):
        with st.container():  # So that the fold keeps its place, whatever comes and goes here.
            _draw_sentence(task)
            draw_documents(task)
            if task.outline.kind == "document":
                draw_document_upload(task)
            for mismatch in mismatches(task, cases):
                show_warning(mismatch)
            _offer_instructions(task)
        if changing := fold(tr("Change the job"), "change-the-job"):
            with changing:
                draw_changes(task, cases, chosen_entries(draft, catalog))


def _draw_sentence(task: TaskDraft) -> None:
    sentence = plain(sentence_for(task.outline))
    if task.is_own and task.has_changes:
        sentence += f" &nbsp; :gray-badge[{tr('With your changes')}]"
    with side_by_side():
        st.markdown(sentence, width="content")
        if task.outline.kind == "questions":
            label, icon = tr("Add a document to answer from"), ":material/attach_file:"
            inputs.button(label, task.change_kind, "document", icon=icon)


def _offer_instructions(task: TaskDraft) -> None:
    """Offers the proposed instructions where they were held back for a model's or a row's own."""
    outline = task.outline
    if outline.kind not in SHEET_KINDS or task.in_use().wordings or not outline.instructions:
        return
    with side_by_side():
        said = tr(
            "A model or a row has instructions of its own, so none were written for this job."
        )
        st.caption(said, width="content")
        inputs.button(
            tr("Write them for all the models"),
            lambda: task.change_instructions(task.wordings[0], outline.instructions),
        )
