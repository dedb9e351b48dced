"""One row as a message: the question alone, or a JSON object of the columns that a task reads."""

import json
from collections.abc import Mapping

from assistants.columns import Columns
from common.errors import UserError
from common.i18n import msg
from files.questions.cases import cleaned
from files.questions.headers import key_of
from files.questions.rows import with_passage
from scoring.case import Case


class MissingColumn(UserError):
    """A message lacks a column that the task reads."""

    def __init__(self, name: str, columns: Columns) -> None:
        super().__init__(
            msg(
                "The message lacks “{name}”. This assistant reads several columns, so send "
                "them as one JSON object, like {example}.",
                name=name,
                example=as_message(dict.fromkeys(columns.read, "…")),
            )
        )
        self.name = name


def as_message(cells: Mapping[str, str]) -> str:
    """Returns the message that gives these cells by their headers. One alone is sent as it is."""
    if len(cells) == 1:
        return next(iter(cells.values()))
    return json.dumps(dict(cells), ensure_ascii=False)


def message_for(case: Case, columns: Columns) -> str:
    """Returns the message that stands for a row, which `row_in` turns back into it."""
    if not columns.others:
        return case.prompt
    cells = {header: cell or "" for header, cell in reversed(case.cells)}
    question, passage = case.prompt, cells.get(columns.passage)
    if passage:
        question = question.removeprefix(f"{passage}\n\n").removesuffix(f"\n\n{passage}")
    first, *others = columns.read
    return as_message({first: question} | {header: cells.get(header, "") for header in others})


def row_in(message: str, columns: Columns) -> Case:
    """Returns the row that a message gives, cleaned as a file's row is. See `MissingColumn`."""
    given = cells_in(message) if len(columns.read) > 1 else None
    if given is None and columns.others:
        raise MissingColumn(columns.others[0], columns)
    if given is None:  # Any passage is a part of this text.
        given = dict.fromkeys(columns.read, "") | {columns.read[0]: message}
    cells = {header: _cell(given, header, columns) for header in columns.read}
    question = cells.pop(columns.read[0])
    if columns.passage:
        question = with_passage(question, cells[columns.passage], columns.passage)
    return Case(question, cells=((columns.read[0], None), *cells.items()))


def cells_in(message: str) -> dict[str, object] | None:
    """Returns the values by header, if the message is a JSON object."""
    try:  # A number keeps its spelling, as it does in a file.
        value = json.loads(message, parse_int=str, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _cell(given: Mapping[str, object], header: str, columns: Columns) -> str:
    """Returns the value under that header, or under one that differs only as headers may."""
    names = [header] if header in given else [n for n in given if key_of(n) == key_of(header)]
    if not names:
        raise MissingColumn(header, columns)
    value = given[names[0]]
    if value is None:
        return ""
    return cleaned(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
