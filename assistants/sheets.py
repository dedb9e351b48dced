"""Answering every row of a spreadsheet, and giving the same sheet back with the answers."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

from assistants.task import Task
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, joined, msg, tr
from compare.evaluation.spec import EvaluationSpec
from compare.exports import csv_of, inert
from compare.reports.exports import put_text
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark
from compare.verdict.needs import Needs
from files.questions import reading
from files.questions.cases import MAX_COLUMNS
from files.questions.headers import NONE
from files.tables.text_files import delimiter_in
from files.user_files import ZIP
from history.evaluations import Sheet
from history.question_sets import QuestionSet
from scoring import fields

MAX_FIELDS = 30
_NUMBER = re.compile(r"[-+]?[\d.,]+%?")


def read_sheet(sheet: Sheet) -> reading.Reading:
    """No column is taken for an expected answer."""
    return _read(sheet.name, sheet.content, tuple(sheet.columns.items()))


@lru_cache(maxsize=2)  # A page asks at each redraw.
def _read(name: str, content: bytes, columns: tuple[tuple[str, str], ...]) -> reading.Reading:
    found = reading.read_cases(name, content, dict(columns) | {"expected": NONE, "check": NONE})
    if not found.layout:
        raise UserError("This file is no table. Save its rows as XLSX or CSV.")
    if any(len(row.cells) >= MAX_COLUMNS for row in found.rows):
        raise UserError(
            "The sheet has {most} columns or more. Remove those that are not needed.",
            most=MAX_COLUMNS,
        )
    return found


def spec_for(sheet: Sheet, entry: Entry, task: Task, seed: int = 0) -> EvaluationSpec:
    cases = tuple(replace(case, expected=None, check=None) for case in read_sheet(sheet))
    questions, once = QuestionSet(sheet.name, cases), replace(task, repeats=1)
    return EvaluationSpec(questions, (entry,), Needs(), seed=seed, task=once, sheet=sheet)


def summary(evidence: Evidence) -> Message:
    card = evidence.cards[0]
    counts = card.counts
    said = msg(
        "{model}: {done} of {total} answered.",
        model=card.label,
        done=counts["answered"] - counts["errors"],
        total=len(card.cases),
    )
    if flawed := counts["errors"] + counts["cut_off"]:
        return joined(
            said, msg("Rows that failed or were cut off, with a remark: {count}.", count=flawed)
        )
    return said


def new_columns(evidence: Evidence) -> dict[str, list[str]]:
    """By heading, a cell for each question. Answers that are JSON get a column for each field."""
    marks = evidence.cards[0].marks
    texts = [mark.record.text.strip() if mark and not mark.problem else "" for mark in marks]
    objects = [fields.flat(fields.object_in(text) or {}) for text in texts]
    columns: dict[str, list[str]] = {}
    if 2 * sum(map(bool, objects)) >= sum(map(bool, texts)):
        for name, _ in Counter(n for one in objects for n in one).most_common(MAX_FIELDS):
            columns[name] = [fields.text_of(one.get(name)) for one in objects]
    remarks = [
        _remark(mark, bool(columns and not one)) for mark, one in zip(marks, objects, strict=True)
    ]
    columns[_unused(tr("Model's answer"), [*columns])] = texts
    return columns | ({_unused(tr("Remark"), [*columns]): remarks} if any(remarks) else {})


def _remark(mark: Mark | None, lacks_fields: bool) -> str:
    if mark is None:
        return tr("Not answered")
    if mark.problem or mark.cut_off:
        return str(mark.problem or tr("Reached the length limit"))
    return tr("The answer is not a JSON object.") if lacks_fields else ""


def _unused(name: str, taken: Sequence[str]) -> str:
    names = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 3)))
    return next(one for one in names if one not in taken)


def suffix_for(sheet: Sheet) -> str:
    if sheet.content.startswith(ZIP):
        return ".xlsx"
    return ".tsv" if sheet.name.lower().endswith(".tsv") else ".csv"


def filled(sheet: Sheet, evidence: Evidence) -> bytes:
    found, columns = read_sheet(sheet), new_columns(evidence)
    added = dict(zip(found.numbers, map(list, zip(*columns.values(), strict=True)), strict=True))
    if found.layout and found.layout.has_header:
        top = found.layout.top
        added[top.number] = [_unused(name, top.cells) for name in columns]
    return (_workbook if suffix_for(sheet) == ".xlsx" else _text)(sheet, found, added)


def _workbook(sheet: Sheet, found: reading.Reading, added: Mapping[int, list[str]]) -> bytes:
    from openpyxl import load_workbook  # Late: it is slow to import.

    from files.tables.workbooks import sheet_with_questions

    book = load_workbook(io.BytesIO(sheet.content), rich_text=True)
    page = sheet_with_questions(sheet.content, sheet.columns | {"expected": NONE})
    merged = (one.max_col for one in book[page].merged_cells.ranges if one.max_row >= min(added))
    first = max([*(len(row.cells) for row in found.rows), *merged]) + 1
    for number, texts in added.items():
        for column, text in enumerate(texts, first):
            put_text(book[page].cell(number, column), text)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _text(sheet: Sheet, found: reading.Reading, added: Mapping[int, list[str]]) -> bytes:
    suffix, width = PurePath(sheet.name).suffix.lower(), max(len(row.cells) for row in found.rows)
    is_table = suffix in (".csv", ".tsv")
    mark = delimiter_in(suffix, reading.text_of(suffix, sheet.content), sheet.columns)
    rows, last = list[list[str]](), 0
    for row in found.rows:
        rows += [[]] * (row.number - last - 1 if is_table else 0)
        own = [cell.rstrip("\n") for cell in row.cells] + [""] * (width - len(row.cells))
        cells, last = own + added.get(row.number, []), row.number
        rows.append([cell if _NUMBER.fullmatch(cell) else str(inert(cell)) for cell in cells])
    return csv_of(rows, mark if is_table and mark else "\t" if suffix == ".tsv" else ",")
