"""Writing texts into CSV files and workbooks, so that a spreadsheet shows them and runs none."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

MAX_CELL_LENGTH = 32_767  # Excel's limit.

# Where a spreadsheet splits at semicolons or tabs, the quotes round a cell no longer hold, and a
# cell may also begin after one of those or a line break. There, "- milk" in a list is left alone:
# without a bracket or a bar it can call no function and no program.
_START_OF_FORMULA = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])
    | (?<=[;\t\r\n])(?=(?:[^\S\t\r\n]|")*+
        (?:[=@＝＠]|[+\-＋－](?!\ [^;\t\r\n(|（]*+(?![(|（]))))""",
    re.VERBOSE,
)
# What XML cannot hold, and an underscore that Excel would take for the start of such an escape.
_ESCAPED_IN_XLSX = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    """Returns a CSV file whose header has the first row's keys, and in which no cell runs."""
    lines = [*rows[:1], *(row.values() for row in rows)]
    return csv_of(map(inert, line) for line in lines)


def csv_of(rows: Iterable[Iterable[object]], delimiter: str = ",") -> bytes:
    """Returns a CSV file with a byte-order mark, without which Excel misreads Chinese."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def inert(value: object) -> object:
    """Puts an apostrophe wherever a spreadsheet would take a CSV file's text for a formula."""
    return _START_OF_FORMULA.sub("'", value) if isinstance(value, str) else value


def inert_if_it_runs(text: str) -> str:
    """Like `inert`, but leaves a text such as +44 (0)20 or @anna, which can call nothing."""
    may_call_function = re.search("[(（]", text) and any(map(str.isalpha, text))
    return str(inert(text)) if may_call_function or re.search("[=＝|]", text) else text


def put_text(cell: Any, text: str) -> None:
    """Sets a cell of openpyxl's to the text, which stays a text even if it begins with `=`."""
    cell.value = cell_text(text)
    cell.data_type = "s"
    cell.quotePrefix = True


def cell_text(text: str) -> str:
    """Returns the text as a workbook can hold it: escaped, and cut to Excel's limit."""
    escaped = _ESCAPED_IN_XLSX.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) <= MAX_CELL_LENGTH:
        return escaped
    return escaped[: MAX_CELL_LENGTH - 1] + "…"
