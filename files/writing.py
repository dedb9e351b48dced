"""Writing JSON and CSV files for users to download or export."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

# Where a spreadsheet splits at semicolons or tabs, the quotes round a cell no longer hold, and a
# cell may also begin after one of those or a line break. There, "- milk" in a list is left alone:
# without a bracket or a bar it can call no function and no program.
_START_OF_A_FORMULA = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])
    | (?<=[;\t\r\n])(?=(?:[^\S\t\r\n]|")*+
        (?:[=@＝＠]|[+\-＋－](?!\ [^;\t\r\n(|（]*+(?![(|（]))))""",
    re.VERBOSE,
)


def as_json(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode()


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    """Writes rows under a header of their keys, with no cell that a spreadsheet would run."""
    if not rows:
        return csv_of([])
    header = list(rows[0])
    lines = [header, *(row.values() for row in rows)]
    return csv_of(map(inert, line) for line in lines)


def csv_of(rows: Iterable[Iterable[object]], delimiter: str = ",") -> bytes:
    """Writes the cells as they are, after a byte-order mark, or Excel would misread Chinese."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def inert(value: object) -> object:
    """Puts an apostrophe before any text that a spreadsheet would run as a formula."""
    return _START_OF_A_FORMULA.sub("'", value) if isinstance(value, str) else value
