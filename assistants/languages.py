"""Which language a sheet's texts are in."""

from collections.abc import Sequence

import regex

_TEXTS_READ = 500
_CHARACTERS_READ = 500  # Of each text.
_CHINESE_CHARACTER = regex.compile(r"\p{Han}")
_JAPANESE_OR_KOREAN = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")


def chinese_share(texts: Sequence[str]) -> float:
    """Returns the share that is Chinese. Japanese and Korean texts have Chinese characters too."""
    return share_with(_CHINESE_CHARACTER, texts) - share_with(_JAPANESE_OR_KOREAN, texts)


def share_with(pattern: regex.Pattern[str], texts: Sequence[str]) -> float:
    """Returns the share of the texts in which the pattern is found, from a sample of them."""
    sample = [text[:_CHARACTERS_READ] for text in texts[:: len(texts) // _TEXTS_READ + 1]]
    return sum(bool(pattern.search(text)) for text in sample) / max(1, len(sample))
