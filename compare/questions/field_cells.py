"""Expected objects as people see them: a cell for each field, and no JSON."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from compare.questions.draft import Cells


def field_names(rows: Iterable[Cells]) -> list[str]:
    """Returns the fields of the rows' expected objects, or none unless all answers are such."""
    names: dict[str, Any] = {}
    for row in rows:
        if row.get("expected"):
            values = _object_in(row) if row.get("check") in ("fields", None) else None
            if values is None:
                return []
            names |= values
    return list(names)


def field_cells(row: Cells) -> dict[str, str]:
    """Returns the text of each field that a row expects."""
    return {name: _text_of(value) for name, value in (_object_in(row) or {}).items()}


def with_fields(row: Cells, names: Iterable[str], typed: Mapping[str, str | None]) -> Cells:
    """Returns the row with these fields changed. With none left filled, it expects nothing."""
    values = _object_in(row) or dict.fromkeys(names)
    values |= {name: _value_of(text or "", values.get(name)) for name, text in typed.items()}
    if all(value is None for value in values.values()):
        return {**row, "expected": None, "check": None}
    return {**row, "expected": json.dumps(values, ensure_ascii=False)}


def _object_in(row: Cells) -> dict[str, Any] | None:
    try:
        value = json.loads(row.get("expected") or "")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_nested(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return isinstance(value, dict) or any(isinstance(item, dict | list) for item in items)


def _text_of(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and not _is_nested(value):
        return ", ".join(map(_text_of, value))
    return json.dumps(value, ensure_ascii=False)


def _value_of(text: str, before: Any) -> Any:
    """Reads a typed cell as the same kind of value as it held, where it can be."""
    text = text.strip()
    if not text or before is None or isinstance(before, str):
        return text or None
    if isinstance(before, list) and not _is_nested(before):
        return [item.strip() for item in text.replace("，", ",").split(",") if item.strip()]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
