"""Stored sets of questions. A change makes a new version, and the old ones stay.

The questions are JSON text here. `compare/questions/sets.py` gives them types.
"""

import sqlite3
import time
from typing import NamedTuple

from history import texts
from history.database import Store
from history.records import new_id
from history.short_rows import shorten_question_set
from history.texts import TextReader


class SetVersion(NamedTuple):
    name: str
    version: int
    owner: str
    created_at: float
    size: int  # How many questions it has. 0 once it is deleted.


class QuestionSetTable(Store):
    def save(self, name: str, owner: str, size: int, cases_json: str) -> int:
        """Stores the name's next version unless its newest is the same, and returns the number."""
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")  # Or two savers would take one number.
            query = "SELECT * FROM question_sets WHERE name = ? ORDER BY version DESC LIMIT 1"
            newest = connection.execute(query, (name,)).fetchone()
            if newest and _cases_json(connection, newest) == cases_json:
                return int(newest["version"])
            version: int = newest["version"] + 1 if newest else 1
            row = {"id": new_id(), "cases": cases_json}
            row |= shorten_question_set(connection, row)
            connection.execute(
                """INSERT INTO question_sets
                VALUES (:id, :name, :version, :owner, :created_at, :size, :cases, :cuts)""",
                row | SetVersion(name, version, owner, time.time(), size)._asdict(),
            )
        return version

    def versions(self) -> list[SetVersion]:
        """Returns the versions of every set, newest first."""
        query = f"""SELECT {", ".join(SetVersion._fields)} FROM question_sets WHERE size > 0
            ORDER BY rowid DESC"""
        return [SetVersion(*row) for row in self._execute(query)]

    def cases_json(self, name: str, version: int) -> str | None:
        query = "SELECT * FROM question_sets WHERE name = ? AND version = ? AND size > 0"
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            row = connection.execute(query, (name, version)).fetchone()
            return _cases_json(connection, row) if row else None

    def owner_of(self, name: str, version: int) -> str | None:
        query = "SELECT owner FROM question_sets WHERE name = ? AND version = ?"
        rows = self._execute(query, (name, version))
        return str(rows[0]["owner"]) if rows else None

    def delete(self, name: str, version: int) -> None:
        """Empties the version. Its number stays taken, so that it never comes to mean another."""
        this_version = "WHERE name = :name AND version = :version"
        values = {"name": name, "version": version}
        with self._database.transaction() as connection:
            row_id = f"SELECT id FROM question_sets {this_version}"
            connection.execute(f"DELETE FROM text_uses WHERE row_id = ({row_id})", values)
            connection.execute(
                f"UPDATE question_sets SET size = 0, cases = '[]', cuts = NULL {this_version}",
                values,
            )


def _cases_json(connection: sqlite3.Connection, row: sqlite3.Row) -> str:
    values = TextReader(connection).restore({"cases": row["cases"]}, texts.cuts_from(row["cuts"]))
    return str(values["cases"])
