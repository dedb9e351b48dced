"""Validation failures in plain words, each with its remedy."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from catalog.document import KeyPath, value_at
from catalog.invalid import Invalid
from catalog.locations import SECRET_PRONE, Place
from catalog.schema import NOT_IN_FILES, BackendRules, Entry, Example, precisions_in
from catalog.settings import EngineSettings, Generation, Section
from common.errors import UserError
from common.i18n import Message, joined, msg

MOST_NAMED = 5
SECTIONS: dict[str, type[Section]] = {"generation": Generation, "engine": EngineSettings}


def keys_of(section: type[Section]) -> list[str]:
    return [key for key in section.model_fields if key not in NOT_IN_FILES]


def unknown_key(key: str, known: Iterable[str]) -> Message:
    known = list(known)
    if key.isdigit():  # In braces, YAML reads `temperature: 0,7` as two keys.
        return msg("“{key}” is not a setting. Write decimals with a point, as in 0.7.", key=key)
    if ":" in key or "：" in key:
        return msg("“{key}” needs a plain colon (:) and a space after its name.", key=key)
    for name, section in SECTIONS.items():
        if key in section.model_fields and key not in known:
            return msg("“{key}” belongs under “{section}”. Move it there.", key=key, section=name)
    if near := get_close_matches(key.lower(), known, n=1):
        return msg("“{key}” is not a setting. Did you mean “{near}”?", key=key, near=near[0])
    return msg("“{key}” is not a setting. Use one of: {known}.", key=key, known=", ".join(known))


def unknown_backend(name: str, known: Iterable[str]) -> Message:
    return msg("“{name}” is not a backend. Use one of: {known}.", name=name, known=", ".join(known))


def unmet(
    values: Mapping[str, Any], name: str, backends: BackendRules
) -> Iterator[tuple[KeyPath, Message]]:
    """What the backend of that name finds wrong with an entry's values."""
    if (rules := backends.get(name.strip().lower())) is None:
        yield ("backend",), unknown_backend(name, backends)
        return
    for group in rules.required:
        if not any(map(values.get, group)):
            yield (), msg("“{key}” is missing. Add it.", key="” / “".join(group))
    yield from _not_among(values, ("dialect",), rules.dialects)
    yield from unknown_precision(values, backends)


def unknown_precision(values: Any, backends: BackendRules) -> Iterator[tuple[KeyPath, Message]]:
    return _not_among(values, ("engine", "precision"), precisions_in(backends))


def _not_among(
    values: Any, path: KeyPath, known: Sequence[str]
) -> Iterator[tuple[KeyPath, Message]]:
    value = value_at(values, path)
    if isinstance(value, str) and known and value.strip().lower() not in known:
        wrong = msg("{key} cannot be “{value}”.", key=path[-1], value=value[:60])
        yield path, joined(wrong, msg("Use one of: {known}.", known=", ".join(known)))


def mistakes(
    error: ValidationError, model: type[Section] = Entry, called: str | Message | None = None
) -> Iterator[tuple[KeyPath, Message]]:
    for detail in error.errors():
        path = tuple(str(part) for part in detail["loc"] if part != "[key]")
        key = next(part for part in reversed(detail["loc"]) if isinstance(part, str))
        if key == "[key]":
            yield path, unknown_key(path[-1], get_args(Place))
        elif detail["type"] == "extra_forbidden":
            section = SECTIONS.get(path[0], Example) if path[1:] else model
            yield path, unknown_key(key, keys_of(section))
        elif detail["type"] == "missing":
            yield path, msg("“{key}” is missing. Add it.", key=key)
        else:
            value = detail["input"]
            text = reprlib.repr(value) if type(value) in (list, dict) else str(value)
            shown = "…" if key in SECRET_PRONE else text[:60]
            wrong = msg("{key} cannot be “{value}”.", key=called or key, value=shown)
            yield path, joined(wrong, _remedy(detail, key))


@contextmanager
def explained(called: str | Message | None = None) -> Iterator[None]:
    """For values that come from no file, and so have no line."""
    try:
        yield
    except ValidationError as error:
        first_few = islice(mistakes(error, called=called), MOST_NAMED)
        raise UserError(joined(*(problem for _, problem in first_few))) from None


def _remedy(detail: ErrorDetails, key: str) -> Message:
    context = detail.get("ctx", {})
    if isinstance(context.get("error"), Invalid):
        ours: Message = context["error"].message
        return ours
    match detail["type"]:
        case "greater_than_equal":
            return msg("The least is {limit}.", limit=context["ge"])
        case "less_than_equal":
            return msg("The most is {limit}.", limit=context["le"])
        case "float_parsing" | "float_type" | "finite_number":
            return msg("Write a number, with a point for decimals, as in 0.7.")
        case "int_parsing" | "int_parsing_size" | "int_type" | "int_from_float":
            return msg("Write a whole number, in digits only.")
        case "bool_parsing" | "bool_type":
            return msg("Write true or false.")
        case "literal_error":
            return msg("Use one of: {known}.", known=context["expected"].replace(" or ", ", "))
        case "string_type":
            return msg("Write text, in quotes if it holds a colon or brackets.")
        case "string_too_short":
            return msg("Write some text, or remove it.")
        case "string_too_long" | "too_long":
            return msg("Its length can be {limit} at most.", limit=context["max_length"])
        case "dict_type" if key == "source":
            return msg("Put “modelscope: ID”, “huggingface: ID” or “path: FOLDER” under it.")
        case "tuple_type" | "model_type" if key == "examples":
            return msg("List them, each with a “question” and an “answer”.")
        case "dict_type" | "model_type":
            return msg("Put “name: value” lines under it, with a plain colon and a space.")
    return msg("{detail}.", detail=detail["msg"])
