"""Phrases joined into lines, and the blocks that a page is made of."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from files.characters import CHINESE
from files.pdf.geometry import Phrase
from files.text_tables import Cell

# Chinese wraps anywhere, and has no space where it does.
_WRAP_IN_CHINESE = re.compile(f"(?<={CHINESE})\n(?={CHINESE})")


class Table(NamedTuple):
    rows: list[list[Cell]]


Block = list[Phrase] | Table  # A table, or the text between tables.


def blocks_of(parts: Iterable[Phrase | Table]) -> list[Block]:
    """Groups the phrases that follow each other."""
    blocks: list[Block] = []
    for part in parts:
        if isinstance(part, Table):
            blocks.append(part)
        elif blocks and isinstance(blocks[-1], list):
            blocks[-1].append(part)
        else:
            blocks.append([part])
    return blocks


def lines_of(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """Groups the phrases that follow each other on one line."""
    lines: list[list[Phrase]] = []
    for phrase in phrases:
        if lines and lines[-1][-1].box.is_level_with(phrase.box):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return lines


def plain_text(phrases: Iterable[Phrase]) -> str:
    """Returns the phrases with a line end after each of their lines but the last."""
    return "\n".join(" ".join(phrase.text for phrase in line) for line in lines_of(phrases))


def wrapped_text(phrases: Iterable[Phrase]) -> str:
    """Returns the text of a table's cell, on one line."""
    return _WRAP_IN_CHINESE.sub("", plain_text(phrases)).replace("\n", " ")
