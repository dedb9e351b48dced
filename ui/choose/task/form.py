"""The task's form: instructions, examples, a document, and how it is asked."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from assistants import forms, prompts
from assistants.instructions import MAX_WORDINGS
from assistants.prompts import with_example_cells
from assistants.temperature import at_usual_temperature
from catalog.fields import label_of
from catalog.schema import Entry
from common.digests import digest
from common.i18n import tr
from files.attachments import with_attached
from files.documents import read_document
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.spec import chosen_task, usable_questions
from ui.choose.task.answer_form import draw_answer_form
from ui.choose.task.draft import TaskDraft
from ui.choose.task.first_prompt import draw_first_prompt
from ui.documents import UPLOAD_MB, draw_document
from ui.examples import Pair, examples_editor
from ui.settings_widgets import explanation
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import grid, side_by_side

COLUMNS_NAMED = 8


def draw_task_switch(task: TaskDraft) -> None:
    """Draws the switch beside the questions, which is all that someone with no task sees of one."""
    inputs.toggle(
        tr("Instructions"),
        inputs.field(task, "is_on"),
        help=tr(
            "Tell the models what to do. Add examples or a document, or force the answer's form."
        ),
    )
    if task.as_typed() and not task.is_on:
        st.markdown(f":gray-badge[{tr('Kept, and not used')}]", width="content")


def draw_task(task: TaskDraft, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    typed = task.as_typed()
    views = {
        "examples": partial(_draw_examples, task, cases),
        "document": partial(_draw_documents, task),
        "form": partial(draw_answer_form, task, cases),
        "asking": partial(_draw_asking, task, cases, entries),
        "prompt": partial(draw_first_prompt, with_example_cells(typed, cases), cases, entries),
    }
    labels = {
        "examples": _ticked(tr("Examples"), bool(typed.examples)),
        "document": _ticked(tr("Document"), bool(typed.documents)),
        "form": _ticked(tr("The answer's form"), bool(typed.choices or typed.json_schema)),
        "asking": _ticked(
            tr("Temperature and repeats"), typed.temperature is not None or typed.repeats > 1
        ),
        "prompt": tr("The first prompt"),
    }
    with st.container(border=True, key="task"):
        _draw_wordings(task, cases)
        opened, tab = inputs.tabs(inputs.field(draft_of(ChooseDraft), "task_tab"), labels)
        with tab:
            views[opened]()


def _ticked(label: str, is_in_use: bool) -> str:
    return f"{label} ✓" if is_in_use else label


def _draw_wordings(task: TaskDraft, cases: Sequence[Case]) -> None:
    has_several = len(task.wordings) > 1
    for wording in grid(task.wordings, columns=min(len(task.wordings), 3)):
        inputs.text_area(
            tr("Wording {name}", name=plain(wording.name)) if has_several else tr("Instructions"),
            inputs.field(wording, "instructions"),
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


def _draw_examples(task: TaskDraft, cases: Sequence[Case]) -> None:
    offered = () if task.examples else forms.examples_from(cases)

    def change(pairs: Sequence[Pair]) -> None:
        task.change_examples([(pair["question"], pair["answer"]) for pair in pairs])

    st.caption(tr("The models see these as earlier turns. They are never scored."))
    if offered:
        label = tr("Use {count} of my questions as examples", count=len(offered))
        inputs.button(label, _use_questions_as_examples)
    pairs = [{"question": question, "answer": answer} for question, answer in task.examples]
    examples_editor(Binding[Sequence[Pair]]("task-examples", pairs, change))


def _use_questions_as_examples() -> None:
    draft = draft_of(ChooseDraft)
    task, questions = chosen_task(draft), usable_questions(draft)
    if questions and not task.examples:
        task.take_examples_from(questions.cases)


def _draw_documents(task: TaskDraft) -> None:
    def take(name: str, content: bytes) -> None:
        task.documents = tuple(with_attached(task.documents, read_document(name, content)))

    def remove(name: str) -> None:
        task.documents = tuple(document for document in task.documents if document.name != name)
        task.context_length = None

    for document in task.documents:
        key, is_one_of_several = f"task-{digest(document.name)}", len(task.documents) > 1
        draw_document(document, key, partial(remove, document.name), is_one_of_several)
    label = tr(
        "Text, Markdown, PDF or Word files. If they are too long for a model, each question gets "
        "the passages that match it."
    )
    inputs.upload(
        label, "task-document", take, max_upload_size=UPLOAD_MB, accept_multiple_files=True
    )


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
        usual = [at_usual_temperature(entry, task.as_typed(), cases) for entry in entries]
        values = "; ".join(f"{entry.name}: {_own_temperature(entry):g}" for entry in usual)
        st.caption(plain(tr("Left empty, the temperatures are: {values}.", values=values)))
    elif task.temperature == 0 and task.repeats > 1:
        st.caption(tr("At temperature 0, repeats will nearly always give the same answer."))


def _own_temperature(entry: Entry) -> float:
    preview = session.workspace().previews.get(entry)
    defaults = preview.unloaded.checkpoint_defaults if preview else {}
    return entry.generation_over(defaults).temperature
