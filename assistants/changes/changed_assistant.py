"""What a change makes of an assistant's prompt: its instructions, its examples and its form."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from assistants.assistant import Assistant
from assistants.changes.change import Change
from assistants.changes.renaming import Rename
from assistants.filling.answer_shape import expected_fields
from assistants.held_out import Split
from assistants.other_fields import entry_for_fields
from assistants.prompts import with_example_cells
from assistants.task import Task
from scoring import fields
from scoring.case import Case
from scoring.words import standard_spelling

# Every row is sent with all the examples, so each one takes time and a part of the context.
MOST_NEW_EXAMPLES = 8
MOST_EXAMPLES = 24
LONGEST_EXAMPLE = 600  # Characters.
Example = tuple[str, str]


def changed_assistant(assistant: Assistant, change: Change) -> Assistant:
    """Returns it with the new names, some corrections as examples, and a form that allows them."""
    entry, task = assistant.entry, assistant.task
    # What the model had of its own is changed as a part of the task.
    task = replace(
        task,
        examples=task.examples or tuple((own.question, own.answer) for own in entry.examples),
        choices=tuple(entry.generation.choices or ()),
        json_schema=entry.generation.json_schema or None,
    )
    for rename in change.renames:
        task = _renamed(task, rename)
        own_texts = {"system_prompt": entry.system_prompt, "question_format": entry.question_format}
        entry = entry.with_values(
            {key: rename.in_text(text) for key, text in own_texts.items() if text}
        )
    rows = [correction.row for correction in change.corrections]
    task = with_example_cells(replace(task, examples=_examples(task.examples, change)), rows)
    return replace(assistant, entry=entry).with_task(_allowing(task, rows))


def with_other_fields_from(taught: Assistant, rows: Sequence[Case]) -> Assistant:
    """Makes the prompt for the fields that cannot be taught anew from these rows, if it has one."""
    other = taught.entry.other_fields_entry
    if other is None:
        return taught
    names = list(fields.object_in(other.examples[0].answer) or ())
    prompted = entry_for_fields(other, names, Split.of(rows).to_learn)
    entry = taught.entry.model_copy(update={"for_other_fields": prompted.to_json()})
    return replace(taught, entry=entry)


def _renamed(task: Task, rename: Rename) -> Task:
    schema = task.json_schema
    if schema:
        whole = json.loads(schema)
        part = _values_of(_part_for(rename.field, whole))
        if isinstance(part.get("enum"), list):
            part["enum"] = rename.in_value(part["enum"])
            schema = json.dumps(whole, ensure_ascii=False)
    return replace(
        task,
        wordings=tuple(
            one._replace(instructions=rename.in_text(one.instructions)) for one in task.wordings
        ),
        examples=tuple((question, rename.in_answer(answer)) for question, answer in task.examples),
        choices=tuple(dict.fromkeys(map(rename.in_answer, task.choices))),
        json_schema=schema,
        system_prompt=task.system_prompt and rename.in_text(task.system_prompt),
    )


def _examples(old: Sequence[Example], change: Change) -> tuple[Example, ...]:
    """Corrects the examples, and adds rows that were answered wrongly.

    Once there are many, a new one takes the place of the oldest whose answer another has too.
    """
    corrected = {standard_spelling(one.row.prompt): one.row for one in change.corrections}
    examples = []
    for example in old:
        row = corrected.pop(standard_spelling(example[0]), None)
        examples.append(_example_of(row) if row else example)
    wrong = [
        one.row
        for one in change.corrections
        if one.was_wrong and corrected.get(standard_spelling(one.row.prompt)) is one.row
    ]
    for new in map(_example_of, _fit_to_be_examples(wrong)[:MOST_NEW_EXAMPLES]):
        examples.append(new)
        if len(examples) > max(MOST_EXAMPLES, len(old)):
            answers = [answer for _, answer in examples]
            spare = (index for index, answer in enumerate(answers) if answers.count(answer) > 1)
            del examples[next(spare, 0)]
    return tuple(examples)


def _example_of(row: Case) -> Example:
    return row.prompt, row.expected or ""


def _fit_to_be_examples(rows: Sequence[Case]) -> list[Case]:
    """Returns the short rows, latest first, with each answer once before any comes again."""
    by_answer = defaultdict(list)
    for row in reversed(rows):
        texts = [row.prompt, row.expected or "", *(cell or "" for _, cell in row.cells)]
        if sum(map(len, texts)) <= LONGEST_EXAMPLE and not row.earlier_turns:
            by_answer[row.expected].append(row)
    return list(filter(None, chain.from_iterable(zip_longest(*by_answer.values()))))


def _allowing(task: Task, rows: Sequence[Case]) -> Task:
    """Widens the form, so that the model can give these rows' answers."""
    if task.choices:
        answers = (row.expected or "" for row in rows)
        return replace(task, choices=tuple(dict.fromkeys((*task.choices, *answers))))
    if not task.json_schema:
        return task
    whole = json.loads(task.json_schema)
    for row in rows:
        for name, value in expected_fields(row).items():
            part = _part_for(name, whole)
            for item in value if isinstance(value, list) else [value]:
                _allow(item, _values_of(part) if isinstance(value, list) else part)
    if whole == json.loads(task.json_schema):
        return task
    return replace(task, json_schema=json.dumps(whole, ensure_ascii=False))


def _allow(value: Any, part: dict[str, Any]) -> None:
    allowed, types = part.get("enum"), part.get("type")
    if isinstance(allowed, list) and (value is None or type(value) is str) and value not in allowed:
        allowed.append(value)
    types = [types] if isinstance(types, str) else types
    if value is None and isinstance(types, list) and "null" not in types:
        part["type"] = [*types, "null"]


def _part_for(name: str, schema: Any) -> dict[str, Any]:
    """Returns the part of a schema for a field such as `address.city`, or an empty one."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict):
        return {}
    if isinstance(part := properties.get(name), dict):
        return part
    outer, _, inner = name.partition(".")
    return _part_for(inner, properties.get(outer))


def _values_of(part: dict[str, Any]) -> dict[str, Any]:
    """Returns the part that describes a list's items, or else the part itself."""
    items = part.get("items")
    return items if isinstance(items, dict) else part
