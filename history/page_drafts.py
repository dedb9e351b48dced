"""The pages' drafts: what each browser has picked or typed, and has not sent or saved."""

import sqlite3
import time
from collections.abc import Callable
from typing import NamedTuple

from history.database import Store

KEPT_FOR_S = 30 * 24 * 3600
_AT_ADDRESS = "owner = ? AND browser = ? AND page = ?"


class DraftAddress(NamedTuple):
    owner: str
    browser: str
    page: str


class StoredDraft(NamedTuple):
    version: int
    json: str


class PageDrafts(Store):
    def get(self, address: DraftAddress) -> StoredDraft | None:
        with self._database.transaction() as connection:
            return _select(connection, address)

    def change(
        self, address: DraftAddress, changed: Callable[[StoredDraft | None], StoredDraft]
    ) -> None:
        """Replaces a draft by what `changed` makes of it, with no other write in between."""
        now = time.time()
        with self._database.transaction() as connection:
            # This comes first, as a write takes the lock.
            connection.execute("DELETE FROM page_drafts WHERE updated_at < ?", (now - KEPT_FOR_S,))
            draft = changed(_select(connection, address))
            connection.execute(
                "REPLACE INTO page_drafts VALUES (?, ?, ?, ?, ?, ?)",
                (*address, now, draft.version, draft.json),
            )

    def discard(self, address: DraftAddress) -> None:
        self._execute(f"DELETE FROM page_drafts WHERE {_AT_ADDRESS}", address)

    def delete(self, owners: tuple[str, ...]) -> None:
        self._execute("DELETE FROM page_drafts WHERE owner IN (?, ?, ?)", owners)


def _select(connection: sqlite3.Connection, address: DraftAddress) -> StoredDraft | None:
    query = f"SELECT version, value FROM page_drafts WHERE {_AT_ADDRESS} AND updated_at > ?"
    row = connection.execute(query, (*address, time.time() - KEPT_FOR_S)).fetchone()
    return StoredDraft(*row) if row else None
