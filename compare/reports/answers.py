"""Expected and given answers as people read them, with fields as fields and not as JSON."""

from typing import Any

from scoring import fields
from scoring.case import Case
from scoring.structures import parsed
from scoring.values import text_of

EMPTY = "–"


def expected_text(case: Case) -> str:
    return answer_text(case.expected or "") if fields.fields_of(case) else case.expected or ""


def reply_text(case: Case, reply: str) -> str:
    """Writes the fields that a reply gives, if the case expects fields and it has any."""
    names = fields.fields_of(case)
    if names and (found := fields.object_in(reply)):
        return _lines(fields.flat(found))
    if names and fields.has_broken_json(reply):
        return _lines({name: fields.value_in(reply, name) for name in names})
    return reply


def answer_text(answer: str) -> str:
    """Writes an answer that is an object as a line for each field, and any other as it is."""
    return _lines(fields.flat(parsed(answer))) if fields.is_object(answer) else answer


def in_one_line(case: Case, text: str) -> str:
    """Keeps a case's fields apart where lines cannot, as in a table's cell."""
    return text.replace("\n", " · ") if fields.fields_of(case) else text


def _lines(values: dict[str, Any]) -> str:
    return "\n".join(f"{name}: {_value_text(value) or EMPTY}" for name, value in values.items())


def _value_text(value: Any, depth: int = 0) -> str:
    if depth > fields.MAX_DEPTH:
        return "…"
    if isinstance(value, list):
        return "; ".join(_value_text(item, depth + 1) for item in value)
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_value_text(item, depth + 1)}" for name, item in value.items())
    return text_of(value)
