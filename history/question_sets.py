"""Stored sets of questions. A change makes a new version, and the old ones stay."""

import json
import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from assistants.task import Task
from common.errors import UserError
from history.database import Store
from history.records import new_id
from scoring.case import Case

MAX_NAME = 80


@dataclass(frozen=True)
class QuestionSet:
    name: str
    cases: tuple[Case, ...]
    version: int = 0  # 0 for one that is not stored, such as a file's.
    task: Task = field(default_factory=Task, compare=False)  # That came with it. It is not stored.


class SetVersion(NamedTuple):
    name: str
    version: int
    owner: str
    created_at: float
    size: int


class Deleter(Protocol):
    def require_control(self, owner: str) -> None: ...


class QuestionSets(Store):
    """Shared by all users. A version belongs to whoever saved it."""

    def save(self, questions: QuestionSet, owner: str) -> QuestionSet:
        """As the next version of its name, unless the newest has the very same cases."""
        name = " ".join(questions.name.split())[:MAX_NAME].strip()
        if not name or not questions.cases:
            raise UserError("A set needs a name and at least one question.")
        cases = json.dumps([case.to_json() for case in questions.cases], ensure_ascii=False)
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")  # Or two savers would take one number.
            version, unchanged = connection.execute(
                """SELECT version, cases = ? FROM question_sets WHERE name = ?
                ORDER BY version DESC LIMIT 1""",
                (cases, name),
            ).fetchone() or (0, False)
            if not unchanged:
                version += 1
                connection.execute(
                    "INSERT INTO question_sets VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (new_id(), name, version, owner, time.time(), len(questions.cases), cases),
                )
        return replace(questions, name=name, version=version)

    def versions(self) -> list[SetVersion]:
        """Of every set, newest first."""
        query = f"""SELECT {", ".join(SetVersion._fields)} FROM question_sets WHERE size > 0
            ORDER BY rowid DESC"""
        return list(map(SetVersion._make, self._execute(query)))

    def get(self, name: str, version: int) -> QuestionSet | None:
        query = "SELECT cases FROM question_sets WHERE name = ? AND version = ? AND size > 0"
        for (cases,) in self._execute(query, (name, version)):
            return QuestionSet(name, tuple(map(Case.from_json, json.loads(cases))), version)
        return None

    def delete(self, name: str, version: int, user: Deleter) -> None:
        """Its number stays taken, so that a run's "version 2" never comes to mean another."""
        which, key = "WHERE name = ? AND version = ?", (name, version)
        for (owner,) in self._execute(f"SELECT owner FROM question_sets {which}", key):
            user.require_control(owner)
            self._execute(f"UPDATE question_sets SET size = 0, cases = '[]' {which}", key)
