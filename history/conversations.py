"""Stored conversations."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from history import requests
from history.database import Database
from history.records import Record, Timing


@dataclass(frozen=True)
class StoredConversation:
    id: str
    owner: str
    title: str
    system_prompt: str | None
    seats: list[dict[str, Any]]
    created_at: float
    updated_at: float


def _from_row(row: sqlite3.Row) -> StoredConversation:
    return StoredConversation(**{**row, "seats": json.loads(row["seats"])})


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_reply(self, conversation: StoredConversation, record: Record) -> None:
        row = vars(conversation) | {"seats": json.dumps(conversation.seats)}
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO conversations
                VALUES (:id, :owner, :title, :system_prompt, :seats, :created_at, :updated_at)
                ON CONFLICT (id) DO UPDATE SET seats = :seats, updated_at = :updated_at""",
                row,
            )
            requests.insert(connection, [record])

    def get(self, conversation_id: str, owner: str) -> StoredConversation | None:
        query = "SELECT * FROM conversations WHERE id = ? AND owner = ?"
        with self._database.transaction() as connection:
            row = connection.execute(query, (conversation_id, owner)).fetchone()
        return _from_row(row) if row else None

    def latest(
        self, owner: str, limit: int, offset: int = 0, words: Sequence[str] = ()
    ) -> list[StoredConversation]:
        """Those in which every word occurs. By substring, as Chinese has no spaces."""
        holds_word = r"""AND EXISTS (
            SELECT 1 FROM requests WHERE conversation_id = conversations.id
            AND (prompt LIKE ?{n} ESCAPE '\' OR text LIKE ?{n} ESCAPE '\'
                OR label LIKE ?{n} ESCAPE '\')
        )"""
        filters = "".join(holds_word.format(n=4 + place) for place in range(len(words)))
        query = f"""SELECT * FROM conversations WHERE owner = ?1 {filters}
            ORDER BY updated_at DESC LIMIT ?2 OFFSET ?3"""
        patterns = ["%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%" for word in words]
        with self._database.transaction() as connection:
            rows = connection.execute(query, (owner, limit, offset, *patterns))
            return list(map(_from_row, rows))

    def timings(self, owner: str, since: float) -> list[Timing]:
        """Of replies that ran to their end with the CPU to themselves, oldest first."""
        columns = ", ".join(f"requests.{name}" for name in Timing._fields)
        query = f"""SELECT {columns} FROM requests INDEXED BY fair_chat_timings
            WHERE conversation_id IS NOT NULL AND created_at >= ?
            AND NOT contended AND finish_reason IN ('stop', 'length')
            AND conversation_id IN (SELECT id FROM conversations WHERE owner = ?)
            ORDER BY created_at"""
        with self._database.transaction() as connection:
            return list(map(Timing._make, connection.execute(query, (since, owner))))

    def delete(self, conversation_id: str, owner: str) -> None:
        query = "DELETE FROM conversations WHERE id = ? AND owner = ?"
        with self._database.transaction() as connection:
            connection.execute(query, (conversation_id, owner))

    def records(self, conversation_id: str) -> list[Record]:
        """In order. A retried reply comes after the one that it replaced."""
        query = "SELECT * FROM requests WHERE conversation_id = ? ORDER BY turn, rowid"
        with self._database.transaction() as connection:
            return list(map(requests.from_row, connection.execute(query, (conversation_id,))))
