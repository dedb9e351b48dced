"""The numbers that a model made of each row, kept so that no row has to be read twice.

Each model has a file for them in the cache, which only its owner can read and which holds no text.
"""

import hashlib
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from catalog.schema import Entry
from common.digests import digest
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import msg
from common.units import GB
from weights.stored import Stored

VERSION = 1  # Raise it, and `Learned.format`, whenever a text comes to have other features.
MOST_KEPT = 1 * GB  # For each model.
KEPT_FOR_S = 30 * 24 * 3600  # After their last use.
_FILE = "rows.sqlite3"
_PREFIX_LENGTH = 32
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, size INTEGER, used_at REAL);
CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, numbers BLOB);
"""


class _Damaged(UserError):
    """The file was damaged, and has been deleted."""


def key_for(weights: str, with_words: bool, text: str) -> str:
    """Returns the key of a text's features, with or without those of each of its words."""
    return _key_prefix(text) + digest(VERSION, weights, with_words)


def _key_prefix(text: str) -> str:
    """Returns how all of a text's keys begin, whichever weights read it."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_PREFIX_LENGTH]


def delete_for(texts: Iterable[str]) -> None:
    """Deletes every model's features of these texts."""
    prefixes = set(map(_key_prefix, texts))
    for store in FeatureStore.all() if prefixes else ():
        with suppress(_Damaged):
            store.delete_keys_beginning(prefixes)


def delete_unused() -> None:
    """Deletes the features that have not been used for a long time."""
    with suppress(OSError, UserError):  # Whatever needs the cache will say so.
        for store in FeatureStore.all():
            store.delete_unused()  # Not `trim`, as another process may be teaching past the limit.


class FeatureStore:
    def __init__(self, file: Path) -> None:
        self.file = file

    @classmethod
    def of(cls, entry: Entry) -> "FeatureStore":
        name = digest(entry.source, entry.adapter)
        return cls(cache_folder() / "features" / name / _FILE)

    @classmethod
    def all(cls) -> list["FeatureStore"]:
        return list(map(cls, cache_folder().glob(f"features/*/{_FILE}")))

    def stored(self) -> list[Stored]:
        """Returns its file as one of the model's, which the user may delete to free space."""
        what = msg("What it read of your rows, which makes teaching it again quick")
        return [Stored(what, self.file.parent, (self.file,))] if self.file.exists() else []

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self.file, timeout=60)) as connection, connection:
                connection.executescript(_SCHEMA)
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                self.file.unlink(missing_ok=True)
                raise _Damaged(
                    "The rows that were read have been deleted since. Try again."
                ) from error
            raise UserError(
                "The rows that were read cannot be kept in {file} ({detail}). "
                "Check that its disk has room, and try again.",
                file=self.file,
                detail=error,
            ) from error

    def missing(self, keys: Collection[str]) -> set[str]:
        """Returns the keys that have no features yet, and counts the others as just used."""
        query, now = "UPDATE uses SET used_at = ? WHERE key = ?", time.time()
        with suppress(_Damaged), self._transaction() as connection:
            return {key for key in keys if not connection.execute(query, (now, key)).rowcount}
        return set(keys)

    def add(self, keys: Sequence[str], features: Sequence[bytes]) -> None:
        with self._transaction() as connection:
            for key, numbers in zip(keys, features, strict=True):
                connection.execute("REPLACE INTO features VALUES (?, ?)", (key, numbers))
                use = key, len(numbers), time.time()
                connection.execute("REPLACE INTO uses VALUES (?, ?, ?)", use)

    def read(self, keys: Iterable[str]) -> Iterator[bytes]:
        query = "SELECT numbers FROM features WHERE key = ?"
        with self._transaction() as connection:
            for key in keys:
                if (row := connection.execute(query, (key,)).fetchone()) is None:
                    raise UserError("The rows that were read have been deleted since. Try again.")
                yield row[0]

    def delete_keys_beginning(self, prefixes: Collection[str]) -> None:
        with self._transaction() as connection:
            keys = connection.execute("SELECT key FROM uses").fetchall()
            _delete(connection, [(key,) for (key,) in keys if key[:_PREFIX_LENGTH] in prefixes])

    def delete_unused(self) -> None:
        query, oldest = "SELECT key FROM uses WHERE used_at < ?", time.time() - KEPT_FOR_S
        with self._transaction() as connection:
            _delete(connection, connection.execute(query, (oldest,)).fetchall())

    def trim(self) -> None:
        """Deletes what has long been unused, and then the least recently used past the limit."""
        self.delete_unused()
        with self._transaction() as connection:
            going = connection.execute(
                """SELECT key FROM (
                    SELECT *, sum(size) OVER (ORDER BY used_at DESC, key) AS total FROM uses
                ) WHERE total > ?""",
                (MOST_KEPT,),
            ).fetchall()
            _delete(connection, going)


def _delete(connection: sqlite3.Connection, keys: Sequence[tuple[str]]) -> None:
    connection.executemany("DELETE FROM features WHERE key = ?", keys)
    connection.executemany("DELETE FROM uses WHERE key = ?", keys)
