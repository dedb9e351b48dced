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
from history.visibility import IS_THE_BROWSERS_ALONE


class SetVersion(NamedTuple):
    id: str
    name: str
    version: int  # Two owners may each have the same number under one name.
    owner: str
    created_at: float
    size: int  # How many questions it has. 0 once it is deleted.
    shared: bool = False


class QuestionSetTable(Store):
    def save(self, name: str, owner: str, size: int, cases_json: str) -> SetVersion:
        """Stores the name's next version, unless its newest is the owner's and is the same.

        Only the versions that the user sees count, or the number would give the others away.
        """
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")  # Or two tabs would take one number.
            query = """SELECT * FROM question_sets WHERE name = ? AND may_see(owner, shared)
                ORDER BY version DESC, owner = ? DESC LIMIT 1"""
            newest = connection.execute(query, (name, owner)).fetchone()
            is_own = newest and newest["owner"] == owner
            if is_own and _cases_json(connection, newest) == cases_json:
                return _version_in(newest)
            number = newest["version"] + 1 if newest else 1
            version = SetVersion(new_id(), name, number, owner, time.time(), size)
            row = version._asdict() | {"cases": cases_json}
            row |= shorten_question_set(connection, row)
            query = f"INSERT INTO question_sets ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            connection.execute(query, row)
        return version

    def versions(self) -> list[SetVersion]:
        """Returns the versions of every set that the user sees, newest first."""
        query = f"""SELECT {", ".join(SetVersion._fields)} FROM question_sets
            WHERE size > 0 AND may_see(owner, shared) ORDER BY rowid DESC"""
        return list(map(_version_in, self._execute(query)))

    def cases_json(self, version_id: str) -> str | None:
        query = "SELECT * FROM question_sets WHERE id = ? AND size > 0 AND may_see(owner, shared)"
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            row = connection.execute(query, (version_id,)).fetchone()
            return _cases_json(connection, row) if row else None

    def set_shared(self, version_id: str, shared: bool) -> None:
        self._set_shared("question_sets", version_id, shared)

    def delete(self, version_id: str) -> None:
        """Empties the version. Its number stays taken, so that it never comes to mean another."""
        if_visible = "(SELECT id FROM question_sets WHERE id = ? AND may_see(owner, shared))"
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM text_uses WHERE row_id = {if_visible}", (version_id,))
            connection.execute(
                f"""UPDATE question_sets SET size = 0, cases = '[]', cuts = NULL
                WHERE id = {if_visible}""",
                (version_id,),
            )

    def count_private(self) -> int:
        """Returns how many versions only this browser sees."""
        query = f"SELECT count(*) FROM question_sets WHERE size > 0 AND {IS_THE_BROWSERS_ALONE}"
        return int(self._execute(query)[0][0])

    def delete_private(self) -> None:
        """Deletes, with their names, the versions that only this browser sees."""
        private = f"(SELECT id FROM question_sets WHERE {IS_THE_BROWSERS_ALONE})"
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM text_uses WHERE row_id IN {private}")
            connection.execute(f"DELETE FROM question_sets WHERE id IN {private}")


def _version_in(row: sqlite3.Row) -> SetVersion:
    version = SetVersion._make(row[name] for name in SetVersion._fields)
    return version._replace(shared=bool(version.shared))


def _cases_json(connection: sqlite3.Connection, row: sqlite3.Row) -> str:
    values = TextReader(connection).restore({"cases": row["cases"]}, texts.cuts_from(row["cuts"]))
    return str(values["cases"])
