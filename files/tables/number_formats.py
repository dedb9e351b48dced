"""Excel's number formats, such as "$"#,##0.00, applied to numbers.

openpyxl applies none. Of the libraries that do, ssf fails with today's Babel, and xlfmt reads
[$-409] as a dollar sign and garbles 0!.0,"万元". It also drops a red number's minus.
"""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Text in quotes, an escaped character, padding, a [bracket], a word or a single character.
_TOKEN = re.compile(
    r'"[^"]*"|[\\!_*].|\[[^\]]*\]|General|G/通用格式|AM/PM|A/P|E[-+]|.', re.I | re.S
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
}
_DATE_CODE = re.compile(r"[ymdhse]|\[(h+|m+|s+)\]")
_DIGITS = ("0", "#", "?")  # A 0 is always shown, and the others only where they are needed.
# Commas, each of which stands for a thousand, or a fraction's fixed denominator.
_AFTER_DIGITS = re.compile(r"[,.]+|/\d+")
_GENERAL = "General"
_EXACT = Context(prec=700)  # Enough for the largest number that a cell can hold.
_MAX_FORMAT = 255  # Characters, as in Excel.


class _Token(NamedTuple):
    code: str  # Such as "0" or ",". It is empty for text.
    text: str  # What is shown where the code has no other effect.


class _Section(NamedTuple):
    """One of a format's parts, which are for positive numbers, negative ones and zero."""

    tokens: tuple[_Token, ...]
    condition: tuple[str, Decimal] | None

    @property
    def has_digits(self) -> bool:
        return any(token.code in (*_DIGITS, _GENERAL) for token in self.tokens)


@lru_cache(maxsize=256)
def date_codes(number_format: str) -> str:
    """Returns the codes of a date's or a time's format, such as "yyyymd", and "" for any other."""
    tokens = [token.lower() for token in _TOKEN.findall(number_format[:_MAX_FORMAT])]
    if ";" in tokens:
        tokens = tokens[: tokens.index(";")]
    if "aaa" in "".join(token for token in tokens if len(token) == 1):  # A weekday in Chinese.
        tokens.append("d")
    has_seconds = "s" in tokens or "[s]" in tokens or "[ss]" in tokens
    if "#" in tokens or ("0" in tokens and not has_seconds):
        return ""
    return "".join(token for token in tokens if token == "0" or _DATE_CODE.fullmatch(token))


def formatted_number(value: float, number_format: str) -> str:
    """Writes a number with its format's digits, currency and units.

    A negative number always gets a minus, also where the format shows it in red or in brackets,
    and a zero that is shown as a dash or not at all is written in digits.
    """
    # Excel shows 15 digits, so 0.1 + 0.2 is 0.3.
    number = Decimal(f"{value:.15g}") if value % 1 else Decimal(str(value)).to_integral_value()
    sections = _sections(number_format[:_MAX_FORMAT])
    section = _section_for(number, sections)
    shows_no_zero = number == 0 and all(token.code != "0" for token in section.tokens)
    if not section.has_digits or (shows_no_zero and section is not sections[0]):
        words = "".join(token.text for token in section.tokens).strip()
        if not section.has_digits and any(map(str.isalnum, words)):  # As in "Yes";;"No".
            return words
        section = sections[0]
    if not section.has_digits:
        return f"{number:f}"
    text = " ".join(_filled(abs(number), list(section.tokens)).split())
    if number >= 0:
        return text
    if section is not sections[0]:  # Its own brackets or minus would double the minus below.
        text = re.sub(r"^([^\d(（]*)[(（](.*)[)）]", r"\1\2", text)
        text = re.sub(r"^(\D*?)[-−] ?|-$", r"\1", text).strip()
    return f"-{text}"


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[_Section]:
    sections = []
    tokens: list[_Token] = []
    condition = None
    for token in [*_TOKEN.findall(number_format), ";"]:
        if token == ";":
            sections.append(_Section(tuple(tokens), condition))
            tokens, condition = [], None
        elif found := _CONDITION.fullmatch(token):
            condition = found[1], Decimal(found[2])
        else:
            tokens.append(_token(token))
    return sections


def _token(token: str) -> _Token:
    if token.lower() in ("general", "g/通用格式", "@"):
        return _Token(_GENERAL, "")
    if len(token) == 1 or token.upper() in ("E+", "E-"):
        return _Token(token.upper(), token)
    if token.startswith("[$"):  # A currency and a country, as in [$€-407].
        return _Token("", token[2:-1].partition("-")[0])
    if token[0] in "[_*":  # A colour, or padding.
        return _Token("", "")
    return _Token("", token[1:-1] if token[0] == '"' else token[1])


def _section_for(number: Decimal, sections: list[_Section]) -> _Section:
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition:
                return section
            comparison, bound = section.condition
            if _COMPARISONS[comparison](number, bound):
                return section
        return _sections(_GENERAL)[0]
    place = 1 if number < 0 else 2 if number == 0 else 0
    is_for_text = place < len(sections) and _Token(_GENERAL, "") in sections[place].tokens
    return sections[place] if place < len(sections) and not is_for_text else sections[0]


def _filled(size: Decimal, tokens: list[_Token]) -> str:
    """Puts a number that is not negative into a section's places for digits."""
    codes = [token.code for token in tokens]
    if _GENERAL in codes:
        return "".join(f"{size:f}" if code == _GENERAL else text for code, text in tokens)
    places = [place for place, code in enumerate(codes) if code in _DIGITS]
    start, end = places[0], places[-1] + 1
    if codes[start - 1 : start] == ["."]:
        start -= 1
    size *= 100 ** codes.count("%")
    tail = _AFTER_DIGITS.match("".join(code[:1] or " " for code in codes[end:]))
    if tail:
        size /= 1000 ** tail[0].count(",")
        end += tail.end()
    pattern = "".join(codes[start:end])
    if "E+" in pattern or "E-" in pattern:
        digits = _scientific(size, pattern)
    elif "/" in pattern:
        digits = _fraction(size, pattern)
    else:
        digits = _decimal(size, tokens[start:end])
    before, after = (
        "".join(token.text for token in part) for part in (tokens[:start], tokens[end:])
    )
    return before + digits + after


def _decimal(size: Decimal, tokens: list[_Token]) -> str:
    codes = [token.code for token in tokens]
    point = codes.index(".") if "." in codes else len(codes)
    decimal_places = [code for code in codes[point:] if code in _DIGITS]
    rounded = size.quantize(Decimal(10) ** -len(decimal_places), ROUND_HALF_UP, _EXACT)
    whole, _, decimals = f"{rounded:f}".partition(".")
    always = "".join(decimal_places).rfind("0") + 1
    decimals = decimals[:always] + decimals[always:].rstrip("0")
    text = _whole_part(whole, tokens[:point])
    return f"{text}.{decimals}" if decimals else text


def _whole_part(digits: str, tokens: list[_Token]) -> str:
    """Fills the places from the right, round any text between them, as in 000-0000."""
    codes = "".join(token.code for token in tokens)
    places_from_first_zero = re.sub(r"^[^0]*|[^0#?]", "", codes)
    digits = digits.zfill(len(places_from_first_zero))
    if re.search(r"[0#?],+[0#?]", codes):  # A comma between places groups the thousands.
        return re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits)
    text = ""
    for code, literal in reversed(tokens):
        if code in _DIGITS:
            digits, text = digits[:-1], digits[-1:] + text
        elif code != ",":
            text = literal + text
    return digits + text


def _scientific(size: Decimal, pattern: str) -> str:
    mantissa, _, exponent_places = pattern.partition("E")
    whole_places, _, decimal_places = mantissa.partition(".")
    rounded = Context(len(decimal_places) + len(whole_places) or 1, ROUND_HALF_UP).plus(size)
    exponent = rounded.adjusted() if size else 0
    exponent -= exponent % max(len(whole_places), 1)  # ##0.0E+0 goes by thousands.
    digits = size.scaleb(-exponent).quantize(
        Decimal(10) ** -len(decimal_places), ROUND_HALF_UP, _EXACT
    )
    return f"{digits:f}E{exponent:+0{len(exponent_places)}}"


def _fraction(size: Decimal, pattern: str) -> str:
    """Writes 1.5 as 1 1/2 for # ?/?, as 3/2 for ?/?, and as 1 4/8 for # ?/8."""
    above, _, below = pattern.partition("/")
    if below.isdecimal() and int(below):
        denominator = int(below)
        numerator = int((size * denominator).to_integral_value(ROUND_HALF_UP))
    else:
        nearest = Fraction(size).limit_denominator(max(10 ** len(below) - 1, 1))
        numerator, denominator = nearest.as_integer_ratio()
    whole, rest = divmod(numerator, denominator)
    if not rest:
        return str(whole)
    has_whole_part = whole and (" " in above or "#?" in above)
    return f"{whole} {rest}/{denominator}" if has_whole_part else f"{numerator}/{denominator}"
