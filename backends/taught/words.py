"""The words of a text, as the units of which a copied value is made."""

import unicodedata

import regex

Span = tuple[int, int]  # Its start, and the position after its end.

# In these scripts no space shows where a word ends, so each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?V1)(?:[\p{{L}}--[{_UNSPACED}]]\p{{M}}*)+|\d+|\S\p{{M}}*")


def word_spans(text: str) -> list[Span]:
    """Returns where each run of letters, run of digits and other character is."""
    return [match.span() for match in _WORD.finditer(text)]


def plain_words(text: str) -> list[str]:
    """Returns the words in lower case, and with full-width characters made plain."""
    return [unicodedata.normalize("NFKC", word).casefold() for word in _WORD.findall(text)]
