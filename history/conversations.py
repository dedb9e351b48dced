"""Stored conversations."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from history import requests
from history.database import Database
from history.records import Record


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

    def latest(self, owner: str) -> StoredConversation | None:
        query = "SELECT * FROM conversations WHERE owner = ? ORDER BY updated_at DESC LIMIT 1"
        with self._database.transaction() as connection:
            row = connection.execute(query, (owner,)).fetchone()
        return _from_row(row) if row else None

    def records(self, conversation_id: str) -> list[Record]:
        """In order. A retried reply comes after the one that it replaced."""
        query = "SELECT * FROM requests WHERE conversation_id = ? ORDER BY turn, rowid"
        with self._database.transaction() as connection:
            return list(map(requests.from_row, connection.execute(query, (conversation_id,))))
