"""Sorting and extraction have one right answer, so chance should play no part in them."""

from collections.abc import Sequence

from assistants.task import Task
from catalog.schema import Entry
from scoring.case import Case
from scoring.fields import fields_of

_CASES_LOOKED_AT = 200


def sorts_or_extracts(task: Task, cases: Sequence[Case]) -> bool:
    """Returns whether the answers are forced into a form, or are all labels or fields."""
    if task.choices or task.json_schema:
        return True
    scored = [case for case in cases if case.check][:_CASES_LOOKED_AT]
    return bool(scored) and all(case.check == "label" or fields_of(case) for case in scored)


def at_usual_temperature(entry: Entry, task: Task, cases: Sequence[Case]) -> Entry:
    """Returns the entry at temperature 0 for sorting or extraction, unless the user has set one."""
    is_set = task.temperature is not None or "temperature" in entry.generation.given()
    if is_set or not (entry.generation.form or sorts_or_extracts(task, cases)):
        return entry
    return entry.with_values({"generation": {"temperature": 0}})
