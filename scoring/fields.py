"""Extraction: an expected JSON object, against which a reply is scored field by field."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import regex

from common.i18n import Message, msg
from scoring import labels, words
from scoring.case import Case
from scoring.structures import WrittenNumber, parsed
from scoring.values import is_empty, is_same, key_of, text_of

MAX_FIELDS = 100
MAX_DEPTH = 8  # An object that lies deeper is one field's value.
MAX_OBJECTS_TRIED = 20  # In one reply.

# The start of an object or of a list of objects, even if its first name has no quotes.
_JSON_START = regex.compile(r"""(?:\[\s*+)?\{\s*+(?:["']|\w{1,60}+\s*+:)""")
# What decides where broken JSON ends: its brackets outside texts, and the end of its code block.
_BRACKET_OR_TEXT = regex.compile(r'''[{}\[\]]|```|"(?:[^"\\\n]|\\.){0,1000}+"''')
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


def object_in(reply: str) -> dict[str, Any] | None:
    """Returns the first JSON object in a reply, whatever is round it. Numbers stay as texts.

    An object inside broken JSON does not count, as no program would get at it.
    """
    decoder = json.JSONDecoder(parse_int=WrittenNumber, parse_float=WrittenNumber, strict=False)
    position = 0
    for _ in range(MAX_OBJECTS_TRIED):
        opening = _JSON_START.search(reply, position)
        if not opening:
            break
        try:
            found, _ = decoder.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = _end_of_broken_json(reply, opening.start())
        else:
            return dict(found[0] if isinstance(found, list) else found)
    return None


def has_broken_json(reply: str) -> bool:
    """Returns whether a reply begins a JSON object that no program could read."""
    return bool(_OBJECT_START_WITH_ANY_QUOTE.search(reply)) and object_in(reply) is None


def value_in(reply: str, name: str) -> str:
    """Returns the text that a reply gives for a field, which is empty if it gives none."""
    return text_of(_values_by_key(reply).get(key_of(name)))


def faults_by_field(expected: str, reply: str) -> dict[str, Message | None]:
    """Returns what is wrong with each expected field in a reply, or None for one that is right."""
    given = _values_by_key(reply)
    wanted = flat(parsed(expected))
    gives_any_field = any(key_of(name) in given for name in (*wanted, *parsed(expected)))
    faults: dict[str, Message | None] = {}
    for name, value in wanted.items():
        key = key_of(name)
        if key in given:
            faults[name] = _fault_in_value(name, value, given[key])
        elif gives_any_field and is_empty(value) and is_empty(_plain_parent(name, given)):
            faults[name] = None  # To leave out an empty field is as good as to say it is empty.
        else:
            faults[name] = msg("{field} is missing.", field=name)
    return faults


def _fault_in_value(name: str, wanted: Any, given: Any) -> Message | None:
    if is_same(wanted, given):
        return None
    taken, expected = words.shortened(text_of(given)), words.shortened(text_of(wanted))
    if not taken:
        return msg("{field} is empty, and should be “{expected}”.", field=name, expected=expected)
    if not expected:
        return msg("{field} is “{taken}”, and should be empty.", field=name, taken=taken)
    return msg(
        "{field} is “{taken}”, and should be “{expected}”.",
        field=name,
        taken=taken,
        expected=expected,
    )


def _plain_parent(name: str, given: dict[str, Any]) -> Any:
    """Returns the "Oslo" of `{"addr": "Oslo"}` for the field `addr.city`. An object gives None."""
    outer = key_of(name)
    while "." in outer:
        outer = outer.rpartition(".")[0]
        if outer in given:
            return None if isinstance(given[outer], dict) else given[outer]
    return None


def _end_of_broken_json(reply: str, start: int) -> int:
    """Returns where the brackets that open at `start` are closed, or else where the reply ends."""
    depth = 0
    for match in _BRACKET_OR_TEXT.finditer(reply, start):
        if match[0] in ("{", "["):
            depth += 1
        elif match[0] in ("}", "]"):
            depth -= 1
        if depth == 0 or match[0] == "```":
            return match.end()
    return len(reply)


def _at_every_level(
    nested: dict[str, Any], prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """Yields the fields that `flat` gives, and also each object that holds some of them."""
    for name, value in nested.items():
        yield f"{prefix}{name}", value
        if isinstance(value, dict) and depth < MAX_DEPTH:
            yield from _at_every_level(value, f"{prefix}{name}.", depth + 1)


def _values_by_key(reply: str) -> dict[str, Any]:
    return {key_of(name): value for name, value in _fields_in(reply).items()}


def _fields_in(reply: str) -> dict[str, Any]:
    """Returns the fields of a reply's JSON object, even a broken one, or else of its lines."""
    found = object_in(reply)
    if found is not None:
        return dict(_at_every_level(found))
    # These are reversed so that, of a name that comes twice, the first value is kept.
    if has_broken_json(reply):
        pairs = _FIELD_IN_BROKEN_JSON.findall(reply)
        return {name: value.strip("\"' ") for name, value in reversed(pairs)}
    pairs = _FIELD_ON_A_LINE.findall(words.tidied(reply))
    return {name.strip(): value.strip(' ,"') for name, value in reversed(pairs)}
