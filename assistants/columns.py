"""The columns that an assistant reads and writes, as the rows that scored it had them."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistants import instructions
from assistants.task import Task
from scoring.case import Case
from scoring.fields import fields_of
from scoring.structures import parsed, texts

USUAL_QUESTION_HEADER = "question"
_CASES_COMPARED = 100


@dataclass(frozen=True)
class Columns:
    """The headers of a task's columns. One that the rows did not have is empty."""

    question: str = ""
    others: tuple[str, ...] = ()  # Those that the instructions name.
    passage: str = ""  # Its cell is joined to the question.
    answer: str = ""  # It has a label or a text, or all the fields as one JSON object.
    fields: tuple[str, ...] = ()
    has_labels: bool = False  # Whether the answers are labels.
    system_prompt_for_each_row: bool = False
    has_earlier_turns: bool = False

    @classmethod
    def of(cls, task: Task, cases: Sequence[Case]) -> "Columns":
        """Finds the columns that a task with one wording at most uses of these rows."""
        template = (
            instructions.split(task.wordings[0].instructions).template if task.wordings else ""
        )
        first = next((case for case in cases if case.cells), cases[0])
        return cls(
            question=next((header for header, cell in first.cells if cell is None), ""),
            others=instructions.other_columns(template, first),
            passage=_passage_header(cases[:_CASES_COMPARED]),
            answer=next((case.answer_column for case in cases if case.answer_column), ""),
            fields=tuple(dict.fromkeys(name for case in cases for name in fields_of(case))),
            has_labels=any(case.check == "label" for case in cases),
            system_prompt_for_each_row=len({case.system_prompt for case in cases}) > 1,
            has_earlier_turns=any(case.earlier_turns for case in cases),
        )

    @property
    def read(self) -> tuple[str, ...]:
        """The headers of all that a row must give, with the question's first."""
        headers = (self.question or USUAL_QUESTION_HEADER, *self.others, self.passage)
        return tuple(dict.fromkeys(filter(None, headers)))

    @property
    def written(self) -> tuple[str, ...]:
        """The headers of the answers. There are none if the rows had no such column."""
        return self.fields or ((self.answer,) if self.answer else ())


def _passage_header(cases: Sequence[Case]) -> str:
    """Returns the header of the column whose cells were joined to the questions, if any were."""
    for case in cases:
        for header, cell in case.cells:
            if not cell:
                continue
            first_text, *_ = texts(parsed(cell)) or [cell]
            if case.prompt.startswith(f"{first_text}\n\n") or case.prompt.endswith(f"\n\n{cell}"):
                return header
    return ""
