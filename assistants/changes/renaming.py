"""Giving a label another name, in answers and in instructions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex

from files.editing.values import json_of
from files.questions.templates import PLACEHOLDER
from scoring import fields, labels, words
from scoring.words import standard_spelling

_PART_OF_A_WORD = rf"[{words.LETTER}\d_]"
# Chinese has no spaces, so any place between its characters will do. 1.5 is one word.
_NOT_INSIDE_A_WORD = rf"(?!(?<={_PART_OF_A_WORD}){_PART_OF_A_WORD}|(?<=\d)\.\d|(?<=\d\.)\d)"
_QUOTE = "[\"'`“”‘’「」]?"
_BETWEEN_LABELS = r"(?: ?[,，、/|;；] ?(?:or |and )?| or | and |或者?|和)"


@dataclass(frozen=True)
class Rename:
    """One label's new name. If another label has that name, the two are merged."""

    field: str  # It is empty where the label is the whole answer.
    old: str
    new: str
    labels: tuple[str, ...]  # All that there were before.

    @property
    def is_merge(self) -> bool:
        return self.new in self.labels

    def in_cell(self, cell: str) -> str:
        """Returns a label, or a list of labels, with the new name in it once."""
        listed = labels.label_set(self.labels).expected_in(cell)
        if self.old not in listed:
            return cell
        return ", ".join(dict.fromkeys(self.new if one == self.old else one for one in listed))

    def in_answer(self, answer: str) -> str:
        """Returns an expected answer with the new name. Other fields keep their values."""
        if not self.field:
            return self.in_cell(answer)
        found = fields.object_in(answer)
        renamed = self._in_object(found, "") if found else found
        return answer if renamed == found else json_of(renamed)

    def in_reply(self, reply: str) -> str:
        """Like `in_answer`, for a reply that may have other words round its label."""
        named = () if self.field else labels.label_set(self.labels).named_in(reply)
        return self.in_answer(", ".join(named) if self.old in named else reply)

    def _in_object(self, found: dict[str, Any], prefix: str) -> dict[str, Any]:
        def renamed(name: str, value: Any) -> Any:
            if isinstance(value, dict):
                return self._in_object(value, f"{name}.")
            return self.in_value(value) if name == self.field else value

        return {name: renamed(prefix + name, value) for name, value in found.items()}

    def in_value(self, value: Any) -> Any:
        """Returns a field's value, which may be a list, with the new name."""
        if not isinstance(value, list):
            return self.in_cell(value) if type(value) is str and value else value
        items = list(map(self.in_value, value))
        return [item for index, item in enumerate(items) if item not in items[:index]]

    def in_text(self, text: str) -> str:
        """Returns instructions with the new name wherever the old one stands as whole words.

        Placeholders and longer labels stay. Capitals count, as "other" in a sentence is not the
        label Other, unless the text lists the labels with other capitals throughout.
        """
        any_label, flags = _any_of(self.labels), regex.V1
        in_any_case = set(regex.findall(any_label, text, flags=flags | regex.IGNORECASE))
        if len(in_any_case) > 1 and not regex.search(any_label, text, flags=flags):
            flags |= regex.IGNORECASE
        renamed = regex.sub(
            f"{any_label}|{PLACEHOLDER.pattern}", self._for_match, text, flags=flags
        )
        return (
            self._without_repeats(renamed, flags) if self.is_merge and renamed != text else renamed
        )

    def _for_match(self, match: regex.Match[str]) -> str:
        return self.new if match[0].casefold() == self.old.casefold() else match[0]

    def _without_repeats(self, text: str, flags: int) -> str:
        """Leaves a merged label once in each list such as "Billing, Sales or Billing"."""
        label = f"{_QUOTE}{_any_of(self.labels)}{_QUOTE}"
        item = regex.compile(f"(?:{_BETWEEN_LABELS})?(?P<label>{label})", flags)

        def shortened(listed: regex.Match[str]) -> str:
            kept: dict[str, str] = {}
            for found in item.finditer(listed[0]):
                kept.setdefault(standard_spelling(found["label"]), found[0])
            return "".join(kept.values())

        return regex.sub(f"{label}(?:{_BETWEEN_LABELS}{label})+", shortened, text, flags=flags)


def _any_of(all_labels: Sequence[str]) -> str:
    """Returns a pattern for the labels as whole words, in which the longest comes first."""
    escaped = map(regex.escape, sorted(all_labels, key=len, reverse=True))
    return f"{_NOT_INSIDE_A_WORD}(?:{'|'.join(escaped)}){_NOT_INSIDE_A_WORD}"
