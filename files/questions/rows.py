"""From a table's rows to the fields of cases: the whole question, its answer and its check."""

import json
from collections.abc import Iterator, Mapping, Sequence

from common.errors import UserError
from common.i18n import Message, msg
from files.questions import answer_cells, option_cells, promptfoo
from files.questions.answer_cells import Expectation
from files.questions.cases import Row, faults_in, other_cells
from files.questions.conversations import chat_question_in, turns_text
from files.questions.headers import key_of
from files.questions.layout import Layout
from scoring.answer_lists import join_answers
from scoring.check_names import OPEN, standard_form
from scoring.checks import default_check
from scoring.options import only_letters
from scoring.structures import parsed, texts

Fields = dict[str, str]  # As `cases_from` takes them.
# These start out as the row's own cells.
_COPIED_FIELDS = ("expected", "check", "system_prompt", "category", "tolerance", "earlier_turns")


class RowReader:
    """Yields the number and the fields of each row of a table.

    `asked` and `notes` are complete once it has been iterated over.
    """

    def __init__(self, layout: Layout, body: Sequence[Row], flags: Mapping[str, str]) -> None:
        self.asked: list[Row] = []  # The rows that have a question.
        self._layout = layout
        self._body = body
        self._user_named_prompt = "prompt" in flags
        self._user_named_expected = "expected" in flags
        self._expected_header = key_of(layout.name_of("expected"))
        self._expected_fields = layout.expected_fields
        self._answer_column = "" if self._expected_fields else layout.name_of("expected")
        self._columns_for_instructions = layout.for_instructions
        self._options_by_row = [self._options_in(row) for row in body]
        self._first_option_number = self._find_first_option_number(flags.get("first_option"))
        self._long_answers_made_open = 0
        self._long_answers_kept = 0
        self._rows_without_question: list[int] = []

    def __iter__(self) -> Iterator[tuple[int, Fields]]:
        for row, options in zip(self._body, self._options_by_row, strict=True):
            with faults_in(row.number):
                fields = self._fields_of(row, options)
            if fields["prompt"].strip("\ufeff \t\n"):
                self.asked.append(row)
            elif fields["expected"] and self._user_named_prompt:
                # An export has the odd empty message. Otherwise the column may be the wrong one.
                self._rows_without_question.append(row.number)
                continue
            yield row.number, fields

    @property
    def notes(self) -> list[Message]:
        """What the user should know of how the answers were read."""
        notes = []
        category_name = self._layout.name_of("category")
        has_expected = "expected" in self._layout.places
        if category_name and not has_expected and not self._user_named_expected:
            notes.append(
                msg(
                    "No column has expected answers, and “{name}” only groups the questions. "
                    "If models are to give it, make it the expected column.",
                    name=category_name,
                )
            )
        if self._rows_without_question:
            notes.append(
                msg(
                    "Rows that are left out, as they have an answer but nothing to read: "
                    "{count:,}. The first is row {row}.",
                    count=len(self._rows_without_question),
                    row=self._rows_without_question[0],
                )
            )
        if self._long_answers_made_open:
            notes.append(
                msg(
                    "Answers too long to look for word for word: {count}. Their questions are "
                    "open, and a judge gets the answer for reference.",
                    count=self._long_answers_made_open,
                )
            )
        if self._long_answers_kept:
            notes.append(
                msg(
                    "Long answers that a reply must have word for word: {count}. "
                    "Shorten them, or set their check to open.",
                    count=self._long_answers_kept,
                )
            )
        return notes

    def _cells(self, row: Row, field: str) -> list[str]:
        """Returns the row's cell in each of a field's columns."""
        return [row.cell(place) for place in self._layout.places.get(field, ())]

    def _cell(self, row: Row, field: str) -> str:
        """Returns the first of a field's cells that is filled, or else an empty text."""
        return next((cell for cell in self._cells(row, field) if cell), "")

    def _options_in(self, row: Row) -> list[str] | None:
        """Returns a row's options, whether each has a column or one cell lists them all."""
        lettered = self._cells(row, "lettered")
        if any(lettered):
            return lettered
        cell = self._cell(row, "options")
        with faults_in(row.number):
            return option_cells.options_of(cell) if cell else None

    def _find_first_option_number(self, flag: str | None) -> int | None:
        """Returns the number by which this table's answers call the first option, if they do."""
        if flag is None and self._layout.name_of("lettered").endswith("0"):  # Such as "choice0".
            return 0
        options_and_answers = [
            (options, self._cell(row, "expected"))
            for row, options in zip(self._body, self._options_by_row, strict=True)
            if options and not self._cell(row, "check")
        ]
        return option_cells.first_option_number(options_and_answers, flag)

    def _fields_of(self, row: Row, options: list[str] | None) -> Fields:
        fields = {field: self._cell(row, field) for field in _COPIED_FIELDS}
        question = self._cell(row, "prompt")
        expected_header = self._expected_header
        chat = chat_question_in(question)
        if chat:
            question = chat.prompt
            fields["earlier_turns"] = turns_text(chat.earlier_turns)
            fields["system_prompt"] = _paragraphs(fields["system_prompt"], chat.system_prompt)
            if not fields["expected"]:  # The chat's own reply is an example of a good one.
                fields["expected"], expected_header = chat.reply, "response"
        fields["prompt"] = self._whole_prompt(row, question, options) if question else ""
        fields["cells"] = other_cells(
            (name, None if place is None else row.cell(place))
            for name, place in self._columns_for_instructions
        )
        fields["answer_column"] = self._answer_column
        fields["expected"], fields["check"] = self._expectation(
            row, fields, expected_header, options
        )
        return fields

    def _whole_prompt(self, row: Row, question: str, options: list[str] | None) -> str:
        """Returns the question with its passage and its options."""
        passage_header = self._layout.name_of("passage")
        text = with_passage(question, self._cell(row, "passage"), passage_header)
        if options is None:
            return f"{text}\n{self._cell(row, 'options')}"
        return f"{text}\n{option_cells.as_lettered_lines(options)}"

    def _expectation(
        self, row: Row, fields: Fields, header: str, options: list[str] | None
    ) -> Expectation:
        """Returns a row's expected answer and check, from the way that its file writes them."""
        cell, check = fields["expected"], fields["check"]
        if self._expected_fields:
            return Expectation(self._expected_object(row), check)
        if not check and promptfoo.is_header(self._layout.name_of("expected")):
            return promptfoo.expectation(self._cells(row, "expected"))
        if not cell:
            return Expectation("", check)
        if options and (not check or standard_form(check) == "choice"):
            letters = self._letters_of_option_numbers(cell, options)
            if letters:
                return Expectation(letters, "choice")
        if not check:
            return self._expectation_without_check(row, cell, header, fields["prompt"])
        if (standard_form(check) or "").startswith("number"):
            return Expectation(answer_cells.final_answer(cell), check)
        return Expectation(cell, check)

    def _expected_object(self, row: Row) -> str:
        """Returns several expected columns as one JSON object, or "" if the row fills none."""
        cells = zip(self._expected_fields, self._cells(row, "expected"), strict=True)
        values = {name: cell or None for name, cell in cells}
        return json.dumps(values, ensure_ascii=False) if any(values.values()) else ""

    def _letters_of_option_numbers(self, cell: str, options: list[str]) -> str:
        """Returns the letters for an answer such as `2` or `[0, 2]`, or "" for any other answer."""
        if self._first_option_number is None or cell[-1] not in "0123456789]":
            return ""
        letters = option_cells.letters_for(cell, options, self._first_option_number)
        if not letters and not only_letters(cell):
            raise UserError("There is no option number {number}. Correct it.", number=cell[:20])
        return letters

    def _expectation_without_check(
        self, row: Row, cell: str, header: str, prompt: str
    ) -> Expectation:
        """Reads an answer that names no check, and counts it for `notes` if it is very long."""
        best_answer = self._cell(row, "best")
        if best_answer and header in answer_cells.ALTERNATIVES_HEADERS:
            other_answers = texts(parsed(cell)) or cell.split(";")
            cell = join_answers([best_answer, *other_answers])
        expected, check = answer_cells.expectation(cell, header, prompt)
        is_long = len(expected.encode(errors="replace")) > answer_cells.LONG_ANSWER_BYTES
        if is_long and not check and default_check(prompt, expected) == "contains":
            if header in answer_cells.EXAMPLE_HEADERS:
                self._long_answers_made_open += 1
                return Expectation(expected, OPEN)
            self._long_answers_kept += 1
        return Expectation(expected, check)


def with_passage(question: str, cell: str, header: str) -> str:
    """Returns the question joined with the passage, or the list of passages, in that cell."""
    passage = _paragraphs(*(texts(parsed(cell)) or [cell]))
    if key_of(header) in ("input", "输入"):
        return _paragraphs(question, passage)  # An instruction comes before its input.
    return _paragraphs(passage, question)


def _paragraphs(*parts: str) -> str:
    """Joins texts with blank lines, leaving out any that is empty or comes a second time."""
    return "\n\n".join(dict.fromkeys(part for part in parts if part))
