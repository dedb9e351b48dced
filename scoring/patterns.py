"""Users' regular expressions, which may take neither all the time nor all the memory."""

from functools import lru_cache

import regex

from common.errors import UserError
from common.i18n import msg

TIME_LIMIT_S = 1.0
MAX_LENGTH = 2000
MAX_REPEATS = 10_000

_FULL_WIDTH_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
# A full-width character, escaped or not. Any other escape is matched only to step over it.
_FULL_WIDTH_OR_ESCAPE = regex.compile(r"\\?([！-～\u3000])|\\.")
# The signs in -4, .4, 4% and C# belong to the answer. (?r) searches from the end.
_LEADING_PUNCTUATION = regex.compile(r"^(?:(?![-.]\d)[\p{P}\s`])+")
_TRAILING_PUNCTUATION = regex.compile(r"(?r)(?:(?![%#])[\p{P}\s`])+\Z")
# The least count in {3} or {3,9}, with the bracket before it if it repeats a group.
_COUNTED_REPEAT = regex.compile(r"(\)?)\{(\d+)[,}]")


class TooSlow(UserError):
    """A user's pattern or schema ran past the time limit."""

    def __init__(self) -> None:
        super().__init__(
            msg(
                "The check took more than {seconds:g} s on this answer. "
                "Simplify its pattern or schema.",
                seconds=TIME_LIMIT_S,
            )
        )


@lru_cache(maxsize=128)
def compiled(pattern: str, flags: int = 0) -> regex.Pattern[str]:
    """Compiles a user's pattern, and raises a `UserError` if it is too large or not valid."""
    if len(pattern) > MAX_LENGTH or _most_copies(pattern) > MAX_REPEATS:
        raise UserError(
            "The regular expression is too large. Keep it to {length:,} characters "
            "and {repeats:,} repeats.",
            length=MAX_LENGTH,
            repeats=MAX_REPEATS,
        )
    try:
        return regex.compile(pattern, flags, cache_pattern=False)
    except Exception as error:  # Besides its own error, it raises several of Python's.
        raise UserError(
            "The regular expression is not valid ({detail}). Correct it.", detail=error
        ) from error


def compiled_leniently(pattern: str) -> regex.Pattern[str]:
    """Compiles a user's pattern to ignore case, and with ASCII for its full-width characters.

    Those are escaped, so a full-width bracket stays a bracket and opens no group.
    """

    def as_ascii(match: regex.Match[str]) -> str:
        return regex.escape(match[1].translate(_FULL_WIDTH_TO_ASCII)) if match[1] else match[0]

    return compiled(_FULL_WIDTH_OR_ESCAPE.sub(as_ascii, pattern), regex.IGNORECASE)


def search(pattern: regex.Pattern[str], text: str) -> bool:
    """Returns whether the pattern is found in the text, or raises `TooSlow`."""
    try:
        return bool(pattern.search(text, timeout=TIME_LIMIT_S, concurrent=True))
    except (TimeoutError, MemoryError) as error:
        raise TooSlow from error


def matches(reply: str, pattern: str) -> bool:
    """Returns whether a user's pattern is found in a reply, whatever its case or width.

    So that `^yes$` accepts "Yes.", the reply is also tried without the punctuation round it.
    """
    lenient = compiled_leniently(pattern)
    reply = reply.translate(_FULL_WIDTH_TO_ASCII).strip()
    if search(lenient, reply):
        return True
    trimmed = _TRAILING_PUNCTUATION.sub("", _LEADING_PUNCTUATION.sub("", reply), count=1)
    return trimmed != reply and search(lenient, trimmed)


def _most_copies(pattern: str) -> int:
    """Returns an upper bound on how often compiling would copy any part of the pattern.

    Compiling writes out counted repeats, and has no time limit.
    """
    # In a verbose pattern, spaces or a comment may stand between a group and its count.
    may_have_comments = "#" in pattern
    group_copies = character_copies = 1
    for closing_bracket, count in _COUNTED_REPEAT.findall(regex.sub(r"\s", "", pattern)):
        if closing_bracket or may_have_comments:
            group_copies *= max(1, int(count))  # Groups may be inside each other.
        if not closing_bracket:
            character_copies = max(character_copies, int(count))
    return group_copies * character_copies
