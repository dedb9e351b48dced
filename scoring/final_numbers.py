"""Which of the numbers in a reply is its answer."""

from typing import NamedTuple

import regex

from scoring import denials, ratings
from scoring.numbers import NUMBER, Mention, Number, mentions_in, preferring_digits, with_currency
from scoring.words import ANSWER_ANNOUNCEMENT, folded

MAX_ANNOUNCEMENTS = 10  # Only the last so many in a reply are tried.

# GSM8K's "#### 18" at the very end announces an answer too.
_ANNOUNCEMENT = regex.compile(rf"{ANSWER_ANNOUNCEMENT}|####(?= *+-?\p{{Sc}}?[\d,.]++\s*+$)")
_ASKS_FOR_YEAR = regex.compile(r"\b(?:what|which) year\b|^when\b|哪一?年|何年|何时")
_ASKS_FOR_QUANTITY = regex.compile(
    r"\b(?:how (?:many|much)|total|average|percent)|多少(?!分)|平均|一共"
)
_YEAR = regex.compile(r"[12]\d{3}")
_SENTENCE_END = regex.compile(r"[\n!?;⟧]|\.(?!\d)")  # Not the point in 3.14.
_EQUALS = regex.compile("[=≈]|等于")
_ENDS_WITH_OR = regex.compile(r"(\bor|或者?)\s*$")
# A remark in brackets, such as "(about 24 euros)".
_ASIDE = regex.compile(r"\([^()=]*\)")
# The end of a text that a result follows, such as "= " or "leaves $".
_RESULT_FOLLOWS = regex.compile(
    r"(?:[=≈是为得剩有]|等于|剩下|\b(?:is|are|equals|gives|get|leaves|leaving|has))[\s:$]*$"
)


class FinalNumber(NamedTuple):
    """What a reply gives as its answer."""

    written: str
    number: Number | None  # None for a formula, and for a hedge between several.
    rating: Number | None = None  # The 4 of "4 out of 5" or of "Score: 4/5".
    amount: str = ""  # As it is written, with any currency: "€12" or "12 euros".


def final_number(reply: str, question: str) -> FinalNumber | None:
    """Returns the number that a reply gives as its answer, or None if it has no number.

    That is the one it announces, else one alone on its first line, else a rating with which it
    opens, else its last result. A number that it denies is none of these, and nor is a scale.
    """
    whole = ratings.with_closed_slashes(folded(reply).strip())
    without_scale = ratings.without_scale(whole, question)
    text = _without_denied_numbers(without_scale)
    final = (
        _announced_number(text)
        or _number_alone_on_first_line(text)
        or _opening_rating(text, whole, question)
        or _last_result(text, folded(question))
    )
    if final is None:
        return None
    rating = ratings.rating_in(final.written, reply, question)
    if rating is None and without_scale != whole:  # The reply names a scale, such as "out of 5".
        rating = final.number
    return final._replace(rating=rating)


def _without_denied_numbers(text: str) -> str:
    """Removes the 26 of "It is not 26" and of 不是26."""
    kept, position = [], 0
    for mention in mentions_in(text):
        if denials.is_denied(text, mention.place):
            start, end = mention.place
            kept.append(text[position:start])
            position = end
    return " ".join([*kept, text[position:]])


def _announced_number(text: str) -> FinalNumber | None:
    """Returns the number after the last "the answer is", or the like, that has one."""
    announcements = list(_ANNOUNCEMENT.finditer(text))[-MAX_ANNOUNCEMENTS:]
    for announcement in reversed(announcements):
        rest = text[announcement.end() :].lstrip(": \n*_")
        sentence = _SENTENCE_END.split(rest, maxsplit=1)[0]
        after_working = _EQUALS.split(_without_asides(sentence))[-1]  # Of "12 + 14 = 26".
        mentions = preferring_digits(mentions_in(after_working))
        if len(mentions) > 1 and _ENDS_WITH_OR.search(mentions[1].text_before):  # "26 or 27"
            return FinalNumber(f"{mentions[0].written} / {mentions[1].written}", None)
        if mentions:
            return _as_final(mentions[0], sentence)
    return None


def _number_alone_on_first_line(text: str) -> FinalNumber | None:
    first_line = text.partition("\n")[0].rstrip(" .!")
    if not NUMBER.fullmatch(first_line):
        return None
    mentions = preferring_digits(mentions_in(first_line))
    return _as_final(mentions[0], first_line) if mentions else None


def _opening_rating(text: str, with_scale: str, question: str) -> FinalNumber | None:
    """Returns the 4 of "I give it 4 out of 5. We waited 20 minutes", where that is no sum."""
    if _EQUALS.search(text) or _ASKS_FOR_QUANTITY.search(folded(question)):
        return None
    opening, opening_with_scale = (_SENTENCE_END.split(part, 1)[0] for part in (text, with_scale))
    final = _last_result(opening, folded(question))
    if final is None:
        return None
    has_scale = ratings.without_scale(opening_with_scale, question) != opening_with_scale
    return final if has_scale or ratings.rating_in(final.written, opening, question) else None


def _last_result(text: str, question: str) -> FinalNumber | None:
    """Returns the result of the last sentence with a number, or the last year if one is asked."""
    in_question = {mention.number for mention in mentions_in(question) if mention.number}
    sentences = [(part, mentions_in(_without_asides(part))) for part in _SENTENCE_END.split(text)]
    new_in_digits = [
        mention
        for _, mentions in sentences
        for mention in mentions
        if not mention.in_words and mention.number not in in_question
    ]
    years = [mention for mention in new_in_digits if _YEAR.fullmatch(mention.written)]
    if years and _ASKS_FOR_YEAR.search(question):  # "In 1969, with a crew of 3."
        return _as_final(years[-1], text)
    for sentence, mentions in reversed(sentences):
        if new_in_digits:  # Numbers in words count only where all digits are the question's own.
            mentions = [mention for mention in mentions if not mention.in_words]
        if mentions:
            return _as_final(_result_of_sentence(mentions, in_question), sentence)
    return None


def _result_of_sentence(mentions: list[Mention], in_question: set[Number]) -> Mention:
    """Returns the last of a sentence's numbers that does not merely repeat an earlier one."""
    sums = [index for index, mention in enumerate(mentions) if _follows_equals_sign(mention)]
    if not sums:
        # In "There are 60 minutes in 1 hour", the 1 only repeats the question.
        results = [
            mention
            for mention in mentions
            if mention.number not in in_question or _is_stated_as_result(mention)
        ]
        return preferring_digits(results or mentions)[-1]
    # In "30 × 10 = 300 lemons in 10 years", nothing new comes after the sum.
    last_sum = sums[-1]
    in_working = {mention.number for mention in mentions[:last_sum]}
    for mention in reversed(mentions[last_sum + 1 :]):
        repeats_working = mention.number in in_working and not _is_stated_as_result(mention)
        if mention.number not in in_question and not repeats_working:
            return mention
    return mentions[last_sum]


def _as_final(mention: Mention, sentence: str) -> FinalNumber:
    """Takes a mention as the answer. For part of a formula, the user is shown its sentence."""
    if mention.number is None:
        return FinalNumber(sentence, None)
    return FinalNumber(mention.written, mention.number, amount=with_currency(mention))


def _without_asides(sentence: str) -> str:
    """Removes remarks in brackets, unless that would leave no digit."""
    shorter = _ASIDE.sub(" ", sentence)
    return shorter if regex.search(r"\d", shorter) else sentence


def _follows_equals_sign(mention: Mention) -> bool:
    return mention.text_before.rstrip(" $").endswith("=")


def _is_stated_as_result(mention: Mention) -> bool:
    return bool(_RESULT_FOLLOWS.search(mention.text_before))
