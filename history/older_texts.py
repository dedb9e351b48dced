"""Moving the long texts of rows from before schema 13 into the table `texts`.

Migration 013 only lists those rows, in a table of its own. They are converted a few at a time, so
that a history of several gigabytes needs little memory and little free disk, and so that the work
goes on from where it was if Abreast is closed meanwhile.
"""

import logging
import sqlite3
from collections.abc import Callable

from history import short_rows
from history.short_rows import Row

log = logging.getLogger(__name__)

PENDING_TABLE = "rows_with_whole_texts"
ROWS_AT_A_TIME = 100
_SHORTEN: dict[str, Callable[[sqlite3.Connection, Row], Row]] = {
    "requests": short_rows.shorten_request,
    "evaluations": short_rows.shorten_evaluation,
    "question_sets": short_rows.shorten_question_set,
}


def convert(connection: sqlite3.Connection) -> None:
    """Converts every listed row, drops the list, and gives the freed space back to the disk."""
    while True:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            query = f"SELECT rowid, table_name, row_id FROM {PENDING_TABLE} ORDER BY rowid LIMIT ?"
            batch = connection.execute(query, (ROWS_AT_A_TIME,)).fetchall()
            if not batch:
                connection.execute(f"DROP TABLE {PENDING_TABLE}")
                break
            for _, table, row_id in batch:
                _convert_row(connection, table, row_id)
            connection.execute(f"DELETE FROM {PENDING_TABLE} WHERE rowid <= ?", (batch[-1][0],))
    _shrink_file(connection)


def _convert_row(connection: sqlite3.Connection, table: str, row_id: str) -> None:
    row = connection.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchone()
    if row is None:  # An older Abreast that was still running has deleted it.
        return
    try:
        columns = _SHORTEN[table](connection, dict(row))
    except ValueError as error:  # Such as damaged JSON, which must not keep the rest shut.
        log.warning("Row %s of %s keeps its long texts: %s", row_id, table, error)
        return
    changes = ", ".join(f"{name} = :{name}" for name in columns)
    connection.execute(f"UPDATE {table} SET {changes} WHERE id = :id", columns | {"id": row_id})


def _shrink_file(connection: sqlite3.Connection) -> None:
    (pages,) = connection.execute("PRAGMA page_count").fetchone()
    (free_pages,) = connection.execute("PRAGMA freelist_count").fetchone()
    if free_pages > pages / 4:
        try:
            connection.execute("VACUUM")
        except sqlite3.OperationalError as error:  # New rows will then fill the free pages.
            log.warning("The history could not be made smaller: %s", error)
