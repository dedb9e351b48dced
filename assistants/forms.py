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
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


def choices_for(cases: Sequence[Case]) -> tuple[str, ...]:
    """Empty unless every expected answer is one of a few labels, or one option's letter."""
    checked = [case for case in cases if case.check]
    answers = [case.expected or "" for case in checked]
    kinds = {case.check for case in checked}
    if kinds == {"label"}:
        return checked[0].labels
    if kinds == {"choice"}:
        letters = {letter for case in checked for letter in options.options_in(case.prompt)}
        return tuple(sorted(letters)) if letters >= set(answers) else ()
    plain = kinds <= {"contains", "equals", "number", "label"}
    return labels.distinct(answers) if plain and labels.are_labels(answers) else ()


def schema_for(cases: Sequence[Case]) -> str | None:
    """None unless every expected answer is a JSON object, or the same schema."""
    checked = [case for case in cases if case.check]
    answers = [case.expected or "" for case in checked]
    if not checked or not {case.check for case in checked} <= {"fields", "json"}:
        return None
    if not all(map(fields.is_object, answers)):
        return None
    if any(case.check == "json" and fields.is_schema(case.expected or "") for case in checked):
        return answers[0] if len(set(answers)) == 1 else None
    try:
        return json.dumps(_schema_of(list(map(json.loads, answers))), ensure_ascii=False)
    except (ValueError, RecursionError):  # As Python prints them, or too deep.
        return None


def _schema_of(values: list[Any]) -> dict[str, Any]:
    given = [value for value in values if value is not None]
    null = [None] if len(given) < len(values) else []
    if given and all(isinstance(value, dict) for value in given):
        names = list(dict.fromkeys(name for value in given for name in value))
        described = {name: _schema_of([value.get(name) for value in given]) for name in names}
        closed = {"required": names, "additionalProperties": False}
        return {"type": _typed("object", null), "properties": described, **closed}
    if given and all(isinstance(value, list) for value in given):
        items = _schema_of([item for value in given for item in value])
        return {"type": _typed("array", null), "items": items}
    if known := labels.among(given):
        return {"enum": [*known, *null]}
    kinds = list(dict.fromkeys(_TYPES.get(type(value)) for value in [*(given or [""]), *null]))
    return {} if None in kinds else {"type": kinds if kinds[1:] else kinds[0]}


def _typed(kind: str, null: list[None]) -> str | list[str]:
    return [kind, "null"] if null else kind


def forced(task: Task, cases: Sequence[Case]) -> Task:
    if choices := choices_for(cases):
        return replace(task, choices=choices)
    if schema := schema_for(cases):
        return replace(task, json_schema=schema)
    raise UserError(
        "The expected answers are neither a few labels nor JSON objects, so they give no form. "
        "Name one with --set choices=… or --set json_schema=…."
    )


def examples_from(cases: Sequence[Case]) -> tuple[tuple[str, str], ...]:
    """One for each of a few different answers. Most questions are left to be scored."""
    plain = ("label", "fields", "choice", "number", "contains", "equals")
    usable = (case for case in cases if case.check in plain and not case.earlier_turns)
    by_answer: dict[str, str] = {}
    for case in usable:
        by_answer.setdefault(case.expected or "", case.prompt)
    most = min(max(USUAL_EXAMPLES, len(cases[0].labels)), len(cases) // 3) if cases else 0
    return tuple((question, answer) for answer, question in by_answer.items())[:most]
