"""Cells that hold a list or an object, as JSON or as Python prints them."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

_LITERAL_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


class WrittenNumber(str):
    """A number in JSON, kept as its text so that 1.10 does not become 1.1."""


def parsed(cell: str) -> Any:
    """Returns the list or object that a cell holds, or None for any other text."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=WrittenNumber, parse_float=WrittenNumber)
    if cell.startswith(("['", '["', "[{'", "{'")):  # pandas writes them so into a CSV file.
        with suppress(*_LITERAL_ERRORS), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell)
    return None


def texts(value: object) -> list[str] | None:
    """Returns the items of a list of texts and numbers, stripped, or None for any other value."""
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        return [str(item).strip() for item in value]
    return None
