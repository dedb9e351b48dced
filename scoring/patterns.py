"""Users' regular expressions, which may take neither all the time nor all the memory."""

from functools import lru_cache
from math import prod

import regex

from common.errors import UserError
from common.i18n import msg

TIME_LIMIT_S = 1.0
MAX_LENGTH = 2000
MAX_REPEATS = 10_000

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}


class TooSlow(UserError):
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
    if len(pattern) > MAX_LENGTH or _repeats(pattern) > MAX_REPEATS:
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


def search(pattern: regex.Pattern[str], text: str) -> bool:
    try:
        return bool(pattern.search(text, timeout=TIME_LIMIT_S, concurrent=True))
    except (TimeoutError, MemoryError) as error:
        raise TooSlow from error


def lenient(pattern: str) -> regex.Pattern[str]:
    """Blind to case and width. A full-width bracket stays a bracket, and opens no group."""

    def narrow(found: regex.Match[str]) -> str:
        return regex.escape(found[1].translate(_NARROW)) if found[1] else found[0]

    return compiled(regex.sub(r"\\?([！-～\u3000])|\\.", narrow, pattern), regex.IGNORECASE)


def matches(text: str, pattern: str) -> bool:
    """So that `^yes$` accepts "Yes.", it is also tried without the punctuation round it."""
    text = text.translate(_NARROW).strip()
    bare = regex.sub(r"^(?:(?![-.]\d)[\p{P}\s`])+", "", text)
    bare = regex.sub(r"(?r)(?:(?![%#])[\p{P}\s`])+\Z", "", bare, count=1)
    return any(search(lenient(pattern), form) for form in dict.fromkeys((text, bare)))


def _repeats(pattern: str) -> int:
    """At most how often a part is copied, as compiling unrolls counted repeats with no timeout."""
    counted = regex.findall(r"(\)?)\{(\d+)[,}]", regex.sub(r"\s", "", pattern))
    of_groups = prod(max(1, int(count)) for group, count in counted if group or "#" in pattern)
    return of_groups * max([1, *(int(count) for group, count in counted if not group)])
