"""Which task goes with the chosen questions."""

from contextlib import suppress
from dataclasses import dataclass

from common.errors import UserError
from compare.evaluation.prompted_models import PromptedModels
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet
from scoring.case import Case
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.engine import on_named_engine
from ui.choose.models import chosen_models
from ui.choose.task.draft import TaskDraft
from ui.choose.task.room import previews
from ui.state.tab import held

MOST_KEPT = 10
NO_QUESTIONS = ""  # In place of a set's name, for documents that came before any questions.


@dataclass
class _LastChosen:
    """The questions that a task was last asked for, and that task."""

    cases: tuple[Case, ...] = ()
    were_edited: bool = False
    task: TaskDraft | None = None


def task_for(draft: ChooseDraft, questions: QuestionDraft, may_wait: bool = False) -> TaskDraft:
    """Returns the draft's task for a set of this name, with its proposal brought up to date.

    Unless it may wait, the proposal goes by what is known of the models so far.
    """
    original, last = questions.original, held(_LastChosen)
    known = draft.tasks.get(original.name)
    # A task that nobody has touched gives way to one that comes with these questions.
    if known is None or (original.task and known.is_untouched):
        keep_task(draft, original.name, _first_task(original, last))
    last.cases, last.were_edited = (questions.questions or original).cases, questions.edited
    task = last.task = draft.tasks[original.name]
    if NO_QUESTIONS in draft.tasks and original.name not in starters.names():
        task.attach(draft.tasks.pop(NO_QUESTIONS).documents)
    task.follow(last.cases, prompted_models(draft, task, may_wait))
    return task


def prompted_models(draft: ChooseDraft, task: TaskDraft, may_wait: bool = False) -> PromptedModels:
    catalog = session.catalog_in_use()
    entries = [catalog.models[model] for model in chosen_models(draft, catalog)]
    with suppress(UserError):  # The task has a fault, which is told beside Measure.
        entries = on_named_engine(draft, task.as_typed(), entries)
    return PromptedModels.among(entries, previews(may_wait), picks_engines=not draft.engine)


def keep_task(draft: ChooseDraft, set_name: str, task: TaskDraft) -> None:
    """Puts the task into the draft. Of the others, it keeps the latest that are the user's own."""
    others = [(name, kept) for name, kept in draft.tasks.items() if name != set_name]
    own = [(name, kept) for name, kept in others if kept.is_own and not kept.is_untouched]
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
    was_typed = last.task and last.task.is_own and not last.task.is_untouched
    if last.task and is_same_job and (was_typed or last.were_edited):
        return last.task.own_copy()
    if questions.version:
        evaluations = session.workspace().evaluations.store.evaluations
        if of_last_run := evaluations.last_task(questions.name):
            return TaskDraft.of(of_last_run)
    return TaskDraft()
