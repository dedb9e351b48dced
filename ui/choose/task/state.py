"""The task that this browser has for each set of questions. No widget holds it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.tasks.instructions import names_in
from history.tasks import Task
from ui import session

KEPT, SHOWN = "kept-tasks", "task-shown"
MOST_KEPT = 10


def _kept() -> dict[str, Any]:
    return dict(st.session_state.get(KEPT) or {})


def task_for(draft: QuestionDraft) -> Task:
    """What was typed for a set of this name, else what came with it, else its last run's.

    A new set takes over what was typed for the one before, as it is often the same job.
    """
    name, kept, state = draft.original.name, _kept(), st.session_state
    before, was_own = state.get(SHOWN, (name, None))
    if name in kept:
        task = Task.from_json(kept[name])
    elif not (task := draft.original.task or _last_task(name) or Task()) and name != before:
        task = was_own or task
    if task and name not in kept and name not in starters.names():
        keep_task(name, task)
    state[SHOWN] = name, task if name in _kept() or draft.edited else None
    state["task-now"] = task
    return task


def _last_task(name: str) -> Task | None:
    return session.workspace().evaluations.store.evaluations.last_task(name)


def keep_task(name: str, task: Task) -> None:
    others = [pair for pair in _kept().items() if pair[0] != name]
    st.session_state[KEPT] = dict([*others[1 - MOST_KEPT :], (name, task.to_json())])


def shown_task() -> Task:
    """For callbacks, several of which may run before the page is drawn again."""
    task: Task = st.session_state["task-now"]
    return task


def columns_in_use() -> list[str]:
    wordings = st.session_state.get("task-now", Task()).wordings
    return [name for wording in wordings for name in names_in(wording.instructions)]


def change_task(**values: Any) -> None:
    st.session_state["task-now"] = replace(shown_task(), **values)
    keep_task(st.session_state[SHOWN][0], shown_task())
