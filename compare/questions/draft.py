"""A set of questions while someone edits it in a table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from common.errors import UserError
from common.i18n import Message
from compare.questions.sets import QuestionSet
from files.questions.cases import cases_from, cells_of, other_cells
from scoring.case import Case
from scoring.check_names import OPEN

Cells = Mapping[str, str | None]


@dataclass
class QuestionDraft:
    """Its fields are what is stored. `rows`, `questions`, `edited` and `fault` follow from them."""

    original: QuestionSet
    copy_name: str | None = None  # For an edited copy, where that must not pass for the original.
    edited_rows: list[Cells] | None = None

    def __post_init__(self) -> None:
        if self.original.version:
            self.copy_name = self.copy_name or self.original.name
        if self.edited_rows is None:
            self.reset()
        else:
            self.edit(enumerate(self.edited_rows, 1))

    @property
    def name(self) -> str:
        """The name under which it would be saved."""
        return self.copy_name or self.original.name

    def reset(self) -> None:
        """Goes back to the original's rows."""
        self.rows: list[Cells] = [_cells(case) for case in self.original.cases]
        self.edited_rows = None
        self.edited = False
        self.fault: Message | None = None
        self.questions: QuestionSet | None = self.original if self.original.cases else None

    def edit(self, numbered_rows: Iterable[tuple[int, Cells]]) -> None:
        """Takes the table's rows. Invalid ones are kept too, so that they can be mended."""
        rows = list(numbered_rows)
        try:
            cases = cases_from(rows)
        except UserError as error:
            self.edited, self.fault, self.questions = True, error.message, None
        else:
            self.edited, self.fault = cases != self.original.cases, None
            changed = QuestionSet(self.name, cases) if self.edited else self.original
            self.questions = changed if cases else None
        self.rows = [cells for _, cells in rows]
        self.edited_rows = self.rows if self.edited else None

    def rename(self, name: str) -> None:
        """Changes the name that it would be saved under. A blank one changes nothing."""
        name = name.strip() or self.name
        if self.copy_name:
            self.copy_name = name
        else:
            self.original = replace(self.original, name=name)
        if self.questions:
            self.questions = replace(self.questions, name=name) if self.edited else self.original

    def mark_unsaved(self) -> None:
        """Makes it a set that is not stored, for when its stored version has been deleted."""
        self.original = replace(self.original, version=0)
        if not self.edited:
            self.questions = self.original


def _cells(case: Case) -> Cells:
    """Returns a case's row. With no check, an answer that is typed in later gets the default."""
    check, _, tolerance = (case.check or (OPEN if case.expected else "")).partition(" ±")
    return cells_of(case) | {
        "check": check or None,
        "tolerance": tolerance,
        "cells": other_cells(case.cells),
        "answer_column": case.answer_column,
    }
