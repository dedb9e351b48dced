"""Extraction: an expected JSON object, against which a reply is scored field by field."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import regex

from common.i18n import Message, msg
from scoring import labels, words
from scoring.case import Case
from scoring.structures import parsed

MAX_FIELDS = 100
MAX_DEPTH = 8  # An object that lies deeper is one field's value.
MAX_OBJECTS_TRIED = 20  # In one reply.

_EMPTY_VALUES = {"", "null", "none", "n / a", "无"}  # As `words.standard_spelling` gives them.
_OBJECT_START = regex.compile(r'\{\s*+"')
_OBJECT_START_WITH_ANY_QUOTE = regex.compile(r"""\{\s*+["']""")
# The name and value in a line such as `category: billing` or `- "category": billing`.
_FIELD_ON_A_LINE = regex.compile(r"""(?m)^[\W_]{0,8}+([^:\n{}"*]{1,60}+)["*]*+:[ *]*+(.*)$""")
# The name and value in `"order": "48213"` or `'order': 48213`.
_FIELD_IN_BROKEN_JSON = regex.compile(
    r"""["']([^"'\n]{1,60}+)["']\s*+:\s*+("[^"\n]*+"|[^,{}\n]*+)"""
)


def is_object(expected: str) -> bool:
    """Returns whether an expected answer is an object with at least one field."""
    if not expected.startswith("{"):
        return False
    value = parsed(expected)
    return isinstance(value, dict) and bool(value)


def is_schema(expected: str) -> bool:
    """Returns whether an expected object is a JSON Schema, and not like `{"type": "refund"}`."""
    value = parsed(expected)
    only_lists_properties = "properties" in value and value.keys() <= {"properties", "required"}
    return "$schema" in value or value.get("type") in ("object", "array") or only_lists_properties


def fields_of(case: Case) -> list[str]:
    """Returns the names of the fields by which a case is scored. Most cases have none."""
    expected = case.expected or ""
    if case.check not in ("fields", "json") or not is_object(expected):
        return []
    if case.check == "json" and is_schema(expected):
        return []
    return list(flat(parsed(expected)))


def labels_by_field(cases: Sequence[Case]) -> dict[str, tuple[str, ...]]:
    """Finds the fields whose expected values are a few labels, and returns each one's labels."""
    values_by_field = defaultdict[str, list[Any]](list)
    for case in cases:
        if fields_of(case):
            for name, value in flat(parsed(case.expected or "")).items():
                values_by_field[name].append(value)
    by_field = {}
    for name, values in values_by_field.items():
        found = labels.labels_of_field([value for value in values if value])
        if found:
            by_field[name] = found
    return by_field


def flat(nested: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Returns an object's fields on one level. A field inside another is named `outer.inner`."""
    fields: dict[str, Any] = {}
    for name, value in nested.items():
        if isinstance(value, dict) and value and depth < MAX_DEPTH:
            fields |= flat(value, f"{prefix}{name}.", depth + 1)
        else:
            fields[f"{prefix}{name}"] = value
    return fields


def text_of(value: object) -> str:
    """Returns a value as a cell would hold it: a text as it is, None as empty, and else JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def object_in(reply: str) -> dict[str, Any] | None:
    """Returns the first JSON object in a reply, whatever is round it. Numbers stay as texts."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    for opening in islice(_OBJECT_START.finditer(reply), MAX_OBJECTS_TRIED):
        with suppress(ValueError, RecursionError):
            found, _ = decoder.raw_decode(reply, opening.start())
            return dict(found)
    return None


def has_broken_json(reply: str) -> bool:
    """Returns whether a reply begins a JSON object that no program could read."""
    return bool(_OBJECT_START_WITH_ANY_QUOTE.search(reply)) and object_in(reply) is None


def value_in(reply: str, name: str) -> str:
    """Returns the text that a reply gives for a field, which is empty if it gives none."""
    return text_of(_values_by_key(reply).get(_key_of(name)))


def faults_by_field(expected: str, reply: str) -> dict[str, Message | None]:
    """Returns what is wrong with each expected field in a reply, or None for one that is right."""
    given = _values_by_key(reply)
    wanted = flat(parsed(expected))
    gives_any_field = any(_key_of(name) in given for name in wanted)
    faults: dict[str, Message | None] = {}
    for name, value in wanted.items():
        key = _key_of(name)
        if key in given:
            faults[name] = _fault_in_value(name, value, given[key])
        elif gives_any_field and _is_same(value, None):
            faults[name] = None  # To leave out an empty field is as good as to say it is empty.
        else:
            faults[name] = msg("{field} is missing.", field=name)
    return faults


def _fault_in_value(name: str, wanted: Any, given: Any) -> Message | None:
    if _is_same(wanted, given):
        return None
    return msg(
        "{field} is “{taken}”, and should be “{expected}”.",
        field=name,
        taken=words.shortened(text_of(given)) or "null",
        expected=words.shortened(text_of(wanted)) or "null",
    )


def _is_same(wanted: Any, given: Any) -> bool:
    """Returns whether two values read the same. All ways of saying "nothing" do."""
    if isinstance(wanted, list) and isinstance(given, list):
        return len(wanted) == len(given) and all(map(_is_same, wanted, given))
    wanted_text = words.standard_spelling(text_of(wanted))
    given_text = words.standard_spelling(text_of(given))
    return wanted_text == given_text or {wanted_text, given_text} <= _EMPTY_VALUES


def _values_by_key(reply: str) -> dict[str, Any]:
    return {_key_of(name): value for name, value in _fields_in(reply).items()}


def _key_of(name: str) -> str:
    """Returns the form in which names are compared, so that `Order ID` is `order_id`."""
    return regex.sub(r"[\s_-]", "", words.tidied(name).casefold())


def _fields_in(reply: str) -> dict[str, Any]:
    """Returns the fields of a reply's JSON object, even a broken one, or else of its lines."""
    found = object_in(reply)
    if found is not None:
        return flat(found)
    # These are reversed so that, of a name that comes twice, the first value is kept.
    if has_broken_json(reply):
        pairs = _FIELD_IN_BROKEN_JSON.findall(reply)
        return {name: value.strip("\"' ") for name, value in reversed(pairs)}
    pairs = _FIELD_ON_A_LINE.findall(words.tidied(reply))
    return {name.strip(): value.strip(' ,"') for name, value in reversed(pairs)}
