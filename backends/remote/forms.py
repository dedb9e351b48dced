"""Forcing a server's answer. Schemas are all that servers share, so choices become one too."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from backends.events import Chunk, Done, Event
from catalog.settings import Generation

ANY_OBJECT = {"type": "object"}


def schema_for(settings: Generation) -> dict[str, Any]:
    if settings.json_schema:
        return dict(json.loads(settings.json_schema))
    answer = {"type": "string", "enum": list(settings.choices)}
    closed = {"required": ["answer"], "additionalProperties": False}
    return {"type": "object", "properties": {"answer": answer}, **closed}


def with_the_choice_alone(events: Iterable[Event]) -> Iterator[Event]:
    """The tokens keep their times, and the text comes at the end."""
    text = ""
    for event in events:
        if isinstance(event, Chunk):
            text += event.text
            event = replace(event, text="")
        elif isinstance(event, Done):
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # It was not forced.
                text = str(json.loads(text)["answer"])
                # A server may go on with spaces, up to the length limit.
                event = Done("stop") if event.finish_reason == "length" else event
            yield Chunk(0, 0, text)
        yield event
