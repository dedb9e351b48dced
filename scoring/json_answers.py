"""Whether an answer is JSON, and fits a schema. Nothing is fetched, and nothing runs for long."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from common import clock
from common.errors import UserError
from common.i18n import Message, msg
from scoring import patterns
from scoring.words import shortened

_OPENING = regex.compile(r"^[ \t]*+```++[\w ]*+\n", regex.M)
_CLOSING = regex.compile(r"(?<!`)```++[ \t]*+$", regex.M)
_ON_ONE_LINE = regex.compile(r"```(?:json)?(.*)```", regex.S)

Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]


@dataclass(frozen=True)
class Schema:
    content: dict[str, Any]
    dialect: Any = Draft202012Validator
    is_value: bool = False


@lru_cache(maxsize=128)
def schema_from(expected: str) -> Schema:
    """JSON with none of a schema's keywords would let anything pass, so it is the value to give."""
    try:
        given = _loads(expected)
        keywords = {"$schema", *Draft202012Validator.VALIDATORS} - {"format"}
        if not isinstance(given, dict) or (given and not keywords & given.keys()):
            return Schema({"const": given}, is_value=True)
        if all(f'"{word}Properties"' in json.dumps(given) for word in ("pattern", "unevaluated")):
            # Together they match patterns where no time limit reaches.
            raise ValueError("patternProperties + unevaluatedProperties")
        dialect: Any = validators.validator_for(given, default=Draft202012Validator)
        dialect.check_schema(given, format_checker=None)
        _prepare(given, Registry().resolver_with_root(DRAFT202012.create_resource(given)))
    except Unresolvable as error:
        raise _outside(error) from error
    except (ValueError, TypeError, AttributeError, RecursionError, SchemaError) as error:
        raise _invalid(getattr(error, "message", error)) from error
    return Schema(given, dialect)


def json_part(text: str) -> str:
    """The answer's one code block, or else all of it."""
    text, blocks, place = text.strip(), [], 0
    while (start := _OPENING.search(text, place)) and (end := _CLOSING.search(text, start.end())):
        blocks.append(text[start.end() : end.start()])
        place = end.end()
    if not blocks and (fenced := _ON_ONE_LINE.fullmatch(text)):
        blocks.append(fenced[1])
    return blocks[0].strip() if len(blocks) == 1 else text


def fault_in(text: str, schema: Schema | None) -> Message | None:
    try:
        value = _loads(text)
    except (ValueError, RecursionError):
        return msg("Took “{taken}” as the answer, and expected JSON.", taken=shortened(text))
    try:
        misfit = next(_validator(schema).iter_errors(value), None) if schema else None
    except Unresolvable as error:
        raise _outside(error) from error
    except (RecursionError, ArithmeticError) as error:
        raise _invalid(error) from error
    return misfit and msg(
        "Took “{taken}” as the answer. It does not fit the schema at {place}: {detail}",
        taken=shortened(text),
        place=shortened(misfit.json_path),
        detail=shortened(misfit.message, 120),
    )


def _loads(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    return json.loads(text.strip(), parse_constant=refuse)


def _invalid(detail: object) -> UserError:
    return UserError(
        "The expected answer is not a valid JSON Schema ({detail}). "
        "Correct it, or leave it empty to accept any JSON.",
        detail=str(detail)[:200],
    )


def _outside(error: Unresolvable) -> UserError:
    return UserError(
        "The schema refers to {ref}, which is not in it. Nothing is fetched, so copy that in.",
        ref=str(error.ref)[:200],
    )


def _prepare(part: object, resolver: Any) -> None:
    """Finds faults before any model runs."""
    if isinstance(part, dict):
        if isinstance(part.get("$schema"), str):
            del part["$schema"]  # At each, jsonschema would go back to its own untimed keywords.
        if isinstance(part.get("$ref"), str):
            resolver.lookup(part["$ref"])
        for pattern in (part.get("pattern"), *part.get("patternProperties", ())):
            if isinstance(pattern, str):
                patterns.compiled(pattern)
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        _prepare(inner, resolver)


def _validator(schema: Schema) -> Any:
    """jsonschema matches patterns with `re`, which cannot be stopped, so these are ours."""
    deadline = clock.now() + patterns.TIME_LIMIT_S
    own = schema.dialect.VALIDATORS

    def found(pattern: str, text: str) -> bool:
        if clock.now() > deadline:
            raise patterns.TooSlow
        return patterns.search(patterns.compiled(pattern), text)

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not found(wanted, value):
            yield ValidationError(wanted)

    def by_pattern(validator: Any, wanted: Any, value: Any, _: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for inner in (wanted[name] for name in wanted if found(name, key)):
                yield from validator.descend(value[key], inner)

    def additional(validator: Any, wanted: Any, value: Any, part: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            named = (found(name, key) for name in part.get("patternProperties", ()))
            if key not in part.get("properties", ()) and not any(named):
                yield from validator.descend(value[key], wanted)

    def timed(keyword: Keyword) -> Keyword:
        def apply(*arguments: Any) -> Iterator[ValidationError]:
            if clock.now() > deadline:
                raise patterns.TooSlow
            return keyword(*arguments)

        return apply

    ours = {"pattern": pattern, "patternProperties": by_pattern, "additionalProperties": additional}
    keywords = {name: timed(keyword) for name, keyword in (own | ours).items()}
    extended = validators.extend(schema.dialect, keywords)  # type: ignore[no-untyped-call]
    return extended(schema.content, registry=Registry())
