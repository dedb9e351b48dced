"""The comments of a YAML text, which a merge must not lose."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from catalog.document import parse
from catalog.layout import Span, lay_out


class _Comment(NamedTuple):
    line: int  # From 1.
    text: str


def comments_in(text: str) -> Counter[str]:
    return Counter(comment.text for comment in _comments(text))


def with_comments_of(text: str, other: str, wanted: Counter[str]) -> str:
    """Adds those of the wanted comments that `other` has, each above the key that it is about.

    If the text lacks that key, the comment goes above the section that would hold it.
    """
    document, other_key_lines = parse(text.encode()), parse(other.encode()).lines
    lines, left = text.split("\n"), wanted.copy()
    for comment in reversed(_comments(other)):  # Each goes in front of those already placed.
        if left[comment.text]:
            left[comment.text] -= 1
            keys_below = [path for path, line in other_key_lines.items() if line >= comment.line]
            key = min(keys_below, key=other_key_lines.__getitem__, default=())
            index = document.line_of(key) - 1
            indent = " " * (len(lines[index]) - len(lines[index].lstrip(" ")))
            lines[index] = f"{indent}{comment.text}\n{lines[index]}"
    return "\n".join(lines)


def _comments(text: str) -> list[_Comment]:
    """Lists them in order. A `#` inside a value, such as a system prompt's heading, is none."""
    found = []
    for number, line in enumerate(_with_values_masked(text).split("\n"), 1):
        if "#" in line:
            found.append(_Comment(number, line[line.index("#") :].rstrip()))
    return found


def _with_values_masked(text: str) -> str:
    """Replaces each character of a key or value with an x, so that every `#` left is a comment."""
    characters = list(text)
    scalars = _scalars(lay_out(text)) if parse(text.encode()).data else ()
    for scalar in scalars:
        value = text[scalar.start : scalar.end]
        if getattr(scalar.event, "style", None) in ("|", ">"):  # A comment may follow that sign.
            _, _, value = value.partition("\n")
        characters[scalar.end - len(value) : scalar.end] = re.sub(r"[^\n]", "x", value)
    return "".join(characters)


def _scalars(span: Span) -> Iterator[Span]:
    if not (span.children or span.in_brackets):
        yield span
    for child in span.children:
        yield from _scalars(child)
