"""Texts compared as a reader would: by whole words and numbers, whatever their case or width."""

import unicodedata
from functools import lru_cache

import regex

DIGITS = "零〇一二两三四五六七八九"
# Repeats are possessive or bounded throughout, as small models say one fragment over and over.
_WHOLE = f"(?>(?:[{DIGITS}]?[十百千万亿]++零?){{1,20}}[{DIGITS}]?|[{DIGITS}]{{3,}}|[{DIGITS}])"
CHINESE_NUMBER = f"负?(?:{_WHOLE}分之)?{_WHOLE}(?:点[{DIGITS}]+)?"
# Of a script that puts spaces between its words.
LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
MINUS = rf"(?<![{LETTER}\d)\]%-])-"  # Not the dash in 3-4.
UNSIGNED = r"(?:(?:\d{1,3}(?:,\d{3}){1,20}+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d+)?"

_TOKEN = regex.compile(
    rf"""
      (?P<number>(?:{MINUS}\p{{Sc}}?)?{UNSIGNED}(?:[.:/^]\d+|\ +\d/\d(?!\d))*[万亿]*)
    | {CHINESE_NUMBER}
    | (?:twen|thir|for|fif|six|seven|eigh|nine)ty[-\ ](?:one|two|three|four|five|six|seven|eight|nine)\b
    | {LETTER}[{LETTER}\d]*(?:'t\b|(?:\+\+|\#)(?!{LETTER}))?
    | \S
    """,  # noqa: E501
    regex.VERBOSE | regex.V1,
)
_ALIKE = str.maketrans("−–‐‑⁄。、‘’“”「」『』", '----/.,\'\'""""""')
BRACED = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"  # Three deep.
_REWRITES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        # Folding the width would make 42 of 4², 11/2 of 1½, and one number of 100，200.
        (r"[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0>"),
        (r"[¼-¾⅐-⅞①-⑳]", r" \g<0> "),
        (r"(?<![０-９])[，：]", r"\g<0> "),
        (r"[\p{Cf}\ufe0f]", ""),
        (r"([\p{M}ﾞﾟ]{8})[\p{M}ﾞﾟ]+", r"\1"),  # Normalising sorts them, in quadratic time.
        # Models dress their answers in LaTeX and Markdown.
        (r"(?<=\d)(?:,?(?:\\[!,;: ]|[\u2009\u202f]) ?|\{,\})(?=\d{3}(?!\d))", ","),
        (r"\\[!,;: ]|\\(?:left|right|displaystyle)\b", " "),
        (r"\^\{?\\circ\}?", "°"),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac *+(?|\{(-?\d++)\}|(\d)) *+(?|\{(\d++)\}|(\d))", r"\1/\2"),
        (r"(?<=[{$=(] ?)- (?=\d++/\d)", "-"),
        (r"\\(?:text|textbf|textit|mbox|mathrm|mathbf)\{([^{}]*+)\}", r" \1"),
        (rf"\\(?:boxed|fbox) *+\{{({BRACED})\}}", r"⟦\1⟧"),
        (r"\{,\}", ","),
        (r"\\(?=[%$])|\\[()\[\]]|(?<!\d)\*\*|\*\*(?!\d)|`", ""),
        (r"^\s*+\$++([^$]++)\$++(?=\W*$)", r"\1"),
    )
]
# What a model writes just before its answer, in a text that has been tidied.
ANNOUNCES = (
    r"(?i:⟦|<(?:final[_ ]?)?answer>"
    r"|(?=ans)(?<!\b(?:wrong|incorrect|not|n't) |[a-z])answers?[*_\"'\]]{0,3}"
    r"(?: (?:is|are|would be|should be|must be)\b| {0,3}[:=])"
    r"|(?m:^)[#*_ \[]{0,8}(?:(?:final|correct|the) ){0,2}answer[*_ \]]{0,8}(?=\n)"
    r"|(?=[答最])(?<!错误的?)(?:答案|最终结果)"
    r"(?:[*_\"\]】]{1,3}|(?:应该?)?[是为]| ?:|(?= ?\n))|答:)"
)
_PUNCTUATION = regex.compile(r"[\p{P}--[%‰]]|~", regex.V1)


@lru_cache(maxsize=64)
def tidied(text: str) -> str:
    """In one width and without markup, but with its case."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFKC", text).translate(_ALIKE)


def shortened(text: str, most: int = 60) -> str:
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else f"{line[:most]}…"


def contains(text: str, expected: str) -> bool:
    wanted = " ".join(_bare(expected))
    # 是 is no more in 不是 than "correct" is in "incorrect".
    return f" {wanted} " in f" {' '.join(_tokens(text))} ".replace(f" 不 {wanted} ", " 不 ")


def spelt(text: str, whole: bool = False) -> str:
    """Its words with one space between them. `order_status` is "order status"."""
    text = text.replace("_", " ") if text.strip("_") else text
    return " ".join(_tokens(text) if whole else _bare(text))


def equals(text: str, expected: str) -> bool:
    return _bare(text) == _bare(expected)


@lru_cache(maxsize=64)
def _tokens(text: str) -> list[str]:
    found = _TOKEN.finditer(tidied(text).casefold())
    tokens = [_plain_number(token[0]) if token["number"] else token[0] for token in found]
    return [token.replace(" ", "-") for token in tokens] or [text.strip()]


def _plain_number(written: str) -> str:
    """1,400.00 is 1400, while 007 is not 7."""
    plain = written.replace(",", "")
    return regex.sub(r"^(-?)\.", r"\g<1>0.", regex.sub(r"^([^.]++)\.0+$", r"\1", plain))


def _bare(text: str) -> list[str]:
    """Without the punctuation round it, unless it is nothing else."""
    tokens = _tokens(text)
    kept = [place for place, token in enumerate(tokens) if not _PUNCTUATION.fullmatch(token)]
    return tokens[kept[0] : kept[-1] + 1] if kept else tokens
