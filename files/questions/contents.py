"""What a column holds, judged by its cells alone: ids, dates, labels, texts and so on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log, sqrt
from statistics import fmean
from typing import Literal

from scoring.dates import dates_in, only_date

# A value is short, and seldom comes again. A label does come again.
Content = Literal["nothing", "constant", "ids", "dates", "contacts", "labels", "values", "texts"]

ROWS_TO_COMPARE = 40  # With fewer, chance hides whether labels depend on the texts.
_MOST = 0.8  # The share of a column's cells that decides what it holds.
_TEXT_BYTES = 18  # About four English words, or six Chinese characters.
_LONGEST_LABEL = 60  # Characters.
_START = 2_000  # So many characters of a text are looked at.

_TIME = r"(?:[上下]午 ?)?\d\d?[:时点]\d\d?(?:[:分]\d\d?(?:[.,]\d+)?)?[分秒]?(?: ?[ap]\.?m\.?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|[12]\d{3}[-/]\d\d?|20\d\d[01]\d[0-3]\d"
    r"|(?:\d{2,4} ?年 ?)?\d\d? ?月(?: ?\d\d? ?[日号])?"
    rf"|(?:\d\d?(?:st|nd|rd|th)?[-/ ])?{_MONTH}[-/ ,]+\d{{1,4}}(?:st|nd|rd|th)?(?:,? \d{{4}})?"
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?|(?:星期|周)\w"
_ZONE = r" ?(?:z|[a-z]{3,4})? ?(?:[+-]\d\d:?\d\d)?(?: \d{4})?"
_MOMENT = re.compile(
    rf"(?i)(?:(?:{_WEEKDAY}) )?(?:{_DAY})(?: ?(?:{_WEEKDAY}))?(?:(?:t|,? ?(?:at )?){_TIME}{_ZONE})?"
    rf"|{_TIME}"
)
_CODE = re.compile(r"(?=.*\d)(?:[^\W\d]{1,8} ?)?[A-Za-z0-9_#:/.+-]{1,64}")  # T-1001, a UUID, 工单7
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_CONTACT = re.compile(
    r"[^\s@]{1,64}@[^\s@]+\.\w+|(?:https?://|www\.)\S+|@\w+"
    r"|(?=(?:\D*\d){7})\+?[\d(][\d ()*-]{7,20}"  # A telephone number, which may be masked.
)
_CHINESE = "\u3400-\u9fff"
_TERM = re.compile(rf"(?=([{_CHINESE}]{{2}}))|([^\W{_CHINESE}]+)")  # Chinese goes by pairs.


def content_of(column: Sequence[str]) -> Content:
    """Returns what most of a column's filled cells are."""
    cells = [cell[:_START] for cell in column if cell]
    if not cells:
        return "nothing"
    different = len(set(cells))
    repeats = different <= 2 / 3 * len(cells)
    if _mostly(_MOMENT, cells):
        return "dates"
    if different == 1 and len(cells) > 2:
        return "constant"
    if _are_ids(cells):
        return "ids"
    if _mostly(_CONTACT, cells):
        return "contacts"
    if repeats and max(map(len, cells)) <= _LONGEST_LABEL:
        return "labels"
    mean_bytes = fmean(len(cell.encode(errors="replace")) for cell in cells)
    return "texts" if mean_bytes >= _TEXT_BYTES else "values"


def is_date_or_code(cell: str) -> bool:
    """Returns whether a cell is a date, a number, an id or an address, which no header is."""
    return any(pattern.fullmatch(cell[:_START]) for pattern in (_MOMENT, _NUMBER, _CONTACT)) or (
        bool(_CODE.fullmatch(cell[:_START])) and sum(map(str.isdigit, cell)) > 2
    )


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(cell)) for cell in cells) >= _MOST * len(cells)


def _are_ids(cells: Sequence[str]) -> bool:
    """Returns whether cells are codes that seldom repeat. Numbers must be long or serial."""
    if len(set(cells)) < _MOST * len(cells) or not _mostly(_CODE, cells):
        return False
    if not _mostly(_NUMBER, cells):
        return True
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 30 for cell in cells):
        return False
    numbers = list(map(int, cells))
    is_in_order = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    leaves_few_gaps = len(cells) > 10 and max(numbers) - min(numbers) < 1.2 * len(cells)
    return is_in_order or leaves_few_gaps or min(map(len, cells)) > 4


def is_taken_from(column: Sequence[str], texts: Sequence[str]) -> bool:
    """Returns whether most of a column's filled cells stand in the text of their own row."""
    pairs = [(cell, text) for cell, text in zip(column, texts, strict=True) if cell and text]
    return sum(_stands_in(cell, text) for cell, text in pairs) > 0.6 * len(pairs)


def _stands_in(cell: str, text: str) -> bool:
    """Returns whether a cell is a short part of a text. A date or an amount may differ in form."""
    if len(cell) >= min(len(text), 200):
        return False
    if date := only_date(cell):
        return any(found == date for found, _ in dates_in(text[:_START])) or cell in text
    cell, text = _plain(cell), _plain(text[: 5 * _START])
    return cell in text and bool(re.search(rf"(?<![a-z\d]){re.escape(cell)}(?![a-z\d])", text))


def _plain(text: str) -> str:
    """Returns it in lower case, with amounts such as $1,200.00 written as 1200."""
    return re.sub(r"[$€£¥￥]|(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text.casefold())


def depends_on(column: Sequence[str], texts: Sequence[str]) -> bool:
    """Returns whether rows with like texts have the same label, far more often than by chance.

    That tells a team or a topic, which a model could give, from a status or a channel.
    """
    rows = [(cell, text) for cell, text in zip(column, texts, strict=True) if cell and text]
    labels = [label for label, _ in rows]
    pairs = _most_alike([text for _, text in rows])
    if not pairs:
        return False
    chance = sum((count / len(labels)) ** 2 for count in Counter(labels).values())
    same = sum(labels[one] == labels[other] for one, other in pairs) / len(pairs)
    standard_error = sqrt(chance * (1 - chance) / len(pairs))
    return same - chance > max(4 * standard_error, 0.15 * (1 - chance))


def _most_alike(texts: Sequence[str]) -> set[tuple[int, int]]:
    """Pairs each text with the one that shares the most rare words with it, by their indexes."""
    terms = [
        sorted({pair or word for pair, word in _TERM.findall(text[:300].casefold())})
        for text in texts
    ]
    texts_with = defaultdict(list)
    for index, its_terms in enumerate(terms):
        for term in its_terms:
            texts_with[term].append(index)
    pairs = set()
    for index, its_terms in enumerate(terms):
        likeness: dict[int, float] = defaultdict(float)
        for others in (texts_with[term] for term in its_terms):
            if len(others) <= len(texts) / 2:
                for other in others:
                    likeness[other] += log(len(texts) / len(others)) / sqrt(len(terms[other]))
        likeness.pop(index, None)
        if likeness:
            nearest = max(likeness, key=likeness.__getitem__)
            pairs.add((min(index, nearest), max(index, nearest)))
    return pairs
