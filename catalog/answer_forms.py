"""Reading the forms that an answer can be forced into: a few choices, or a JSON Schema."""

import json
import re
from functools import lru_cache
from typing import Any, NoReturn

from catalog.invalid import Invalid, whole_characters
from common.i18n import msg

UNFORCED: dict[str, Any] = {"choices": (), "json_schema": None}
FORMS = tuple(UNFORCED)  # The settings' names.
MAX_CHOICES = 200
MAX_SCHEMA = 20_000  # Characters, without the spaces and line breaks between its parts.
MAX_WRITTEN_SCHEMA = 10 * MAX_SCHEMA  # With them. A longer text is refused unread.
MAX_DEPTH = 64  # A deeper one could pass here, and run out of stack where it is checked again.
TOO_LONG = msg("A schema can have {most:,} characters. Shorten it.", most=MAX_SCHEMA)


def listed_choices(written: object) -> object:
    """A list, or text as people type it: one on each line, or with commas between them."""
    if isinstance(written, str):
        text = written.strip()
        if text.startswith("[") and text.endswith("]") and "\n" not in text:
            try:
                return listed_choices(json.loads(text))
            except (ValueError, RecursionError):
                text = text[1:-1]
        written = text.splitlines() if "\n" in text else re.split("[,，、]", text)
    if isinstance(written, list | tuple) and all(isinstance(one, str) for one in written):
        return list(dict.fromkeys(filter(None, (whole_characters(o).strip() for o in written))))
    return written


def schema_text(written: object) -> str | None:
    """As JSON on one line, with its keys in their order, which is that of the answer's fields."""
    text = written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)
    if written is None or not text.strip():
        return None
    if len(text) > MAX_WRITTEN_SCHEMA:
        raise Invalid(TOO_LONG)
    return _checked(text)


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


@lru_cache(maxsize=64)
def _checked(text: str) -> str:
    from jsonschema import Draft202012Validator, SchemaError, validators  # It is slow to import.

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        schema = json.loads(text, parse_constant=refuse)
        # What is returned is checked again wherever it goes, so its spacing must not count.
        if len(json.dumps(schema, ensure_ascii=False, separators=(",", ":"))) > MAX_SCHEMA:
            raise Invalid(TOO_LONG)
        if _depth(schema) > MAX_DEPTH:
            raise Invalid(
                "A schema can have {most} levels of brackets. Flatten it.", most=MAX_DEPTH
            )
        keywords = Draft202012Validator.VALIDATORS.keys() - {"format"}
        if not (isinstance(schema, dict) and keywords & schema.keys()):
            raise Invalid(
                "This describes no form. Write a JSON Schema, such as {example}.",
                example='{"type": "object", "properties": {"name": {"type": "string"}}}',
            )
        dialect: Any = validators.validator_for(schema, default=Draft202012Validator)
        dialect.check_schema(schema, format_checker=None)
        return whole_characters(json.dumps(schema, ensure_ascii=False, allow_nan=False))
    except Invalid:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError, SchemaError) as error:
        detail = str(getattr(error, "message", error))[:200]
        raise Invalid(
            "It is not a valid JSON Schema ({detail}). Correct it.", detail=detail
        ) from None
