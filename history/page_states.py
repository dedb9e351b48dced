"""What each browser has picked or typed on the pages, and has not sent or saved."""

import json
import time
from collections.abc import Mapping
from typing import Any

from history.database import Store

KEPT_FOR_S = 30 * 24 * 3600


class PageStates(Store):
    def of(self, owner: str, browser: str) -> dict[str, Any]:
        query = """SELECT name, value FROM page_states
            WHERE owner = ? AND browser = ? AND updated_at > ?"""
        rows = self._execute(query, (owner, browser, time.time() - KEPT_FOR_S))
        return {name: json.loads(value) for name, value in rows}

    def keep(self, owner: str, browser: str, values: Mapping[str, Any]) -> None:
        now = time.time()
        rows = [
            (owner, browser, name, json.dumps(value, default=lambda one: one.to_json()), now)
            for name, value in values.items()
        ]
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO page_states VALUES (?, ?, ?, ?, ?)", rows)
            connection.execute("DELETE FROM page_states WHERE updated_at < ?", (now - KEPT_FOR_S,))

    def delete(self, owners: tuple[str, ...]) -> None:
        self._execute("DELETE FROM page_states WHERE owner IN (?, ?, ?)", owners)
