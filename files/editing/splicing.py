"""Changing some stretches of a text, and keeping the rest of it."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """A text that takes the place of a stretch. Where the stretch is empty, it is inserted."""

    start: int
    end: int
    text: str


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Returns the text with edits that do not overlap. Insertions at one spot keep their order."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, text[position:]])
