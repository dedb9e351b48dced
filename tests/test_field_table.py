"""Fields as a table, and the schemas that they stand for."""

import json
import random
from typing import get_args

import pytest
from jsonschema import validate

from assistants.field_table import Field, ValueKind, fields_in, schema_of, simplified
from catalog.answer_forms import schema_text
from common.errors import UserError

CELLS = {
    "text": ("pub", "a, b", "007"),
    "whole number": ("1", "-6"),
    "number": ("1", "2.5"),
    "text or number": ("two", "2"),
    "yes or no": ("true",),
    "list": ("red", "蓝"),
}


def test_any_table_gives_a_schema_that_gives_it_back_and_takes_its_values():
    draw = random.Random(0)
    for _ in range(50):
        fields = tuple(
            Field(
                f"字段 {place}",
                kind,
                draw.choice([(), CELLS[kind]]),
                draw.random() < 0.5,
                draw.choice(["", 'The "title"']),
            )
            for place, kind in enumerate(draw.choices(get_args(ValueKind), k=3))
        )
        schema = schema_text(schema_of(fields))
        assert fields_in(schema) == fields
        answer = {field.name: field.value_from(draw.choice(CELLS[field.kind])) for field in fields}
        validate(answer, json.loads(schema))


def with_part(part, **more):
    whole = json.loads(schema_of([Field("a")]))
    return json.dumps(whole | {"properties": {"a": part}} | more)


@pytest.mark.parametrize(
    "schema",
    [
        with_part({"type": "string", "pattern": "^x"}),
        with_part({"type": "object", "properties": {"b": {"type": "string"}}}),
        with_part({"type": "array", "items": {"type": "integer"}}),
        with_part({"type": ["string", "integer"]}),
        with_part({"enum": [1, 2]}),
        with_part({"type": "integer", "enum": ["x"]}),
        with_part(True),
        with_part({"type": "string"}, required=[]),
        '{"type": "obj',
        "[]",
    ],
)
def test_a_schema_that_a_table_would_change_is_not_shown_as_one(schema):
    assert fields_in(schema) is None


def test_a_column_with_mixed_values_still_gives_a_table():
    schema = simplified(with_part({"type": ["integer", "string", "null"]}))
    assert fields_in(schema) == (Field("a", "text or number"),)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [([Field("a"), Field("a")], "Two fields"), ([Field("a", "number", ("x",))], "not of the kind")],
)
def test_a_table_that_cannot_be_a_form_is_refused(fields, cause):
    with pytest.raises(UserError, match=cause):
        schema_of(fields)
