"""Arabic and Hebrew words, whose letters PDFium often gives in the wrong order."""

import re
from itertools import groupby

from files.pdf.geometry import Glyph

_WORD = re.compile("[\u0590-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc]{2,}")  # No digits.


def in_reading_order(glyphs: list[Glyph]) -> list[Glyph]:
    """Returns the glyphs with the letters of each such word going from right to left."""
    ordered = list(glyphs)
    for found in _WORD.finditer("".join(glyph.text for glyph in glyphs)):
        starts = [place for place in range(*found.span()) if glyphs[place].follows_space]
        for start, end in zip([found.start(), *starts], [*starts, found.end()], strict=True):
            ordered[start:end] = [
                letter._replace(follows_space=place == 0 and glyphs[start].follows_space)
                for place, letter in enumerate(_from_the_right(glyphs[start:end]))
            ]
    return ordered


def _from_the_right(word: list[Glyph]) -> list[Glyph]:
    if word and word[0].box.left < word[-1].box.left:
        return word[::-1]
    # PDFium has turned the word round, and with it the letters of a ligature, which share a box.
    shapes = (list(letters) for _, letters in groupby(word, lambda letter: letter.box))
    return [letter for letters in shapes for letter in reversed(letters)]
