"""The numbers in a text, and which of them is its answer."""

from fractions import Fraction
from typing import NamedTuple

import regex

from scoring.words import ANNOUNCES, CHINESE_NUMBER, DIGITS, LETTER, MINUS, UNSIGNED, tidied

MAX_LENGTH = 200

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_SMALL += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_VALUES |= dict(zip(DIGITS, (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_ONE_WORD = rf"(?:{'|'.join([*_SMALL.split(), *_TENS.split()])})\b"
_SCALE = r"(?:hundred|thousand|million|billion)\b"
_NUMBER = regex.compile(
    rf"""
    (?P<minus>{MINUS}\p{{Sc}}?|负|零下|\bnegative\ |(?<!\d\ )\bminus\ )?
    (?P<percent>百分之)?
    (?: (?<![{LETTER}\d^]|\^[-{{])
        (?:(?P<whole>\d++)\ ++(?=\d/\d))?(?P<digits>{UNSIGNED})(?:/(?P<under>\d+)(?![.,]?\d))?
        (?:\ ?(?:[x×*]|\\times)\ ?10\^\{{?(?P<power>-?\d{{1,3}})\}}?)?
        (?:\ ?(?P<scale>{_SCALE}|[百千]?[万亿]))*
      | \b(?P<words>(?:{_ONE_WORD}|{_SCALE})(?:[-\ ](?:(?<=(?:red|sand)\ )and\ )?
        (?:{_ONE_WORD}|{_SCALE})){{0,20}})
      | (?<![第这那每统唯])(?!一[共定般样些起直下]|十分[^钟之]|千[克米瓦]|[四三][川角边])
        (?P<words>{CHINESE_NUMBER})
    )
    (?P<percent>\ ?%|\ percent\b)?
    """,
    regex.VERBOSE | regex.V1,
)
_PLAIN = regex.compile(
    r"-?\p{Sc}?(?:(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?|\.\d+) ?%?"
    r"|-?(?:[1-9]\d*/[1-9]\d*|\d\.\d+e[-+]?\d+)"
)
_ANNOUNCED = regex.compile(rf"{ANNOUNCES}|####(?= *+-?\p{{Sc}}?[\d,.]++\s*+$)")
# The 2 in 2π, √2, 2^10 or \frac{x}{2} is not the value.
_FORMULA_BEFORE = regex.compile(r"(?:√|\\sqrt|\\frac|\}(?= ?\{$)|(?:π|\\pi) ?/) ?[{(]?$")
_FORMULA_AFTER = regex.compile(r" ?(?:π|√|\\(?:pi|sqrt)\b)|\^")
_ASKS_A_YEAR = regex.compile(r"\b(?:what|which) year\b|^when\b|哪一?年|何年|何时")
_SENTENCE_END = regex.compile(r"[\n!?;⟧]|\.(?!\d)")
_ASIDE = regex.compile(r"\([^()=]*\)")
_RESULT_FOLLOWS = regex.compile(
    r"(?:[=≈是为得剩有]|等于|剩下|\b(?:is|are|equals|gives|get|leaves|leaving|has))[\s:$]*$"
)


class Number(NamedTuple):
    value: Fraction
    percent: bool = False


class _Found(NamedTuple):
    number: Number | None  # None for part of a formula.
    written: str
    before: str
    in_words: bool


class Taken(NamedTuple):
    written: str
    number: Number | None  # None for a formula, and for a hedge between several.


def is_plain(expected: str) -> bool:
    """18, -2.5, 1,400, 1/2, $5 and 50% are. 007 is a code."""
    return bool(_PLAIN.fullmatch(tidied(expected).strip())) and len(numbers_in(expected)) == 1


def numbers_in(text: str, in_words_too: bool = False) -> list[Number]:
    found = _find(tidied(text).casefold())
    return [f.number for f in (found if in_words_too else _preferring_digits(found)) if f.number]


def final_number(text: str, question: str) -> Taken | None:
    """The one that is announced, else one alone on the first line, else the last sentence's."""
    text, question = tidied(text).casefold().strip(), tidied(question).casefold()
    for announced in reversed(list(_ANNOUNCED.finditer(text))[-10:]):
        rest = text[announced.end() :].lstrip(": \n*_")
        sentence = _SENTENCE_END.split(rest, maxsplit=1)[0]
        if stated := _stated(regex.split("[=≈]|等于", _without_asides(sentence))[-1]):
            if any(regex.search(r"(\bor|或者?)\s*$", found.before) for found in stated[1:2]):
                return Taken(f"{stated[0].written} / {stated[1].written}", None)
            return _taken(stated[0], sentence)
    first_line = text.partition("\n")[0].rstrip(" .!")
    if _NUMBER.fullmatch(first_line) and (stated := _stated(first_line)):
        return _taken(stated[0], first_line)
    return _last_result(text, question)


def _last_result(text: str, question: str) -> Taken | None:
    given = {found.number for found in _find(question) if found.number}
    sentences = [(part, _find(_without_asides(part))) for part in _SENTENCE_END.split(text)]
    every = [one for _, found in sentences for one in found]
    # Numbers in words count where the only digits are the question's own.
    wanted = [one for one in every if not one.in_words and one.number not in given]
    years = [one for one in wanted if regex.fullmatch(r"[12]\d{3}", one.written)]
    if years and _ASKS_A_YEAR.search(question):  # "In 1969, with a crew of 3."
        return _taken(years[-1], text)
    kept = [(part, [f for f in found if not (wanted and f.in_words)]) for part, found in sentences]
    if not (filled := [pair for pair in kept if pair[1]]):
        return None
    sentence, last = filled[-1]
    if sums := [place for place, one in enumerate(last) if one.before.rstrip(" $").endswith("=")]:
        # In "30 × 10 = 300 lemons in 10 years", nothing new comes after the sum.
        result, *later = last[sums[-1] :]
        used = given | {one.number for one in last[: sums[-1]]}
        new = [f for f in later if f.number not in (given if _is_result(f) else used)]
        return _taken([result, *new][-1], sentence)
    # In "There are 60 minutes in 1 hour", the 1 only repeats the question.
    results = [one for one in last if one.number not in given or _is_result(one)]
    return _taken(_preferring_digits(results or last)[-1], sentence)


def _is_result(found: _Found) -> bool:
    return bool(_RESULT_FOLLOWS.search(found.before))


def _taken(found: _Found, sentence: str) -> Taken:
    return Taken(found.written if found.number else sentence, found.number)


def is_near(found: Number, expected: Number, tolerance: Number) -> bool:
    """A tolerance in percent is a share of what is expected. 50% is both 50 and 0.5."""
    allowed = tolerance.value * (abs(expected.value) / 100 if tolerance.percent else 1)
    readings = (found.value, found.value * Fraction(100) ** (expected.percent - found.percent))
    return any(abs(reading - expected.value) <= allowed for reading in readings)


def _stated(text: str) -> list[_Found]:
    return _preferring_digits(_find(text))


def _preferring_digits(found: list[_Found]) -> list[_Found]:
    return [one for one in found if not one.in_words] or found


def _without_asides(sentence: str) -> str:
    shorter = _ASIDE.sub(" ", sentence)
    return shorter if regex.search(r"\d", shorter) else sentence


def _find(text: str) -> list[_Found]:
    found = []
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - 12) : match.start()]
        in_formula = _FORMULA_BEFORE.search(before) or _FORMULA_AFTER.match(text, match.end())
        if number := _number(match):
            found.append(
                _Found(None if in_formula else number, match[0], before, bool(match["words"]))
            )
    return found


def _number(match: regex.Match[str]) -> Number | None:
    if len(match[0]) > MAX_LENGTH or regex.search(r"e[-+]?\d{4}", match[0]):
        return None  # Working it out could take all the memory.
    try:
        if match["words"]:
            value = _spelled(match["words"])
        else:
            value = Fraction(match["digits"].replace(",", "")) / int(match["under"] or 1)
            value = (value + int(match["whole"] or 0)) * Fraction(10) ** int(match["power"] or 0)
    except (ZeroDivisionError, ValueError):
        return None
    for scale in match.captures("scale"):
        value *= _spelled(scale)
    return Number(-value if match["minus"] else value, bool(match["percent"]))


def _spelled(words: str) -> Fraction:
    if "分之" in words:
        under, over = words.split("分之")
        return _spelled(over) / _spelled(under)
    if "点" in words:
        whole, decimals = words.split("点")
        return _spelled(whole) + _spelled(decimals) / Fraction(10) ** len(decimals)
    if all(character in DIGITS for character in words):  # Digit by digit, as years are.
        return Fraction("".join(str(_VALUES[character]) for character in words))
    if regex.search(f"[百千万][{DIGITS}]$", words):  # 一百五 is 150.
        words += {"百": "十", "千": "百", "万": "千"}[words[-2]]
    parts: list[int] = []
    for word in regex.findall(r"[a-z]+|\p{Han}", words):
        if scale := _SCALES.get(word):  # It multiplies the smaller parts just before it.
            smaller = 0
            while parts and parts[-1] < scale:
                smaller += parts.pop()
            parts.append((smaller or 1) * scale)
        else:
            parts.append(_VALUES.get(word, 0))
    return Fraction(sum(parts))
