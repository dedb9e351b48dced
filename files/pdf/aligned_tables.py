"""Tables with no lines between their columns, which only the text's alignment shows."""

from collections.abc import Iterator
from itertools import pairwise

from files.pdf.geometry import Box, Phrase
from files.pdf.lines import Table, wrapped_text
from files.text_tables import MAX_COLUMNS, Cell

MIN_COLUMNS = 3  # Two are as likely a list, and in them no value can be mistaken for another.
MAX_WRAPPED = 6  # Lines in a cell. More are a column of the page.
# These two are times the text's height.
MAX_ROW_GAP = 2.5
COLUMN_GAP = 1.5  # Justified text has no gap that is so wide.

_Row = list[list[Phrase]]  # Its cells, each with its lines.
_Column = tuple[float, float]  # Its left and its right.


def with_aligned_tables(phrases: list[Phrase]) -> Iterator[Phrase | Table]:
    """Puts each table in the place of its phrases."""
    block: list[_Row] = []
    for row in _rows(phrases):
        if block and not _continues(block, row):
            yield from _table_or_phrases(block)
            block = []
        block.append(row)
    yield from _table_or_phrases(block)


def _box(cell: list[Phrase]) -> Box:
    return cell[0].box if len(cell) == 1 else Box.around(phrase.box for phrase in cell)


def _row_box(row: _Row) -> Box:
    return Box.around(map(_box, row))


def _rows(phrases: list[Phrase]) -> list[_Row]:
    """Groups the phrases into rows of cells. A line of ordinary text is a row with one cell."""
    rows: list[_Row] = []
    for phrase in phrases:
        row = rows[-1] if rows else []
        if 0 < len(row) <= MAX_COLUMNS and _is_next_cell(row, phrase.box):
            row.append([phrase])
            _take_first_cells_lines(rows)
        elif len(row) > 1 and _is_next_line(row, phrase.box):
            row[-1].append(phrase)
        else:
            rows.append([[phrase]])
    return rows


def _is_next_cell(row: _Row, box: Box) -> bool:
    if row[-1][-1].text.endswith((":", "：")):  # A label and its value are not two cells.
        return False
    whole = _row_box(row)
    is_beside = whole.top - MAX_WRAPPED * box.height < box.top and box.centre[1] < whole.bottom
    return is_beside and box.left >= whole.right - 1


def _is_next_line(row: _Row, box: Box) -> bool:
    """Returns whether a phrase goes on with the wrapped text of the row's last cell."""
    cell, last_line = row[-1], row[-1][-1].box
    is_just_below = abs(box.top - last_line.bottom) < box.height / 2
    is_in_column = _box(row[-2]).right < box.left < last_line.right and box.right > last_line.left
    # Text wraps between words, so a figure below a figure is another row's.
    has_words = any(character.isalpha() for character in cell[0].text)
    return is_just_below and is_in_column and has_words and len(cell) < MAX_WRAPPED


def _take_first_cells_lines(rows: list[_Row]) -> None:
    """Moves the earlier lines of a wrapped first cell into the last row, which shows their use."""
    row = rows[-1]
    while len(rows) > 1 and len(rows[-2]) == 1:
        line = _box(rows[-2][0])
        beside = _row_box(row[1:])
        if line.centre[1] < beside.top or line.top > row[0][0].box.top or line.right > beside.left:
            return
        row[0][:0] = rows.pop(-2)[0]


def _continues(block: list[_Row], row: _Row) -> bool:
    """Returns whether a row may belong to the same table as the rows before it."""
    box = _row_box(row)
    gap = box.top - _row_box(block[-1]).bottom
    height = row[0][0].box.height
    if len(block[0]) == 1 or not -height < gap < MAX_ROW_GAP * height:
        return False
    if gap > height and len(block) > 1 and _any_spans(row, block[0]):  # Another table's header.
        return False
    return len(row) > 1 or (gap < height and not _spans_cells(box, block[0]))


def _spans_cells(box: Box, row: _Row) -> bool:
    return sum(_overlap(box, (other.left, other.right)) > 0 for other in map(_box, row)) > 1


def _any_spans(row: _Row, other: _Row) -> bool:
    return any(_spans_cells(_box(cell), other) for cell in row)


def _overlap(box: Box, column: _Column) -> float:
    return min(box.right, column[1]) - max(box.left, column[0])


def _table_or_phrases(block: list[_Row]) -> Iterator[Phrase | Table]:
    # Short lines after the last full row are text again, unless they are in a later column.
    end = len(block)
    while end and len(block[end - 1]) == 1:
        if _row_box(block[end - 1]).left > _box(block[0][0]).right:
            break
        end -= 1
    rows = block[:end]
    columns = _columns(rows) if _look_like_table(rows) else []
    if len(columns) >= MIN_COLUMNS:
        yield Table([[_cell(lines, columns, row is rows[0]) for lines in row] for row in rows])
        block = block[end:]
    yield from (phrase for row in block for cell in row for phrase in cell)


def _look_like_table(rows: list[_Row]) -> bool:
    if len(rows) < 2 or max(map(len, rows)) < MIN_COLUMNS:
        return False
    # The gaps of justified text do not line up.
    full_rows = [row for row in rows if len(row) > 1]
    out_of_line = sum(
        _any_spans(upper, lower) or _any_spans(lower, upper) for upper, lower in pairwise(full_rows)
    )
    if out_of_line >= (len(full_rows) - 1) / 2:
        return False
    return any(
        _box(after).left - _box(before).right > COLUMN_GAP * before[0].box.height
        for row in rows
        for before, after in pairwise(row)
    )


def _columns(rows: list[_Row]) -> list[_Column]:
    """Returns the stretches of the page's width that the cells fill, with gaps between them."""
    fullest = max(rows, key=len)
    placed = sorted(
        (box.left, box.right, number)
        for number, row in enumerate(rows)
        for box in map(_box, row)
        if not _spans_cells(box, fullest)
    )
    columns: list[_Column] = []
    row_numbers: list[set[int]] = []  # Of the cells in each column.
    for left, right, number in placed:
        if columns and left < columns[-1][1] and number not in row_numbers[-1]:
            columns[-1] = columns[-1][0], max(columns[-1][1], right)
            row_numbers[-1].add(number)
        else:
            columns.append((left, right))
            row_numbers.append({number})
    return _with_headers_joined(columns, row_numbers) if len(columns) <= MAX_COLUMNS else []


def _with_headers_joined(columns: list[_Column], row_numbers: list[set[int]]) -> list[_Column]:
    """Joins a header to values that are not under it, as when only the figures align right."""
    joined = columns[:1]
    just_joined = False
    for (before, after), column in zip(pairwise(row_numbers), columns[1:], strict=True):
        one_is_only_header = {0} in (before, after)
        if one_is_only_header and before.isdisjoint(after) and not just_joined:
            joined[-1] = joined[-1][0], column[1]
            just_joined = True
        else:
            joined.append(column)
            just_joined = False
    return joined


def _cell(lines: list[Phrase], columns: list[_Column], is_header: bool) -> Cell:
    """Returns a cell in the column that it covers most. Only a header may span several."""
    box = _box(lines)
    overlaps = [_overlap(box, column) for column in columns]
    covered = [place for place, overlap in enumerate(overlaps) if overlap > 0]
    if not is_header or not covered:
        covered = [overlaps.index(max(overlaps))]
    return Cell(covered[0], covered[-1] + 1, wrapped_text(lines))
