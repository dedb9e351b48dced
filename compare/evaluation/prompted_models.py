"""The models that are prompted in an evaluation, and the task that is proposed for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from assistants.kinds import SHEET_KINDS, kind_of
from assistants.prompts import applied
from assistants.proposal.context import Context
from assistants.proposal.outline import Outline
from assistants.proposal.proposed_task import has_prompts_already, with_examples_that_fit
from assistants.task import Task
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from compare.evaluation.candidates import PreviewOf, prompted_among
from compare.picking.options import other_entries
from runs.forcing import cannot_force
from scoring.case import Case


@dataclass(frozen=True)
class PromptedModels:
    entries: tuple[Entry, ...]
    preview_of: PreviewOf
    picks_engines: bool  # Whether a model may be moved to an engine that can force a form.

    @classmethod
    def among(
        cls, chosen: Sequence[Entry], preview_of: PreviewOf, picks_engines: bool
    ) -> "PromptedModels":
        return cls(tuple(prompted_among(chosen, preview_of)), preview_of, picks_engines)

    def proposal(self, task: Task, cases: Sequence[Case]) -> Task:
        """Gives a task with no instructions the proposed ones, and any examples and form it lacks.

        It stays as it is if a model or a row has instructions of its own.
        """
        if not self.entries or task.wordings or task.system_prompt:
            return task
        if has_prompts_already(self.entries, cases):
            return task
        kind = kind_of(cases, task)
        outline = Outline.of(cases, kind if kind in SHEET_KINDS else "labels")
        return self.completed(task, outline, cases, adds_examples=not task.examples)

    def completed(
        self,
        task: Task,
        outline: Outline,
        cases: Sequence[Case],
        adds_examples: bool = True,
        adds_form: bool = True,
    ) -> Task:
        """Returns the task with what the outline gives for each part that it lacks."""
        if not task.wordings and outline.instructions:
            task = replace(task, wordings=Task.worded_as([outline.instructions]).wordings)
        has_form = task.choices or task.json_schema or any(e.generation.form for e in self.entries)
        if adds_form and not has_form and self._can_force(form := outline.form):
            task = replace(task, choices=form.choices, json_schema=form.json_schema)
        if adds_examples and task.wordings:
            task = with_examples_that_fit(task, outline, cases, self._contexts_under(task))
        return task

    def _contexts_under(self, task: Task) -> list[Context]:
        """Returns each model's context. An answer that is forced to be short leaves more of it."""
        form, forced = Task(choices=task.choices, json_schema=task.json_schema), self.entries
        with suppress(UserError):  # The user's own form has a fault, which a run tells.
            forced = tuple(applied(form, entry) for entry in self.entries)
        return list(map(Context.of, forced, map(self.preview_of, self.entries)))

    def _can_force(self, form: Task) -> bool:
        try:
            forced = [applied(form, entry) for entry in self.entries]
        except UserError:  # Such as a label that is too long to be a choice.
            return False
        return bool(form and forced) and all(map(self._has_engine_for, forced))

    def _has_engine_for(self, entry: Entry) -> bool:
        """Returns whether an engine that can run here gives the entry's answers their form."""
        own = Variant.of(entry)
        if not own.kind.local:  # A server may pass over a form. Its answers would then be errors.
            return False

        def forces(option: Entry) -> bool:
            preview = self.preview_of(option)
            if preview is None:
                return not cannot_force(Variant.of(option))
            is_out_of_reach = option is not entry and preview.problem
            return not (is_out_of_reach or cannot_force(Variant(option, preview.variant.backend)))

        return forces(entry) or (self.picks_engines and any(map(forces, other_entries(own))))
