"""Texts compared as a reader would: by whole words and numbers, whatever their case or width.

In the patterns that read replies, a repeat is possessive (`++`, `*+`) or bounded. Small models say
one fragment over and over, and backtracking through such a reply could take hours.
"""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

CHINESE_DIGITS = "零〇一二两三四五六七八九"
_CHINESE_INTEGER = (
    f"(?>(?:[{CHINESE_DIGITS}]?[十百千万亿]++零?){{1,20}}[{CHINESE_DIGITS}]?"  # 一百二十一
    f"|[{CHINESE_DIGITS}]{{3,}}"  # Digit by digit, as in 一九六九.
    f"|[{CHINESE_DIGITS}])"
)
# Such as 十四, 负四, 四分之一, 三点一四 or 三点五万.
CHINESE_NUMBER = (
    f"负?(?:{_CHINESE_INTEGER}分之)?{_CHINESE_INTEGER}"
    f"(?:点[{CHINESE_DIGITS}]+(?:[百千]?[万亿]{{1,2}}|千(?![克米瓦]))?)?"
)
# A letter of a script that puts spaces between its words. It needs the flag `regex.V1`.
LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
# The sign in -4, and not the dash in 3-4.
MINUS = rf"(?<![{LETTER}\d)\]%-])-"
# Such as 1400, 1,400.50, .5 or 1.4e3.
UNSIGNED_NUMBER = (
    r"(?:(?:\d{1,3}(?:,\d{3}){1,20}+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d+)?"
)
# What is between a pair of braces, with further pairs in it up to three deep.
INSIDE_BRACES = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"
# What a model writes just before its answer, in a text that has been tidied.
ANSWER_ANNOUNCEMENT = (
    # A box (see `tidied`), <answer> or <final_answer>.
    r"(?i:⟦|<(?:final[_ ]?)?answer>"
    # "answer is" or "Answer:", but not "the wrong answer is".
    r"|(?=ans)(?<!\b(?:wrong|incorrect|not|n't) |[a-z])answers?[*_\"'\]]{0,3}"
    r"(?: (?:is|are|would be|should be|must be)\b| {0,3}[:=])"
    # A heading on a line of its own, such as "### Final Answer".
    r"|(?m:^)[#*_ \[]{0,8}(?:(?:final|correct|the) ){0,2}answer[*_ \]]{0,8}(?=\n)"
    # 答案是, 【答案】, 最终结果为 or 答:, but not 错误的答案是.
    r"|(?=[答最])(?<!错误的?)(?:答案|最终结果)"
    r"(?:[*_\"\]】]{1,3}|(?:应该?)?[是为]| ?:|(?= ?\n))|答:)"
)

# The smallest piece that can match. As 4:30 is one token, it does not contain 4.
_TOKEN = regex.compile(
    # A number with all that belongs to it: -$4, 4:30, 3/4, 2^10, 1 1/2 or 4万.
    rf"(?P<number>(?:{MINUS}\p{{Sc}}?)?{UNSIGNED_NUMBER}(?:[.:/^]\d+| +\d/\d(?!\d))*[万亿]*)"
    rf"|{CHINESE_NUMBER}"
    # "twenty-four" or "twenty four".
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ]"
    r"(?:one|two|three|four|five|six|seven|eight|nine)\b"
    # A word, which may be like "h2o", "can't", "c++" or "c#".
    rf"|{LETTER}[{LETTER}\d]*(?:'t\b|(?:\+\+|#)(?!{LETTER}))?"
    # Any other character by itself, such as a Chinese one.
    r"|\S",
    regex.V1,
)
# Percent signs count as punctuation in Unicode, but 4% is not 4.
_PUNCTUATION = regex.compile(r"[\p{P}--[%‰]]|~", regex.V1)
_FINAL_ZEROS = regex.compile(r"^([^.]*+)(?:\.0++|(\.\d*[1-9])0++)$")  # As in 4.00 and 1.50.
_LEADING_POINT = regex.compile(r"^(-?)\.")  # As in .5 or -.5.
# The underscores that join "card" to more of a name in card_arrival or lost_card.
_JOINED_BEFORE = regex.compile(r"(?<=[a-z\d]_)[a-z\d]")
_JOINED_AFTER = regex.compile(r"(?<=[a-z\d])_[a-z\d]")

_TO_ASCII_PUNCTUATION = str.maketrans("−–‐‑⁄。、‘’“”「」『』", '----/.,\'\'""""""')
# Each is a pattern and its replacement, and they are applied in this order.
_BEFORE_NORMALISING = (
    # Normalising alone would make 42 of 4², 11/2 of 1½, and one number of 100，200.
    (r"[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0>"),
    (r"[¼-¾⅐-⅞①-⑳]", r" \g<0> "),
    (r"(?<![０-９])[，：]", r"\g<0> "),
    # Invisible characters go.
    (r"[\p{Cf}\ufe0f]", ""),
    # Eight combining marks in a row are enough, as normalising sorts them in quadratic time.
    (r"([\p{M}ﾞﾟ]{8})[\p{M}ﾞﾟ]+", r"\1"),
)
_REMOVING_MARKUP = (
    # 72\,000 and 72{,}000 become 72,000.
    (r"(?<=\d)(?:,?(?:\\[!,;: ]|[\u2009\u202f]) ?|\{,\})(?=\d{3}(?!\d))", ","),
    # LaTeX's commands for spacing and size become a space.
    (r"\\[!,;: ]|\\(?:left|right|displaystyle)\b", " "),
    # 90^{\circ} becomes 90°.
    (r"\^\{?\\circ\}?", "°"),
    # In two steps, 1\frac{1}{2} and 1\frac12 become 1 1/2.
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac *+(?|\{(-?\d++)\}|(\d)) *+(?|\{(\d++)\}|(\d))", r"\1/\2"),
    # "= - 1/2" becomes "= -1/2".
    (r"(?<=[{$=(] ?)- (?=\d++/\d)", "-"),
    # \text{B} becomes B.
    (r"\\(?:text|textbf|textit|mbox|mathrm|mathbf)\{([^{}]*+)\}", r" \1"),
    # \boxed{18} becomes ⟦18⟧.
    (rf"\\(?:boxed|fbox) *+\{{({INSIDE_BRACES})\}}", r"⟦\1⟧"),
    (r"\{,\}", ","),
    # These go: the backslash in \%, \$ and \_, the brackets \( and \[, bold (not 2**3) and `.
    (r"\\(?=[%$_])|\\[()\[\]]|(?<!\d)\*\*|\*\*(?!\d)|`", ""),
    # A text that is only $4$ becomes 4.
    (r"^\s*+\$++([^$]++)\$++(?=\W*$)", r"\1"),
)
_REWRITES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (*_BEFORE_NORMALISING, *_REMOVING_MARKUP)
]


Place = tuple[int, int]  # Where something starts and ends in a text from `folded`.


class Token(NamedTuple):
    """A word, a number or a single other character, and its place in a text from `folded`."""

    text: str
    start: int
    end: int


@lru_cache(maxsize=64)
def tidied(text: str) -> str:
    """Returns the text without LaTeX, Markdown or full-width characters. Its case is kept.

    What LaTeX puts in a box is left between ⟦ and ⟧, as that marks a model's final answer.
    """
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFKC", text).translate(_TO_ASCII_PUNCTUATION)


def folded(text: str) -> str:
    """Returns the text tidied and in lower case."""
    return tidied(text).casefold()


def shortened(text: str, most: int = 60) -> str:
    """Returns the text on one line, cut off with an ellipsis after `most` characters."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else f"{line[:most]}…"


def contains(text: str, expected: str) -> bool:
    """Returns whether the text has the expected words and numbers, whole and in a row."""
    return bool(places_of(expected, text))


def places_of(expected: str, text: str) -> list[Place]:
    """Returns each place where the text has the expected words and numbers, whole and in a row."""
    wanted, tokens = _trimmed_tokens(expected), tokens_in(text)
    sought, searched = f" {' '.join(wanted)} ", f" {' '.join(token.text for token in tokens)} "
    places = []
    index = counted_to = 0  # A token's index is the number of spaces before the one that opens it.
    position = searched.find(sought)
    while position >= 0:
        index += searched.count(" ", counted_to, position)
        places.append((tokens[index].start, tokens[index + len(wanted) - 1].end))
        counted_to, position = position, searched.find(sought, position + len(sought) - 1)
    whole = folded(text)
    return [place for place in places if not is_part_of_a_name(whole, place)]


def is_part_of_a_name(text: str, place: Place) -> bool:
    """Returns whether an underscore joins this place in a text from `folded` to more of a name."""
    start, end = place
    return bool(_JOINED_BEFORE.match(text, start) or _JOINED_AFTER.match(text, end))


def equals(text: str, expected: str) -> bool:
    """Returns whether two texts are the same, apart from case, markup and outer punctuation."""
    return _trimmed_tokens(text) == _trimmed_tokens(expected)


def standard_spelling(text: str) -> str:
    """Spells a label or a field's value for comparing: `Order_status.` is "order status"."""
    if text.strip("_"):
        text = text.replace("\\_", " ").replace("_", " ")
    return " ".join(_trimmed_tokens(text))


@lru_cache(maxsize=64)
def tokens_in(text: str) -> list[Token]:
    """Splits a text into tokens in lower case. There is always at least one."""
    tokens = []
    for match in _TOKEN.finditer(folded(text)):
        token = _standard_number(match[0]) if match["number"] else match[0]
        tokens.append(Token(token.replace(" ", "-"), *match.span()))  # Spaces go between tokens.
    return tokens or [Token(text.strip().replace(" ", "-"), 0, 0)]


def _standard_number(written: str) -> str:
    """Writes 1,400.00 as 1400 and .50 as 0.5. Leading zeros stay, as 007 is not 7."""
    plain = _LEADING_POINT.sub(r"\g<1>0.", written.replace(",", ""))
    return _FINAL_ZEROS.sub(r"\1\2", plain)


def _trimmed_tokens(text: str) -> list[str]:
    """Returns the tokens without the punctuation at both ends, unless there is nothing else."""
    tokens = [token.text for token in tokens_in(text)]
    kept = [index for index, token in enumerate(tokens) if not _PUNCTUATION.fullmatch(token)]
    return tokens[kept[0] : kept[-1] + 1] if kept else tokens
