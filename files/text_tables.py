"""A document's table as lines of text, with each value under its own header."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_COLUMNS = 64  # Word allows 63.
MAX_REPEATED = 80  # Characters. A merged cell with more is written once, and then as DITTO.
DITTO = "〃"


class Cell(NamedTuple):
    """A cell's text, and where the cell starts and ends across the table, in any unit."""

    start: float
    end: float
    text: str

    def repeated(self) -> "Cell":
        """Returns the cell as it is written in the further rows and columns that it covers."""
        return self if len(self.text) <= MAX_REPEATED else self._replace(text=DITTO)


def table_lines(rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    """Yields a line like `| Refund |  | 40 |` for each row that has text.

    A merged cell is repeated in each of its columns, unless it is as wide as the table.
    """
    rows = [[cell for cell in row if cell.text.strip()] for row in rows]
    column_ends = _column_ends([cell for row in rows for cell in row])
    for row in filter(None, rows):
        if len(column_ends) > MAX_COLUMNS:
            texts = [cell.text for cell in row]
        else:
            texts = _texts_by_column(row, column_ends)
        cells = (" ".join(text.replace("|", r"\|").split()) for text in texts)
        yield f"| {' | '.join(cells)} |"


def _column_ends(cells: list[Cell]) -> list[float]:
    """Returns where the columns end, with as few columns as give each cell one.

    A form's grid has many narrow columns, only because its rows' borders do not line up.
    """
    ends: list[float] = []
    for cell in sorted(cells, key=lambda cell: cell.end):
        if not ends or cell.start >= ends[-1]:
            ends.append(cell.end)
    return ends


def _texts_by_column(row: Sequence[Cell], column_ends: list[float]) -> list[str]:
    texts = [""] * len(column_ends)
    for cell in row:
        candidates = range(bisect_left(column_ends, cell.start), len(column_ends))
        columns = [place for place in candidates if cell.start < column_ends[place] <= cell.end]
        if len(columns) == len(column_ends) and len(row) == 1:
            return [cell.text]
        for place in columns:
            text = cell.text if place == columns[0] else cell.repeated().text
            texts[place] += f" {text}"
    return texts
