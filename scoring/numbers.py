"""The numbers in a text, in digits or in English or Chinese words."""

from fractions import Fraction
from typing import NamedTuple

import regex

from scoring.words import (
    CHINESE_DIGITS,
    CHINESE_NUMBER,
    LETTER,
    MINUS,
    UNSIGNED_NUMBER,
    tidied,
)

MAX_LENGTH = 200  # Of one number, in characters.

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH_VALUES = {word: value for value, word in enumerate(_BELOW_TWENTY.split())}
_ENGLISH_VALUES |= dict(zip(_TENS.split(), range(20, 100, 10), strict=True))
_CHINESE_VALUES = dict(zip(CHINESE_DIGITS, (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_WORD_VALUES = _ENGLISH_VALUES | _CHINESE_VALUES
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_NEXT_SMALLER_SCALE = {"百": "十", "千": "百", "万": "千"}

_VALUE_WORD = rf"(?:{'|'.join(_ENGLISH_VALUES)})\b"
_SCALE_WORD = r"(?:hundred|thousand|million|billion)\b"
_IN_DIGITS = (
    # Not the digits in A4, m^2 or m^{2}.
    rf"(?<![{LETTER}\d^]|\^[-{{])"
    # 1,400.5, 3/4 or 1 1/2.
    rf"(?:(?P<whole>\d++) ++(?=\d/\d))?(?P<digits>{UNSIGNED_NUMBER})"
    r"(?:/(?P<denominator>\d+)(?![.,]?\d))?"
    # Then perhaps "× 10^3", and "million" or 万.
    r"(?: ?(?:[x×*]|\\times) ?10\^\{?(?P<power>-?\d{1,3})\}?)?"
    rf"(?: ?(?P<scale>{_SCALE_WORD}|[百千]?[万亿]))*"
)
# Such as "one hundred and twenty-one". An "and" counts only after "hundred" or "thousand".
_IN_ENGLISH = (
    rf"\b(?P<words>(?:{_VALUE_WORD}|{_SCALE_WORD})"
    rf"(?:[- ](?:(?<=(?:red|sand) )and )?(?:{_VALUE_WORD}|{_SCALE_WORD})){{0,20}})"
)
# Many everyday words have a numeral in them and are no number: 第一, 一共, 十分, 千克, 四川.
_IN_CHINESE = (
    r"(?<![第这那每统唯])(?!一[共定般样些起直下]|十分[^钟之]|千[克米瓦]|[四三][川角边])"
    rf"(?P<words>{CHINESE_NUMBER})"
)
NUMBER = regex.compile(
    # The "minus" in "8 minus 4" is no sign.
    rf"(?P<minus>{MINUS}\p{{Sc}}?|负|零下|\bnegative |(?<!\d )\bminus )?"
    r"(?P<percent>百分之)?"
    rf"(?:{_IN_DIGITS}|{_IN_ENGLISH}|{_IN_CHINESE})"
    r"(?P<percent> ?%| percent\b)?",
    regex.V1,
)
_PLAIN_NUMBER = regex.compile(
    r"-?\p{Sc}?(?:(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+) ?%?"  # -$1,400.50 or 5%
    r"|-?(?:[1-9]\d*/[1-9]\d*|\d\.\d+e[-+]?\d+)"  # 1/2 or 1.4e3
)
_HUGE_EXPONENT = regex.compile(r"e[-+]?\d{4}")
# The 2 in 2π, √2, 2^10 or \frac{x}{2} is only part of a formula, and is not its value.
_FORMULA_BEFORE = regex.compile(r"(?:√|\\sqrt|\\frac|\}(?= ?\{$)|(?:π|\\pi) ?/) ?[{(]?$")
_FORMULA_AFTER = regex.compile(r" ?(?:π|√|\\(?:pi|sqrt)\b)|\^")


class Number(NamedTuple):
    value: Fraction  # 50 for 50%.
    is_percent: bool = False


class Mention(NamedTuple):
    """One place in a text where a number is written."""

    number: Number | None  # None for part of a formula.
    written: str
    text_before: str  # Only the last few characters.
    in_words: bool


def is_plain(expected: str) -> bool:
    """Returns whether a text is only a number, like -2.5, 1,400, 1/2, $5 or 50%. 007 is a code."""
    is_number = bool(_PLAIN_NUMBER.fullmatch(tidied(expected).strip()))
    return is_number and len(numbers_in(expected)) == 1


def numbers_in(text: str, in_words_too: bool = False) -> list[Number]:
    """Returns a text's numbers. Those in words count if asked for, or if none is in digits."""
    mentions = mentions_in(tidied(text).casefold())
    if not in_words_too:
        mentions = preferring_digits(mentions)
    return [mention.number for mention in mentions if mention.number]


def is_near(found: Number, expected: Number, tolerance: Number) -> bool:
    """Returns whether a number is within the tolerance of the expected one.

    A tolerance in percent is a share of what is expected. 50% counts both as 50 and as 0.5.
    """
    allowed = tolerance.value
    if tolerance.is_percent:
        allowed *= abs(expected.value) / 100
    readings = [found.value]
    if expected.is_percent and not found.is_percent:
        readings.append(found.value * 100)
    elif found.is_percent and not expected.is_percent:
        readings.append(found.value / 100)
    return any(abs(reading - expected.value) <= allowed for reading in readings)


def preferring_digits(mentions: list[Mention]) -> list[Mention]:
    """Returns the mentions that are in digits, or all of them if none is."""
    return [mention for mention in mentions if not mention.in_words] or mentions


def mentions_in(text: str) -> list[Mention]:
    """Finds the numbers in a text that has been tidied and put in lower case."""
    mentions = []
    for match in NUMBER.finditer(text):
        number = _number_of(match)
        if number is None:
            continue
        text_before = text[max(0, match.start() - 12) : match.start()]
        if _FORMULA_BEFORE.search(text_before) or _FORMULA_AFTER.match(text, match.end()):
            number = None
        mentions.append(Mention(number, match[0], text_before, in_words=bool(match["words"])))
    return mentions


def _number_of(match: regex.Match[str]) -> Number | None:
    """Works out a match of `NUMBER`, or returns None for one such as 4/0."""
    if len(match[0]) > MAX_LENGTH or _HUGE_EXPONENT.search(match[0]):
        return None  # Working it out could take all the memory.
    try:
        value = _value_of_words(match["words"]) if match["words"] else _value_of_digits(match)
    except (ZeroDivisionError, ValueError):
        return None
    for scale in match.captures("scale"):
        value *= _value_of_words(scale)
    return Number(-value if match["minus"] else value, is_percent=bool(match["percent"]))


def _value_of_digits(match: regex.Match[str]) -> Fraction:
    value = Fraction(match["digits"].replace(",", ""))
    if match["denominator"]:
        value /= int(match["denominator"])
    if match["whole"]:
        value += int(match["whole"])
    if match["power"]:
        value *= Fraction(10) ** int(match["power"])
    return value


def _value_of_words(words: str) -> Fraction:
    """Works out a number that is written in English or Chinese words."""
    if "分之" in words:  # 四分之三 is 3/4.
        denominator, numerator = words.split("分之")
        return _value_of_words(numerator) / _value_of_words(denominator)
    if "点" in words:  # 三点一四 is 3.14.
        whole, decimals = words.split("点")
        return _value_of_words(whole) + _value_of_words(decimals) / Fraction(10) ** len(decimals)
    if all(character in CHINESE_DIGITS for character in words):  # Digit by digit, as years are.
        return Fraction("".join(str(_CHINESE_VALUES[character]) for character in words))
    if regex.search(f"[百千万][{CHINESE_DIGITS}]$", words):  # 一百五 is short for 一百五十.
        words += _NEXT_SMALLER_SCALE[words[-2]]
    parts: list[int] = []
    for word in regex.findall(r"[a-z]+|\p{Han}", words):
        if word in _SCALES:  # It multiplies the smaller parts just before it.
            smaller = 0
            while parts and parts[-1] < _SCALES[word]:
                smaller += parts.pop()
            parts.append((smaller or 1) * _SCALES[word])
        else:
            parts.append(_WORD_VALUES.get(word, 0))  # An "and" adds nothing.
    return Fraction(sum(parts))
