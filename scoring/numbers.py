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
    Place,
    folded,
    tidied,
)

MAX_LENGTH = 200  # Of one number, in characters.
CONTEXT_LENGTH = 12  # So many characters on each side of a number are kept with it.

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
_NEXT_SMALLER_SCALE = {"百": "十", "千": "百", "万": "千", "亿": "千万"}

_CURRENCY_CODES = (
    "usd|eur|gbp|cny|rmb|jpy|hkd|chf|cad|aud|inr|sek|nok|dkk|pln|mxn|nzd|sgd|twd|krw|brl|zar|thb"
    "|myr|idr|vnd|czk|huf|aed|sar|ils"
)
# The R of "R 1,200.50" is the rand, but R2 and RM12 are more likely names.
_CURRENCY_LETTERS = r"(?<![a-z])r[mp]?(?= ?-?\d{1,3}(?:,\d{3}|\.\d\d(?![.\d])))"
# A sign such as $ or HK$, or a currency's code or name.
_CURRENCY = (
    rf"(?:(?:us|hk|nt|[acrs])?\p{{Sc}}|{_CURRENCY_LETTERS}|(?<![a-z])"
    rf"(?:{_CURRENCY_CODES}|kr\.?|kč|zł|lei|dollars?|euros?|yuan)(?![a-z])|人民币|[美欧日港]?元)"
)
_CURRENCY_BY_NAME = {
    name: sign
    for sign, names in {
        "$": "usd hkd cad aud mxn nzd sgd twd dollar dollars 美元 港元",
        "€": "eur euro euros 欧元",
        "£": "gbp",
        "¥": "cny rmb jpy yuan 人民币 元 日元",
        "₹": "inr",
        "kr": "sek nok dkk kr.",
        "kč": "czk",
        "r": "zar",
        "rm": "myr",
        "rp": "idr",
        "₩": "krw",
        "฿": "thb",
        "₫": "vnd",
        "₪": "ils",
        "zł": "pln",
    }.items()
    for name in names.split()
}
_VALUE_WORD = rf"(?:{'|'.join(_ENGLISH_VALUES)})\b"
_SCALE_WORD = r"(?:hundred|thousand|million|billion)\b"
_IN_DIGITS = (
    # Not the digits in A4, m^2 or m^{2}, but those in USD12.
    rf"(?=[\d.])(?:(?<![{LETTER}\d^]|\^[-{{])|(?<={_CURRENCY}))"
    # 1,400.5, 3/4 or 1 1/2.
    rf"(?:(?P<whole>\d++) ++(?=\d/\d))?(?P<digits>{UNSIGNED_NUMBER})"
    r"(?:/(?P<denominator>\d+)(?![.,]?\d))?"
    # Then perhaps "× 10^3", and "million" or 万.
    r"(?: ?(?:[x×*]|\\times) ?10\^\{?(?P<power>-?\d{1,3})\}?)?"
    rf"(?: ?(?P<scale>{_SCALE_WORD}|[百千]?[万亿]|千(?![克米瓦卡焦伏帕字])))*"
)
# Digits with Chinese scales between them, such as 3万5千 or 1亿2000万.
_IN_DIGITS_AND_CHINESE = (
    r"(?<![\d.,])(?=\d{1,4}[千万亿]零?\d)"
    r"(?P<mixed>(?:\d{1,4}+[百千万亿]{1,2}+零?){1,5}+\d{0,4}+)(?![.,]?\d)"
)
# Such as "one hundred and twenty-one". An "and" counts only after "hundred" or "thousand".
_IN_ENGLISH = (
    rf"\b(?P<words>(?:{_VALUE_WORD}|{_SCALE_WORD})"
    rf"(?:[- ](?:(?<=(?:red|sand) )and )?(?:{_VALUE_WORD}|{_SCALE_WORD})){{0,20}})"
    # Then perhaps "point five million".
    rf"(?: point(?: (?P<decimals>{'|'.join(_BELOW_TWENTY.split()[:10])})\b){{1,9}}"
    rf"(?: (?P<scale>{_SCALE_WORD}))?)?"
)
# Many everyday words have a numeral in them and are no number: 第一, 一共, 十分, 千克, 四川.
_IN_CHINESE = (
    r"(?<![第这那每统唯])(?!一[共定般样些起直下]|十分[^钟之]|千[克米瓦]|[四三][川角边])"
    rf"(?P<words>{CHINESE_NUMBER})"
)
NUMBER = regex.compile(
    # The "minus" in "8 minus 4" is no sign.
    rf"(?P<minus>{MINUS}(?:{_CURRENCY} ?)?|负|零下|\bnegative |(?<!\d )\bminus )?"
    r"(?P<percent>百分之)?"
    rf"(?:{_IN_DIGITS_AND_CHINESE}|{_IN_DIGITS}|{_IN_ENGLISH}|{_IN_CHINESE})"
    r"(?P<percent> ?%| percent\b)?",
    regex.V1,
)
_PLAIN_DIGITS = r"(?:(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+)"
_PLAIN_NUMBER = regex.compile(
    # -$1,400.50, 5%, 5 € or 3.5万元.
    rf"-?(?:{_CURRENCY} *+-?)?{_PLAIN_DIGITS} ?%?|-?{_PLAIN_DIGITS}[万亿]? *+{_CURRENCY}"
    r"|-?(?:[1-9]\d*/[1-9]\d*|\d\.\d+e[-+]?\d+)"  # 1/2 or 1.4e3
)
# Accounts put a negative amount in brackets: ($5), $(5), (5 €), (5.00) or (1,200).
_NEGATIVE_IN_BRACKETS = regex.compile(
    rf"(?|\(({_CURRENCY} ?{_PLAIN_DIGITS}|{_PLAIN_DIGITS} ?{_CURRENCY})\)"
    rf"|(?:{_CURRENCY} *+)\(({_PLAIN_DIGITS})\)|\((?=\d++[.,]\d)({_PLAIN_DIGITS}%?)\))"
)
# Such as 12.5 kg, 3天 or 2.5M.
_WITH_UNIT = regex.compile(rf"-?{_PLAIN_DIGITS} ?(?P<unit>°?[A-Za-z]{{1,10}}|\p{{Han}}{{1,3}})")
_SCALE_BY_LETTER = {"K": 10**3, "M": 10**6}
_ANY_CURRENCY = regex.compile(_CURRENCY)
_CURRENCY_BEFORE = regex.compile(rf"{_CURRENCY} ?\Z")
_CURRENCY_AFTER = regex.compile(rf" *+{_CURRENCY}(?! ?\d)")  # Not that of the next amount.
_CODE = regex.compile(r"0\d|[\d.]+e\d+$")  # 007 and 12e3 are more likely codes than numbers.
_ASKS_FOR_PERCENTAGE = regex.compile(
    r"\b(?:(?:what|which|how many|how much|in|as a|the) per ?cent|percentage)|(?<!\d ?)%"
    r"|百分之[几多]|百分[比数率]"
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
    text_after: str  # Only the first few.
    in_words: bool
    place: Place


EXACTLY = Number(Fraction(0))  # As a tolerance.


def is_plain(expected: str) -> bool:
    """Returns whether a text is only a number, like -2.5, 1,400, 1/2, $5 or 50%. 007 is a code."""
    is_number = bool(_PLAIN_NUMBER.fullmatch(_with_minus_if_only_amount(folded(expected))))
    return is_number and len(numbers_in(expected)) == 1


def only_number(text: str) -> Number | None:
    """Returns the number or amount that a text is, in digits or words, or None if it says more."""
    if len(text) > MAX_LENGTH:
        return None
    signed = _with_minus_if_only_amount(folded(text).strip().rstrip(".!"))
    bare = regex.sub(r"^- +", "-", _ANY_CURRENCY.sub("", signed).strip())
    match = NUMBER.fullmatch(bare)
    return _number_of(match) if match and not _CODE.match(bare) else None


def without_unit(text: str) -> list[Number]:
    """Returns the numbers that stand for a text like "12.5 kg" or "2.5M". Other texts have none."""
    match = _WITH_UNIT.fullmatch(tidied(text).strip())
    if not match:
        return []
    scale = _SCALE_BY_LETTER.get(match["unit"], 1)
    found = numbers_in(text)
    return [*found, *(Number(number.value * scale) for number in found)]


def currency_in(text: str) -> str | None:
    """Returns the sign of an amount's currency, which is $ for any dollar, or None."""
    match = _ANY_CURRENCY.search(folded(text))
    if not match:
        return None
    name: str = match[0]
    return "$" if name.endswith("$") else _CURRENCY_BY_NAME.get(name, name)


def currencies_differ(one: str, other: str) -> bool:
    """Returns whether two amounts both have a currency, and not the same one."""
    return len({currency_in(one), currency_in(other)} - {None}) > 1


def with_currency(mention: Mention) -> str:
    """Returns a number as it is written, with the currency that stands next to it, if any."""
    if mention.text_after.lstrip(" ").startswith("$"):  # LaTeX, as in $12$ or $x = 12$.
        return mention.written
    if after := _CURRENCY_AFTER.match(mention.text_after):
        return f"{mention.written}{after[0]}"
    before = _CURRENCY_BEFORE.search(mention.text_before)
    return f"{before[0]}{mention.written}" if before else mention.written


def with_minus_for_brackets(text: str) -> str:
    """Writes each "($5.00)" in a text from `words.folded` as "-$5.00"."""
    return _NEGATIVE_IN_BRACKETS.sub(r" -\1", text)


def numbers_in(text: str, in_words_too: bool = False) -> list[Number]:
    """Returns a text's numbers. Those in words count if asked for, or if none is in digits."""
    mentions = mentions_in(_with_minus_if_only_amount(folded(text)))
    if not in_words_too:
        mentions = preferring_digits(mentions)
    return [mention.number for mention in mentions if mention.number]


def may_be_percentage(expected: Number, question: str) -> bool:
    """Returns whether a number that is expected without a percent sign may be given with one.

    25 may be given as 25%. But 0.5 is more likely a share, which 0.5% is not, unless the question
    asks for a percentage or has that very one in it.
    """
    if abs(expected.value) > 1 or _ASKS_FOR_PERCENTAGE.search(folded(question)):
        return True
    return Number(expected.value, is_percent=True) in numbers_in(question)


def is_near(
    found: Number, expected: Number, tolerance: Number = EXACTLY, question: str = ""
) -> bool:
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
        readings = [found.value / 100]
        if may_be_percentage(expected, question):
            readings.append(found.value)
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
        text_before = text[max(0, match.start() - CONTEXT_LENGTH) : match.start()]
        text_after = text[match.end() : match.end() + CONTEXT_LENGTH]
        if _FORMULA_BEFORE.search(text_before) or _FORMULA_AFTER.match(text, match.end()):
            number = None
        in_words = bool(match["words"])
        mentions.append(Mention(number, match[0], text_before, text_after, in_words, match.span()))
    return mentions


def _with_minus_if_only_amount(text: str) -> str:
    """Writes a text that is only "($5.00)" with a minus. Among words, brackets are an aside."""
    text = text.strip()
    match = _NEGATIVE_IN_BRACKETS.fullmatch(text)
    return f"-{match[1]}" if match else text


def _number_of(match: regex.Match[str]) -> Number | None:
    """Works out a match of `NUMBER`, or returns None for one such as 4/0."""
    if len(match[0]) > MAX_LENGTH or _HUGE_EXPONENT.search(match[0]):
        return None  # Working it out could take all the memory.
    try:
        in_words = match["words"] or match["mixed"]
        value = value_of_words(in_words) if in_words else _value_of_digits(match)
    except (ZeroDivisionError, ValueError):
        return None
    for position, digit in enumerate(match.captures("decimals"), 1):
        value += Fraction(_ENGLISH_VALUES[digit], 10**position)
    for scale in match.captures("scale"):
        value *= value_of_words(scale)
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


def value_of_words(words: str) -> Fraction:
    """Works out a number that is written in English or Chinese words."""
    if "分之" in words:  # 四分之三 is 3/4.
        denominator, numerator = words.split("分之")
        return value_of_words(numerator) / value_of_words(denominator)
    if "点" in words:  # 三点一四 is 3.14.
        whole, rest = words.split("点")
        decimals = rest.rstrip("百千万亿")
        value = value_of_words(whole) + value_of_words(decimals) / Fraction(10) ** len(decimals)
        scale = rest.removeprefix(decimals)  # The 万 of 三点五万 multiplies all of it.
        return value * value_of_words(scale) if scale else value
    if all(character in CHINESE_DIGITS for character in words):  # Digit by digit, as years are.
        return Fraction("".join(str(_CHINESE_VALUES[character]) for character in words))
    if regex.search(f"[百千万亿][{CHINESE_DIGITS}1-9]$", words):  # 一百五 is short for 一百五十.
        words += _NEXT_SMALLER_SCALE[words[-2]]
    parts: list[int] = []
    for word in regex.findall(r"[a-z]+|\d+|\p{Han}", words):
        if word in _SCALES:  # It multiplies the smaller parts just before it.
            smaller = 0
            while parts and parts[-1] < _SCALES[word]:
                smaller += parts.pop()
            parts.append((smaller or 1) * _SCALES[word])
        elif word.isdecimal():
            parts.append(int(word))
        else:
            parts.append(_WORD_VALUES.get(word, 0))  # An "and" adds nothing.
    return Fraction(sum(parts))
