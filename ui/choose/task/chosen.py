"""Which task goes with the chosen questions."""

from dataclasses import dataclass

from assistants.task import Task
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.task.draft import TaskDraft
from ui.state.tab import held

MOST_KEPT = 10


@dataclass
class _LastChosen:
    """The questions that a task was last asked for, and that task."""

    cases: tuple[Case, ...] = ()
    were_edited: bool = False
    task: TaskDraft | None = None


def task_for(draft: ChooseDraft, questions: QuestionDraft) -> TaskDraft:
    """Returns the draft's task for a set of this name, which is made at first use."""
    original, last = questions.original, held(_LastChosen)
    known = draft.tasks.get(original.name)
    # An empty task that nobody has touched gives way to one that comes with these questions.
    if known is None or (original.task and not known.is_own and not known.as_typed()):
        keep_task(draft, original.name, _first_task(original, last))
    last.cases, last.were_edited = (questions.questions or original).cases, questions.edited
    last.task = draft.tasks[original.name]
    return last.task


def keep_task(draft: ChooseDraft, set_name: str, task: TaskDraft) -> None:
    """Puts the task into the draft. Of the others, it keeps the latest that are the user's own."""
    own = [(name, kept) for name, kept in draft.tasks.items() if kept.is_own and name != set_name]
    latest = own[-(MOST_KEPT - 1) :]
    draft.tasks = dict(latest) | {set_name: task}


def _first_task(questions: QuestionSet, last: _LastChosen) -> TaskDraft:
    """Returns the task that came with them, else the one just worked on, else their last run's."""
    if questions.name in starters.names():
        return TaskDraft.offering(questions.task)
    if questions.task:
        return TaskDraft.of(questions.task)
    # New questions are often for the same job, and those just saved under a name surely are.
    is_same_job = not questions.version or last.cases == questions.cases
    if last.task and is_same_job and (last.task.is_own or last.were_edited):
        return last.task.own_copy()
    if questions.version:
        evaluations = session.workspace().evaluations.store.evaluations
        if of_last_run := evaluations.last_task(questions.name):
            return TaskDraft.of(of_last_run)
    return TaskDraft.offering(Task())
