"""Extraction: an expected JSON object, against which a reply is scored field by field."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import regex

from common.i18n import Message, msg
from scoring import labels, words
from scoring.case import Case
from scoring.structures import parsed

MAX_FIELDS = 100
_NOTHING = {"", "null", "none", "n / a", "无"}
_LINE = regex.compile(r"""(?m)^[\W_]{0,8}+([^:\n{}"*]{1,60}+)["*]*+:[ *]*+(.*)$""")
_PAIR = regex.compile(r"""["']([^"'\n]{1,60}+)["']\s*+:\s*+("[^"\n]*+"|[^,{}\n]*+)""")
_SCHEMA_TYPES = ("object", "array")


def is_object(expected: str) -> bool:
    return expected.startswith("{") and isinstance(found := parsed(expected), dict) and bool(found)


def is_schema(expected: str) -> bool:
    """`{"type": "refund"}` is a value."""
    found = parsed(expected)
    return "$schema" in found or found.get("type") in _SCHEMA_TYPES or _lists_properties(found)


def _lists_properties(found: dict[str, Any]) -> bool:
    return "properties" in found and found.keys() <= {"properties", "required"}


def fields_of(case: Case) -> list[str]:
    """Those by which it is scored."""
    if case.check not in ("fields", "json") or not is_object(expected := case.expected or ""):
        return []
    return [] if case.check == "json" and is_schema(expected) else list(flat(parsed(expected)))


def with_labels(cases: Sequence[Case]) -> dict[str, tuple[str, ...]]:
    """The fields whose expected values are a few labels, and those."""
    values = defaultdict[str, list[Any]](list)
    for case in filter(fields_of, cases):
        for name, value in flat(parsed(case.expected or "")).items():
            values[name] += [value] if value else []
    return {name: found for name in values if (found := labels.among(values[name]))}


def value_in(text: str, name: str) -> str:
    return text_of(_by_key(text).get(_key(name)))


def _by_key(text: str) -> dict[str, Any]:
    return {_key(name): value for name, value in fields_in(text).items()}


def flat(value: dict[str, Any], path: str = "", depth: int = 0) -> dict[str, Any]:
    """A field inside another is named `outer.inner`."""
    found: dict[str, Any] = {}
    for name, held in value.items():
        if isinstance(held, dict) and held and depth < 8:
            found |= flat(held, f"{path}{name}.", depth + 1)
        else:
            found[f"{path}{name}"] = held
    return found


def object_in(text: str) -> dict[str, Any] | None:
    """The first in a reply, whatever is written round it. Numbers stay as they were written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    for start in islice(regex.finditer(r'\{\s*+"', text), 20):
        with suppress(ValueError, RecursionError):
            return dict(decoder.raw_decode(text, start.start())[0])
    return None


def is_broken(text: str) -> bool:
    """Whether it begins a JSON object that no program could read."""
    return bool(regex.search(r"""\{\s*+["']""", text)) and object_in(text) is None


def fields_in(text: str) -> dict[str, Any]:
    """Of its JSON object, even a broken one, else of lines such as `category: billing`."""
    if (found := object_in(text)) is not None:
        return flat(found)
    if is_broken(text):
        return {name: value.strip("\"' ") for name, value in reversed(_PAIR.findall(text))}
    lines = _LINE.findall(words.tidied(text))
    return {name.strip(): value.strip(' ,"') for name, value in reversed(lines)}


def faults(expected: str, text: str) -> Iterator[tuple[str, Message | None]]:
    """Each expected field, with what is wrong with it."""
    given = _by_key(text)
    wanted = flat(parsed(expected))
    answered = any(_key(name) in given for name in wanted)
    for name, value in wanted.items():
        if _key(name) not in given:  # To leave out an empty field is as good as to say so.
            is_right = answered and _same(value, None)
            yield name, None if is_right else msg("{field} is missing.", field=name)
        elif _same(value, got := given[_key(name)]):
            yield name, None
        else:
            taken, right = (words.shortened(text_of(one)) or "null" for one in (got, value))
            said = msg(
                "{field} is “{taken}”, and should be “{expected}”.",
                field=name,
                taken=taken,
                expected=right,
            )
            yield name, said


def text_of(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def _key(name: str) -> str:
    return regex.sub(r"[\s_-]", "", words.tidied(name).casefold())


def _same(wanted: Any, got: Any) -> bool:
    if isinstance(wanted, list) and isinstance(got, list):
        return len(wanted) == len(got) and all(map(_same, wanted, got))
    one, other = (words.spelt(text_of(value)) for value in (wanted, got))
    return one == other or {one, other} <= _NOTHING
