"""The rows of a text: CSV, TSV, JSON Lines or plain lines."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from common.i18n import msg
from compare.questions.cases import HEADER_WITHIN, MAX_COLUMNS, BadRow, Row, limited, long_cell
from compare.questions.columns import find_header, known_names

_DELIMITERS = "\t;,"  # The rarest in sentences wins a tie.
_TYPED_DELIMITERS = "|，；"  # Believed only where they split a header.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_QUOTE_INSIDE_CELL = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\n]', re.MULTILINE)
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")


def is_json(suffix: str, text: str) -> bool:
    opens_so = re.match(r'\s*+(\[\s*+)?\{\s*+"[^"\n]*"\s*:', text)
    return suffix in (".jsonl", ".ndjson", ".json") or bool(opens_so)


def text_rows(suffix: str, text: str, columns: Mapping[str, str]) -> list[Row]:
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else _delimiter(suffix, text, columns)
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


def _delimiter(suffix: str, text: str, columns: Mapping[str, str]) -> str | None:
    """The one that gives the best header, else the one that splits most rows. None for lines."""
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
    # Many programs write tabs with no quoting, and then a quote is just a character.
    literal = delimiter == "\t" and _QUOTE_INSIDE_CELL.search(text)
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


def _too_long(error: csv.Error, text: str) -> bool:
    return "field limit" in str(error) and text.count('"') % 2 == 0


def _lines(text: str, quoted: bool) -> Iterator[Row]:
    """A spreadsheet quotes the cells of a single column too."""
    if quoted:
        return _split(text, "\x1f")
    lines = enumerate(io.StringIO(text), 1)
    return (Row(number, [line]) for number, line in lines if line.strip())


def json_rows(text: str) -> list[Row]:
    """The first row holds the keys. Besides one object a line, it reads a list of them."""
    objects = limited(_objects(text))
    keys = list(dict.fromkeys(key for _, found in objects for key in found))[:MAX_COLUMNS]
    rows = [Row(number, [_cell(found.get(key)) for key in keys]) for number, found in objects]
    return [Row(1, keys), *rows] if rows else []


class _AsWritten(float):
    """So that 1.10 stays 1.10."""

    def __init__(self, text: str) -> None:
        self.text = text


def _objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=_AsWritten, strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            detail = getattr(error, "msg", type(error).__name__)
            fault = msg("It is not valid JSON ({detail}). Correct it.", detail=detail)
            raise BadRow(line, fault) from error
        if not isinstance(found, dict | str):
            example = '{"prompt": "…", "expected": "…"}'
            raise BadRow(line, msg("Write each line like {example}.", example=example))
        yield line, found if isinstance(found, dict) else {"prompt": found}


def _cell(value: object) -> str:
    if isinstance(value, _AsWritten):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
