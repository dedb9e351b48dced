"""A cut-off forced answer is the beginning of a right one, or else it was not forced."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.unfinished_json import fault_in
from scoring import json_answers
from scoring.json_answers import schema_from

ORDER = {
    "type": "object",
    "properties": {
        "kind": {"enum": ["billing", "退货😀", 15, None]},
        "code": {"type": "string", "pattern": r"^[A-Z]{2}-\d+$", "minLength": 4, "maxLength": 6},
        "price": {"type": "number", "minimum": 10, "multipleOf": 0.01},
        "tags": {"type": "array", "items": {"type": "boolean"}, "minItems": 1, "maxItems": 2},
        "to": {"anyOf": [{"type": "null"}, {"$ref": "#"}]},
    },
    "required": ["kind", "price"],
    "additionalProperties": False,
}


def fault(text, schema=ORDER):
    return fault_in(text, schema_from(json.dumps(schema)))


def faulty_beginnings(text, schema):
    return [text[:end] for end in range(len(text) + 1) if fault(text[:end], schema)]


@pytest.mark.parametrize("spacing", [{}, {"indent": 1, "ensure_ascii": False}], ids=str)
def test_every_beginning_of_a_right_answer_passes(spacing):
    inner = {"price": 10, "kind": 15, "to": None}
    order = {"to": inner, "code": "AB-12", "kind": "退货😀", "price": 11.11, "tags": [True, False]}
    text = json.dumps(order, **spacing)
    assert json_answers.fault_in(text, schema_from(json.dumps(ORDER))) is None
    assert faulty_beginnings(text + " \n", ORDER) == []


@pytest.mark.parametrize(
    "text",
    [
        "Sure",
        "```json\n{",
        "1. First",
        "t",
        '"',
        "[",
        "{ kind",
        '{"kind": "billing" and',
        '{"kind": "billing"}',
        '{"kind": "billing", "price": 10} Hope',
        '{"kind": "bix',
        '{"kind": "bill"',
        '{"kind": [',
        '{"category":',
        '{"price": "',
        '{"price": 9,',
        '{"price": NaN',
        '{"code": "a',
        '{"code": "AB-1234',
        '{"tags": [1',
        '{"tags": [true, true, f',
        '{"to": {"kind": "x',
        '{"to": true\\u1',
        "[" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_a_beginning_that_nothing_could_mend_fails(text):
    assert fault(text)


def test_a_condition_may_still_change():
    schema = {"if": {"required": ["b"]}, "else": {"properties": {"a": {"type": "null"}}}}
    assert faulty_beginnings('{"a": 1, "b": 2}', schema) == [] and fault("Sure", schema)


TEXTS = st.text('ab"\\{]😀\n1e', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def strictest_schema(value):
    if isinstance(value, dict):
        fields = {name: strictest_schema(held) for name, held in value.items()}
        closed = {"required": list(value), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}
    if isinstance(value, list) and value:
        items = [strictest_schema(item) for item in value]
        return {"type": "array", "prefixItems": items, "items": False, "minItems": len(value)}
    return {"const": value}


@settings(max_examples=30)
@given(VALUES, VALUES, st.booleans())
def test_no_beginning_of_any_right_answer_fails(value, other, escaped):
    schema = {"anyOf": [strictest_schema(other), strictest_schema(value)]}
    assert faulty_beginnings(json.dumps(value, ensure_ascii=escaped), schema) == []


@given(st.text('{}[]":,\\u01e-.tn a', max_size=12))
def test_any_text_gets_a_verdict_that_more_text_does_not_undo(text):
    failed = faulty_beginnings(text, {"type": ["object", "array", "number", "string"]})
    assert not failed or fault(text, {"type": ["object", "array", "number", "string"]})


def test_a_price_is_a_multiple_of_a_cent():
    cents = schema_from('{"multipleOf": 0.01}')
    faults = [json_answers.fault_in(text, cents) for text in ("1.11", "7", "1.111", "1e999")]
    assert list(map(bool, faults)) == [False, False, True, True]
