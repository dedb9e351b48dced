"""Schemas as OpenAI forces them: an object has all of its listed fields, and no others.

As its guide advises, an optional field becomes one that may be null. Those nulls are then taken
out of the answer. What cannot be made strict is left for the server to refuse, with its reason.
"""

import json
import re
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any

Schema = dict[str, Any]

TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
ONLY_DESCRIBE = ("title", "description", "examples")


def strict(schema: Schema) -> tuple[Schema, frozenset[str]]:
    """Returns the strict schema, and the names of the fields for which null means absent."""
    schema = deepcopy(schema)
    parts = list(_parts_of(schema))
    objects = [part for part in parts if "properties" in part]
    # Where null is an answer of its own for a name, none of that name's nulls can be taken out.
    null_is_meant = {
        name
        for part in objects
        for name, field in part["properties"].items()
        if _may_be_null(field, schema)
    }
    for part in parts:
        _tidy(part)
    null_if_absent = set()
    for part in objects:
        fields = part["properties"]
        for name in fields.keys() - part.get("required", ()) - null_is_meant:
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
            null_if_absent.add(name)
        part["required"] = list(dict.fromkeys([*fields, *part.get("required", ())]))
        if part.get("additionalProperties", True) is True:
            part["additionalProperties"] = False
    return schema, frozenset(null_if_absent)


def without_nulls(text: str, names: Collection[str]) -> str:
    """Takes those fields out of JSON, whole or cut off, wherever they are null."""
    if not names:
        return text
    spellings = {
        json.dumps(name, ensure_ascii=escaped) for name in names for escaped in (True, False)
    }
    # In a text that is cut off, the last null may be only begun.
    null_field = rf"(?:{'|'.join(map(re.escape, spellings))})\s*:\s*(?:null|(?:n|nu|nul)\Z)"
    # Any other string is matched whole and put back, so that nothing inside it counts as a field.
    other_string = r'("(?:[^"\\]|\\.)*+"?)'
    # A field goes with the comma before it or, if it is the first, with the one after it.
    return re.sub(rf",\s*{null_field}|{null_field}\s*,?\s*|{other_string}", r"\1", text)


def _parts_of(schema: object) -> Iterator[Schema]:
    """Yields the schema and all those inside it, under the keywords that OpenAI takes."""
    if not isinstance(schema, dict):
        return
    yield schema
    inside = [schema.get("items"), *schema.get("anyOf", ())]
    for keyword in ("properties", "$defs", "definitions"):
        inside += schema.get(keyword, {}).values()
    for part in inside:
        yield from _parts_of(part)


def _may_be_null(field: object, whole: Schema) -> bool:
    from jsonschema import Draft202012Validator  # It is slow to import.
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    validator: Any = Draft202012Validator(whole, registry=Registry())  # It fetches nothing.
    try:
        return bool(validator.evolve(schema=field).is_valid(None))
    except (Unresolvable, RecursionError):  # The server refuses such a schema.
        return False


def _tidy(part: Schema) -> None:
    """Names the type where it is only implied, and drops remarks where OpenAI refuses them."""
    part.pop("default", None)
    if "$ref" in part:
        for keyword in ONLY_DESCRIBE:
            part.pop(keyword, None)
    if "properties" in part:
        part.setdefault("type", "object")
    values = [part["const"]] if "const" in part else part.get("enum", ())
    types = list(dict.fromkeys(TYPE_NAMES.get(type(value)) for value in values))
    if types and None not in types:
        part.setdefault("type", types if len(types) > 1 else types[0])
