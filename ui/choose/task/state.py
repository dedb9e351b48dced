"""The task that this browser has for each set of questions. No widget holds it."""

from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st

from assistants.instructions import names_in
from assistants.task import Task, Wording
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from history.question_sets import QuestionSet
from scoring.case import Case
from ui import session

KEPT, SHOWN = "kept-tasks", "task-shown"
MOST_KEPT = 10


def _kept() -> dict[str, Any]:
    return dict(st.session_state.get(KEPT) or {})


class _Shown(NamedTuple):
    name: str
    cases: tuple[Case, ...]
    task: Task
    is_own: bool  # Whether the user had changed it or its questions.


def task_for(draft: QuestionDraft) -> Task:
    """What was typed for a set of this name, else what came with it, else its last run's."""
    original, kept = draft.original, _kept()
    if original.name in kept:
        task = Task.from_json(kept[original.name])
    elif original.name in starters.names():
        task = original.task
    elif task := original.task or _taken_over(original):
        keep_task(original.name, task)
    cases, is_own = (draft.questions or original).cases, draft.edited or original.name in _kept()
    st.session_state[SHOWN] = _Shown(original.name, cases, task, is_own)
    return task


def _taken_over(questions: QuestionSet) -> Task:
    """New questions are often for the same job, and those just saved under a name surely are."""
    before: _Shown | None = st.session_state.get(SHOWN)
    if before and before.is_own and (not questions.version or before.cases == questions.cases):
        return before.task
    stored = session.workspace().evaluations.store.evaluations
    return (stored.last_task(questions.name) if questions.version else None) or Task()


def take_wordings(name: str, wordings: tuple[Wording, ...]) -> None:
    """Those of a file that is brought again replace the ones that it had before."""
    if wordings and name in (kept := _kept()):
        keep_task(name, replace(Task.from_json(kept[name]), wordings=wordings))


def keep_task(name: str, task: Task) -> None:
    others = [pair for pair in _kept().items() if pair[0] != name]
    st.session_state[KEPT] = dict([*others[1 - MOST_KEPT :], (name, task.to_json())])


def shown_task() -> Task:
    """For callbacks, several of which may run before the page is drawn again."""
    shown: _Shown | None = st.session_state.get(SHOWN)
    return shown.task if shown else Task()


def columns_in_use() -> list[str]:
    return [name for wording in shown_task().wordings for name in names_in(wording.instructions)]


def change_task(**values: Any) -> None:
    shown = st.session_state[SHOWN]
    st.session_state[SHOWN] = shown._replace(task=replace(shown.task, **values))
    keep_task(shown.name, shown_task())
