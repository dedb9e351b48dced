"""Tables whose cells are parted by drawn lines."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from files.pdf.geometry import TOLERANCE, Box, Phrase, Rule, Rules
from files.pdf.lines import Table, lines_of, wrapped_text
from files.text_tables import Cell

MAX_CROSSINGS = 200_000  # Lines across times lines down. A page with more is a drawing.

_FIGURE = re.compile(r"\W*\d[\d\W]*")  # Digits and signs with no letters, such as -$1,200.00.

_Placed = tuple[Box, Phrase]  # A cell's borders, and a phrase inside them.


def with_ruled_tables(phrases: list[Phrase], rules: Rules) -> list[Phrase | Table]:
    """Puts each table in the place of its phrases."""
    if len(rules.across) * len(rules.down) > MAX_CROSSINGS:
        return list(phrases)
    loose = dict(enumerate(phrases))
    tables: dict[int, Table] = {}
    # The smallest come first, as a table may be inside a frame.
    for grid in sorted(_grids(rules), key=lambda grid: _frame(grid).height):
        frame = _frame(grid)
        inside = [place for place, phrase in loose.items() if frame.holds(*phrase.box.centre)]
        table = _table([(_borders(loose[p].box, grid, frame), loose[p]) for p in inside])
        if table:
            tables[inside[0]] = table
            for place in inside:
                del loose[place]
    return [part for _, part in sorted((loose | tables).items())]


def _grids(rules: Rules) -> Iterator[Rules]:
    """Yields each set of lines that meet each other."""
    groups: list[tuple[set[Rule], list[Rule]]] = []  # Each has lines across, and lines down.
    for line in rules.down:
        across = {
            other for other in rules.across if other.reaches(line.at) and line.reaches(other.at)
        }
        down = [line]
        for group in [group for group in groups if not across.isdisjoint(group[0])]:
            groups.remove(group)
            across |= group[0]
            down += group[1]
        if across:
            groups.append((across, down))
    for across, down in groups:
        if len(across) + len(down) > 4 or len(down) == 1:  # Four lines are only a box.
            yield Rules(sorted(across), sorted(down))


def _frame(grid: Rules) -> Box:
    """Returns a table's outer edges, which need not be drawn."""
    return Box(
        min(rule.start for rule in grid.across),
        min(rule.start for rule in grid.down),
        max(rule.end for rule in grid.across),
        max(rule.end for rule in grid.down),
    )


def _borders(box: Box, grid: Rules, frame: Box) -> Box:
    """Returns the cell that a phrase is in, from the nearest line on each side."""
    x, y = box.centre
    left, right = _nearest(grid.down, x, y, (frame.left, frame.right))
    # A line that is within the phrase's own height underlines it, or strikes it out.
    top, bottom = _nearest(grid.across, y, x, (frame.top, frame.bottom), margin=TOLERANCE)
    return Box(left, top, right, bottom)


def _nearest(
    rules: list[Rule], at: float, along: float, edges: tuple[float, float], margin: float = 0
) -> tuple[float, float]:
    """Returns where the nearest lines before and after `at` are, of those that pass `along`.

    Lines within the margin do not count. Where there is no line, the table's edge is given.
    """

    def first_of(places: range, edge: float) -> float:
        outwards = (rules[place] for place in places)
        return next((rule.at for rule in outwards if rule.start <= along <= rule.end), edge)

    before = bisect_left(rules, at - margin, key=lambda rule: rule.at)
    after = bisect_left(rules, at + margin, key=lambda rule: rule.at)
    return (
        first_of(range(before - 1, -1, -1), edges[0]),
        first_of(range(after, len(rules)), edges[1]),
    )


def _table(placed: list[_Placed]) -> Table | None:
    """Returns the table, or None if the lines do not part the text into rows and columns."""
    side_by_side = sum(
        cell == next_cell
        and phrase.box.right < next_phrase.box.left
        and phrase.box.is_level_with(next_phrase.box)
        for (cell, phrase), (next_cell, next_phrase) in pairwise(placed)
    )
    if side_by_side > len(placed) / 3:  # Most of its columns have no line between them.
        return None
    bands: dict[float, list[_Placed]] = defaultdict(list)  # By the line above them.
    for cell, phrase in placed:
        bands[cell.top].append((cell, phrase))
    rows = []
    from_above: dict[Box, Cell] = {}
    for top, band in sorted(bands.items()):
        from_above = {box: cell for box, cell in from_above.items() if box.bottom > top + TOLERANCE}
        merged = [cell.repeated() for cell in from_above.values()]
        for row in _rows_in(band) if _has_several_rows(band, len(bands)) else [band]:
            cells = _cells(row)
            rows.append(sorted([*merged, *cells.values()]))
            from_above |= cells
    # The lines of a chart make cells that lie on top of each other.
    overlapping = sum(any(a.end > b.start + TOLERANCE for a, b in pairwise(row)) for row in rows)
    if len(rows) < 2 or overlapping > len(rows) / 4 or all(len(row) == 1 for row in rows):
        return None
    return Table(rows)


def _has_several_rows(band: list[_Placed], band_count: int) -> bool:
    """Returns whether the text between two lines is rows of its own, as in a bank statement.

    A file goes through such rows line by line, whereas it ends a cell of wrapped text before it
    begins the next cell. Nor do figures wrap.
    """
    returns = sum(later.left < cell.left for (cell, _), (later, _) in pairwise(band))
    figures = Counter(cell for cell, phrase in band if _FIGURE.fullmatch(phrase.text))
    stacks_of_figures = sum(count > 1 for count in figures.values())
    return returns >= (1 if band_count <= 3 else 3) or stacks_of_figures > 1


def _rows_in(band: list[_Placed]) -> list[list[_Placed]]:
    cell_of = {phrase: cell for cell, phrase in band}
    from_top = sorted(cell_of, key=lambda phrase: phrase.box.centre[1])
    return [
        [(cell_of[phrase], phrase) for phrase in sorted(line, key=lambda phrase: phrase.box.left)]
        for line in lines_of(from_top)
    ]


def _cells(row: list[_Placed]) -> dict[Box, Cell]:
    phrases: dict[Box, list[Phrase]] = defaultdict(list)
    for box, phrase in row:
        phrases[box].append(phrase)
    return {box: Cell(box.left, box.right, wrapped_text(inside)) for box, inside in phrases.items()}
