"""Cells that hold a list or an object, as JSON or as Python prints them."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any


def parsed(cell: str) -> Any:
    """None for any other text. Numbers stay as they were written."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=Written, parse_float=Written)
    if cell.startswith(("['", '["', "[{'", "{'")):  # pandas writes them so into a CSV file.
        faults = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*faults), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(cell)
    return None


class Written(str):
    """A number."""


def texts(value: object) -> list[str] | None:
    """Of a list that holds only texts and numbers."""
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        return [str(item).strip() for item in value]
    return None
