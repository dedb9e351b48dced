"""A workbook's numbers, dates and times, written as their cells' formats show them."""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

# The parts of a number format that show no digits: "text", [Red], \x, and the padding _x and *x.
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
# Such as #,##0.00##. A 0 is a digit that is always shown, and a # is one that is shown if needed.
_DIGITS = re.compile(r"(?P<whole>[#,]*0[0,]*)(?:\.(?P<always>0*)(?P<if_needed>#*))?")
# Formats that are not followed: 0.00E+00, fractions such as ?/?, and groups such as 000-0000.
_UNSUPPORTED = re.compile(r"[Ee][-+]|/|0[- ]+0")


def as_excel_shows(cell: Any) -> str:
    """Returns the text of one of openpyxl's cells that has a value. Dates are like 2024-03-05."""
    value = cell.value
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            # Excel shows 15 digits, so 0.1 + 0.2 is 0.3.
            number = Decimal(f"{value:.15g}") if value % 1 else Decimal(value)
            return _formatted_number(number, cell.number_format)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return _formatted_time(value, cell.number_format)
    return str(value).replace("_x000D_", "\r")  # That is how the file escapes a carriage return.


def _formatted_time(value: datetime | time, number_format: str) -> str:
    """Writes 09:30:00 as 9:30, unless the format asks for seconds or for two digits of hours."""
    text = str(value)
    if "s" not in number_format:
        text = text.removesuffix(":00")
    if "hh" not in number_format:
        text = text.removeprefix("0")
    return text


def _formatted_number(value: Decimal, number_format: str) -> str:
    """Writes a number with its format's zeros, commas and percent sign, but with no currency."""
    for_positive = _DECORATION.sub("", number_format).partition(";")[0]
    digits = _DIGITS.search(for_positive)
    if not digits or _UNSUPPORTED.search(for_positive):
        return f"{value:f}"
    is_percent = "%" in for_positive
    min_decimals = len(digits["always"] or "")
    max_decimals = min_decimals + len(digits["if_needed"] or "")
    size = abs(value) * 100 if is_percent else abs(value)
    # The precision is enough for the largest number that a cell can hold.
    rounded = size.quantize(Decimal(10) ** -max_decimals, ROUND_HALF_UP, Context(prec=400))
    whole, _, decimals = format(rounded, ",f" if "," in digits["whole"] else "f").partition(".")
    text = whole.zfill(digits["whole"].count("0"))
    decimals = decimals[:min_decimals] + decimals[min_decimals:].rstrip("0")
    if decimals:
        text += f".{decimals}"
    if is_percent:
        text += "%"
    return f"-{text}" if value < 0 else text
