"""The entry with which a chat model is prompted for the fields that cannot be taught."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assistants.forms import schema_for
from assistants.held_out import in_sample_order
from backends.variant import Variant
from catalog.answer_forms import UNFORCED
from catalog.schema import Entry
from runs.forcing import cannot_force
from scoring import fields
from scoring.case import Case
from scoring.structures import parsed
from scoring.values import as_json, is_empty

EXAMPLES = 4
LONGEST_EXAMPLE = 1000  # In characters, so that all of them fit a usual context.
LONGEST_ANSWER = 512  # In tokens.
INSTRUCTIONS = (
    "Read the text, and reply with only a JSON object that has these fields: {names}. "
    "Write each value as the examples do. Use null where the text does not give one."
)


def entry_for_fields(entry: Entry, names: Sequence[str], rows: Sequence[Case]) -> Entry:
    """Returns the entry with a prompt for these fields. `rows` must be those to learn from."""
    narrowed = [
        replace(row, expected=_only(names, row), check="fields")
        for row in rows
        if fields.fields_of(row)
    ]
    in_order = (narrowed[index] for index in in_sample_order(narrowed))
    examples = sorted(in_order, key=_is_a_poor_example)[:EXAMPLES]
    generation = {"temperature": 0, "seed": 0, "max_new_tokens": LONGEST_ANSWER}
    unforced = entry.with_values(
        {
            "label": entry.name,
            "system_prompt": INSTRUCTIONS.format(names=", ".join(names)),
            "examples": [{"question": row.prompt, "answer": row.expected} for row in examples],
            "question_format": "",
            "generation": generation | UNFORCED,
        }
    )
    forced = unforced.with_values({"generation": {"json_schema": schema_for(narrowed)}})
    return unforced if cannot_force(Variant.of(forced)) else forced


def _only(names: Sequence[str], row: Case) -> str:
    """Returns the row's expected answer with only these fields, on one level."""
    values: dict[str, Any] = fields.flat(parsed(row.expected or ""))
    return as_json({name: values.get(name) for name in names})


def _is_a_poor_example(row: Case) -> tuple[bool, bool]:
    values = json.loads(row.expected or "").values()
    return len(row.prompt) > LONGEST_EXAMPLE, all(map(is_empty, values))


def examples_in(entries: Iterable[Mapping[str, Any] | None]) -> list[tuple[str, str]]:
    """Returns the examples of such entries, given as JSON. Those rows must not be scored."""
    examples = (example for entry in entries if entry for example in entry["examples"])
    return [(example["question"], example["answer"]) for example in examples]
