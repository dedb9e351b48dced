"""An assistant's answer in the form that its caller asks for.

The assistant answers as it was measured, with its own form or none. Only then are its values put
under the caller's names and into the caller's types, so a client's schema changes no answer.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from api.errors import ApiError
from assistants.assistant import Assistant
from common.errors import UserError
from common.i18n import Message, joined, msg
from files.questions.headers import key_of
from history.records import Record
from scoring import fields
from scoring.answer_lists import listed_in
from scoring.structures import WrittenNumber
from scoring.words import standard_spelling

USUAL_FIELD = "answer"  # Where neither the caller nor the rows give the answer a name.


def doubts_of(record: Record) -> dict[str, Any]:
    """Returns what a taught assistant says of its own answer."""
    check_this = str(record.check_this) if record.check_this else None
    return {"confidence": record.confidence, "check_this": check_this}


class CallersForm:
    """Raises `ApiError` at once if the assistant's answers cannot fit the schema."""

    def __init__(self, assistant: Assistant, schema_text: str, key: str) -> None:
        from scoring import json_answers  # jsonschema is slow to import.

        self._key, self._own_fields = key, _fields_of(assistant)
        self._answer_field = assistant.columns.answer or USUAL_FIELD
        try:
            self._schema = json_answers.schema_from(schema_text)
        except UserError as error:
            raise ApiError.at(key, error.message) from None
        self._listed = {standard_spelling(text): text for text in _enums_in(self._schema.content)}
        self._sources = self._match_fields(assistant)
        for choice in assistant.entry.generation.in_force().choices:
            self._fitted({self._answer_field: choice, "confidence": 1, "check_this": None}, choice)

    def text_for(self, record: Record) -> str:
        """Returns a whole answer as JSON that fits the schema, or raises `ApiError`."""
        values = {self._answer_field: record.text.strip()}
        if self._own_fields is not None:
            values = fields.object_in(record.text) or {}
            if not values:
                raise self._refusal(msg("The answer is not a JSON object."))
        if self._sources:
            values = doubts_of(record) | values
        return json.dumps(self._fitted(values, record.text), ensure_ascii=False)

    def _match_fields(self, assistant: Assistant) -> dict[str, str]:
        """Returns the assistant's name for each of the caller's fields that it can fill."""
        wanted = list(self._schema.content.get("properties", ()))
        required = self._schema.content.get("required", ())
        own = [self._answer_field] if self._own_fields is None else self._own_fields or wanted
        doubts = ["confidence", "check_this"] if assistant.method == "taught" else []
        by_key = {key_of(name): name for name in (*doubts, *own)}
        sources = {name: by_key[key_of(name)] for name in wanted if key_of(name) in by_key}
        if self._own_fields is None and self._answer_field not in sources.values():
            free = [name for name in wanted if name not in sources]
            free = [name for name in free if name in required] or free
            if len(free) == 1:  # One answer needs no name to find its place.
                sources[free[0]] = self._answer_field
        unfilled = [name for name in wanted if name not in sources]
        has_an_answer = any(source in own for source in sources.values())
        lacking = [name for name in unfilled if name in required or not has_an_answer]
        if lacking:
            said = msg(
                "This assistant gives {own}, and has nothing for {lacking}.",
                own=", ".join(own),
                lacking=", ".join(lacking)[:200],
            )
            raise self._refusal(said)
        return sources

    def _fitted(self, values: dict[str, Any], answer: str) -> object:
        from scoring import json_answers

        if self._sources:
            tries: list[object] = [self._fitted_fields(values)]
        elif self._own_fields is None:  # The schema names no fields.
            text = values[self._answer_field]
            tries = [*self._spellings(text), {self._answer_field: text}]
        else:
            tries = [_with_numbers(values)]
        for value in tries:
            if not self._faults(value):
                return value
        raise self._refusal(json_answers.misfit(answer, self._faults(tries[0])[0]))

    def _fitted_fields(self, values: dict[str, Any]) -> dict[str, Any]:
        by_key = {key_of(name): value for name, value in values.items()}
        fitted = {}
        for name, source in self._sources.items():
            value = by_key.get(key_of(source))
            fitting = [one for one in self._spellings(value) if self._fits(name, one)]
            if fitting or value is not None or name in self._schema.content.get("required", ()):
                fitted[name] = fitting[0] if fitting else value
        return fitted

    def _spellings(self, value: object) -> Iterator[object]:
        """Yields the value, and then the other ways in which JSON can say the same."""
        yield _with_numbers(value)
        if not isinstance(value, str):
            return
        yield self._as_listed(value)
        with suppress(ValueError, RecursionError):
            is_a_truth = value.lower() in ("true", "false")
            yield json.loads(value.lower() if is_a_truth else value, parse_constant=str)
        is_one_label = standard_spelling(value) in self._listed  # Even if it has a comma.
        yield list(map(self._as_listed, [value] if is_one_label else listed_in(value)))

    def _as_listed(self, text: str) -> str:
        """A schema may spell a label in another way, such as "billing" for "Billing"."""
        return self._listed.get(standard_spelling(text), str(text))

    def _fits(self, name: str, value: object) -> bool:
        return not any(fault.path for fault in self._faults({name: value}))

    def _faults(self, value: object) -> list[Any]:
        from scoring import json_answers

        return list(json_answers.errors_in(value, self._schema))

    def _refusal(self, cause: Message) -> ApiError:
        remedy = msg(
            "An assistant answers as it was measured. Make {key} fit its answers, or call a "
            "model of the catalogue.",
            key=self._key,
        )
        return ApiError.at(self._key, joined(cause, remedy))


def _fields_of(assistant: Assistant) -> list[str] | None:
    """Returns the outermost fields of its answers as far as they are known, or None for a text."""
    schema = json.loads(assistant.entry.generation.json_schema or "{}")
    names = schema.get("properties") or [name.split(".")[0] for name in assistant.columns.fields]
    if names or schema.get("type") == "object":
        return list(dict.fromkeys(names))
    return None


def _enums_in(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("enum"), list):
            yield from (value for value in schema["enum"] if isinstance(value, str))
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _enums_in(part)


def _with_numbers(value: object) -> object:
    """Makes numbers again of those that `fields.object_in` kept as they were written."""
    if isinstance(value, dict):
        return {name: _with_numbers(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    return json.loads(value) if isinstance(value, WrittenNumber) else value
