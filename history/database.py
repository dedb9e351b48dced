"""The SQLite file, and the migrations that bring any earlier one up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from common.errors import UserError
from common.i18n import msg

# A file's `user_version` is how many of these it has had. Add one; never edit a released one.
MIGRATIONS = tuple(
    file.read_text("utf-8") for file in sorted(Path(__file__).with_name("migrations").glob("*.sql"))
)


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that any thread may call."""
        try:
            with closing(sqlite3.connect(self.file, timeout=30)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("PRAGMA secure_delete = ON")
                if self._version(connection) < len(MIGRATIONS):
                    self._migrate(connection)
                with connection:
                    yield connection
        except sqlite3.Error as error:
            raise UserError(
                msg(
                    "The history in {file} cannot be used ({detail}). "
                    "Check its disk and permissions; if it is damaged, move it away.",
                    file=self.file,
                    detail=error,
                )
            ) from error

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise UserError(
                msg("A newer Abreast wrote the history in {file}. Upgrade Abreast.", file=self.file)
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        # A lock of our own, as SQLite does not wait for its turn to change the journal mode.
        with FileLock(f"{self.file}.lock"):
            connection.execute("PRAGMA journal_mode = WAL")
            for done in range(self._version(connection), len(MIGRATIONS)):
                connection.executescript(
                    f"BEGIN; {MIGRATIONS[done]}; PRAGMA user_version = {done + 1}; COMMIT"
                )
