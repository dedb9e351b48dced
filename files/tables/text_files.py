"""The rows of a text: CSV, TSV or plain lines."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from common.i18n import msg
from files.questions.cases import HEADER_WITHIN, MAX_COLUMNS, BadRow, Row, limited, long_cell
from files.questions.headers import find_header, is_multiple_choice, known_names

_DELIMITERS = "\t;,"  # The rarest in sentences wins a tie.
_TYPED_DELIMITERS = "|，；"  # Believed only where they split a header.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')
_QUOTE_INSIDE_CELL = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\n]', re.MULTILINE)


def text_rows(suffix: str, text: str, columns: Mapping[str, str]) -> list[Row]:
    delimiter = delimiter_in(suffix, text, columns)
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    if not delimiter:
        return limited(_lines(text, quoted=suffix in (".csv", ".tsv")))
    rows = limited(_split(text, delimiter))
    if header := find_header(rows, columns):
        for row in rows:
            if row.number > header.number and "".join(row.cells[len(header.cells) :]).strip():
                fault = msg(
                    "It has more cells than the header. Put quotes round a cell with {mark} in it.",
                    mark=json.dumps(delimiter, ensure_ascii=False),
                )
                raise BadRow(row.number, fault)
    return rows


def delimiter_in(suffix: str, text: str, columns: Mapping[str, str]) -> str | None:
    """The one that gives the best header, else the one that splits most rows. None for lines."""
    if declared := _DECLARED.match(text):
        return declared[1]
    tops = {mark: _top(text, mark) for mark in _DELIMITERS + _TYPED_DELIMITERS}
    headers = {
        mark: (known_names(header, columns), len(header.cells))
        for mark, rows in tops.items()
        if (header := find_header(rows, {k: v for k, v in columns.items() if k != "header"}))
    }
    if headers:
        best = max(headers, key=headers.__getitem__)
        names, width = headers[best]
        is_table = suffix in (".csv", ".tsv") or best == "\t" or names > 1
        if width == 1 or is_table:
            return best if width > 1 else None
    if is_multiple_choice(tops[","]):
        return ","
    # Sentences have commas too, so only a file that calls itself CSV is split at them.
    marks = _DELIMITERS if suffix == ".csv" or columns else "\t"
    split = {mark: sum(len(row.cells) > 1 for row in tops[mark]) for mark in marks}
    best = max(marks, key=split.__getitem__)
    return best if 2 * split[best] > len(tops[best]) - (suffix == ".csv") and split[best] else None


def _top(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(BadRow):
        rows.extend(islice(_split(text[:500_000], delimiter), HEADER_WITHIN))
    return rows


def _split(text: str, delimiter: str) -> Iterator[Row]:
    literal = delimiter == "\t" and _has_no_quoting(text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            ruled = delimiter == "|" and not "".join(cells).strip("-: ")  # As in Markdown.
            if "".join(cells).strip() and not ruled:
                yield Row(number, cells[:MAX_COLUMNS])
    except csv.Error as error:
        fault = msg(
            "A quote is not closed where its cell ends. "
            'Close it, and write a quote inside a cell as "".'
        )
        raise BadRow(number + 1, long_cell() if _too_long(error, text) else fault) from error


def _has_no_quoting(text: str) -> bool:
    """Many programs write tabs so, and then a quote is just a character."""
    return bool(_QUOTE_INSIDE_CELL.search(_QUOTED_CELL.sub("", text)))


def _too_long(error: csv.Error, text: str) -> bool:
    return "field limit" in str(error) and text.count('"') % 2 == 0


def _lines(text: str, quoted: bool) -> Iterator[Row]:
    """A spreadsheet quotes the cells of a single column too."""
    if quoted:
        return _split(text, "\x1f")
    lines = enumerate(io.StringIO(text), 1)
    return (Row(number, [line]) for number, line in lines if line.strip())
