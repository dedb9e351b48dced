"""From an assistant's replies to a sheet's cells, with the reason why a row needs a look."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from assistants.answer_columns import fields_in
from assistants.filling.answer_shape import AnswerColumn, AnswerShape, missing_from
from assistants.filling.notes import note_in
from assistants.filling.plan import CHECK_THIS, Plan, is_confirmation, taken_columns
from common.i18n import Message, joined, msg
from files.editing.sheets import FilledSheet, with_columns
from files.editing.values import Value, text_of
from files.sheets import Sheet, read_sheet
from history.records import Record
from runs.passages import Passage, not_covered, passages_in
from scoring import fields, labels, values, words
from scoring.case import Case

_NESTED_NAME = re.compile(r"\w+(\.\w+)+")  # Unlike "Order no.", which is one name.


@dataclass(frozen=True)
class AnsweredRow:
    """A row of a sheet that an assistant was asked, as it is with the answer in it."""

    number: int  # As a spreadsheet shows it.
    case: Case
    cells: dict[str, str]  # Of the answer columns, by the assistant's headers.
    check_this: str = ""  # Why it needs a look, if it does.
    # The model's next best answer, for the columns in which that differs.
    second_guess: dict[str, Value] = field(default_factory=dict)
    written: dict[str, Value] = field(default_factory=dict)  # What the sheet did not have before.
    note: str = ""  # What a person had typed under "Check this".
    prefilled: frozenset[str] = frozenset()  # The headers of the cells that held something.
    in_doubt: frozenset[str] = frozenset()  # Those of them that an earlier filling left marked.
    passages: Sequence[Passage] = ()  # Of the documents, which it was answered from.

    def corrected(self, cells: Mapping[str, str]) -> "AnsweredRow":
        """Returns the row with a person's answers, and with no mark. Prefilled cells stay."""
        changed = {
            name: cell
            for name, cell in cells.items()
            if name not in self.prefilled and cell != self.cells.get(name, cell)
        }
        written = self.written | changed | {CHECK_THIS: self.note}
        return replace(self, cells=self.cells | changed, check_this="", written=written)


def answered_rows(sheet: Sheet, plan: Plan, records: Sequence[Record | None]) -> list[AnsweredRow]:
    """Returns the rows that are asked, each with its record's answer in its empty cells."""
    reading, rows = read_sheet(sheet), []
    asked = zip(reading.asked, reading.cases, records, taken_columns(sheet, plan), strict=True)
    for row, bare_case, record, taken in asked:
        case = plan.case_of(row, bare_case)
        answers = answers_in(record, plan.shape, case)
        written = {header: value for header, value in answers.items() if header not in taken}
        cells = {name: plan.cell(row, name) or text_of(written.get(name)) for name in plan.written}
        old_mark = plan.cell(row, CHECK_THIS)
        # What an earlier filling marked stays marked, until a person changes or confirms it.
        is_marked = bool(old_mark) and not is_confirmation(old_mark)
        in_question = {
            header: value
            for header, value in answers.items()
            if header in written or (is_marked and text_of(value) == cells[header])
        }
        was_settled = bool(taken - {CHECK_THIS}) and not in_question
        reasons = list(_faults_in(record, plan.shape, answers))
        reasons += _doubts_about(in_question, plan.shape, case)
        second_guess: dict[str, Value] = {}
        if record and record.check_this and not was_settled:
            second_guess = _second_guess(record, plan.shape, case)
            reasons += [record.check_this, *_about_second_guess(second_guess, plan.shape)]
        check_this = str(joined(*reasons)) if reasons else ""
        note = note_in(old_mark, plan.written)
        # An OK from before must not vouch for an answer that is new.
        if check_this or (old_mark != note and (is_marked or written)):
            written[CHECK_THIS] = f"{note} {check_this}".strip()
        prefilled = frozenset(name for name in cells if name in taken or plan.cell(row, name))
        in_doubt = prefilled.intersection(in_question if check_this else ())
        answered = AnsweredRow(row.number, case, cells, check_this, second_guess, written, note)
        passages = tuple(passages_in(record.messages) or ()) if record else ()
        rows.append(replace(answered, prefilled=prefilled, in_doubt=in_doubt, passages=passages))
    return rows


def answers_in(record: Record | None, shape: AnswerShape, case: Case) -> dict[str, Value]:
    """Returns a reply's values by their headers, read as scoring reads them. None is empty."""
    reply = record.text.strip() if record and not record.error else ""
    if not (record and reply):
        return {}
    if not shape[0].is_field:
        return {shape[0].header: _label_in(reply, shape[0], case)}
    given = {values.key_of(name): value for name, value in fields_in(reply).items()}
    answers: dict[str, Value] = {}
    for column in shape:
        value = given.get(values.key_of(column.header))
        if not given and record.finish_reason != "length":  # Such as lines of "City: Oslo".
            value = fields.value_in(reply, column.header)
        if isinstance(value, str) and column.labels and column.is_known(value) and value:
            named = column.labels_in(value)
            answers[column.header] = named[0] if len(named) == 1 else value
        elif not values.is_empty(value):
            answers[column.header] = value
    return answers


def _label_in(reply: str, column: AnswerColumn, case: Case) -> str:
    """Returns the label or labels that a reply names, or else all of it."""
    named = labels.label_set(column.labels).named_in(reply, case.prompt) if column.labels else ()
    return ", ".join(named) if len(named) == 1 or (named and column.takes_several) else reply


def _second_guess(record: Record, shape: AnswerShape, case: Case) -> dict[str, Value]:
    """Returns the values of the record's second guess that differ from its answer, by header."""
    if not record.second_guess:
        return {}
    first = answers_in(record, shape, case)
    second = answers_in(replace(record, text=record.second_guess), shape, case)
    headers = (column.header for column in shape)
    return {name: second.get(name) for name in headers if second.get(name) != first.get(name)}


def _about_second_guess(guess: Mapping[str, Value], shape: AnswerShape) -> Iterator[Message]:
    for header, value in guess.items():
        answer = ", ".join(map(text_of, value)) if isinstance(value, list) else text_of(value)
        if not shape[0].is_field:
            yield msg("Second guess: {answer}", answer=answer)
        elif answer:
            yield msg("Second guess for “{field}”: {answer}", field=header, answer=answer)
        else:
            yield msg("Second guess: leave “{field}” empty.", field=header)


def _faults_in(
    record: Record | None, shape: AnswerShape, answers: Mapping[str, Value]
) -> Iterator[Message]:
    """Yields what went wrong with the reply as a whole."""
    if record is None:
        yield msg("It is not answered yet.")
    elif record.error:
        yield msg("It failed: {error}", error=record.error)
    elif record.finish_reason == "length":
        yield msg("The answer was cut off at the length limit.")
    elif not record.text.strip():
        yield msg("The answer is empty.")
    elif not_covered(record.messages):
        yield msg("Nothing in the documents matches it.")
    elif shape[0].is_field and not answers:
        given = set(map(values.key_of, fields_in(record.text)))
        if given.isdisjoint(values.key_of(column.header) for column in shape):
            reply = words.shortened(record.text, 200)
            yield msg("The answer has none of the fields: “{reply}”", reply=reply)


def _doubts_about(
    answers: Mapping[str, Value], shape: AnswerShape, case: Case
) -> Iterator[Message]:
    """Yields a sentence for each value that is unlike those in the assistant's rows."""
    for column in shape:
        if column.header not in answers:
            continue
        value = answers[column.header]
        for text in missing_from(case, value) if column.is_copied else ():
            yield msg(
                "{column} “{value}” is not in the message.",
                column=column.header,
                value=words.shortened(text),
            )
        names_too_many = (
            column.labels
            and not (column.is_field or column.takes_several)
            and len(column.labels_in(value)) > 1
        )
        if names_too_many or not column.is_known(text_of(value)):
            yield msg("{column} is not one of the labels.", column=column.header)


def with_rows(
    sheet: Sheet, plan: Plan, rows: Sequence[AnsweredRow], suffix: str | None = None
) -> FilledSheet:
    """Returns the file with the rows' answers in its own columns, and with those that it lacks."""
    added, own = {}, {}
    for header in (*plan.written, CHECK_THIS):
        if header in plan.places:
            own[plan.places[header]] = [row.written.get(header) for row in rows]
        else:
            nothing = "" if header == CHECK_THIS else None
            added[header] = [row.written.get(header, nothing) for row in rows]
    if plan.object_header:
        own[plan.places[plan.object_header]] = [_as_one_object(row) for row in rows]
    return with_columns(sheet, added, suffix, own)


def _as_one_object(row: AnsweredRow) -> dict[str, Value] | None:
    """Returns the row's fields, with one such as `address.city` inside `address`, if it has any."""
    if not any(row.cells.values()):
        return None
    whole: dict[str, Value] = {}
    for header, cell in row.cells.items():
        *outer_names, name = header.split(".") if _NESTED_NAME.fullmatch(header) else [header]
        inner = whole
        for outer_name in outer_names:
            if not isinstance(inner.get(outer_name), dict):
                inner[outer_name] = {}
            inner = inner[outer_name]
        inner.setdefault(name, row.written.get(header, cell) if cell else None)
    return whole
