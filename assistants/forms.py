"""The form that a set's expected answers have, which a model can then be forced into."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from assistants.task import Task
from common.errors import UserError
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
        return checked[0].labels
    if checks == {"choice"}:
        letters = {letter for case in checked for letter in options.options_in(case.prompt)}
        return tuple(sorted(letters)) if letters >= set(answers) else ()
    if checks <= {"contains", "equals", "number", "label"} and labels.are_labels(answers):
        return labels.distinct(answers)
    return ()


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
        return json.dumps(_schema_of(list(map(json.loads, answers))), ensure_ascii=False)
    except (ValueError, RecursionError):  # They are written as Python prints them, or too deep.
        return None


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
    known_labels = labels.labels_of_field(present)
    if known_labels:
        return {"enum": [*known_labels, None] if may_be_null else list(known_labels)}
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


def examples_from(cases: Sequence[Case]) -> tuple[tuple[str, str], ...]:
    """Picks a few questions with different answers. Two thirds at least are left to be scored."""
    if not cases:
        return ()
    question_by_answer: dict[str, str] = {}
    for case in cases:
        if case.check in _CHECKS_FOR_EXAMPLES and not case.earlier_turns:
            question_by_answer.setdefault(case.expected or "", case.prompt)
    wanted = max(USUAL_EXAMPLES, len(cases[0].labels))
    examples = tuple((question, answer) for answer, question in question_by_answer.items())
    return examples[: min(wanted, len(cases) // 3)]
