"""Ratings such as "2 out of 5", in which only the first number is the answer."""

from fractions import Fraction

import regex

from scoring import numbers, words
from scoring.numbers import Number
from scoring.words import Place

# One end of a scale.
_END = (
    r"(?:\d{1,4}(?:\.0)?(?![.,]?\d)|(?:zero|one|three|four|five|six|seven|ten|twenty|hundred)\b"
    r"|(?:一百|[零一五十百])(?![十百千万]))"
)
_FROM_TO = rf"{_END} ?(?:-|~|to|and|到|至) ?{_END}"
_BEST_OR_WORST = "(?:the )?(?:best|worst|highest|lowest|most|least|max|min)"
# These never are a reply's answer.
_RANGE = regex.compile(
    rf"\bscale(?: (?:is|of|from|goes|runs|between)\b){{0,2}} {_FROM_TO}"
    rf"|(?<![\d.])(?:{_FROM_TO}|{_END})[ -](?:(?:point|star|rating) )?scale\b"
    rf"|(?<![\d.]){_END} (?:being|is) {_BEST_OR_WORST}(?<=\b(?:with|where|and) [^,.]{{1,30}})"
    rf"|(?<![\d.])(?:{_FROM_TO}|{_END})[分星]制"
    rf"|(?<=在|按照?){_FROM_TO}[分星]"
)
# The top of the scale, which is the answer only where a reply has no other number.
_TOP = regex.compile(
    rf"\bout of (?:(?:an?|the|possible|maximum|total|of) ){{0,4}}{_END}"
    rf"|(?<=(?:\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine))(?: stars?| points?)?)"
    r"(?<![/.]\d) of (?:[3-7]|10)(?![.,/]?\d)"
    rf"|(?<=\d(?: stars?| points?|分|星) ?)/ ?{_END}"
    rf"|\b(?:max|maximum|top) (?:score|rating) (?:is |of )?{_END}"
    rf"|(?<![给打得了])满分[是为: ]{{0,2}}{_END}|(?<![\d.]){_END}[分星](?:满分|中的)"
    r"|(?<=[评打给][^.\n]{0,8}分[, ]{1,2})(?:总分|最高分?)[是为]?(?:5|10|100)(?!\d)"
)
_ASKS_FOR_TOP = regex.compile(r"\bout of(?: what| how many|\?)|\b(?:max|top\b)|满分[是为]?[多几]")
_OUT_OF = regex.compile(r"(?<=\d)(?: stars?| points?)? out of (?=\d)")
_SPACED_SLASH = regex.compile(r"(?<=\d) / (?=(?:5|10|100)(?![.,]?\d))")
_SLASH_BEFORE_DECIMAL = regex.compile(r"(?<=\d)/(5|10)\.0(?!\d)")
_WITH_SLASH = regex.compile(r"(?P<rating>\d{1,3}(?:\.\d\d?)?)/(?P<top>\d{1,3})")
_USUAL_TOPS = ("5", "10", "100")
_SPEAKS_OF_RATING = regex.compile(r"\b(?:scores?d?|rated?|ratings?|stars?|grade)\b|[评打得]分|星")
_SPEAKS_OF_FRACTIONS = regex.compile(
    r"\b(?:fraction|probability|ratio|solve|calculate|simplify|divided?)\b|\\[dt]?frac"
    r"|=|\d ?[+*×÷/] ?\d|几分之|概率|计算|化简"
)


def without_scale(text: str, question: str) -> str:
    """Blanks out the scale in a text from `words.folded`, unless the question asks for that.

    Everything else keeps its place.
    """
    if _ASKS_FOR_TOP.search(words.folded(question)):
        return text
    text = _RANGE.sub(_blanked, text)
    without_top = _TOP.sub(_blanked, text)
    return without_top if without_top != text and numbers.mentions_in(without_top) else text


def gives_rating(text: str) -> bool:
    """Returns whether a text from `words.folded` speaks of a rating, and gives one on a scale."""
    has_scale = _TOP.search(text) or _WITH_SLASH.search(text)
    return bool(has_scale and _SPEAKS_OF_RATING.search(text))


def is_scale(text_without_scale: str, place: Place) -> bool:
    """Returns whether `without_scale` blanked out this place."""
    return text_without_scale[slice(*place)].isspace()


def with_closed_slashes(text: str) -> str:
    """Writes a rating's "4 / 5" or "4/5.0" as "4/5", so that it is read as one number."""
    text = _SLASH_BEFORE_DECIMAL.sub(r"/\1", text)
    return _SPACED_SLASH.sub("/", text) if _SPEAKS_OF_RATING.search(text) else text


def as_fractions(text: str) -> str:
    """Writes each "4 out of 5" as "4/5"."""
    return _OUT_OF.sub("/", text)


def rating_in(written: str, reply: str, question: str) -> Number | None:
    """Returns the 4 of a number that is written "4/5", if that is a rating and no fraction."""
    match = _WITH_SLASH.fullmatch(written)
    if not match or Fraction(match["rating"]) > int(match["top"]):
        return None
    reply, question = reply.casefold(), question.casefold()
    if not _SPEAKS_OF_RATING.search(reply):
        if _SPEAKS_OF_FRACTIONS.search(f"{question}\n{reply.replace(written, ' ')}"):
            return None
        if match["top"] not in _USUAL_TOPS and not _SPEAKS_OF_RATING.search(question):
            return None
    return Number(Fraction(match["rating"]))


def _blanked(match: regex.Match[str]) -> str:
    return " " * len(match[0])
