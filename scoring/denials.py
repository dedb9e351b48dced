"""Whether a reply gives an answer, or only names it to deny it, as in "It is not Paris".

Only the words listed here may stand between a "not" and what it denies. Any other word ends the
denial, so "not only Paris", "not far from Paris" and 不仅满意 deny nothing.
"""

from collections.abc import Sequence

import regex

from scoring.words import Place, folded

LOOK_BACK = 80  # Characters. A denial begins within so many of what it denies.

_NOT = (
    # "Why not Paris" and "whether or not it is" deny nothing.
    r"(?<!\b(?:why|if|or) )\b(?:not|never|cannot|neither|nor|no|non|hardly)\b|n't\b"
    r"|\b(?:rather than|instead of|anything but|nothing to do with|unrelated to|unlikely to)\b"
)
_BETWEEN_IN_ENGLISH = (
    "an?|the|any|be|been|being|in|about|as|to|at all|longer|that|so|too|very|really|actually|quite"
    "|exactly|entirely|directly|strictly|particularly|especially|necessarily|specifically|likely"
    "|overly|terribly|all that|considered|classified|categori[sz]ed|located|related|equals?|seem"
    "|appear|(?:look|sound|feel)(?: like)?|express|indicate|say|belong|relate|pertain"
    "|(?:fall|fit)(?: under| into)?|involve|concern|(?:have )?anything to do with"
    "|(?:case|matter|question|issue|problem|sign) (?:of|about|with|for)"
    "|(?:think|believe|say) (?:that )?(?:it|this|that|the answer)(?: is|'s)"
    "|(?:call|consider|classify|categori[sz]e|label|describe) (?:it|this|that)(?: message)?"
)
_NOT_IN_CHINESE = (
    # The 非 of 南非 and the 不 of 不得不 or 没有不 deny nothing, and 是不是 and 难道不 ask.
    r"(?<![南北东西中除莫无])非|(?<!不[得能可是]|[无莫]|没有|难道)不|没有?|无法?|未|[算谈称说]不上"
)
_BETWEEN_IN_CHINESE = (
    "是|太|大|很|够|算|在|为|怎么|那么|特别|十分|非常|完全|真的|属于|等于|位于|关于|涉及|一[个种条件]"
    "|(?:可能|应该?|会)是|(?:认为|觉得)[这它]?是?|能|甚|[令让]人|感到"
)
_GAP = r"""[ "'*_$(\[【《-]{0,4}+"""  # Spaces, opening quotes and the hyphen of "non-urgent".
_DENIAL_BEFORE = regex.compile(
    rf"(?:(?:{_NOT})(?:{_GAP}\b(?:{_BETWEEN_IN_ENGLISH})\b){{0,6}}"
    # "No - Paris" is an answer after a pause, and "not Lyon or Paris" denies both.
    rf"(?! +-)(?:{_GAP}\w{{1,30}}[\"']? or(?: an?| the)? )?"
    rf"|(?:{_NOT_IN_CHINESE})(?<!是不)(?:{_BETWEEN_IN_CHINESE}){{0,4}}"
    r"(?:(?<=是|属于)\p{Han}{1,6}或者?)?)"
    rf"{_GAP}\Z"
)
_DENIAL_AFTER = regex.compile(
    r"""["'*)]{0,3}(?: is(?: not|n't) the (?:correct |right )?(?:answer|label|category)\b"""
    r"| is(?: not|n't) the (?!only\b)(?![^.]{0,80}\bbut (?:it|is)\b)"
    r"|(?:问题|方面)?(?:无关|不相关|没有?关系)|是错的|不是(?:正确)?答案)"
)
_NUMBERED = regex.compile(r"(?<=\bno )\d")  # As in "He lives at No 10".
_CALLED_WRONG = regex.compile(
    r"""["'*)]{0,3} (?:(?:is|would be) (?:wrong|incorrect)|is(?: not|n't) (?:correct|right))\b"""
)
# "The billing is wrong" speaks of a thing, and "Billing is wrong" of an answer.
_SPEAKS_OF_A_THING = regex.compile(r"\b(?:the|my|your|his|her|its|our|their|says? that) \Z")
# Such as "Which city is not in France?", whose right answer may well repeat the "not".
_ASKS_WHAT_IS_NOT = regex.compile(
    r"\b(?:what|which|who|where)\b[^.?!,:;\n]{0,80}?"
    r"(?:\b(?:not|never|unrelated|lack(?:s|ed|ing)?|avoid(?:s|ed)?|absent)|n't)\b(?<!or not)"
    r"|(?:哪|什么)\p{Han}{0,12}[不没无未]|[不没无未缺]\p{Han}{0,6}(?:哪|什么)"
)
# What is round an answer that is stated outright, as in "No, wait, it is Paris."
_STATED_BEFORE = regex.compile(
    r"(?<!(?:\b(?:if|whether)\b|如果|是否)[^.,!?\n]{0,40})"
    r"(?:\b(?:is|'s|but|so)(?: (?:an?|about|related to)\b)?|[:是为]|属于)[ \"'*]{0,4}\Z"
)
_STATED_AFTER = regex.compile(
    r"[\"'*]{0,3}(?: (?:issue|problem|question|matter)|问题|的)?"
    r"(?:[.,;!\n]| ?\(| (?:because|as|since)\b|$)"
)
_SENTENCE_END = regex.compile(r"[.!\n]")
# A word next to a place, on its line. An item of a list has none.
_WORD_BEFORE = regex.compile(r"(?<=\p{L}[ \"'*]{0,3})")
_WORD_AFTER = regex.compile(r"[ \"'*]{0,3}\p{L}")


def is_denied(text: str, place: Place) -> bool:
    """Returns whether a text from `words.folded` denies what it has in that place."""
    start, end = place
    before = max(0, start - LOOK_BACK), start
    return bool(
        (_DENIAL_BEFORE.search(text, *before) and not _NUMBERED.match(text, start))
        or _DENIAL_AFTER.match(text, end)
        or (_CALLED_WRONG.match(text, end) and not _SPEAKS_OF_A_THING.search(text, *before))
    )


def is_given(text: str, places: Sequence[Place]) -> bool:
    """Returns whether a text from `words.folded` gives the answer that it has in these places.

    Once it is denied, it must be stated outright to count. "It is not urgent. Urgent messages
    go first" does not give "urgent".
    """
    not_denied = [place for place in places if not is_denied(text, place)]
    if len(not_denied) == len(places):
        return bool(places)
    return any(_is_stated(text, place) for place in not_denied)


def only_explains(text: str, places: Sequence[Place], opposite_places: Sequence[Place]) -> bool:
    """Returns whether an answer only comes up in later sentences, after its opposite is stated.

    So it is with the second "spam" of "This is not spam. Spam usually has links".
    """
    stated = next((place for place in opposite_places if _is_stated(text, place)), None)
    sentence_end = _SENTENCE_END.search(text, stated[1]) if stated else None
    return sentence_end is not None and all(
        start >= sentence_end.end()
        and (_WORD_BEFORE.match(text, start) or _WORD_AFTER.match(text, end))
        and not _is_stated(text, (start, end))
        for start, end in places
    )


def asks_what_is_not(question: str) -> bool:
    """Returns whether a question asks for something that is not so."""
    return bool(_ASKS_WHAT_IS_NOT.search(folded(question)))


def _is_stated(text: str, place: Place) -> bool:
    """Returns whether an answer opens the reply, or ends a clause such as "it is Paris"."""
    start, end = place
    if not regex.search(r"\w", text[max(0, start - LOOK_BACK) : start]):  # It opens the reply.
        return not text.startswith("?", end)
    is_led_up_to = _STATED_BEFORE.search(text, max(0, start - LOOK_BACK), start)
    return bool(is_led_up_to and _STATED_AFTER.match(text, end))
