"""The kinds of task. Pages call a task the user's job."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from scoring.case import Case
from scoring.fields import fields_of

if TYPE_CHECKING:
    from assistants.task import Task

TaskKind = Literal["labels", "fields", "document", "questions"]
# These fill a sheet. With the others, a person waits for each answer.
SHEET_KINDS: tuple[TaskKind, ...] = ("labels", "fields")

_CASES_LOOKED_AT = 200


def kind_of(cases: Sequence[Case], task: "Task") -> TaskKind:
    """Returns the kind that the user named, or else the one that the rows and the task show."""
    if task.kind:
        return task.kind
    scored = [case for case in cases if case.check]
    sample = scored[:: len(scored) // _CASES_LOOKED_AT + 1]
    if 2 * sum(bool(fields_of(case)) for case in sample) > len(sample):
        return "fields"
    if 2 * sum(case.check == "label" for case in sample) > len(sample):
        return "labels"
    if not sample and (task.json_schema or task.choices):  # With no answers, only the form tells.
        return "fields" if task.json_schema else "labels"
    return "document" if task.documents else "questions"
