"""The form that a set's expected answers have, which a model can then be forced into."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, combinations, islice
from typing import Any

from assistants.closed_fields import repeating_fields
from assistants.task import Task
from catalog.answer_forms import MAX_CHOICES
from common.errors import UserError
from common.i18n import Message
from scoring import fields, labels, options
from scoring.case import Case

USUAL_EXAMPLES = 4
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
# With these checks, the expected answer is itself a right reply.
_CHECKS_FOR_EXAMPLES = ("label", "fields", "choice", "number", "contains", "equals")


def choices_for(cases: Sequence[Case]) -> tuple[str, ...]:
    """Returns the labels, or options' letters, that all expected answers are among, if any."""
    checked = [case for case in cases if case.check]
    answers = [case.expected or "" for case in checked]
    checks = {case.check for case in checked}
    if checks == {"label"}:
        return _labels_and_lists(checked[0].labels, answers)
    if checks == {"choice"}:
        letters = {letter for case in checked for letter in options.options_in(case.prompt)}
        return tuple(sorted(letters)) if letters >= set(answers) else ()
    if checks <= {"contains", "equals", "number", "label"} and labels.are_labels(answers):
        return labels.distinct(answers)
    return ()


def _labels_and_lists(all_labels: tuple[str, ...], answers: Sequence[str]) -> tuple[str, ...]:
    """Returns the labels and, where answers list several, every list that is no longer.

    If those are too many, it returns only the lists that the answers have.
    """
    known = labels.label_set(all_labels)
    expected = list(map(known.expected_in, dict.fromkeys(answers)))
    sizes = range(1, max(map(len, expected)) + 1)
    every_list = chain.from_iterable(combinations(known.labels, size) for size in sizes)
    lists = list(islice(every_list, MAX_CHOICES + 1))
    if len(lists) > MAX_CHOICES:
        lists = [*combinations(known.labels, 1), *expected]
    return tuple(dict.fromkeys(map(", ".join, lists)))


def schema_for(cases: Sequence[Case]) -> str | None:
    """Returns a JSON schema, if every expected answer is a JSON object or is the same schema."""
    checked = [case for case in cases if case.check]
    answers = [case.expected or "" for case in checked]
    if not checked or any(case.check not in ("fields", "json") for case in checked):
        return None
    if not all(map(fields.is_object, answers)):
        return None
    if any(case.check == "json" and fields.is_schema(case.expected or "") for case in checked):
        return answers[0] if len(set(answers)) == 1 else None
    try:
        schema = json.dumps(_schema_of(list(map(json.loads, answers))), ensure_ascii=False)
    except (ValueError, RecursionError):  # They are written as Python prints them, or too deep.
        return None
    for field in repeating_fields(checked):
        if field.doubt is None:
            schema = field.changed_in(schema, is_closed=True)
    return schema


def _schema_of(values: list[Any]) -> dict[str, Any]:
    """Returns the schema that all these values fit."""
    present = [value for value in values if value is not None]
    may_be_null = len(present) < len(values)
    if present and all(isinstance(value, dict) for value in present):
        names = list(dict.fromkeys(name for value in present for name in value))
        return {
            "type": ["object", "null"] if may_be_null else "object",
            "properties": {
                name: _schema_of([value.get(name) for value in present]) for name in names
            },
            "required": names,
            "additionalProperties": False,
        }
    if present and all(isinstance(value, list) for value in present):
        return {
            "type": ["array", "null"] if may_be_null else "array",
            "items": _schema_of([item for value in present for item in value]),
        }
    types = list(dict.fromkeys(_JSON_TYPES.get(type(value)) for value in present)) or ["string"]
    if None in types:  # Objects or lists are mixed with other values.
        return {}
    if may_be_null:
        types.append("null")
    return {"type": types if len(types) > 1 else types[0]}


def forced(task: Task, cases: Sequence[Case]) -> Task:
    """Returns the task with the form of the expected answers, or raises if they have none."""
    choices = choices_for(cases)
    if choices:
        return replace(task, choices=choices)
    schema = schema_for(cases)
    if schema:
        return replace(task, json_schema=schema)
    raise UserError(
        "The expected answers are neither a few labels nor JSON objects, so they give no form. "
        "Name one with --set choices=… or --set json_schema=…."
    )


def notes_on_fields(task: Task, cases: Sequence[Case]) -> list[Message]:
    """Says for each field that could be closed whether the task's schema closes it, and why."""
    schema = task.json_schema or ""
    return [field.described(schema) for field in repeating_fields(cases) if field.is_in(schema)]


def examples_from(cases: Sequence[Case]) -> tuple[tuple[str, str], ...]:
    """Picks a few questions with different answers. Two thirds at least are left to be scored."""
    if not cases:
        return ()
    question_by_answer: dict[str, str] = {}
    for case in cases:
        if case.check in _CHECKS_FOR_EXAMPLES and not case.earlier_turns:
            question_by_answer.setdefault(case.expected or "", case.prompt)
    wanted = max(USUAL_EXAMPLES, min(len(cases[0].labels), labels.FEW_LABELS))
    examples = tuple((question, answer) for answer, question in question_by_answer.items())
    return examples[: min(wanted, len(cases) // 3)]
