"""Forcing a server's answer: the form as that server takes it, and the answer as it was asked for.

Schemas are all that servers share, so choices become one too.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic_core import from_json

from backends.events import Chunk, Done, Event
from backends.remote import strict_schemas
from catalog.settings import Generation
from common.errors import UserError
from common.jobs import Cancelled

# Which schemas a server takes. TGI takes only an object with listed fields, and OpenAI only one
# that is strict besides.
Takes = Literal["any schema", "listed fields", "strict schemas"]

ANY_OBJECT = {"type": "object"}
KEPT_AT_THE_TOP = ("$schema", "$defs", "definitions")
OPENING = '{"answer":'
# A reference to the schema itself or to a part of it, other than to one of its definitions.
_INNER_REFERENCE = re.compile(r'(?<!\\)"\$ref": "#(?!/\$defs/|/definitions/)(?=[/"])')
_SPACED_OPENING = re.compile(r'\s*\{\s*"answer"\s*:\s*')


@dataclass(frozen=True)
class SentForm:
    """The schema that a server is sent, and how it differs from the form that was asked for."""

    schema: dict[str, Any]
    takes: Takes
    is_choice: bool
    is_wrapped: bool  # The answer is the only field of an object.
    null_if_absent: frozenset[str]  # Fields that were optional, and now may be null instead.

    @classmethod
    def of(cls, settings: Generation, takes: Takes) -> "SentForm":
        is_choice = settings.form == "choices"
        schema = {"type": "string", "enum": list(settings.choices)}
        if settings.json_schema:
            schema = json.loads(settings.json_schema)
        if takes == "strict schemas" and schema == ANY_OBJECT:  # OpenAI has a mode for that.
            takes = "any schema"
        lists_fields = "properties" in schema and schema.get("type", "object") == "object"
        is_wrapped = is_choice or (takes != "any schema" and not lists_fields)
        if is_wrapped:
            schema = _wrapped(schema)
        null_if_absent: frozenset[str] = frozenset()
        if takes == "strict schemas":
            schema, null_if_absent = strict_schemas.strict(schema)
        return cls(schema, takes, is_choice, is_wrapped, null_if_absent)

    def as_asked(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yields the reply in the form that was asked for.

        If the form was rewritten, the tokens keep their times, and all the text comes at the end.
        """
        if not (self.is_wrapped or self.null_if_absent):
            yield from events
            return
        text = ""
        try:
            for event in events:
                if isinstance(event, Chunk):
                    text += event.text
                    yield replace(event, text="")
                elif not isinstance(event, Done):
                    yield event
                elif _is_an_object(text):  # A server may go on with spaces, up to the length limit.
                    yield from (Chunk(0, 0, self._answer_in(text, is_whole=True)), Done("stop"))
                elif event.finish_reason == "stop":  # It was not forced.
                    yield from (Chunk(0, 0, text), event)
                else:
                    yield from (Chunk(0, 0, self._answer_in(text, is_whole=False)), event)
        except (UserError, Cancelled):
            if text:  # A reply that is stopped, or breaks off, keeps its text.
                yield Chunk(0, 0, self._answer_in(text, is_whole=False))
            raise

    def _answer_in(self, text: str, is_whole: bool) -> str:
        """Returns the answer alone. An unforced text stays as it is, for the check to find."""
        if self.is_wrapped:
            opening = _SPACED_OPENING.match(text)
            if not opening:
                return "" if OPENING.startswith("".join(text.split())) else text
            text = text[opening.end() :]
            if is_whole:
                text = text.rstrip().removesuffix("}").rstrip()
        if self.is_choice:
            with suppress(ValueError):
                return str(from_json(text, allow_partial="trailing-strings"))
        return strict_schemas.without_nulls(text, self.null_if_absent)


def _wrapped(schema: dict[str, Any]) -> dict[str, Any]:
    """Makes the schema that of an object's only field, with its references still in order."""
    moved = _INNER_REFERENCE.sub('"$ref": "#/properties/answer', json.dumps(schema))
    answer = json.loads(moved)
    top = {key: answer.pop(key) for key in KEPT_AT_THE_TOP if key in answer}
    closed = {"required": ["answer"], "additionalProperties": False}
    return {"type": "object", "properties": {"answer": answer}, **closed, **top}


def _is_an_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
