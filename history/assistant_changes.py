"""Changes to assistants that are not saved yet. Each is its maker's alone, as it has their rows."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from history.database import Store
from history.visibility import IS_OWN


class StoredChange(NamedTuple):
    change_json: str
    comparison_json: str | None = None  # What its last check found.


class AssistantChanges(Store):
    def get(self, name: str) -> StoredChange | None:
        with self._database.transaction() as connection:
            row = _row(connection, name)
        return StoredChange(row["change"], row["comparison"]) if row else None

    def update(
        self, name: str, owner: str, updated: Callable[[StoredChange | None], StoredChange | None]
    ) -> None:
        """Replaces the change by what `updated` makes of it, with no other write in between."""
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            row = _row(connection, name)
            new = updated(StoredChange(row["change"], row["comparison"]) if row else None)
            address = (name, row["owner"] if row else owner)
            connection.execute(
                "DELETE FROM assistant_changes WHERE name = ? AND owner = ?", address
            )
            if new:
                query = """INSERT INTO assistant_changes
                    SELECT name, ?, ?, ? FROM assistants WHERE name = ?"""
                connection.execute(query, (address[1], *new, name))


def _row(connection: sqlite3.Connection, name: str) -> sqlite3.Row | None:
    query = f"SELECT * FROM assistant_changes WHERE name = ? AND {IS_OWN} ORDER BY rowid DESC"
    row: sqlite3.Row | None = connection.execute(query, (name,)).fetchone()
    return row
