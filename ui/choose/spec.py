"""From the draft to the evaluation that it describes. The page and its buttons both go this way."""

from collections.abc import Sequence

from assistants.kinds import kind_of
from assistants.prompts import with_example_cells, wordings_of
from assistants.temperature import at_usual_temperature
from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from common.errors import UserError
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from ui.choose.asked_needs import AskedNeeds, needs_of_kind
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.choose.engine import on_named_engine
from ui.choose.models import chosen_models
from ui.choose.questions.chosen import chosen_questions
from ui.choose.task.chosen import prompted_models, task_for
from ui.choose.task.draft import TaskDraft
from ui.choose.task.room import with_room
from ui.choose.task.sentence import still_lacking
from ui.choose.teaching import candidates_of, teaches


class StepMissing(UserError):
    """The draft lacks something that the page has not been given yet."""


def spec_of(draft: ChooseDraft, catalog: Catalog, may_wait: bool = False) -> EvaluationSpec:
    """Returns the evaluation that the page shows, or raises what stands in its way.

    With `may_wait`, it finds out first what fits a model that is not yet known.
    """
    questions, entries = usable_questions(draft), chosen_entries(draft, catalog)
    if questions is None:
        raise StepMissing("Add questions first")
    typed = chosen_task(draft, may_wait)
    if lacking := still_lacking(typed, questions.cases, prompted_models(draft, typed).entries):
        raise StepMissing(lacking)
    task = with_example_cells(typed.in_use(), questions.cases)
    entries = on_named_engine(draft, task, entries)
    entries = [at_usual_temperature(entry, task, questions.cases) for entry in entries]
    entries = list(candidates_of(draft, catalog, entries).entries)
    if not entries:
        raise StepMissing("Choose the models to compare")
    task = with_room(task, questions.cases, entries, may_wait)
    judge = catalog.models.get(draft.judge) if can_use_a_judge(draft, catalog) else None
    needs = draft.needs_for(NEW_RUN, draft.first_needs, asked_needs(draft).names)
    search = draft.search and can_search(entries)
    return EvaluationSpec(
        questions,
        tuple(entries),
        needs,
        judge,
        search=search,
        task=task,
        sure=draft.sure,
        minutes=draft.minutes or None,
    )


def usable_questions(draft: ChooseDraft) -> QuestionSet | None:
    """Returns the chosen questions with their edits, unless there are none or one is invalid."""
    chosen = chosen_questions(draft)
    return chosen.questions if chosen else None


def chosen_task(draft: ChooseDraft, may_wait: bool = False) -> TaskDraft:
    """Returns the task of the chosen questions. Without questions, it is empty."""
    chosen = chosen_questions(draft)
    return task_for(draft, chosen, may_wait) if chosen else TaskDraft()


def asked_needs(draft: ChooseDraft) -> AskedNeeds:
    questions = usable_questions(draft)
    return needs_of_kind(kind_of(questions.cases if questions else (), chosen_task(draft).in_use()))


def chosen_entries(draft: ChooseDraft, catalog: Catalog) -> list[Entry]:
    return [catalog.entry(model) for model in chosen_models(draft, catalog)]


def can_use_a_judge(draft: ChooseDraft, catalog: Catalog) -> bool:
    """Returns whether there are open questions, and two answers to compare for each."""
    questions = usable_questions(draft)
    if questions is None or all(case.check for case in questions.cases):
        return False
    if teaches(draft):  # Only rows with answers are asked then.
        return False
    return len(chosen_models(draft, catalog)) * len(wordings_of(chosen_task(draft).in_use())) > 1


def can_search(entries: Sequence[Entry]) -> bool:
    return any(BACKENDS[entry.backend].local for entry in entries)
