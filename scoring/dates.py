"""The dates in a text, however they are written."""

from typing import NamedTuple

import regex

from scoring import numbers, words
from scoring.words import Place

_MONTHS = "january february march april may june july august september october november december"
_MONTH_BY_NAME = {
    name: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for name in (month, month[:3], month[:4])
}
_YEAR = r"(?P<year>[12]\d{3})"
_MONTH_NAME = rf"\b(?P<month>{'|'.join(_MONTH_BY_NAME)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_CHINESE_YEAR = rf"(?P<year>\d{{4}}|[{words.CHINESE_DIGITS}]{{4}}) ?年 ?"
_CHINESE_MONTH = r"(?P<month>\d\d?|十[一二]?|[一二三四五六七八九]) ?月"
_CHINESE_DAY = r" ?(?P<day>\d\d?|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九]) ?[日号]"
# Such as " at 9:30" or "T09:30:00".
_TIME = r"[ ,t]{0,2}(?:at )?0?(?P<time>\d\d?:\d\d(?::(?!00)\d\d)?)(?::00)?(?! ?pm)"
_WAYS_TO_WRITE = (
    rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",  # 2024-03-05
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}",  # 25/03/2024
    rf"{_CHINESE_YEAR}{_CHINESE_MONTH}(?:{_CHINESE_DAY})?|{_CHINESE_MONTH}{_CHINESE_DAY}",
    rf"{_DAY}(?: of |[ -]){_MONTH_NAME}(?:,?[ -]{_YEAR})?",  # 5 March 2024
    rf"{_MONTH_NAME} {_DAY}(?:,? {_YEAR})?|{_MONTH_NAME},? {_YEAR}",  # March 5, 2024
)
_DATE = regex.compile(
    rf"(?<![a-z\d]|\d[-/.])(?:{'|'.join(_WAYS_TO_WRITE)})(?![-/.]?\d)(?:{_TIME})?"
)


class Date(NamedTuple):
    """A day, or only a part of one such as "March 2024" or 3月5日."""

    year: int | None
    month: int
    day: int | None
    time: str | None = None  # Written like 9:30.

    def includes(self, other: "Date") -> bool:
        """Returns whether the other date has all the parts that this one has."""
        return all(own in (None, given) for own, given in zip(self, other, strict=True))


def dates_in(text: str) -> list[tuple[Date, Place]]:
    """Returns each date in a text, with its place in `words.folded(text)`."""
    found = ((_date_of(match), match.span()) for match in _DATE.finditer(words.folded(text)))
    return [(date, place) for date, place in found if date]


def only_date(text: str) -> Date | None:
    """Returns the date that a text is, or None if it is anything more or else."""
    match = _DATE.fullmatch(words.folded(text).strip(" .\n"))
    return _date_of(match) if match else None


def _date_of(match: regex.Match[str]) -> Date | None:
    """Works out a match of `_DATE`, or returns None if it is no date or could be two."""
    year, month, day = (_value_of(match[part]) for part in ("year", "month", "day"))
    if match["first"]:
        month, day = sorted((int(match["first"]), int(match["second"])))
        if day <= 12 and day != month:  # 03/05/2024 is in March to some people, and May to others.
            return None
    if month is None or not 1 <= month <= 12 or not (day is None or 1 <= day <= 31):
        return None
    return Date(year, month, day, match["time"])


def _value_of(part: str | None) -> int | None:
    if part is None:
        return None
    if part.isdecimal():
        return int(part)
    return _MONTH_BY_NAME.get(part) or int(numbers.value_of_words(part))
