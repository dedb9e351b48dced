"""Writing values into the cells of a CSV or TSV text."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from files.editing.splicing import Edit, spliced
from files.editing.values import Cells, Value, text_of
from files.tables.text_files import DECLARED_DELIMITER, quotes_are_text
from files.tables.writing import inert
from files.user_files import BYTE_ORDER_MARK, with_unix_line_ends

_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
_QUOTED_CELL = r' *"(?:[^"]++|"")*+"'


class _Line(NamedTuple):
    """A row as the text has it, with the quotes and spaces in its cells."""

    number: int
    start: int
    end: int
    cells: list[str]


def guarded(value: Value) -> str:
    """Returns a model's value as the text of a cell that no spreadsheet runs."""
    text = text_of(value)
    return text if _NUMBER.fullmatch(text) else str(inert(text))


class DelimitedText:
    """A text whose rows are told apart and numbered as `text_rows` does it."""

    def __init__(self, text: str, delimiter: str, is_one_column: bool) -> None:
        """With `is_one_column`, any delimiter that the text has is a part of a cell."""
        self._text, self._delimiter, self._is_one_column = text, delimiter, is_one_column
        body = text.removeprefix(BYTE_ORDER_MARK)
        declaration = DECLARED_DELIMITER.match(body)
        body = body[declaration.end() :] if declaration else body
        self._start = len(text) - len(body)
        self._has_quoting = is_one_column or not quotes_are_text(
            with_unix_line_ends(body), delimiter
        )

    def _lines(self) -> Iterator[_Line]:
        text, position, number = self._text, self._start, 0
        delimiter = "" if self._is_one_column else self._delimiter
        plain_cell = rf"[^{re.escape(delimiter)}\r\n]*"
        pattern = re.compile(f"{_QUOTED_CELL}|{plain_cell}" if self._has_quoting else plain_cell)
        while position < len(text):
            start, cells = position, []
            while cell := pattern.match(text, position):
                cells.append(cell[0])
                position = cell.end()
                if not (delimiter and text.startswith(delimiter, position)):
                    break
                position += 1
            number += 1
            yield _Line(number, start, position, cells)
            position += 2 if text.startswith("\r\n", position) else 1

    def free_places(self, count: int) -> range:
        """Returns the places for so many new columns, after the last one with anything in it."""
        first = 0
        for line in self._lines():
            for place in range(first, len(line.cells)):
                if line.cells[place] not in ("", '""'):
                    first = place + 1
        return range(first, first + count)

    def with_cells(self, cells: Cells) -> str:
        """Returns the text with the values in these cells. None leaves a cell as it is.

        Rows from the first of them on are all made as long, which strict programs ask for.
        """
        first_row = min(cells)
        width = max(max(values) for values in cells.values()) + 1
        edits = [
            Edit(line.start, line.end, self._row(line.cells, cells.get(line.number, {}), width))
            for line in self._lines()
            if line.number >= first_row and line.end > line.start
        ]
        return spliced(self._text, edits)

    def _row(self, old: list[str], values: Mapping[int, Value], width: int) -> str:
        row = old + [""] * (width - len(old))
        is_bare = not re.fullmatch(_QUOTED_CELL, row[0])
        if self._is_one_column and is_bare and self._delimiter in row[0]:
            row[0] = _quoted(row[0])
        for place, value in values.items():
            if text_of(value) or (value is not None and row[place] != '""'):
                row[place] = self._cell(guarded(value))
        return self._delimiter.join(row)

    def _cell(self, text: str) -> str:
        if not self._has_quoting:  # There is no way to write a tab or a line break.
            return re.sub(r"[\t\r\n]+", " ", text)
        needs_quotes = any(mark in text for mark in f'{self._delimiter}"\r\n')
        return _quoted(text) if needs_quotes else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
