"""Whether an answer is JSON, and fits a schema. Nothing is fetched, and nothing runs for long."""

import json
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from common.errors import UserError
from common.i18n import Message, msg
from scoring import patterns
from scoring.words import shortened

# The line such as ```json that opens a block of code in Markdown, and the ``` that closes it.
_OPENING_FENCE = regex.compile(r"^[ \t]*+```++[\w ]*+\n", regex.M)
_CLOSING_FENCE = regex.compile(r"(?<!`)```++[ \t]*+$", regex.M)
_FENCED_ON_ONE_LINE = regex.compile(r"```(?:json)?(.*)```", regex.S)  # ```json {"a": 1}```

_SCHEMA_KEYWORDS = {"$schema", *Draft202012Validator.VALIDATORS} - {"format"}

Errors = Iterator[ValidationError]
# jsonschema calls it with the validator, the keyword's value, the instance and its schema.
KeywordFunction = Callable[[Any, Any, Any, Any], Errors]


@dataclass(frozen=True)
class Schema:
    """What the JSON in a reply must fit."""

    content: dict[str, Any]
    dialect: Any = Draft202012Validator  # jsonschema's class for the schema's draft.
    is_exact_value: bool = False  # The user wrote no schema, but the very JSON to give.


@lru_cache(maxsize=128)
def schema_from(expected: str) -> Schema:
    """Reads an expected answer as a schema, and raises a `UserError` if that cannot work.

    JSON with none of a schema's keywords would let anything pass, so it is the value to give.
    """
    try:
        content = _load_strictly(expected)
        if not isinstance(content, dict) or (content and _SCHEMA_KEYWORDS.isdisjoint(content)):
            return Schema({"const": content}, is_exact_value=True)
        written = json.dumps(content)
        if '"patternProperties"' in written and '"unevaluatedProperties"' in written:
            # Together they match patterns where no time limit reaches.
            raise ValueError("patternProperties + unevaluatedProperties")
        dialect: Any = validators.validator_for(content, default=Draft202012Validator)
        dialect.check_schema(content, format_checker=None)
        _prepare(content, Registry().resolver_with_root(DRAFT202012.create_resource(content)))
    except Unresolvable as error:
        raise _outside_reference_error(error) from error
    except (ValueError, TypeError, AttributeError, RecursionError, SchemaError) as error:
        raise _invalid_schema_error(getattr(error, "message", error)) from error
    return Schema(content, dialect)


def json_part(reply: str) -> str:
    """Returns what is in a reply's block of code if it has exactly one, and else all of it."""
    reply = reply.strip()
    blocks = _code_blocks(reply)
    return blocks[0].strip() if len(blocks) == 1 else reply


def fault_in(text: str, schema: Schema | None) -> Message | None:
    """Returns why a text is not JSON that fits the schema, or None if it is."""
    try:
        value = _load_strictly(text)
    except (ValueError, RecursionError):
        return not_json(text)
    first_error = next(errors_in(value, schema), None) if schema else None
    return misfit(text, first_error) if first_error else None


def errors_in(value: object, schema: Schema) -> Errors:
    """Yields each way in which a value does not fit the schema."""
    try:
        yield from _time_limited_validator(schema).iter_errors(value)
    except Unresolvable as error:
        raise _outside_reference_error(error) from error
    except (RecursionError, ArithmeticError) as error:
        raise _invalid_schema_error(error) from error


def not_json(text: str) -> Message:
    return msg("Took “{taken}” as the answer, and expected JSON.", taken=shortened(text))


def misfit(text: str, error: ValidationError) -> Message:
    return msg(
        "Took “{taken}” as the answer. It does not fit the schema at {place}: {detail}",
        taken=shortened(text),
        place=shortened(error.json_path),
        detail=shortened(error.message, 120),
    )


def _code_blocks(reply: str) -> list[str]:
    blocks = []
    position = 0
    while opening := _OPENING_FENCE.search(reply, position):
        closing = _CLOSING_FENCE.search(reply, opening.end())
        if not closing:
            break
        blocks.append(reply[opening.end() : closing.start()])
        position = closing.end()
    if blocks:
        return blocks
    fenced = _FENCED_ON_ONE_LINE.fullmatch(reply)
    return [fenced[1]] if fenced else []


def _load_strictly(text: str) -> Any:
    """Parses JSON, and refuses the NaN and Infinity that Python would allow."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    return json.loads(text.strip(), parse_constant=refuse)


def _invalid_schema_error(detail: object) -> UserError:
    return UserError(
        "The expected answer is not a valid JSON Schema ({detail}). "
        "Correct it, or leave it empty to accept any JSON.",
        detail=str(detail)[:200],
    )


def _outside_reference_error(error: Unresolvable) -> UserError:
    return UserError(
        "The schema refers to {ref}, which is not in it. Nothing is fetched, so copy that in.",
        ref=str(error.ref)[:200],
    )


def _prepare(part: object, resolver: Any) -> None:
    """Tries each reference and pattern in a schema, so that faults show before any model runs.

    It also deletes each `$schema`, at which jsonschema would go back to its own keywords, and
    those have no time limit.
    """
    if isinstance(part, list):
        for inner in part:
            _prepare(inner, resolver)
    elif isinstance(part, dict):
        if isinstance(part.get("$schema"), str):
            del part["$schema"]
        if isinstance(part.get("$ref"), str):
            resolver.lookup(part["$ref"])
        for pattern in (part.get("pattern"), *part.get("patternProperties", ())):
            if isinstance(pattern, str):
                patterns.compiled(pattern)
        for inner in part.values():
            _prepare(inner, resolver)


def _multiple_of(validator: Any, step: float, instance: Any, _schema: Any) -> Errors:
    """Divides the numbers as they are written. As floats, 1.11 is no multiple of 0.01."""
    if not validator.is_type(instance, "number"):
        return
    if abs(instance) == math.inf or Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError(f"{instance} is not a multiple of {step}")


def _time_limited_validator(schema: Schema) -> Any:
    """Returns a validator for one answer, which raises `TooSlow` once its time is up.

    jsonschema matches patterns with `re`, which cannot be stopped, so the three keywords that
    match patterns are replaced.
    """
    # Only this thread's own work counts, so that a busy machine fails no answer.
    deadline = time.thread_time() + patterns.TIME_LIMIT_S

    def require_time_left() -> None:
        if time.thread_time() > deadline:
            raise patterns.TooSlow

    def matches(pattern: str, text: str) -> bool:
        require_time_left()
        return patterns.search(patterns.compiled(pattern), text)

    def pattern_keyword(_validator: Any, pattern: str, instance: Any, _schema: Any) -> Errors:
        if isinstance(instance, str) and not matches(pattern, instance):
            yield ValidationError(pattern)

    def pattern_properties(validator: Any, subschemas: Any, instance: Any, _schema: Any) -> Errors:
        if not isinstance(instance, dict):
            return
        for name, value in instance.items():
            for pattern in subschemas:
                if matches(pattern, name):
                    yield from validator.descend(value, subschemas[pattern])

    def additional_properties(validator: Any, subschema: Any, instance: Any, parent: Any) -> Errors:
        if not isinstance(instance, dict):
            return
        for name, value in instance.items():
            name_patterns = parent.get("patternProperties", ())
            if name in parent.get("properties", ()):
                continue
            if not any(matches(pattern, name) for pattern in name_patterns):
                yield from validator.descend(value, subschema)

    def with_deadline(function: KeywordFunction) -> KeywordFunction:
        def apply(*arguments: Any) -> Errors:
            require_time_left()
            return function(*arguments)

        return apply

    functions = schema.dialect.VALIDATORS | {
        "pattern": pattern_keyword,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
        "multipleOf": _multiple_of,
    }
    keywords = {keyword: with_deadline(function) for keyword, function in functions.items()}
    validator_class = validators.extend(schema.dialect, keywords)  # type: ignore[no-untyped-call]
    return validator_class(schema.content, registry=Registry())
