"""Tables with no lines, whose cells are no further apart than words are."""

from itertools import takewhile

from files.pdf.aligned_tables import MIN_COLUMNS
from files.pdf.geometry import Phrase
from files.pdf.lines import lines_of
from files.text_tables import MAX_COLUMNS

MIN_ROWS = 2  # Below the header. One line of prose may line up with the one above it by chance.


def with_tight_cells_apart(phrases: list[Phrase]) -> list[Phrase]:
    """Replaces phrases by their parts, in the lines whose parts line up under a header's."""
    lines = lines_of(phrases)
    parted = [[part for phrase in line for part in phrase.parts or [phrase]] for line in lines]
    place = 0
    while place < len(lines):
        end = place + 1 + _count_rows_under(parted, place)
        if end - place > MIN_ROWS:
            lines[place:end] = parted[place:end]
        place = end
    return [phrase for line in lines for phrase in line]


def _count_rows_under(lines: list[list[Phrase]], place: int) -> int:
    header = lines[place]
    has_words = all(any(map(str.isalpha, cell.text)) for cell in header)
    if not has_words or not MIN_COLUMNS <= len(header) <= MAX_COLUMNS:
        return 0
    below = (lines[later] for later in range(place + 1, len(lines)))
    return len(list(takewhile(lambda row: _lines_up(row, header), below)))


def _lines_up(row: list[Phrase], header: list[Phrase]) -> bool:
    """Returns whether each cell is under one heading, and no two are under the same."""
    if not 1 < len(row) <= len(header):
        return False
    headings = [
        [above for above in header if above.box.left < box.right and box.left < above.box.right]
        for box in (cell.box for cell in row)
    ]
    return all(len(found) == 1 for found in headings) and len(set(map(tuple, headings))) == len(row)
