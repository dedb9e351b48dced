"""Sorting: expected answers that are a few labels, and which of them a reply names."""

from collections.abc import Sequence
from typing import Any

import regex

from scoring import words

MAX_LABELS = 100
# With more answers than this, or longer ones, only the user can say that they are labels.
MAX_DETECTED_LABELS = 12
MAX_DETECTED_LENGTH = 40

_YES_OR_NO = {"yes", "no", "true", "false", "是", "否", "不是", "对", "错"}
# A first word that punctuation or a new line sets apart, as in "Yes, it is".
_OPENING_WORD = regex.compile(r"\W*+(\w++)\W*?[,.!:\n]")
# The end of a text that denies what follows, such as "not", "isn't a" or 不属于, and any opening
# quotes. It is for a text from `words.standard_spelling`, which has a space between any two tokens.
_DENIAL = regex.compile(
    r" (?:(?:not|never|\w+n't)(?: an?| about| the)?|不 是|不 属 于|不|非)(?: [\"'*])* $"
)


def distinct(answers: Sequence[str]) -> tuple[str, ...]:
    """Returns each different answer once, as it was first written."""
    by_spelling: dict[str, str] = {}
    for answer in dict.fromkeys(answers):
        by_spelling.setdefault(words.standard_spelling(answer), answer)
    return tuple(by_spelling.values())


def are_labels(answers: Sequence[str]) -> bool:
    """Returns whether the answers are a few short texts that come again and again."""
    as_written = set(answers)
    if len(as_written) > 4 * MAX_DETECTED_LABELS:  # Too many, even with several spellings each.
        return False
    if any(len(answer) > MAX_DETECTED_LENGTH for answer in as_written):
        return False
    return 2 <= len(distinct(answers)) <= min(MAX_DETECTED_LABELS, len(answers) * 2 / 3)


def labels_of_field(values: Sequence[Any]) -> tuple[str, ...]:
    """Returns a field's different expected values if they are labels, and else nothing.

    A value with a digit is no label, so an order number that comes again is not taken for one.
    """
    for value in values:
        if not isinstance(value, str) or any(character.isdigit() for character in value):
            return ()
    return distinct(values) if are_labels(values) else ()


def named(reply: str, labels: Sequence[str]) -> list[str]:
    """Returns the labels that a reply names, in the order of `labels`.

    A reply that only denies one label names none.
    """
    by_spelling = {words.standard_spelling(label): label for label in labels}
    opening = _opening_yes_or_no(reply, by_spelling)
    if opening is not None:
        return [opening]
    text = f" {words.standard_spelling(reply, keep_outer_punctuation=True)} "
    found, denied = [], []
    # The longest go first and are then struck out, so the label "not spam" does not name "spam".
    for spelling in sorted(by_spelling, key=len, reverse=True):
        sought = f" {spelling} "
        start = text.find(sought)
        if start < 0:
            continue
        found.append(by_spelling[spelling])
        if _DENIAL.search(text[max(0, start - 40) : start + 1]):
            denied.append(by_spelling[spelling])
        # Twice, as a label that is repeated shares a space with its neighbour.
        text = text.replace(sought, " \0 ").replace(sought, " \0 ")
    if len(found) == 1 and denied:
        return []
    return [label for label in labels if label in found]


def _opening_yes_or_no(reply: str, by_spelling: dict[str, str]) -> str | None:
    """Returns the label with which a reply opens, if all the labels are like yes and no.

    Those are everyday words too, so "Yes, there is no fee" must not name both.
    """
    if not by_spelling.keys() <= _YES_OR_NO:
        return None
    text = words.tidied(reply)
    opening = _OPENING_WORD.match(text)
    if not opening:
        return None
    if words.standard_spelling(text[opening.end() :]) in by_spelling:  # "Yes, no" does name both.
        return None
    return by_spelling.get(opening[1].casefold())
