"""An evaluation with its questions and its task, and the way in and out of the history for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from assistants.held_out import Split
from assistants.other_fields import examples_in
from assistants.prompts import TaskPrompts, wordings_of
from assistants.task import TASK_JSON, Task, Wording
from files.sheets import Sheet
from history.evaluations import (
    EvaluatedVariant,
    EvaluationHeader,
    EvaluationTable,
    StoredEvaluation,
)
from scoring.case import Case
from scoring.case_sets import cases_as_json, cases_from_json


@dataclass(kw_only=True)
class Evaluation(EvaluationHeader):
    cases: tuple[Case, ...]  # Those that are asked.
    task: Task = field(default_factory=Task)
    split: Split | None = None  # Of all the rows, if it teaches.

    @property
    def all_cases(self) -> tuple[Case, ...]:
        """The cases, with any that are only learned from."""
        return self.split.rows if self.split else self.cases

    def number_of(self, case_index: int) -> int:
        """Returns an asked case's number among all the cases, from 1."""
        return (self.split.scored[case_index] if self.split else case_index) + 1

    def task_of(self, variant: EvaluatedVariant) -> Task:
        """Returns the variant's task. A taught one reads nothing but each row's text."""
        return Task() if variant.is_taught else self.task

    def prompts(
        self, variant: EvaluatedVariant, wordings: Sequence[Wording] | None = None
    ) -> TaskPrompts:
        """Returns what the variant is asked under these wordings, or under all of the task's."""
        system_prompt = variant.settings.get("system_prompt", "")
        task = self.task_of(variant)
        return TaskPrompts(task, wordings or wordings_of(task), self.cases, system_prompt)


class EvaluationStore(EvaluationTable):
    """The history's table of evaluations, with types for the questions, the task and the sheet."""

    def save(self, evaluation: Evaluation) -> None:
        task = TASK_JSON.dump_python(evaluation.task, mode="json")
        self._write(StoredEvaluation(evaluation, cases_as_json(evaluation.all_cases), task))

    def get(self, evaluation_id: str) -> Evaluation | None:
        stored = self._read(evaluation_id)
        if stored is None:
            return None
        cases, task = cases_from_json(stored.cases_json), TASK_JSON.validate_python(stored.task)
        if not stored.header.teaches:
            return Evaluation(**vars(stored.header), cases=cases, task=task)
        shown = examples_in(one.settings.get("for_other_fields") for one in stored.header.variants)
        split = Split.of(cases, [*task.examples, *shown])
        return Evaluation(**vars(stored.header), cases=split.to_score, task=task, split=split)

    def last_task(self, name: str) -> Task | None:
        """Returns the task of the last run that the user sees of a question set with this name."""
        stored = self._read_last_task(name)
        return None if stored is None else TASK_JSON.validate_python(stored)

    def save_sheet(self, evaluation_id: str, sheet: Sheet) -> None:
        self._write_sheet(evaluation_id, sheet.name, sheet.content, sheet.columns)

    def sheet(self, evaluation_id: str) -> Sheet | None:
        """Returns the file that an evaluation of the kind `sheet` answers."""
        stored = self._read_sheet(evaluation_id)
        return None if stored is None else Sheet(*stored)
