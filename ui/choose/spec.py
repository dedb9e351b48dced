"""From the draft to the evaluation that it describes. The page and its buttons both go this way."""

from collections.abc import Sequence
from typing import NamedTuple

from assistants.prompts import applied, wordings_of
from assistants.task import Task
from backends.kinds import BACKENDS, backend_rules
from backends.variant import Variant
from catalog.overrides import with_overrides
from catalog.schema import Catalog, Entry
from common.errors import UserError
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from runs.forcing import cannot_force, forcing_offer
from ui import session
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.choose.questions.chosen import chosen_questions
from ui.choose.task.chosen import task_for
from ui.choose.task.draft import TaskDraft


class StepMissing(UserError):
    """The draft lacks something that the page has not been given yet."""


class ForcingOffer(NamedTuple):
    unable: Variant  # It cannot force the answer's form.
    overrides: dict[str, str]  # For the same model on an engine that can.


def spec_of(draft: ChooseDraft, catalog: Catalog) -> EvaluationSpec:
    """Returns the evaluation that the page shows, or raises what stands in its way."""
    questions, entries = usable_questions(draft), chosen_entries(draft, catalog)
    if questions is None:
        raise StepMissing("Add questions first")
    if not entries:
        raise StepMissing("Choose the models to compare")
    task = chosen_task(draft).in_use()
    if draft.use_forcing_engine:
        entries = _on_engines_that_force(task, entries)
    judge = catalog.models.get(draft.judge) if can_use_a_judge(draft) else None
    needs = draft.needs_for(NEW_RUN, draft.first_needs)
    search = draft.search and can_search(entries)
    return EvaluationSpec(questions, tuple(entries), needs, judge, search=search, task=task)


def usable_questions(draft: ChooseDraft) -> QuestionSet | None:
    """Returns the chosen questions with their edits, unless there are none or one is invalid."""
    chosen = chosen_questions(draft)
    return chosen.questions if chosen else None


def chosen_task(draft: ChooseDraft) -> TaskDraft:
    """Returns the task of the chosen questions. Without questions, it is empty and off."""
    chosen = chosen_questions(draft)
    return task_for(draft, chosen) if chosen else TaskDraft()


def chosen_entries(draft: ChooseDraft, catalog: Catalog) -> list[Entry]:
    return [catalog.entry(model) for model in draft.models]


def can_use_a_judge(draft: ChooseDraft) -> bool:
    """Returns whether there are open questions, and two answers to compare for each."""
    questions = usable_questions(draft)
    if questions is None or all(case.check for case in questions.cases):
        return False
    return len(draft.models) * len(wordings_of(chosen_task(draft).in_use())) > 1


def can_search(entries: Sequence[Entry]) -> bool:
    return any(BACKENDS[entry.backend].local for entry in entries)


def forcing_offers(task: Task, entries: Sequence[Entry]) -> list[ForcingOffer]:
    offers = []
    for entry in entries:
        variant = session.workspace().registry.fallbacks.expected(applied(task, entry))
        overrides = forcing_offer(variant.entry) if cannot_force(variant) else None
        if overrides:
            offers.append(ForcingOffer(variant, overrides))
    return offers


def _on_engines_that_force(task: Task, entries: Sequence[Entry]) -> list[Entry]:
    offered = {offer.unable.entry.id: offer.overrides for offer in forcing_offers(task, entries)}
    return [
        with_overrides(entry, offered[entry.id], backend_rules()) if entry.id in offered else entry
        for entry in entries
    ]
