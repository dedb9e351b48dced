"""All that can be changed of a task: its kind, labels or fields, instructions and examples."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from assistants import prompts
from assistants.instructions import MAX_WORDINGS
from assistants.kinds import SHEET_KINDS
from assistants.prompts import with_example_cells
from assistants.temperature import at_usual_temperature
from catalog.fields import label_of
from catalog.schema import Entry
from common.i18n import tr
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.task.answer_form import draw_answer_form
from ui.choose.task.documents import draw_document_upload
from ui.choose.task.draft import TaskDraft
from ui.choose.task.examples import draw_examples
from ui.choose.task.first_prompt import draw_first_prompt
from ui.choose.task.labels_and_fields import draw_fields, draw_labels
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import grid, side_by_side

COLUMNS_NAMED = 8


def draw_changes(task: TaskDraft, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    _draw_kind(task)
    if task.outline.kind == "labels":
        draw_labels(task)
    elif task.outline.kind == "fields":
        draw_fields(task)
    _draw_wordings(task, cases)
    _draw_tabs(task, cases, entries)


def _draw_kind(task: TaskDraft) -> None:
    kinds = {
        "labels": tr("Sort"),
        "fields": tr("Pull out fields"),
        "document": tr("Answer from a document"),
        "questions": tr("Answer questions"),
    }
    with side_by_side():
        kind = Binding("task-kind", task.outline.kind, task.change_kind)
        inputs.segments(tr("The kind of job"), kind, kinds, label_visibility="collapsed")
        if task.has_changes:
            label, action = tr("Back to the proposal"), task.back_to_proposal
        elif task.set_aside:
            label, action = tr("Bring back my changes"), task.bring_back_changes
        else:
            return
        inputs.button(label, action, type="tertiary", icon=":material/undo:")


def _draw_tabs(task: TaskDraft, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    used = task.in_use()
    views = {
        "examples": partial(draw_examples, task, cases),
        "document": partial(draw_document_upload, task),
        "form": partial(draw_answer_form, task, cases),
        "asking": partial(_draw_asking, task, cases, entries),
        "prompt": partial(draw_first_prompt, with_example_cells(used, cases), cases, entries),
    }
    labels = {
        "examples": _ticked(tr("Examples"), bool(used.examples)),
        "document": _ticked(tr("Document"), bool(used.documents)),
        "form": _ticked(tr("The answer's form"), bool(used.choices or used.json_schema)),
        "asking": _ticked(
            tr("Temperature and repeats"), used.temperature is not None or used.repeats > 1
        ),
        "prompt": tr("The first prompt"),
    }
    if task.outline.kind not in SHEET_KINDS:  # Their documents are added in plain view.
        del labels["document"]
    opened, tab = inputs.tabs(inputs.field(draft_of(ChooseDraft), "task_tab"), labels)
    with tab:
        views[opened]()


def _ticked(label: str, is_in_use: bool) -> str:
    return f"{label} ✓" if is_in_use else label


def _draw_wordings(task: TaskDraft, cases: Sequence[Case]) -> None:
    has_several = len(task.wordings) > 1
    proposed = task.outline.instructions if task.in_use().wordings else ""
    for wording in grid(task.wordings, columns=min(len(task.wordings), 3)):
        inputs.text_area(
            tr("Wording {name}", name=plain(wording.name)) if has_several else tr("Instructions"),
            Binding(
                f"instructions-{wording.id}",
                wording.instructions if wording.instructions.strip() else proposed,
                partial(task.change_instructions, wording),
            ),
            placeholder=tr("Sort each message into billing, shipping or other."),
            height=130,
        )
        if has_several:
            inputs.button(
                tr("Remove"),
                task.remove_wording,
                wording.id,
                type="tertiary",
                icon=":material/close:",
                key=f"remove-wording-{wording.id}",
            )
    columns = list(dict.fromkeys(name for name, _ in cases[0].cells)) if cases else []
    marks = ", ".join("{{" + name + "}}" for name in columns[:COLUMNS_NAMED] or ["question"])
    with side_by_side():
        inputs.button(
            tr("Add a wording"),
            task.add_wording,
            icon=":material/add:",
            help=tr("Say the same in other words. Every model is asked with each."),
            disabled=len(task.wordings) >= MAX_WORDINGS,
        )
        said = tr("For this task only. To put a question's cell in, write: {marks}", marks=marks)
        st.caption(plain(said))


def _draw_asking(task: TaskDraft, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    with st.container(horizontal=True):
        inputs.optional_number(
            str(label_of("temperature")),
            inputs.field(task, "temperature"),
            min_value=0.0,
            max_value=2.0,
            step=0.1,
            format="%g",
            placeholder=tr("The usual one"),
            help=plain(explanation("temperature")),
            width=240,
        )
        inputs.number(
            tr("Times that each question is asked"),
            inputs.field(task, "repeats"),
            min_value=1,
            max_value=prompts.MAX_REPEATS,
            help=tr("With more than one, the questions with unsteady answers are shown."),
            width=280,
        )
    if task.temperature is None and entries:
        usual = [at_usual_temperature(entry, task.in_use(), cases) for entry in entries]
        values = "; ".join(f"{entry.name}: {_own_temperature(entry):g}" for entry in usual)
        st.caption(plain(tr("Left empty, the temperatures are: {values}.", values=values)))
    elif task.temperature == 0 and task.repeats > 1:
        st.caption(tr("At temperature 0, repeats will nearly always give the same answer."))


def _own_temperature(entry: Entry) -> float:
    preview = session.workspace().previews.get(entry)
    defaults = preview.unloaded.checkpoint_defaults if preview else {}
    return entry.generation_over(defaults).temperature
