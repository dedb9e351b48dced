"""What a reply had given as its answer before the length limit cut it off."""

import regex

from scoring import numbers, ratings
from scoring.words import ANSWER_ANNOUNCEMENT, tidied

FAREWELL_WITHIN = 200  # Characters from the end.

# A sentence with its end. The points in "3.14" and after the "B" of "B. Paris" end none.
_SENTENCE = regex.compile(r"(?:[^.!?\n]++|\.(?=\d)|(?<=(?:^|\W)[A-J])\.)++[.!?\n]*+")
_GREETING = regex.compile(r"(?i)\W*+(?:sure|certainly|of course|okay|ok|好的|当然)\W*+")
_ANNOUNCEMENT = regex.compile(
    rf"{ANSWER_ANNOUNCEMENT}|(?<![不能])选择? ?[A-J]|\b[A-J]\)? is (?:the )?(?:correct|right)\b"
    r"|\b(?:choose|pick|select|(?:correct|right|best) (?:option|choice) is):? \(?[A-J]\b"
    r"|(?m:^)(?:A:|####)(?= ?-?\p{Sc}?[\d,.]++\n)"  # As GSM8K's solutions end.
)
# A model says this only once it has answered.
_FAREWELL = regex.compile(
    r"(?i)\b(?:hope (?:that )?(?:this|that|it)|let me know|feel free|if you have any)\b"
    r"|希望(?:这|对[你您]|能帮)|如果[你您]?还有"
)
_CONCLUSION = regex.compile(r"(?i)\W*+(?:therefore|thus|hence|in conclusion|因此|综上|故)")
# Words with which a model plans, or weighs one answer against another.
_THINKING = regex.compile(
    r"(?i)\b(?:let's|let us|let me(?! know)|step (?:1|by step)|(?:we|i) (?:need|have) to|hmm+|wait,"
    r"|to (?:find|solve|determine|decide|answer|work out|figure out)|maybe|perhaps|whether"
    r"|(?:could|might|may) be|(?:options|candidates|categories|possibilities) (?:are|include)"
    r"|one possibility)(?!\w)|(?:^|[.:\n] *+)\W{0,4}(?:first(?:ly)?,|first,? (?:we|i)\b|consider\b)"
    r"|首先|第一步|让我|我们(?:先|来|需要)|我需要|先(?:看|算|考虑|分析)|可能是|也许|或许|逐[一个项]"
)
# Signs that a sum goes on.
_CALCULATING = regex.compile(
    r"(?i)=|\d ?[-+*×÷/] ?\d|\b(?:then|next|now|plus|minus|add|subtract|multiply|divide)\b"
    r"|然后|接下来|再|加上|减去|乘以|除以"
)
_EXPLANATION = regex.compile(
    r"(?i)\b(?:(?:this is |that's )?because|which|explanation|here(?:'s| is) (?:why|how))\b"
    r"|因为|解析|理由"
)


def answer_in(reply: str, is_calculated: bool) -> str:
    """Returns the part of a cut-off reply that is an answer, which is empty if all is working.

    That is what it announces, else its conclusion, else what it says before it begins to think.
    All of a reply counts once it has come to its closing words.
    With `is_calculated` the answer is a number or a formula, as every step of a sum is too.
    """
    text = tidied(reply).strip()
    if _FAREWELL.search(text[-FAREWELL_WITHIN:]):
        return text
    return _announced(text) or _concluded(text) or _opening(text, is_calculated)


def _announced(text: str) -> str:
    """Returns the last sentence like "The answer is 26", from its announcement on."""
    announcements = list(_ANNOUNCEMENT.finditer(text))
    if not announcements:
        return ""
    last = announcements[-1]
    sentence = _SENTENCE.search(text, last.end() + _length_of_pause(text, last.end()))
    announced = text[last.start() : sentence.end() if sentence else None]
    thinking = _THINKING.search(announced)
    return announced[: thinking.start()] if thinking else announced


def _length_of_pause(text: str, start: int) -> int:
    """Returns how many colons, spaces and new lines lie between an announcement and its answer."""
    return len(text) - start - len(text[start:].lstrip(": \n"))


def _concluded(text: str) -> str:
    """Returns the last whole sentence like "Therefore it is 26.", unless more working follows."""
    for sentence in reversed(list(_SENTENCE.finditer(text))):
        if _CONCLUSION.match(sentence[0]) and _is_whole(sentence[0]):
            rest = text[sentence.end() :]
            goes_on = _THINKING.search(rest) or _CALCULATING.search(rest)
            return "" if goes_on or regex.search(r"\d", rest) else sentence[0]
    return ""


def _opening(text: str, is_calculated: bool) -> str:
    """Returns what a reply says before it begins to think or to calculate."""
    sentences: list[str] = []
    for sentence in _SENTENCE.findall(text):
        if _THINKING.search(sentence):
            explained = _before_explanation(sentence)
            if explained and not _THINKING.search(explained):
                sentences.append(explained)
            break
        if not _GREETING.fullmatch(sentence):
            sentences.append(sentence)
    if not (is_calculated and sentences):
        return "".join(sentences)
    first = sentences[0]
    rest = text.partition(first)[2]
    if numbers.only_number(first) or _EXPLANATION.match(rest.lstrip(" *#\n")):
        return first
    if ratings.gives_rating(first.casefold()) and not _CALCULATING.search(rest) and "=" not in text:
        return first
    if _CALCULATING.search(text):
        return ""
    return first if _is_whole(first) else _before_explanation(first)


def _before_explanation(sentence: str) -> str:
    """Returns what a sentence says before its "because", and nothing if it has none."""
    explanation = _EXPLANATION.search(sentence)
    return sentence[: explanation.start()] if explanation else ""


def _is_whole(sentence: str) -> bool:
    return sentence.endswith(tuple(".!\n"))
