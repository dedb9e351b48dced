"""Texts compared as a reader would: by whole words and numbers, whatever their case or width."""

import unicodedata

import regex

DIGITS = "零〇一二两三四五六七八九"
_WHOLE = f"(?:(?:[{DIGITS}]?[十百千万亿]+零?)+[{DIGITS}]?|[{DIGITS}]{{3,}}|[{DIGITS}])"
CHINESE_NUMBER = f"负?(?:{_WHOLE}分之)?{_WHOLE}(?:点[{DIGITS}]+)?"
# Of a script that puts spaces between its words.
LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
MINUS = rf"(?<![{LETTER}\d)\]%-])-"  # Not the dash in 3-4.
UNSIGNED = r"(?:(?:\d{1,3}(?:,\d{3})++(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d+)?"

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
_REWRITES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        # Folding the width would make 42 of 4², 11/2 of 1½, and one number of 100，200.
        (r"[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0>"),
        (r"[¼-¾⅐-⅞①-⑳]", r" \g<0> "),
        (r"(?<![０-９])[，：]", r"\g<0> "),
        (r"[\p{Cf}\ufe0f]", ""),
        # Models dress their answers in LaTeX and Markdown.
        (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r" \1/\2"),
        (r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}", r" \1"),
        (r"\\boxed\{([^{}]*)\}", r"⟦\1⟧"),
        (r"\{,\}", ","),
        (r"\\(?=[%$])|\\[()\[\]]|(?<!\d)\*\*|\*\*(?!\d)|`", ""),
        (r"^\s*+\$++([^$]++)\$++(?=\W*$)", r"\1"),
    )
]
_PUNCTUATION = regex.compile(r"[\p{P}--[%‰]]|~", regex.V1)


def tidied(text: str) -> str:
    """In one width and without markup, but with its case."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFKC", text).translate(_ALIKE)


def contains(text: str, expected: str) -> bool:
    wanted = " ".join(_bare(expected))
    # 是 is no more in 不是 than "correct" is in "incorrect".
    return f" {wanted} " in f" {' '.join(_tokens(text))} ".replace(f" 不 {wanted} ", " 不 ")


def equals(text: str, expected: str) -> bool:
    return _bare(text) == _bare(expected)


def _tokens(text: str) -> list[str]:
    found = _TOKEN.finditer(tidied(text).casefold())
    tokens = [_plain_number(token[0]) if token["number"] else token[0] for token in found]
    return [token.replace(" ", "-") for token in tokens] or [text.strip()]


def _plain_number(written: str) -> str:
    """1,400.00 is 1400, while 007 is not 7."""
    return regex.sub(r"^(-?)\.", r"\g<1>0.", regex.sub(r",|(?<=^[^.]+)\.0+$", "", written))


def _bare(text: str) -> list[str]:
    """Without the punctuation round it, unless it is nothing else."""
    tokens = _tokens(text)
    kept = [place for place, token in enumerate(tokens) if not _PUNCTUATION.fullmatch(token)]
    return tokens[kept[0] : kept[-1] + 1] if kept else tokens
