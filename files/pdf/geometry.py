"""What is on a PDF's page and where, in points, with y growing downwards."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

TOLERANCE = 2.5  # Lines that are nearer to each other than this are one line, or meet.


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def of_points(cls, points: Iterable[tuple[float, float]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def is_level_with(self, other: "Box") -> bool:
        """Returns whether the two are on one line, so that they share much of their height."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared >= 0.5 * min(self.height, other.height)


class Glyph(NamedTuple):
    """One character that is not a space."""

    text: str
    box: Box
    follows_space: bool
    baseline: float
    size: float  # Of its font.
    follows_jump: bool  # The file begins a new text here, and has no space in the gap before it.


class Phrase(NamedTuple):
    """Text on one line with no wide gap in it, or the value of a form's field."""

    text: str
    box: Box
    parts: tuple["Phrase", ...] = ()  # The separate texts that the file makes it of, if several.


class Rule(NamedTuple):
    """A line that is drawn across the page at the height `at`, or down it at that place."""

    at: float
    start: float
    end: float

    def reaches(self, place: float) -> bool:
        return self.start - TOLERANCE <= place <= self.end + TOLERANCE


class Rules(NamedTuple):
    """A page's or a table's lines, each list in the order of `at`."""

    across: list[Rule]
    down: list[Rule]

    @classmethod
    def of(cls, strokes: Sequence[Box]) -> "Rules":
        """Returns the lines that these thin boxes make. A border is often drawn bit by bit."""
        across, down = [], []
        for box in strokes:
            x, y = box.centre
            if box.width > box.height:
                across.append(Rule(y, box.left, box.right))
            else:
                down.append(Rule(x, box.top, box.bottom))
        return cls(_joined(across), _joined(down))


def _joined(strokes: list[Rule]) -> list[Rule]:
    aligned: list[Rule] = []
    for stroke in sorted(strokes):
        is_in_line = aligned and stroke.at - aligned[-1].at <= TOLERANCE
        aligned.append(stroke._replace(at=aligned[-1].at) if is_in_line else stroke)
    rules: list[Rule] = []
    for stroke in sorted(aligned):
        if rules and rules[-1].at == stroke.at and rules[-1].reaches(stroke.start):
            rules[-1] = rules[-1]._replace(end=max(rules[-1].end, stroke.end))
        else:
            rules.append(stroke)
    return [rule for rule in rules if rule.end - rule.start > TOLERANCE]
