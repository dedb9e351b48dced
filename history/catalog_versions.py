"""Every version of a catalogue that Abreast saved or found."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from history.database import Database, Store

# `broken` is a file that could not be read, kept before something replaced it.
Origin = Literal["saved", "found", "broken"]


@dataclass(frozen=True)
class Version:
    id: int
    created_at: float
    origin: Origin
    content: bytes


class CatalogVersions(Store):
    def __init__(self, database: Database, file: Path) -> None:
        super().__init__(database)
        self._file = str(file.resolve())

    def keep(self, content: bytes, origin: Origin) -> None:
        """Stores the content as a new version, unless the latest has the same."""
        self._execute(
            """INSERT INTO catalog_versions (file, created_at, origin, content)
            SELECT :file, :now, :origin, :content WHERE :content IS NOT
            (SELECT content FROM catalog_versions WHERE file = :file ORDER BY id DESC LIMIT 1)
            """,
            {"file": self._file, "now": time.time(), "origin": origin, "content": content},
        )

    def take_over(self, former_name: str) -> None:
        """Gives this catalogue the versions that it had under another path, as in a backup."""
        query = "UPDATE catalog_versions SET file = ? WHERE file = ?"
        self._execute(query, (self._file, former_name))

    def latest(self, limit: int, offset: int = 0) -> list[Version]:
        return self._select("ORDER BY id DESC LIMIT ? OFFSET ?", limit, offset)

    def since(self, moment: float) -> list[Version]:
        """Returns those that were kept after the moment, the oldest first."""
        return self._select("AND created_at > ? ORDER BY id", moment)

    def last_good(self, before: Version | None = None) -> Version | None:
        rest = "AND origin != 'broken' AND id < ? ORDER BY id DESC LIMIT 1"
        return next(iter(self._select(rest, before.id if before else 2**62)), None)

    def _select(self, rest: str, *values: float) -> list[Version]:
        query = (
            f"SELECT id, created_at, origin, content FROM catalog_versions WHERE file = ? {rest}"
        )
        return [Version(*row) for row in self._execute(query, (self._file, *values))]
