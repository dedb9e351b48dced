"""Named sets of questions, and their stored versions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from access.roles import User
from assistants.task import Task
from common.errors import UserError
from history.database import Database
from history.question_sets import QuestionSetTable, SetVersion
from scoring.case import CASES_JSON, Case

MAX_NAME = 80


@dataclass(frozen=True)
class QuestionSet:
    name: str
    cases: tuple[Case, ...]
    version: int = 0  # 0 for a set that is not stored, such as a file's.
    # The task that came with the questions. It is not stored with them.
    task: Task = field(default_factory=Task, compare=False)
    # Of the stored version. Two users may each have a version with the same name and number.
    id: str = field(default="", compare=False)


def cases_as_json(cases: Sequence[Case]) -> str:
    """Returns the text that the history stores. It is the same for the same cases."""
    return json.dumps(CASES_JSON.dump_python(tuple(cases), mode="json"), ensure_ascii=False)


def cases_from_json(text: str) -> tuple[Case, ...]:
    return CASES_JSON.validate_python(json.loads(text))


class QuestionSets:
    """The stored sets, which all users share. A version belongs to whoever saved it."""

    def __init__(self, database: Database) -> None:
        self._table = QuestionSetTable(database)

    def save(self, questions: QuestionSet, owner: str) -> QuestionSet:
        """Stores the next version of its name, unless the newest has the very same cases."""
        name = " ".join(questions.name.split())[:MAX_NAME].strip()
        if not name or not questions.cases:
            raise UserError("A set needs a name and at least one question.")
        cases = questions.cases
        version = self._table.save(name, owner, len(cases), cases_as_json(cases))
        return replace(questions, name=name, version=version)

    def versions(self) -> list[SetVersion]:
        """Returns the versions of every set, newest first."""
        return self._table.versions()

    def get(self, name: str, version: int) -> QuestionSet | None:
        text = self._table.cases_json(name, version)
        return None if text is None else QuestionSet(name, cases_from_json(text), version)

    def delete(self, name: str, version: int, user: User) -> None:
        owner = self._table.owner_of(name, version)
        if owner is not None:
            user.require_control(owner)
            self._table.delete(name, version)
