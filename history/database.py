"""The SQLite file: brought up to date when it is old, and set aside when it is damaged."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from filelock import FileLock

from common.errors import UserError, explain
from common.folders import aside_name, data_folder
from common.i18n import Message, msg
from common.units import MB
from history import files, older_texts
from history.visibility import IS_OWN, SEEN_AT_THE_MACHINE, Visibility

log = logging.getLogger(__name__)

# A file's `user_version` is how many of these it has had. Add one; never edit a released one.
MIGRATIONS = tuple(
    file.read_text("utf-8") for file in sorted(Path(__file__).with_name("migrations").glob("*.sql"))
)
# Reading a larger one through would slow every start, so its damage shows when a query meets it.
CHECKED_AT_FIRST_USE = 32 * MB
UNSEEN = ".unseen"  # An empty file beside a damaged history, until its notice has been closed.
NOT_OWNED = msg("That was deleted, or belongs to another browser.")


def history_file() -> Path:
    return data_folder() / "history.sqlite3"


class Database:
    """The history as one user sees it. At first that is the user at the machine."""

    def __init__(self, file: Path) -> None:
        self.file = file
        # It is called with a notice whenever a damaged history is set aside.
        self.tell: Callable[[Message], object] | None = None
        self.visibility = SEEN_AT_THE_MACHINE
        self._checked = threading.Event()  # One object for all users' views of the file.

    def limited_to(self, visibility: Visibility) -> "Database":
        """Returns the same history as another user sees it."""
        view = copy(self)
        view.visibility = visibility
        return view

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Opens a connection, and commits at the end. Each call has its own, so any thread may."""
        try:
            with ExitStack() as held, self._open(held) as connection:
                yield connection
        except sqlite3.Error as error:
            if files.means_damage(error) and self.set_aside_if_damaged():
                started = msg("The history was damaged, so a new one has been started. Try again.")
                raise UserError(started) from error
            raise unusable(self.file, error) from error

    def _open(self, held: ExitStack) -> sqlite3.Connection:
        """Connects, to a new history if the present one turns out to be damaged."""
        try:
            try:
                return held.enter_context(self._connection())
            except sqlite3.Error as error:
                if not files.means_damage(error):
                    raise
            self.set_aside_if_damaged()
            return held.enter_context(self._connection())
        except OSError as error:
            raise UserError(explain(error)) from error

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with files.in_place(self.file), closing(files.connect(self.file)) as connection:
            lacks_migrations = self._version(connection) < len(MIGRATIONS)
            tables = files.read_tables(connection)  # Damage that shows here costs no request.
            if not self._checked.is_set() and self.file.stat().st_size <= CHECKED_AT_FIRST_USE:
                files.require_whole(connection)
            self._checked.set()
            connection.row_factory = sqlite3.Row
            connection.create_function("may_see", 2, self.visibility.may_see)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            if lacks_migrations or older_texts.PENDING_TABLE in tables:
                self._migrate(connection)
            yield connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version = files.version_of(connection)
        if version > len(MIGRATIONS):
            raise UserError(
                "A newer Abreast wrote the history in {file}. Upgrade Abreast.", file=self.file
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        # A lock of our own, as SQLite does not wait for its turn to change the journal mode.
        with FileLock(files.beside(self.file, ".lock")):
            connection.execute("PRAGMA journal_mode = WAL")
            for done in range(self._version(connection), len(MIGRATIONS)):
                connection.executescript(
                    f"BEGIN; {MIGRATIONS[done]}; PRAGMA user_version = {done + 1}; COMMIT"
                )
            if older_texts.PENDING_TABLE in files.read_tables(connection):
                older_texts.convert(connection)

    def _is_damaged(self) -> bool:
        """Reads the whole file to find out. One that is unreadable for another reason is not."""
        try:
            with closing(files.connect(self.file)) as connection:
                self._version(connection)
                files.require_whole(connection)
        except sqlite3.Error as error:
            return files.means_damage(error)
        return False

    def set_aside_if_damaged(self) -> bool:
        """Moves a damaged history away, and returns whether this call or one just before did."""
        copies_before = self.damaged_copies()
        try:
            with files.in_place(self.file, alone=True):
                if self._is_damaged():
                    kept = aside_name(self.file, "damaged")
                    files.beside(kept, UNSEEN).touch()
                    files.move(self.file, kept)
                    log.warning("The history was damaged, and is now %s", kept)
                    if self.tell:
                        self.tell(damage_notice(kept))
        except OSError as error:
            raise UserError(explain(error)) from error
        return self.damaged_copies() != copies_before

    def damaged_copies(self) -> list[Path]:
        return sorted(self.file.parent.glob(f"{self.file.stem}.damaged-*{self.file.suffix}"))

    def unseen_copies(self) -> list[Path]:
        """Returns the damaged histories whose notice nobody has closed yet."""
        return [kept for kept in self.damaged_copies() if files.beside(kept, UNSEEN).exists()]

    def mark_seen(self, kept: Path) -> None:
        files.beside(kept, UNSEEN).unlink(missing_ok=True)


class Store:
    """The base of each class that reads and writes one kind of thing in the history."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _execute(self, query: str, values: Any = ()) -> list[sqlite3.Row]:
        with self._database.transaction() as connection:
            return connection.execute(query, values).fetchall()

    def _set_shared(self, table: str, row_id: str, shared: bool) -> None:
        """Shares a row of the user's own with everyone, or makes it theirs alone again."""
        query = f"UPDATE {table} SET shared = ? WHERE id = ? AND {IS_OWN}"
        with self._database.transaction() as connection:
            if not connection.execute(query, (shared, row_id)).rowcount:
                raise UserError(NOT_OWNED)


def damage_notice(kept: Path) -> Message:
    return msg(
        "The history was damaged, so a new one has been started. The damaged one is kept as "
        "{file}. To bring back a backup, run `abreast restore FILE`.",
        file=kept,
    )


def unusable(file: Path, error: sqlite3.Error) -> UserError:
    """Turns an error of SQLite's into one with a remedy."""
    if files.cause_of(error) == sqlite3.SQLITE_BUSY:
        return files.busy(file)
    if files.cause_of(error) == sqlite3.SQLITE_FULL:
        return UserError("The disk is full ({detail}). Free some space and try again.", detail=file)
    return UserError(
        "The history in {file} cannot be used ({detail}). "
        "Check that its disk has room, and that Abreast may write there.",
        file=file,
        detail=error,
    )
