"""What models have learned, each stored once by its hash for as long as something uses it.

Triggers delete it with the last evaluation or assistant that does.
"""

from backends.taught.learned import hash_of
from history.database import Store

_NOTE_USE = "INSERT OR IGNORE INTO learned_uses SELECT ?, hash FROM learned WHERE hash = ?"


class LearnedStore(Store):
    """Whoever may see an evaluation or an assistant knows its hash, so no rule is needed here."""

    def add(self, content: bytes, used_by: str) -> str:
        """Stores what was learned, and returns its hash."""
        learned = hash_of(content)
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO learned VALUES (?, ?) ON CONFLICT (hash)
                DO UPDATE SET content = excluded.content WHERE content != excluded.content""",
                (learned, content),
            )
            connection.execute(_NOTE_USE, (used_by, learned))
        return learned

    def use(self, learned: str, used_by: str) -> None:
        """Keeps it for that id too. A saved assistant's version keeps its own by itself."""
        self._execute(_NOTE_USE, (used_by, learned))

    def content(self, learned: str) -> bytes | None:
        rows = self._execute("SELECT content FROM learned WHERE hash = ?", (learned,))
        return bytes(rows[0][0]) if rows else None
