"""A set of questions while someone edits it in a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from common.errors import UserError
from common.i18n import Message
from files.questions.cases import cases_from, cells_of, other_cells
from history.question_sets import QuestionSet
from scoring.case import Case
from scoring.check_names import OPEN

Cells = Mapping[str, str | None]


class QuestionDraft:
    def __init__(self, original: QuestionSet, name: str | None = None) -> None:
        """`name` is for an edited copy, where that must not pass for the original."""
        self.original = original
        self.name = name or original.name  # What it would be saved as.
        self._named_for_good = bool(original.version or name)
        self.reset()

    def to_json(self) -> dict[str, Any]:
        """It shares its lists, which are replaced and never changed."""
        original = self.original
        kept = {"original": [original.name, original.cases, original.version], "name": self.name}
        return kept | {"fixed": self._named_for_good, "rows": self.rows if self.edited else None}

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "QuestionDraft":
        name, cases, version = kept["original"]
        draft = cls(QuestionSet(name, tuple(map(Case.from_json, cases)), version))
        draft.name, draft._named_for_good = kept["name"], kept["fixed"]
        if kept["rows"] is not None:
            draft.edit(enumerate(kept["rows"], 1))
        return draft

    def reset(self) -> None:
        self.rows: list[Cells] = [_cells(case) for case in self.original.cases]
        self.edited = False
        self.fault: Message | None = None
        self.questions: QuestionSet | None = self.original if self.original.cases else None

    def edit(self, numbered: Iterable[tuple[int, Cells]]) -> None:
        """The rows are kept even where they are not valid, so that they can be mended."""
        rows = list(numbered)
        try:
            cases = cases_from(rows)
        except UserError as error:
            self.edited, self.fault, self.questions = True, error.message, None
        else:
            self.edited, self.fault = cases != self.original.cases, None
            changed = QuestionSet(self.name, cases) if self.edited else self.original
            self.questions = changed if cases else None
        self.rows = [cells for _, cells in rows]

    def rename(self, name: str) -> None:
        self.name = name.strip() or self.name
        if not self._named_for_good:
            self.original = replace(self.original, name=self.name)
        if self.questions:
            self.questions = (
                replace(self.questions, name=self.name) if self.edited else self.original
            )

    def orphan(self) -> None:
        """Its stored version was deleted."""
        self.original = replace(self.original, version=0)
        if not self.edited:
            self.questions = self.original


def _cells(case: Case) -> Cells:
    """With no check, an answer that is typed in later gets the default one."""
    check, _, tolerance = (case.check or (OPEN if case.expected else "")).partition(" ±")
    return cells_of(case) | {
        "check": check or None,
        "tolerance": tolerance,
        "cells": other_cells(case.cells),
    }
