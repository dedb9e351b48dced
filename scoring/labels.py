"""Sorting: expected answers that are a few labels, and which of them a reply names."""

from collections.abc import Sequence
from typing import Any

import regex

from scoring import words

MOST_FOUND = 12  # With more, or longer ones, the answers are not taken for labels unasked.
LONGEST_FOUND = 40
MAX_LABELS = 100

# These are everyday words too, as in "Yes, there is no fee".
_YES_OR_NO = {"yes", "no", "true", "false", "是", "否", "不是", "对", "错"}
_OPENING = regex.compile(r"\W*+(\w++)\W*?[,.!:\n]")
_DENIAL = regex.compile(
    r" (?:(?:not|never|\w+n't)(?: an?| about| the)?|不 是|不 属 于|不|非)(?: [\"'*])* $"
)


def distinct(answers: Sequence[str]) -> tuple[str, ...]:
    """In their first spelling."""
    found: dict[str, str] = {}
    for answer in dict.fromkeys(answers):
        found.setdefault(words.spelt(answer), answer)
    return tuple(found.values())


def are_labels(answers: Sequence[str]) -> bool:
    """Whether they are a few short texts that come again and again."""
    written = set(answers)
    if len(written) > 4 * MOST_FOUND or any(len(one) > LONGEST_FOUND for one in written):
        return False
    return 2 <= len(distinct(answers)) <= min(MOST_FOUND, len(answers) * 2 / 3)


def among(values: Sequence[Any]) -> tuple[str, ...]:
    """A field's labels, if it holds any. An order number that comes again is none."""
    are_words = all(isinstance(one, str) and not any(map(str.isdigit, one)) for one in values)
    return distinct(values) if are_words and are_labels(values) else ()


def named(text: str, labels: Sequence[str]) -> list[str]:
    """None is named by a denial alone, and "not spam" does not name "spam" too."""
    spellings = {words.spelt(label): label for label in labels}
    if spellings.keys() <= _YES_OR_NO and (opening := _OPENING.match(words.tidied(text))):
        rest = words.spelt(words.tidied(text)[opening.end() :])
        if (first := opening[1].casefold()) in spellings and rest not in spellings:
            return [spellings[first]]
    reply, found, denied = f" {words.spelt(text, whole=True)} ", [], 0
    for spelling in sorted(spellings, key=len, reverse=True):
        if (place := reply.find(f" {spelling} ")) >= 0:
            found.append(spellings[spelling])
            denied += bool(_DENIAL.search(reply[max(0, place - 40) : place + 1]))
            reply = reply.replace(f" {spelling} ", " \0 ").replace(f" {spelling} ", " \0 ")
    return [] if len(found) == denied == 1 else [label for label in labels if label in found]
