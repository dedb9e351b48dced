"""A flat JSON Schema as a list of fields, which people edit as a table."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from common.errors import UserError
from scoring.answer_lists import listed_in
from scoring.structures import parsed
from scoring.values import text_of

ValueKind = Literal["text", "whole number", "number", "text or number", "yes or no", "list"]

_TYPES: dict[ValueKind, tuple[str, ...]] = {
    "text": ("string",),
    "whole number": ("integer",),
    "number": ("number",),
    "text or number": ("string", "number"),
    "yes or no": ("boolean",),
    "list": ("array",),
}
# A sheet's column may mix these.
_MIXTURES: dict[frozenset[str], ValueKind] = {
    frozenset({"integer", "number"}): "number",
    frozenset({"string", "integer"}): "text or number",
    frozenset({"string", "integer", "number"}): "text or number",
}
_KINDS = {frozenset(types): kind for kind, types in _TYPES.items()} | _MIXTURES
_YES_OR_NO = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}


@dataclass(frozen=True)
class Field:
    name: str
    kind: ValueKind = "text"
    allowed: tuple[str, ...] = ()  # With none, it takes any value of its kind.
    may_be_empty: bool = True
    meaning: str = ""

    def value_from(self, cell: str) -> Any:
        """Returns what a typed cell stands for. What is not of the field's kind stays a text."""
        cell = cell.strip()
        if not cell:
            return None
        if self.kind == "list":
            return listed if isinstance(listed := parsed(cell), list) else listed_in(cell)
        if self.kind == "yes or no":
            return _YES_OR_NO.get(cell.casefold(), cell)
        if self.kind == "text":
            return cell
        number = _loaded(cell)
        return number if type(number) in (int, float) else cell

    def as_schema(self) -> dict[str, Any]:
        types = [*_TYPES[self.kind], *(["null"] if self.may_be_empty else [])]
        part: dict[str, Any] = {"type": types if len(types) > 1 else types[0]}
        if self.kind == "list":
            part["items"] = {"enum": list(self.allowed)} if self.allowed else {"type": "string"}
        elif self.allowed:
            values = [*map(self.value_from, self.allowed), *([None] if self.may_be_empty else [])]
            part = {"enum": values} if self.kind == "text" else part | {"enum": values}
        return part | {"description": self.meaning} if self.meaning else part


def schema_of(fields: Sequence[Field]) -> str:
    """Returns the schema of an object with just these fields, or raises if they cannot be one."""
    for name, count in Counter(field.name for field in fields).items():
        if count > 1:
            raise UserError("Two fields are called “{name}”. Rename one.", name=name)
    for field in fields:
        for cell in field.allowed:
            if field.kind in ("whole number", "number", "yes or no") and not _fits(field, cell):
                raise UserError(
                    "“{value}” is not of the kind that “{name}” takes. Change one of them.",
                    value=cell,
                    name=field.name,
                )
    schema = {
        "type": "object",
        "properties": {field.name: field.as_schema() for field in fields},
        "required": [field.name for field in fields],
        "additionalProperties": False,
    }
    return json.dumps(schema, ensure_ascii=False)


def _fits(field: Field, cell: str) -> bool:
    wanted = {"whole number": (int,), "number": (int, float), "yes or no": (bool,)}[field.kind]
    return type(field.value_from(cell)) in wanted


def fields_in(schema: str) -> tuple[Field, ...] | None:
    """Returns a schema's fields, or None if they would not give that very schema back."""
    if not schema.strip():
        return ()
    fields = _nearest_fields(schema)
    try:
        return fields if fields and json.loads(schema_of(fields)) == _loaded(schema) else None
    except UserError:
        return None


def simplified(schema: str) -> str:
    """Returns a schema that was made from a sheet in the shape that a table shows, if it has one.

    Only a column with a mixture of kinds changes: whole numbers beside texts become any number.
    """
    fields = _nearest_fields(schema)
    return schema_of(fields) if fields else schema


def names_in(schema: str) -> tuple[str, ...]:
    """Returns the names of the outermost fields of any schema, even one that is being typed."""
    return tuple(_properties(schema))


def _properties(schema: str) -> dict[str, Any]:
    whole = _loaded(schema)
    properties = whole.get("properties") if isinstance(whole, dict) else None
    return properties if isinstance(properties, dict) else {}


def _nearest_fields(schema: str) -> tuple[Field, ...] | None:
    fields = [_nearest_field(name, part) for name, part in _properties(schema).items()]
    return None if None in fields else tuple(filter(None, fields))


def _nearest_field(name: str, part: Any) -> Field | None:
    if not (isinstance(part, dict) and name and name == name.strip()):
        return None
    values = part.get("items", part)
    allowed = values.get("enum", []) if isinstance(values, dict) else None
    if not isinstance(allowed, list):
        return None
    written = part.get("type", "string" if allowed else "")
    types = set(map(str, written if isinstance(written, list) else [written]))
    kind = _KINDS.get(frozenset(types - {"null"}))
    if kind is None or (kind == "list" and not allowed and values != {"type": "string"}):
        return None
    cells = tuple(text_of(value) for value in allowed if value is not None)
    may_be_empty = "null" in types or None in allowed
    return Field(name, kind, cells, may_be_empty, str(part.get("description", "")))


def _loaded(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return None
