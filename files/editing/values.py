"""The values that are put into cells: texts, or anything else that JSON has."""

import json
import re
from collections.abc import Mapping
from typing import Any

from scoring.structures import WrittenNumber

Value = Any  # As JSON gives it, with each number as a `WrittenNumber`.
Cells = Mapping[int, Mapping[int, Value]]  # By the row's number, and then by the place.

_HALF_OF_A_PAIR = re.compile("[\ud800-\udfff]")  # JSON can spell it, but no file can hold it.


def text_of(value: Value) -> str:
    """Returns a value as a cell shows it: a text as it is, None as empty, and else as JSON."""
    if value is None:
        return ""
    return _HALF_OF_A_PAIR.sub("\ufffd", value) if isinstance(value, str) else json_of(value)


def json_of(value: Value) -> str:
    """Returns a value as JSON on one line, with its numbers as they were written."""
    if isinstance(value, WrittenNumber):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(json_of, value))}]"
    if isinstance(value, dict):
        pairs = (f"{json_of(key)}: {json_of(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    return _HALF_OF_A_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False))
