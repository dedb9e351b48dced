"""A history's files as a whole: opening, checking and moving them."""

import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from common.errors import UserError

WAIT_S = 30.0
HAS_EFFECTIVE_IDS = os.access in os.supports_effective_ids
NO_ROOM_FOR_INDEX = (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE)


def connect(file: Path) -> sqlite3.Connection:
    """Opens the file, even on a disk with no room for the index that connections share."""
    try:
        return _connect(file, "NORMAL")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) not in NO_ROOM_FOR_INDEX:
            raise
    return _connect(file, "EXCLUSIVE")


def _connect(file: Path, locking: str) -> sqlite3.Connection:
    if _size(beside(file, "-wal")) and not _size(file):  # SQLite would delete what is left.
        raise Damaged("only the write-ahead log is left")
    connection = sqlite3.connect(file, timeout=WAIT_S)
    try:
        connection.execute(f"PRAGMA locking_mode = {locking}")
        if version_of(connection) < 0:
            raise Damaged("the version is negative")
    except BaseException:
        connection.close()
        raise
    return connection


def version_of(connection: sqlite3.Connection) -> int:
    """Returns how many migrations the history has had."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


class Damaged(sqlite3.DatabaseError):
    """Damage for which SQLite raises no error of its own."""


def cause_of(error: sqlite3.Error) -> int:
    """Returns SQLite's primary result code for the error."""
    if isinstance(error, Damaged) or str(error).startswith("Could not decode to UTF-8"):
        return sqlite3.SQLITE_CORRUPT
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


def means_damage(error: sqlite3.Error) -> bool:
    return cause_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def read_tables(connection: sqlite3.Connection) -> list[str]:
    """Returns the tables' names. This makes SQLite read the schema, and so find damage to it."""
    try:
        found = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
    except UnicodeDecodeError:  # SQLite's complaint quoted the damaged schema.
        raise Damaged("the schema is not text") from None
    return [name for name, _ in found]  # Decoding the SQL finds a damaged column name.


def require_whole(connection: sqlite3.Connection) -> None:
    """Reads the whole history, and raises `sqlite3.Error` if any of it is damaged."""
    with connection:
        connection.execute("BEGIN")  # One view, as another process's migration may drop a table.
        for table in read_tables(connection):  # SQLite's own check does not decode the text.
            for _ in connection.execute(f'SELECT * FROM "{table}"'):
                pass
        (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if finding != "ok":
        raise Damaged(finding.splitlines()[-1])


def copy(file: Path, target: Path) -> None:
    """Copies the history as it is at one moment, while others go on writing."""
    with in_place(file):
        if file.exists() and not (_may_write(file) or beside(file, "-shm").exists()):
            # SQLite could not make the index that it reads by. So nobody has the file open.
            for ending in ("", "-wal", "-journal"):
                with suppress(FileNotFoundError):
                    shutil.copyfile(beside(file, ending), beside(target, ending))
            return
        with closing(connect(file)) as source, closing(connect(target)) as copied:
            source.backup(copied)


def _may_write(file: Path) -> bool:
    places = (file, file.parent)
    return all(os.access(place, os.W_OK, effective_ids=HAS_EFFECTIVE_IDS) for place in places)


def move(file: Path, target: Path) -> None:
    """Renames a history. The caller must hold `in_place(file, alone=True)`.

    Its log moves first, so that no new history ever meets that log.
    """
    beside(file, "-shm").unlink(missing_ok=True)
    for ending in ("-wal", "-journal", ""):
        with suppress(FileNotFoundError):
            beside(file, ending).rename(beside(target, ending))


def beside(file: Path, ending: str) -> Path:
    """Returns the path of a file whose name is this one's with the ending added."""
    return file.with_name(file.name + ending)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def in_place(file: Path, alone: bool = False) -> Iterator[None]:
    """Keeps the file from being moved. With `alone` it keeps everyone else out, for a move.

    Every connection holds this. SQLite finds its log by name, so a connection that outlived a move
    would write into the next history's. The lock is on the folder, as that needs no room on the
    disk, and dies with its process.
    """
    if sys.platform == "win32":  # Windows itself refuses to move an open file.
        yield
        return
    import fcntl

    folder = os.open(file.parent, os.O_RDONLY)
    try:
        deadline = time.monotonic() + WAIT_S
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(folder, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise busy(file)
            time.sleep(0.005)
        yield
    finally:
        os.close(folder)


def busy(file: Path) -> UserError:
    return UserError(
        "Another program is holding the history in {file}. Close it, or try again.", file=file
    )
