"""What a page's drawings mean: the lines of its tables, and check boxes that are not fields."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from files.characters import TICKED, UNTICKED
from files.pdf.geometry import TOLERANCE, Box, Glyph, Phrase, Rules

SMALLEST_BOX, LARGEST_BOX = 5, 16  # A check box's side.
MAX_SMALL_SHAPES = 600  # A page with more has a chart.
MAX_LEVEL = 1000  # Characters at a check box's height. No line of a form has more.


class Shape(NamedTuple):
    """Points that are joined by lines or curves."""

    points: list[tuple[float, float]]
    box: Box
    is_stroked: bool
    is_coloured_in: bool  # It is filled, and not with white.

    @property
    def is_small(self) -> bool:
        return max(self.box.width, self.box.height) <= LARGEST_BOX

    @property
    def is_small_square(self) -> bool:
        """Whether it is a small square or circle."""
        width, height = self.box.width, self.box.height
        is_even = width >= SMALLEST_BOX and abs(width - height) < width / 8
        return self.is_small and is_even and len(self.points) >= 5


def rules_in(shapes: Sequence[Shape]) -> Rules:
    """Returns the straight lines across and down the page. A thin filled shape is one too."""
    boxes = []
    for shape in shapes:
        if not shape.is_stroked:
            boxes.append(shape.box)
        elif not shape.is_small_square:
            boxes += map(Box.of_points, pairwise(shape.points))
    return Rules.of([box for box in boxes if min(box.width, box.height) <= TOLERANCE])


def check_boxes_in(
    shapes: Sequence[Shape], glyphs: Sequence[Glyph], entries: Sequence[Phrase]
) -> list[Phrase]:
    """Returns the check boxes that are only drawn, as Word and browsers print them."""
    small = [shape for shape in shapes if shape.is_small]
    squares = [shape for shape in small if shape.is_small_square]
    if not squares or len(small) > MAX_SMALL_SHAPES:
        return []
    texts = [glyph.box for glyph in glyphs] + [entry.box for entry in entries]
    texts.sort(key=lambda box: box.centre[1])
    heights = [box.centre[1] for box in texts]
    found: list[Phrase] = []
    for square in sorted(squares, key=lambda shape: -shape.box.width):
        box = square.box
        first, last = bisect_left(heights, box.top), bisect_right(heights, box.bottom)
        if last - first > MAX_LEVEL:
            continue
        level = texts[first:last]
        is_taken = any(box.holds(*other.centre) for other in [*level, *(p.box for p in found)])
        has_label = any(
            max(text.left - box.right, box.left - text.right) < 2 * box.width for text in level
        )
        if is_taken or not has_label:
            continue
        if any(_is_tick(shape, box) for shape in small):
            found.append(Phrase(TICKED, box))
        elif square.is_stroked and not square.is_coloured_in:  # Otherwise it is a bullet.
            found.append(Phrase(UNTICKED, box))
    return found


def _is_tick(shape: Shape, box: Box) -> bool:
    """Returns whether a shape is a cross, a tick or a dot in the box, and not the box again."""
    if not box.holds(*shape.box.centre) or min(shape.box.width, shape.box.height) <= TOLERANCE:
        return False
    if shape.is_small_square:
        return shape.is_coloured_in and shape.box.width < 0.8 * box.width
    return True
