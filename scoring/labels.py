"""Sorting: expected answers that are labels, and which of them a reply names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import regex

from scoring import dates, denials, numbers, words
from scoring.answer_lists import listed_in
from scoring.final_numbers import final_number
from scoring.words import Place, standard_spelling

MAX_LABELS = 200
MAX_DETECTED_LENGTH = 60  # With longer answers, only the user can say that they are labels.
FEW_LABELS = 12  # More different numbers than this are the results of sums, and no labels.
# Labels repeat: of all the answers, at most this share are different ones.
MAX_DIFFERENT_SHARE = 2 / 3
MAX_DIFFERENT_SHARE_OF_IDENTIFIERS = 0.95

_YES_OR_NO = {"yes", "no", "true", "false", "是", "否", "不是", "对", "错"}
# A first word that punctuation or a new line sets apart, as in "Yes, it is".
_OPENING_WORD = regex.compile(r"\W*+(\w++)\W*?[,.!:\n]")
_IDENTIFIER = regex.compile(r"[A-Za-z]++(?:_[A-Za-z]++)++\??")  # Such as card_arrival.
_JOINERS = ("_", "-")  # A label's words may have these between them, or only spaces.
_NEGATIVE_PREFIX = regex.compile(
    r"^(?:not|non|no|不 是|不|非|无|未) (?:- )?"
)  # In a standard spelling.


def distinct(answers: Sequence[str]) -> tuple[str, ...]:
    """Returns each different answer once, as it was first written."""
    by_spelling: dict[str, str] = {}
    for answer in dict.fromkeys(answers):
        by_spelling.setdefault(standard_spelling(answer), answer)
    return tuple(by_spelling.values())


def labels_in(answers: Sequence[str]) -> tuple[str, ...]:
    """Returns the different labels in these answers, where an answer may list several."""
    return distinct([label for listed in _split(answers).values() for label in listed])


def are_labels(answers: Sequence[str]) -> bool:
    """Returns whether the answers are short texts that come again and again."""
    return _are_labels(tuple(answers))


@lru_cache(maxsize=32)  # Pages ask again in every run.
def _are_labels(answers: tuple[str, ...]) -> bool:
    as_written = {part for answer in set(answers) for part in listed_in(answer)}
    if len(as_written) > 3 * MAX_LABELS:  # Too many, even with several spellings each.
        return False
    labels_by_answer, found = _split(answers), labels_in(answers)
    if not 2 <= len(found) <= MAX_LABELS or max(map(len, found)) > MAX_DETECTED_LENGTH:
        return False
    if len(found) > FEW_LABELS and all(map(numbers.is_plain, found)):
        return False
    if all(map(dates.only_date, found)):
        return False
    uses = sum(len(labels_by_answer[answer]) for answer in answers)
    # A small sample of many categories repeats few of them, but their names may give them away.
    are_identifiers = 2 * sum(bool(_IDENTIFIER.fullmatch(label)) for label in found) > len(found)
    share = MAX_DIFFERENT_SHARE_OF_IDENTIFIERS if are_identifiers else MAX_DIFFERENT_SHARE
    return len(found) <= uses * share


def labels_of_field(values: Sequence[Any]) -> tuple[str, ...]:
    """Returns a field's different expected values if they are labels, and else nothing.

    A value with a digit is no label, so an order number that comes again is not taken for one.
    """
    for value in values:
        if not isinstance(value, str) or any(character.isdigit() for character in value):
            return ()
    return labels_in(values) if are_labels(values) else ()


def _split(answers: Sequence[str]) -> dict[str, list[str]]:
    """Returns the labels that each different answer lists, which for most is only itself.

    A comma may be part of a label, as in "Travel, abroad". So an answer is a list only if one of
    its parts is an answer by itself, or if all of them come in other answers too.
    """
    parts_by_answer = {answer: listed_in(answer) for answer in dict.fromkeys(answers)}
    spelt = {
        answer: frozenset(map(standard_spelling, parts))
        for answer, parts in parts_by_answer.items()
    }
    combinations = set(spelt.values())
    uses = Counter(spelling for combination in combinations for spelling in combination)

    def is_list(spellings: frozenset[str]) -> bool:
        has_lone_part = any(frozenset([spelling]) in combinations for spelling in spellings)
        return has_lone_part or all(uses[spelling] > 1 for spelling in spellings)

    return {
        answer: parts if is_list(spelt[answer]) else [answer]
        for answer, parts in parts_by_answer.items()
    }


class LabelSet:
    """All the labels of a question set, made ready to be looked for in many replies."""

    def __init__(self, answers: Sequence[str]) -> None:
        self.labels = labels_in(answers)
        self._by_spelling = {standard_spelling(label): label for label in self.labels}
        self._are_numbers = all(map(numbers.is_plain, self.labels))
        # The longest come first, so that "spam filter" is found before "spam" is.
        self._by_first_word = defaultdict[str, list[tuple[list[str], str]]](list)
        for spelling, label in sorted(self._by_spelling.items(), key=lambda item: -len(item[0])):
            label_words = [word for word in spelling.split(" ") if word not in _JOINERS]
            if label_words:
                self._by_first_word[label_words[0]].append((label_words, label))
        # For "spam" this has "not spam", if both are labels.
        self._opposites = {
            self._by_spelling[positive]: label
            for spelling, label in self._by_spelling.items()
            if (positive := _NEGATIVE_PREFIX.sub("", spelling)) != spelling
            and positive in self._by_spelling
        }

    def expected_in(self, answer: str) -> tuple[str, ...]:
        """Returns the labels that an expected answer lists, in the set's order."""
        whole = self._by_spelling.get(standard_spelling(answer))
        if whole is not None:
            return (whole,)
        listed = {self._by_spelling.get(standard_spelling(part)) for part in listed_in(answer)}
        return (answer,) if None in listed else self._in_order(listed)

    def named_in(self, reply: str, question: str = "") -> tuple[str, ...]:
        """Returns the labels that a reply names and does not deny, in the set's order."""
        only = self._by_spelling.get(standard_spelling(reply)) or self._opening_yes_or_no(reply)
        if only:
            return (only,)
        text = words.folded(reply)
        places_by_label = defaultdict[str, list[Place]](list)
        for label, place in _without_everyday_words(list(self._places_in(reply)), text):
            places_by_label[label].append(place)
        named = {self._meant_by(label, text, places_by_label) for label in places_by_label}
        if self._are_numbers and len(named) != 1:  # Such as "2 out of 5" or "4/5".
            return self._rating_in(reply, question) or self._in_order(named)
        return self._in_order(named)

    def _meant_by(
        self, label: str, text: str, places_by_label: dict[str, list[Place]]
    ) -> str | None:
        """Returns a label that a reply has or, if it denies that one, its opposite or None."""
        places, opposite = places_by_label[label], self._opposites.get(label)
        if opposite in places_by_label:
            if denials.only_explains(text, places, places_by_label[opposite]):
                return opposite
            # The "not" in "not spam or spam" belongs to the first label, and denies no other.
            text = _blanked(text, places_by_label[opposite])
        return label if denials.is_given(text, places) else opposite

    def _in_order(self, labels: set[str | None]) -> tuple[str, ...]:
        return tuple(label for label in self.labels if label in labels)

    def _places_in(self, reply: str) -> Iterator[tuple[str, Place]]:
        """Yields each label in a reply with its place. No word is part of two labels."""
        text = words.folded(reply)
        tokens = [token for token in words.tokens_in(reply) if token.text not in _JOINERS]
        spellings = [token.text for token in tokens]
        free_from = 0
        for index, token in enumerate(tokens):
            if index < free_from:
                continue
            for label_words, label in self._by_first_word.get(token.text, ()):
                end = index + len(label_words)
                if spellings[index:end] != label_words:
                    continue
                place = token.start, tokens[end - 1].end
                if not words.is_part_of_a_name(text, place):
                    yield label, place
                    free_from = end
                    break

    def _opening_yes_or_no(self, reply: str) -> str | None:
        """Returns the label with which a reply opens, if all the labels are like yes and no.

        Those are everyday words too, so "Yes, there is no fee" must not name both.
        """
        if not self._by_spelling.keys() <= _YES_OR_NO:
            return None
        text = words.tidied(reply)
        opening = _OPENING_WORD.match(text)
        if not opening:
            return None
        if standard_spelling(text[opening.end() :]) in self._by_spelling:  # "Yes, no" names both.
            return None
        return self._by_spelling.get(opening[1].casefold())

    def _rating_in(self, reply: str, question: str) -> tuple[str, ...]:
        """Returns the label that a reply gives as a rating, if it is written as one."""
        final = final_number(reply, question)
        if not (final and final.rating):
            return ()
        return tuple(label for label in self.labels if numbers.only_number(label) == final.rating)


def _blanked(text: str, places: Sequence[Place]) -> str:
    characters = list(text)
    for start, end in places:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _without_everyday_words(found: list[tuple[str, Place]], text: str) -> list[tuple[str, Place]]:
    """Leaves out the "exchange rate" of a reply that writes a label such as card_arrival exactly.

    Such a reply would have written exchange_rate if it had meant that label too.
    """
    exact = {place for label, place in found if "_" in label and "_" in text[slice(*place)]}
    return [
        (label, place) for label, place in found if not exact or place in exact or "_" not in label
    ]


@lru_cache(maxsize=64)
def label_set(answers: tuple[str, ...]) -> LabelSet:
    """Returns the labels among these answers, prepared once for all the cases that share them."""
    return LabelSet(answers)
