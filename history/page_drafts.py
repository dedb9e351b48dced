"""The pages' drafts: what each browser has picked or typed, and has not sent or saved.

A very long text is stored apart, and the draft holds its hash. So a click does not write a document
of millions of characters again.
"""

import re
import sqlite3
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from history import texts
from history.database import Store

KEPT_FOR_S = 30 * 24 * 3600
_AT_ADDRESS = "owner = ? AND browser = ? AND page = ?"
LONG_TEXT = 50_000  # Characters.
_STANDS_FOR = "<long text>"  # The one key of an object that stands for a text.
_HASHES = re.compile(rf'{{"{_STANDS_FOR}": "([0-9a-f]{{64}})"}}')


class DraftAddress(NamedTuple):
    owner: str
    browser: str
    page: str

    @property
    def row_id(self) -> str:
        """What its long texts are kept under. A trigger knows this too."""
        return f"draft {self.owner} {self.browser} {self.page}"


class StoredDraft(NamedTuple):
    version: int
    json: str


def shortened(value: Any, long_texts: dict[str, str]) -> Any:
    """Returns plain data with a stand-in for each long text, and adds those to `long_texts`."""
    if isinstance(value, dict):
        return {key: shortened(item, long_texts) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item, long_texts) for item in value]
    if isinstance(value, str) and len(value) >= LONG_TEXT:
        text_hash = texts.hash_of(value)
        long_texts[text_hash] = value
        return {_STANDS_FOR: text_hash}
    return value


def restored(value: Any, long_texts: Mapping[str, str]) -> Any:
    """Undoes `shortened`. It raises `KeyError` if a text is missing."""
    if isinstance(value, dict):
        if _STANDS_FOR in value and isinstance(value[_STANDS_FOR], str):
            return long_texts[value[_STANDS_FOR]]
        return {key: restored(item, long_texts) for key, item in value.items()}
    if isinstance(value, list):
        return [restored(item, long_texts) for item in value]
    return value


class PageDrafts(Store):
    def get(self, address: DraftAddress) -> StoredDraft | None:
        with self._database.transaction() as connection:
            return _select(connection, address)

    def with_long_texts(self, address: DraftAddress) -> tuple[StoredDraft | None, dict[str, str]]:
        with self._database.transaction() as connection:
            connection.execute("BEGIN")  # Or another tab might change it between the two.
            return _select(connection, address), texts.used_by(connection, address.row_id)

    def change(
        self,
        address: DraftAddress,
        changed: Callable[[StoredDraft | None], StoredDraft],
        long_texts: Mapping[str, str] | None = None,
    ) -> None:
        """Replaces a draft by what `changed` makes of it, with no other write in between.

        `long_texts` are those that `shortened` took out.
        """
        now = time.time()
        with self._database.transaction() as connection:
            # This comes first, as a write takes the lock.
            connection.execute("DELETE FROM page_drafts WHERE updated_at < ?", (now - KEPT_FOR_S,))
            draft = changed(_select(connection, address))
            connection.execute(
                "REPLACE INTO page_drafts VALUES (?, ?, ?, ?, ?, ?)",
                (*address, now, draft.version, draft.json),
            )
            hashes = set(_HASHES.findall(draft.json))
            texts.keep_by_hash(connection, address.row_id, hashes, long_texts or {})

    def discard(self, address: DraftAddress) -> None:
        self._execute(f"DELETE FROM page_drafts WHERE {_AT_ADDRESS}", address)

    def delete(self, owners: tuple[str, ...]) -> None:
        self._execute("DELETE FROM page_drafts WHERE owner IN (?, ?, ?)", owners)


def _select(connection: sqlite3.Connection, address: DraftAddress) -> StoredDraft | None:
    query = f"SELECT version, value FROM page_drafts WHERE {_AT_ADDRESS} AND updated_at > ?"
    row = connection.execute(query, (*address, time.time() - KEPT_FOR_S)).fetchone()
    return StoredDraft(*row) if row else None
