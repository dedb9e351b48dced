"""The rows of a text: CSV, TSV or plain lines."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from common.i18n import Message, msg
from files.questions.cases import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    BadRow,
    Row,
    long_cell_fault,
    within_row_limit,
)
from files.questions.headers import FIELDS, NONE, find_header, header_score, is_multiple_choice

_DELIMITERS = "\t;,"  # The first wins a tie, so the rarest in sentences comes first.
_HAND_TYPED_DELIMITERS = "|，；"  # These are believed only where they split a header.
_UNUSED_DELIMITER = "\x1f"  # To split at this keeps each row whole.
TABLE_SUFFIXES = (".csv", ".tsv")
_SAMPLE_LENGTH = 500_000  # Characters, from which the delimiter is guessed.

# Excel's way to name the delimiter: a first line such as sep=;
DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# Between tabs: a cell that is wholly in quotes, and one that only opens so, as "To be" is from?
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')
_PARTLY_QUOTED_CELL = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\n]', re.MULTILINE)


def text_rows(suffix: str, text: str, flags: Mapping[str, str]) -> list[Row]:
    """Returns a text's rows. If it has no delimiter, each line is a row with one cell."""
    delimiter = delimiter_in(suffix, text, flags)
    declaration = DECLARED_DELIMITER.match(text)
    if declaration:
        text = text[declaration.end() :]
    if delimiter:
        rows = within_row_limit(_split(text, delimiter))
        _refuse_rows_wider_than_header(rows, flags, delimiter)
        return rows
    if suffix in TABLE_SUFFIXES:  # A spreadsheet quotes the cells of a single column too.
        return within_row_limit(_split(text, _UNUSED_DELIMITER))
    lines = enumerate(io.StringIO(text), 1)
    return within_row_limit(Row(number, [line]) for number, line in lines if line.strip())


def delimiter_in(suffix: str, text: str, flags: Mapping[str, str]) -> str | None:
    """Returns the delimiter between a text's cells, or None if it is plain lines.

    That is the one it declares, else the one that gives the best header, else the one that splits
    the most rows.
    """
    declaration = DECLARED_DELIMITER.match(text)
    if declaration:
        return declaration[1]
    samples = {
        delimiter: _first_rows(text, delimiter)
        for delimiter in _DELIMITERS + _HAND_TYPED_DELIMITERS
    }
    # The header's row number would find a header whatever the delimiter, so it tells nothing.
    other_flags = {name: value for name, value in flags.items() if name != "header"}
    score_and_width = {}
    for delimiter, rows in samples.items():
        header = find_header(rows, other_flags)
        if header:
            score_and_width[delimiter] = (header_score(header, flags), len(header.cells))
    if score_and_width:
        best = max(score_and_width, key=lambda delimiter: score_and_width[delimiter])
        score, width = score_and_width[best]
        if width == 1:
            return None
        if suffix in TABLE_SUFFIXES or best == "\t" or score > 1:
            return best
    if is_multiple_choice(samples[","]):
        return ","
    # Sentences have commas too, so they count only in a CSV file or where the user names columns.
    names_columns = any(flags.get(name, NONE) != NONE for name in (*FIELDS, "header"))
    candidates = _DELIMITERS if suffix == ".csv" or names_columns else "\t"
    return _delimiter_of_most_rows({each: samples[each] for each in candidates}, suffix)


def _delimiter_of_most_rows(samples: Mapping[str, list[Row]], suffix: str) -> str | None:
    """Returns the delimiter that splits over half of the rows. In a CSV file, half will do."""
    rows_split = {
        delimiter: len([row for row in rows if len(row.cells) > 1])
        for delimiter, rows in samples.items()
    }
    best = max(rows_split, key=lambda delimiter: rows_split[delimiter])
    if rows_split[best] == 0:
        return None
    share = rows_split[best] / len(samples[best])
    is_enough = share >= 0.5 if suffix == ".csv" else share > 0.5
    return best if is_enough else None


def _refuse_rows_wider_than_header(
    rows: list[Row], flags: Mapping[str, str], delimiter: str
) -> None:
    """Raises `BadRow` for such a row, as it usually has a delimiter in a cell with no quotes."""
    header = find_header(rows, flags)
    if header is None:
        return
    for row in rows:
        extra_cells = row.cells[len(header.cells) :]
        if row.number > header.number and "".join(extra_cells).strip():
            fault = msg(
                "It has more cells than the header. Put quotes round a cell with {mark} in it.",
                mark=json.dumps(delimiter, ensure_ascii=False),
            )
            raise BadRow(row.number, fault)


def _first_rows(text: str, delimiter: str) -> list[Row]:
    """Returns the rows among which a header may be, as far as this delimiter can read them."""
    rows: list[Row] = []
    with suppress(BadRow):
        for row in islice(_split(text[:_SAMPLE_LENGTH], delimiter), HEADER_WITHIN):
            rows.append(row)
    return rows


def _split(text: str, delimiter: str) -> Iterator[Row]:
    """Yields the rows of a delimited text that are not empty."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if quotes_are_text(text, delimiter) else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            content = "".join(cells)
            is_markdown_rule = delimiter == "|" and not content.strip("-: ")  # |---|---|
            if content.strip() and not is_markdown_rule:
                # One filled cell past the limit is kept, as a sign that there are more.
                further = [cell for cell in cells[MAX_COLUMNS:] if cell.strip()]
                yield Row(number, cells[:MAX_COLUMNS] + further[:1])
    except csv.Error as error:
        raise BadRow(number + 1, _fault_behind(error, text)) from error


def quotes_are_text(text: str, delimiter: str) -> bool:
    """Returns whether a text with tabs was written with no quoting, as many programs write it."""
    return delimiter == "\t" and bool(_PARTLY_QUOTED_CELL.search(_QUOTED_CELL.sub("", text)))


def _fault_behind(error: csv.Error, text: str) -> Message:
    """Tells a cell that really is too long from one that runs on because a quote is open."""
    quotes_are_paired = text.count('"') % 2 == 0
    if "field limit" in str(error) and quotes_are_paired:
        return long_cell_fault()
    return msg(
        "A quote is not closed where its cell ends. "
        'Close it, and write a quote inside a cell as "".'
    )
