"""A workbook's cells, written as their formats show them."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils.datetime import from_excel

from files.characters import Span, spans_text
from files.tables.number_formats import date_codes, formatted_number

# A file names a built-in format only by its number, and openpyxl does not know those of East Asia
# and Thailand. Some are dates in Japan and times in China, so the value has to tell which.
_BUILT_IN = {
    **dict.fromkeys([*range(27, 32), 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81], "yyyy-mm-dd"),
    32: "h:mm",
    33: "h:mm:ss",
    75: "h:mm",
    76: "h:mm:ss",
    77: "yyyy-mm-dd h:mm",
    78: "mm:ss",
    79: "[h]:mm:ss",
    80: "mm:ss.0",
    59: "0",
    60: "0.00",
    61: "#,##0",
    62: "#,##0.00",
    67: "0%",
    68: "0.00%",
    69: "# ?/?",
    70: "# ??/??",
    44: '"$"#,##0.00',  # openpyxl's spelling of this one lacks the semicolons.
}
_DATE_OR_TIME = {34: "h:mm", 35: "h:mm:ss", 52: "h:mm", 53: "h:mm", 55: "h:mm", 56: "h:mm:ss"}
_LAST_DAY = 2_958_465  # 9999-12-31.


def as_excel_shows(cell: Any) -> str:
    """Returns the text of one of openpyxl's cells that has a value. Dates are like 2024-03-05."""
    value = cell.value
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number_or_date(value, _format_of(cell), cell.parent.parent.epoch)
        case datetime() | date() | time():  # A few programs write these as such.
            return str(value).removesuffix(" 00:00:00")
        case CellRichText():
            value = spans_text(map(_span, value))
    return str(value).replace("_x000D_", "\r")  # That is how the file escapes a carriage return.


def _span(part: str | TextBlock) -> Span:
    if isinstance(part, str):
        return Span(part)
    return Span(part.text, part.font.vertAlign, bool(part.font.strike))


def _format_of(cell: Any) -> str:
    try:
        format_id, number_format = cell.style_array.numFmtId, cell.number_format
    except IndexError:  # The cell names a style that the file lacks.
        return "General"
    if format_id in _DATE_OR_TIME:
        return _DATE_OR_TIME[format_id] if cell.value < 1 else "yyyy-mm-dd"
    return _BUILT_IN.get(format_id, number_format)


def _number_or_date(value: float, number_format: str, epoch: datetime) -> str:
    codes = date_codes(number_format)
    if not codes:
        return formatted_number(value, number_format)
    if "[" in codes:
        return _duration(value, codes)
    if not 0 <= value <= _LAST_DAY:
        return formatted_number(value, "General")
    has_time = "h" in codes or "s" in codes
    has_date = not has_time or bool(re.search("[yde]|mmm", codes))
    moment = round(value * 86_400, 3)
    if has_time:  # 23:59:59.7 is shown as midnight, which is on the next day.
        moment = float(_rounded(moment, codes))
    days, seconds = divmod(moment, 86_400)
    texts = []
    if has_date and days:
        texts.append(f"{from_excel(days, epoch):%Y-%m-%d}")
    if (has_time and seconds) or not texts:
        texts.append(_time_of_day(seconds, "hh" + codes if texts else codes))
    return " ".join(texts)


def _time_of_day(seconds: float, codes: str) -> str:
    """Writes 9:30, unless the format asks for seconds, for two digits of hours, or for no hours."""
    hours, minutes_and_seconds = _clock(seconds, codes).split(":", 1)
    if "s" in codes and "h" not in codes:
        return minutes_and_seconds
    return f"{int(hours) % 24:0{2 if 'hh' in codes else 1}}:{minutes_and_seconds}"


def _duration(days: float, codes: str) -> str:
    """Writes a length of time in a format such as [h]:mm, where the hours go on past 24."""
    hours, minutes, *seconds = _clock(abs(days) * 86_400, codes).split(":")
    if "[s" in codes:
        parts = [str(round(abs(days) * 86_400))]
    elif "[m" in codes:
        parts = [str(int(hours) * 60 + int(minutes)), *seconds]
    else:
        parts = [hours, minutes, *seconds] if "m" in codes else [hours]
    return ("-" if days < 0 else "") + ":".join(parts)


def _clock(seconds: float, codes: str) -> str:
    """Writes hours and minutes, and the seconds with their decimals if the format has them."""
    minutes, rest = divmod(_rounded(seconds, codes), 60)
    text = f"{minutes // 60}:{minutes % 60:02}"
    if "s" not in codes:
        return text
    return f"{text}:{'0' if rest < 10 else ''}{rest}"


def _rounded(seconds: float, codes: str) -> Decimal:
    """Rounds seconds to as many decimals as the format has."""
    decimals = min(codes.count("0"), 3)
    return Decimal(f"{seconds:.3f}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
