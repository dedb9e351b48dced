"""Whether a reply gives an expected word, phrase or date, wherever in it that stands."""

import regex

from scoring import dates, denials, numbers, ratings, words
from scoring.words import Place

_ASKS_FOR_DATE_FORMAT = regex.compile(r"\b(?:format|iso|yyyy)\b|格式")
_PERCENT_SIGN = regex.compile(" ?%")


def gives(reply: str, expected: str, question: str) -> bool:
    """Returns whether the reply has the expected answer, and does not deny it."""
    places = places_of(expected, reply, question)
    if places and denials.asks_what_is_not(question):
        return True
    return denials.is_given(words.folded(reply), places)


def places_of(expected: str, reply: str, question: str) -> list[Place]:
    """Returns where the expected answer stands in `words.folded(reply)`."""
    places = words.places_of(expected, reply)
    date = dates.only_date(expected)
    if date and not _ASKS_FOR_DATE_FORMAT.search(words.folded(question)):
        return places + [place for found, place in dates.dates_in(reply) if date.includes(found)]
    if places and numbers.is_plain(expected):
        return _places_of_number(numbers.numbers_in(expected)[0], places, reply, question)
    return places or _place_without_unit(expected, reply)


def _place_without_unit(expected: str, reply: str) -> list[Place]:
    """Returns the place of the "30" with which a reply ends, where "30 days" is expected."""
    wanted = numbers.without_unit(expected)
    if not wanted:
        return []
    text = words.folded(reply).rstrip(" .!\n")
    return [
        mention.place
        for mention in numbers.mentions_in(ratings.without_scale(text, question=""))[-1:]
        if mention.number in wanted and mention.place[1] == len(text)
    ]


def _places_of_number(
    expected: numbers.Number, places: list[Place], reply: str, question: str
) -> list[Place]:
    """Leaves out the places where the digits mean something else: "out of 5", or 0.5% for 0.5."""
    text = words.folded(reply)
    without_scale = ratings.without_scale(text, question)
    places = [place for place in places if not ratings.is_scale(without_scale, place)]
    if expected.is_percent or numbers.may_be_percentage(expected, question):
        return places
    return [(start, end) for start, end in places if not _PERCENT_SIGN.match(text, end)]
