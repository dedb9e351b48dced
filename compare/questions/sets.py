"""Named sets of questions, and their stored versions."""

from dataclasses import dataclass, field, replace

from access.roles import User
from assistants.task import Task
from common.errors import UserError
from history.database import Database
from history.question_sets import QuestionSetTable, SetVersion
from scoring.case_sets import Cases, cases_as_json, cases_from_json

MAX_NAME = 80


@dataclass(frozen=True)
class QuestionSet:
    name: str
    cases: Cases
    version: int = 0  # 0 for a set that is not stored, such as a file's.
    # The task that came with the questions. It is not stored with them.
    task: Task = field(default_factory=Task, compare=False)
    # Of the stored version. Two users may each have a version with the same name and number.
    id: str = field(default="", compare=False)


class QuestionSets:
    """The stored sets that a user sees. A version is its saver's alone until they share it."""

    def __init__(self, database: Database) -> None:
        self._table = QuestionSetTable(database)

    def save(self, questions: QuestionSet, owner: str) -> QuestionSet:
        """Stores the next version of its name, unless the owner has just saved these cases."""
        name = " ".join(questions.name.split())[:MAX_NAME].strip()
        if not name or not questions.cases:
            raise UserError("A set needs a name and at least one question.")
        cases = questions.cases
        saved = self._table.save(name, owner, len(cases), cases_as_json(cases))
        return replace(questions, name=name, version=saved.version, id=saved.id)

    def versions(self) -> list[SetVersion]:
        """Returns the versions of every set, newest first."""
        return self._table.versions()

    def version_with(self, version_id: str) -> SetVersion | None:
        return next((version for version in self.versions() if version.id == version_id), None)

    def numbered(self, name: str, number: int) -> list[SetVersion]:
        """Returns the versions with that name and number, oldest first. Each has another owner."""
        versions = reversed(self.versions())
        return [
            version for version in versions if (version.name, version.version) == (name, number)
        ]

    def read(self, version_id: str) -> QuestionSet | None:
        version, text = self.version_with(version_id), self._table.cases_json(version_id)
        if version is None or text is None:
            return None
        return QuestionSet(version.name, cases_from_json(text), version.version, id=version.id)

    def get(self, name: str, number: int) -> QuestionSet | None:
        """Returns the first version that was stored with that name and number."""
        versions = self.numbered(name, number)
        return self.read(versions[0].id) if versions else None

    def set_shared(self, version_id: str, shared: bool) -> None:
        self._table.set_shared(version_id, shared)

    def delete(self, version_id: str, user: User) -> None:
        version = self.version_with(version_id)
        if version:
            user.require_control(version.owner)
            self._table.delete(version_id)

    def count_private(self) -> int:
        return self._table.count_private()

    def delete_private(self) -> None:
        self._table.delete_private()
