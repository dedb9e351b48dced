"""The task's form: instructions, examples, a document, and how it is asked."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from assistants import forms, prompts
from assistants.instructions import MAX_WORDINGS
from assistants.task import Task, Wording
from catalog.fields import label_of
from catalog.schema import Entry
from common.i18n import tr
from files.documents import read_document
from scoring.case import Case
from ui import session
from ui.choose.questions.state import showing
from ui.choose.task.answer_form import draw_answer_form
from ui.choose.task.first_prompt import draw_first_prompt
from ui.choose.task.state import change_task, shown_task
from ui.documents import UPLOAD_MB, draw_document
from ui.examples import examples_editor
from ui.notices import guarded
from ui.settings_widgets import explanation
from ui.text import plain
from ui.widgets import grid, if_changed, open_tab, side_by_side

OPEN = "kept-task-open"


def task_switch(task: Task) -> bool:
    """Beside the questions. It is all that someone with no task sees of one."""
    is_open = bool(task) if st.session_state.get(OPEN) is None else st.session_state[OPEN]
    st.toggle(
        tr("Instructions"),
        is_open,
        help=tr(
            "Tell the models what to do. Add examples or a document, or force the answer's form."
        ),
        **showing("task", is_open, partial(st.session_state.__setitem__, OPEN)),
    )
    if task and not is_open:
        st.markdown(f":blue-badge[{tr('In use')}]", width="content")
    return is_open


def draw_task(task: Task, cases: Sequence[Case], entries: Sequence[Entry]) -> None:
    st.session_state[OPEN] = True  # So that it stays open when the last part is removed.
    with st.container(border=True, key="task"):
        _wordings(task, cases)
        ticks = {
            "examples": bool(task.examples),
            "document": bool(task.document),
            "form": bool(task.choices or task.json_schema),
            "asking": task.temperature is not None or task.repeats > 1,
            "prompt": False,
        }
        labels = {
            "examples": tr("Examples"),
            "document": tr("Document"),
            "form": tr("The answer's form"),
            "asking": tr("Temperature and repeats"),
            "prompt": tr("The first prompt"),
        }
        views = {
            "examples": partial(_examples, task, cases),
            "document": partial(_document, task),
            "form": partial(draw_answer_form, task, cases),
            "asking": partial(_asking, task, entries),
            "prompt": partial(draw_first_prompt, task, cases, entries),
        }
        chosen, tab = open_tab({k: labels[k] + " ✓" * ticks[k] for k in labels}, "task-tab")
        with tab:
            views[chosen]()


def _rewrite(place: int, text: str | None) -> None:
    """None removes it."""
    texts = [one.instructions for one in prompts.wordings_of(shown_task())]
    texts[place : place + 1] = [] if text is None else [text]
    texts = texts if texts[1:] or "".join(texts).strip() else []
    change_task(wordings=tuple(Wording(str(n), one) for n, one in enumerate(texts, 1)))


def _add_wording() -> None:
    wordings = prompts.wordings_of(shown_task())
    _rewrite(len(wordings), wordings[-1].instructions)


def _wordings(task: Task, cases: Sequence[Case]) -> None:
    wordings = prompts.wordings_of(task)
    for place in grid(range(len(wordings)), columns=min(len(wordings), 3)):
        name, text = wordings[place]
        st.text_area(
            tr("Wording {name}", name=plain(name)) if wordings[1:] else tr("Instructions"),
            text,
            placeholder=tr("Sort each message into billing, shipping or other."),
            height=130,
            **showing(f"wording-{place}", text, partial(_rewrite, place)),
        )
        if wordings[1:]:
            look: dict[str, Any] = {"icon": ":material/close:", "key": f"unword-{place}"}
            st.button(tr("Remove"), type="tertiary", on_click=_rewrite, args=(place, None), **look)
    columns = dict.fromkeys(name for name, _ in cases[0].cells) if cases else {}
    marks = ", ".join(f"{{{{{name}}}}}" for name in list(columns or ["question"])[:8])
    with side_by_side():
        st.button(
            tr("Add a wording"),
            icon=":material/add:",
            help=tr("Say the same in other words. Every model is asked with each."),
            disabled=len(wordings) >= MAX_WORDINGS,
            on_click=_add_wording,
        )
        said = tr("For this task only. To put a question's cell in, write: {marks}", marks=marks)
        st.caption(plain(said))


def _examples(task: Task, cases: Sequence[Case]) -> None:
    st.caption(tr("The models see these as earlier turns. They are never scored."))
    if not task.examples and (offered := forms.examples_from(cases)):
        label = tr("Use {count} of my questions as examples", count=len(offered))
        st.button(label, on_click=partial(change_task, examples=offered))
    examples_editor(
        [{"question": question, "answer": answer} for question, answer in task.examples],
        "task-example",
        lambda pairs: change_task(examples=tuple((p["question"], p["answer"]) for p in pairs)),
    )


def _document(task: Task) -> None:
    @guarded
    def take() -> None:
        if file := st.session_state["task-document"]:
            change_task(document=read_document(file.name, file.getvalue()))

    if task.document:
        draw_document(
            task.document, "task", partial(change_task, document=None, context_length=None)
        )
        return
    st.file_uploader(
        tr("A text, Markdown, PDF or Word file. All of it goes before each question."),
        max_upload_size=UPLOAD_MB,
        key="task-document",
        on_change=if_changed("task-document", st.session_state.get("task-document"), take),
    )


def _asking(task: Task, entries: Sequence[Entry]) -> None:
    def set_temperature() -> None:
        change_task(temperature=st.session_state["task-temperature"])

    st.session_state["task-temperature"] = task.temperature
    with st.container(horizontal=True):
        st.number_input(
            str(label_of("temperature")),
            0.0,
            2.0,
            None,
            0.1,
            format="%g",
            placeholder=tr("Each model's own"),
            help=plain(explanation("temperature")),
            width=240,
            key="task-temperature",
            on_change=if_changed("task-temperature", task.temperature, set_temperature),
        )
        st.number_input(
            tr("Times that each question is asked"),
            1,
            prompts.MAX_REPEATS,
            task.repeats,
            help=tr("With more than one, the questions with unsteady answers are shown."),
            width=280,
            **showing("repeats", task.repeats, lambda count: change_task(repeats=count)),
        )
    if task.temperature is None and entries:
        own = "; ".join(f"{entry.name}: {_temperature(entry):g}" for entry in entries)
        st.caption(plain(tr("The models' own temperatures: {values}.", values=own)))
    elif task.temperature == 0 and task.repeats > 1:
        st.caption(tr("At temperature 0, repeats will nearly always give the same answer."))


def _temperature(entry: Entry) -> float:
    seen = session.workspace().previews.get(entry)
    defaults = seen.unloaded.checkpoint_defaults if seen else {}
    return entry.generation_over(defaults).temperature
