"""Whether a wrong answer is the fault of the search or of the model."""

import re
import unicodedata
from collections.abc import Sequence

from common.i18n import Message, msg
from runs.passages import Passage
from scoring.answer_lists import split_answers
from scoring.case import Case
from scoring.check_names import standard_form

# With these, the expected answer is words that a document may have, and not a letter or a pattern.
_QUOTING_CHECKS = ("contains", "equals", "number", "any of", "all of")
_FIRST_UNSPACED = "\u2e80"  # Chinese, Japanese and Korean characters come after it.
_WAS_THERE = {
    True: msg("The expected answer was in the passages, so the model missed it."),
    False: msg(
        "The expected answer was not in the passages, word for word, so the search may have "
        "missed it."
    ),
}


def have_the_answer(passages: Sequence[Passage] | None, case: Case) -> bool | None:
    """Returns whether the expected answer stands in a passage, or None if that means nothing."""
    if passages is None or not case.expected:
        return None
    check = (standard_form(case.check or "") or "").partition(" ±")[0]
    if check not in _QUOTING_CHECKS:
        return None
    text = _plain("\n".join(passage.text for passage in passages))
    answers = split_answers(case.expected) if check in ("any of", "all of") else [case.expected]
    are_there = [_has_whole_words(text, _plain(answer).rstrip(".。")) for answer in answers]
    return all(are_there) if check == "all of" else any(are_there)


def _has_whole_words(text: str, words: str) -> bool:
    """Returns whether they stand in the text, and not only in a longer word or number, as 3.5."""
    # Chinese has no spaces, so "2006年" may be followed by anything.
    start = r"(?<![a-z0-9])(?!(?<=\d\.)\d)" if words[:1] < _FIRST_UNSPACED else ""
    end = r"(?![a-z0-9])(?!(?<=\d)(?:\.\d|,\d{3}))" if words[-1:] < _FIRST_UNSPACED else ""
    return bool(re.search(start + re.escape(words) + end, text))


def blame(passages: Sequence[Passage] | None, case: Case) -> Message | None:
    """Says, of a question that failed, whether the model had been given the answer."""
    was_there = have_the_answer(passages, case)
    return None if was_there is None else _WAS_THERE[was_there]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
