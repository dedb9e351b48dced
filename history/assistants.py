"""Stored assistants. Saving adds a version, and the earlier ones stay.

A version's content, score and rows are plain JSON here. `assistants/saved.py` gives them types.
"""

import json
import sqlite3
import time
from typing import Any, NamedTuple

from common.errors import UserError
from history import texts
from history.database import NOT_OWNED, Store
from history.records import LOCAL_OWNER, new_id
from history.texts import TextReader
from history.visibility import IS_OWN, IS_THE_BROWSERS_ALONE


class NewVersion(NamedTuple):
    content: dict[str, Any]
    learned: str | None
    score: dict[str, Any]
    rows_json: str
    row_count: int
    rows_owner: str
    evaluation_id: str | None


class StoredVersion(NamedTuple):
    name: str
    version: int
    owner: str
    shared: bool
    saved_at: float
    content: dict[str, Any]
    learned: str | None
    score: dict[str, Any]
    row_count: int
    may_see_rows: bool
    evaluation_id: str | None


# Sharing an assistant never shares its rows. They are seen with the evaluation that has them.
_SELECT_VISIBLE = """SELECT *, may_see(
        rows_owner, EXISTS (SELECT 1 FROM evaluations WHERE id = evaluation_id AND shared)
    ) AS may_see_rows
    FROM assistant_versions AS versions JOIN assistants USING (name)
    WHERE may_see(owner, shared)"""
_IS_NEWEST = "version = (SELECT max(version) FROM assistant_versions WHERE name = versions.name)"
# Conditions on `assistant_versions` and on `assistant_changes`: only this browser sees the rows.
_HAS_PRIVATE_ROWS = f"""may_see(rows_owner, 0) AND rows_owner != '{LOCAL_OWNER}'
    AND NOT EXISTS (SELECT 1 FROM evaluations WHERE id = evaluation_id AND shared)"""
_IS_PRIVATE_CHANGE = f"{IS_OWN} AND owner != '{LOCAL_OWNER}'"


class AssistantTable(Store):
    """Reads and changes only the assistants that the user may see."""

    @property
    def _has_no_file(self) -> bool:
        """Every model's id is looked up here too, which should not start a history."""
        return not self._database.file.exists()

    def newest(self) -> list[StoredVersion]:
        return self._read(f"{_IS_NEWEST} ORDER BY saved_at DESC")

    def versions(self, name: str) -> list[StoredVersion]:
        return self._read("name = ? ORDER BY version DESC", name)

    def version(self, name: str, number: int | None) -> StoredVersion | None:
        if self._has_no_file:
            return None
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            row = _row(connection, name, number)
            return _version_in(row, TextReader(connection)) if row else None

    def rows_json(self, name: str, number: int) -> str | None:
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            row = _row(connection, name, number)
            return _as_saved(row, TextReader(connection)).rows_json if row else None

    def entries(self) -> list[tuple[str | None, dict[str, Any]]]:
        """Returns the entry of every assistant, with its name only if the user may see it."""
        query = f"""SELECT *, may_see(owner, shared) AS is_visible
            FROM assistant_versions AS versions JOIN assistants USING (name) WHERE {_IS_NEWEST}"""
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            reader = TextReader(connection)
            return [
                (
                    row["name"] if row["is_visible"] else None,
                    _values_in(row, (), reader)["content"]["entry"],
                )
                for row in connection.execute(query).fetchall()
            ]

    def _read(self, condition: str, *values: str) -> list[StoredVersion]:
        if self._has_no_file:
            return []
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            rows = connection.execute(f"{_SELECT_VISIBLE} AND {condition}", values).fetchall()
            reader = TextReader(connection)
            return [_version_in(row, reader) for row in rows]

    def require_free_or_visible(self, name: str) -> None:
        with self._database.transaction() as connection:
            _require_free_or_visible(connection, name)

    def add(self, name: str, new: NewVersion, owner: str, shared: bool) -> StoredVersion:
        """Stores the name's next version. `owner` and `shared` count only for its first."""
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")  # Or two tabs would take one number.
            _require_free_or_visible(connection, name)
            query = "INSERT OR IGNORE INTO assistants (name, owner, shared) VALUES (?, ?, ?)"
            connection.execute(query, (name, owner, shared))
            return _add(connection, name, new)

    def add_again(self, name: str, number: int) -> StoredVersion:
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            row = _row(connection, name, number)
            if row is None:
                raise UserError(NOT_OWNED)
            return _add(connection, name, _as_saved(row, TextReader(connection)))

    def set_shared(self, name: str, shared: bool) -> None:
        query = f"UPDATE assistants SET shared = ? WHERE name = ? AND {IS_OWN}"
        with self._database.transaction() as connection:
            if not connection.execute(query, (shared, name)).rowcount:
                raise UserError(NOT_OWNED)

    def delete(self, name: str) -> None:
        self._execute("DELETE FROM assistants WHERE name = ? AND may_see(owner, shared)", (name,))

    def count_private(self) -> int:
        """Counts the assistants that are private, or have private rows or a private change."""
        query = f"""SELECT name FROM assistants WHERE {IS_THE_BROWSERS_ALONE}
            UNION SELECT name FROM assistant_versions WHERE {_HAS_PRIVATE_ROWS}
            UNION SELECT name FROM assistant_changes WHERE {_IS_PRIVATE_CHANGE}"""
        return len(self._execute(query))

    def delete_private(self) -> None:
        """Deletes the assistants and unsaved changes that only this browser sees.

        An assistant that others use needs its rows to fill sheets, so those lose only their owner.
        """
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM assistants WHERE {IS_THE_BROWSERS_ALONE}")
            connection.execute(f"DELETE FROM assistant_changes WHERE {_IS_PRIVATE_CHANGE}")
            connection.execute(
                f"UPDATE assistant_versions SET rows_owner = '' WHERE {_HAS_PRIVATE_ROWS}"
            )


def _require_free_or_visible(connection: sqlite3.Connection, name: str) -> None:
    """Raises if the name is another's. Callers give only a name, so two cannot share one."""
    query = "SELECT 1 FROM assistants WHERE name = ? AND NOT may_see(owner, shared)"
    if connection.execute(query, (name,)).fetchone():
        raise UserError(
            "Someone else has an assistant called “{name}”. Pick another name.", name=name
        )


def _row(connection: sqlite3.Connection, name: str, number: int | None) -> sqlite3.Row | None:
    """Returns that version's row, or the newest's."""
    query = f"""{_SELECT_VISIBLE} AND name = ? AND version = coalesce(?, version)
        ORDER BY version DESC LIMIT 1"""
    row: sqlite3.Row | None = connection.execute(query, (name, number)).fetchone()
    return row


def _add(connection: sqlite3.Connection, name: str, new: NewVersion) -> StoredVersion:
    """Stores the next version, unless the newest is the same, and returns the newest."""
    reader, newest = TextReader(connection), _row(connection, name, None)
    if newest and _as_saved(newest, reader) == new:
        return _version_in(newest, reader)
    row: dict[str, Any] = new._asdict() | {"id": new_id(), "name": name, "saved_at": time.time()}
    row["version"] = newest["version"] + 1 if newest else 1
    long_texts = texts.long_texts_in(new.content) | {new.rows_json}
    values = {"content": new.content, "rows_json": new.rows_json}
    values, cuts = texts.cut_out(connection, row["id"], values, long_texts)
    row |= values | {"cuts": cuts}
    row |= {column: json.dumps(row[column], ensure_ascii=False) for column in ("content", "score")}
    query = f"INSERT INTO assistant_versions ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    connection.execute(query, row)
    added = _row(connection, name, None)
    assert added
    return _version_in(added, reader)


def _values_in(row: sqlite3.Row, columns: tuple[str, ...], reader: TextReader) -> dict[str, Any]:
    values = {column: row[column] for column in columns}
    values |= {column: json.loads(row[column]) for column in ("content", "score")}
    return reader.restore(values, texts.cuts_from(row["cuts"]))


def _as_saved(row: sqlite3.Row, reader: TextReader) -> NewVersion:
    return NewVersion(**_values_in(row, NewVersion._fields, reader))


def _version_in(row: sqlite3.Row, reader: TextReader) -> StoredVersion:
    version = StoredVersion(**_values_in(row, StoredVersion._fields, reader))
    return version._replace(shared=bool(version.shared), may_see_rows=bool(version.may_see_rows))
