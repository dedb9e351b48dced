"""From a table's rows to the fields of cases: the whole question, its answer and its check."""

import json
from collections.abc import Iterator, Mapping, Sequence

from common.errors import UserError
from common.i18n import Message, msg
from files.questions import answer_cells, option_cells, promptfoo
from files.questions.cases import Row, faults_in, other_cells
from files.questions.conversations import conversation_in, turns_text
from files.questions.headers import key_of
from files.questions.layout import Layout
from scoring.answer_lists import join_answers
from scoring.check_names import OPEN, standard_form
from scoring.checks import default_check
from scoring.options import only_letters
from scoring.structures import parsed, texts

Fields = dict[str, str]
AS_THEY_ARE = ("expected", "check", "system_prompt", "category", "tolerance", "earlier_turns")


class RowReader:
    def __init__(self, layout: Layout, body: Sequence[Row], columns: Mapping[str, str]) -> None:
        self._layout, self._body = layout, body
        self._opened = self._long = 0
        self._may_hint = "expected" not in columns
        self.numbers: list[int] = []  # Of the rows that have a question.
        self._header = key_of(layout.name_of("expected"))
        self._named_columns = layout.for_instructions
        self._options = list(map(self._options_in, body))
        answers = ("" if self._cell(row, "check") else self._cell(row, "expected") for row in body)
        rows = [(options or [], a) for options, a in zip(self._options, answers, strict=True)]
        from_zero = "0" if layout.name_of("lettered").strip().endswith("0") else None
        self._first = option_cells.first_number(rows, columns.get("first_option", from_zero))

    def __iter__(self) -> Iterator[tuple[int, Fields]]:
        for row, options in zip(self._body, self._options, strict=True):
            with faults_in(row.number):
                fields = self._fields(row, options)
            self.numbers += [row.number] * bool(fields["prompt"].strip("\ufeff \t\n"))
            yield row.number, fields

    @property
    def notes(self) -> list[Message]:
        notes, layout = [], self._layout
        if "expected" not in layout.places and (grouping := layout.name_of("category")):
            notes += [
                msg(
                    "No column has expected answers, and “{name}” only groups the questions. "
                    "If models are to give it, make it the expected column.",
                    name=grouping,
                )
            ] * self._may_hint
        if self._opened:
            notes += [
                msg(
                    "Answers too long to look for word for word: {count}. Their questions are "
                    "open, and a judge gets the answer for reference.",
                    count=self._opened,
                )
            ]
        if self._long:
            notes += [
                msg(
                    "Long answers that a reply must have word for word: {count}. "
                    "Shorten them, or set their check to open.",
                    count=self._long,
                )
            ]
        return notes

    def _cells(self, row: Row, field: str) -> list[str]:
        return [row.cell(place) for place in self._layout.places.get(field, ())]

    def _cell(self, row: Row, field: str) -> str:
        return next(filter(None, self._cells(row, field)), "")

    def _options_in(self, row: Row) -> list[str] | None:
        if any(lettered := self._cells(row, "lettered")):
            return lettered
        return option_cells.options_of(cell) if (cell := self._cell(row, "options")) else None

    def _fields(self, row: Row, options: list[str] | None) -> Fields:
        fields = {name: self._cell(row, name) for name in AS_THEY_ARE}
        prompt, header = self._cell(row, "prompt"), self._header
        if chat := conversation_in(prompt):
            prompt, fields["earlier_turns"] = chat.prompt, turns_text(chat.earlier_turns)
            fields["system_prompt"] = _paragraphs(fields["system_prompt"], chat.system_prompt)
            if not fields["expected"]:
                fields["expected"], header = chat.reply, "response"
        if prompt:
            listed = (
                self._cell(row, "options") if options is None else option_cells.lettered(options)
            )
            prompt = f"{self._with_passage(row, prompt)}\n{listed}"
        fields["prompt"], fields["cells"] = prompt, self._other_cells(row)
        if self._layout.expected_fields:
            cells = zip(self._layout.expected_fields, self._cells(row, "expected"), strict=True)
            wanted = {name: cell or None for name, cell in cells}
            fields["expected"] = json.dumps(wanted, ensure_ascii=False) * any(wanted.values())
        elif promptfoo.HEADER.fullmatch(self._layout.name_of("expected")) and not fields["check"]:
            fields["expected"], fields["check"] = promptfoo.expectation(
                self._cells(row, "expected")
            )
        elif fields["expected"]:
            fields["expected"], fields["check"] = self._expectation(row, fields, header, options)
        return fields

    def _other_cells(self, row: Row) -> str:
        """Without the expected answers, which no prompt may give away."""
        named = self._named_columns
        return other_cells(
            (name, None if place is None else row.cell(place)) for name, place in named
        )

    def _with_passage(self, row: Row, prompt: str) -> str:
        cell = self._cell(row, "passage")
        passage = _paragraphs(*texts(parsed(cell)) or [cell])
        follows = key_of(self._layout.name_of("passage")) in ("input", "输入")
        return _paragraphs(prompt, passage) if follows else _paragraphs(passage, prompt)

    def _expectation(
        self, row: Row, fields: Fields, header: str, options: list[str] | None
    ) -> tuple[str, str]:
        cell, check = fields["expected"], fields["check"]
        named = check and standard_form(check)
        if (
            options
            and self._first is not None
            and named in ("", "choice")
            and cell[-1] in "0123456789]"
        ):
            if letters := option_cells.letters_for(cell, options, self._first):
                return letters, "choice"
            if not only_letters(cell):
                raise UserError("There is no option number {number}. Correct it.", number=cell[:20])
        if check:
            is_number = (named or "").startswith("number")
            return answer_cells.final_answer(cell) if is_number else cell, check
        if header in answer_cells.ALTERNATIVES and (best := self._cell(row, "best")):
            cell = join_answers([best, *(texts(parsed(cell)) or cell.split(";"))])
        expected, check = answer_cells.expectation(cell, header, fields["prompt"])
        is_long = len(expected.encode(errors="replace")) > answer_cells.LONG
        if is_long and not check and default_check(fields["prompt"], expected) == "contains":
            if header in answer_cells.EXAMPLES:
                self._opened += 1
                return expected, OPEN
            self._long += 1
        return expected, check


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, parts)))
