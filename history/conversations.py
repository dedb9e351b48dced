"""Stored conversations."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from history import requests
from history.database import Store
from history.records import LOCAL_OWNER, Record, Timing


class Reader(Protocol):
    """A `access.roles.User`."""

    @property
    def id(self) -> str: ...

    @property
    def admin(self) -> bool: ...


def owners_for(user: Reader) -> tuple[str, str]:
    """Whose conversations they see: their own, and for an admin those of the machine itself."""
    return user.id, LOCAL_OWNER if user.admin else user.id


@dataclass(frozen=True)
class StoredConversation:
    id: str
    owner: str
    title: str
    system_prompt: str | None
    seats: list[dict[str, Any]]  # Its columns, under the name that exports have.
    created_at: float
    updated_at: float


@dataclass
class Blind:
    """Of a turn whose answers were shown without their names."""

    sides: list[str]  # Column ids, from left to right.
    revealed: bool = False


def _from_row(row: sqlite3.Row) -> StoredConversation:
    return StoredConversation(**{**row, "seats": json.loads(row["seats"])})


class Conversations(Store):
    def save(
        self, conversation: StoredConversation, records: Sequence[Record], blind: Blind | None
    ) -> None:
        """With replies of one turn, finished or not."""
        row = vars(conversation) | {"seats": json.dumps(conversation.seats)}
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO conversations
                VALUES (:id, :owner, :title, :system_prompt, :seats, :created_at, :updated_at)
                ON CONFLICT (id) DO UPDATE SET seats = :seats, updated_at = :updated_at""",
                row,
            )
            requests.keep(connection, records)
            if blind:
                connection.execute(
                    """INSERT INTO blind_turns VALUES (?, ?, ?, ?)
                    ON CONFLICT (conversation_id, turn)
                    DO UPDATE SET revealed = revealed OR excluded.revealed""",
                    (conversation.id, records[0].turn, json.dumps(blind.sides), blind.revealed),
                )

    def get(self, conversation_id: str, user: Reader) -> StoredConversation | None:
        query = "SELECT * FROM conversations WHERE id = ? AND owner IN (?, ?)"
        rows = self._execute(query, (conversation_id, *owners_for(user)))
        return _from_row(rows[0]) if rows else None

    def latest(
        self, user: Reader, limit: int, offset: int = 0, words: Sequence[str] = ()
    ) -> list[StoredConversation]:
        """Those in which every word occurs. By substring, as Chinese has no spaces."""
        holds_word = r"""AND EXISTS (
            SELECT 1 FROM requests WHERE conversation_id = conversations.id
            AND (prompt LIKE ?{n} ESCAPE '\' OR text LIKE ?{n} ESCAPE '\'
                OR label LIKE ?{n} ESCAPE '\')
        )"""
        filters = "".join(holds_word.format(n=5 + place) for place in range(len(words)))
        query = f"""SELECT * FROM conversations WHERE owner IN (?1, ?2) {filters}
            ORDER BY updated_at DESC LIMIT ?3 OFFSET ?4"""
        patterns = ["%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%" for word in words]
        rows = self._execute(query, (*owners_for(user), limit, offset, *patterns))
        return list(map(_from_row, rows))

    def timings(self, user: Reader, since: float) -> list[Timing]:
        """Of replies that ran to their end with the CPU to themselves, oldest first."""
        columns = ", ".join(f"requests.{name}" for name in Timing._fields)
        query = f"""SELECT {columns} FROM requests INDEXED BY fair_chat_timings
            WHERE conversation_id IS NOT NULL AND created_at >= ?
            AND NOT contended AND finish_reason IN ('stop', 'length')
            AND conversation_id IN (SELECT id FROM conversations WHERE owner IN (?, ?))
            ORDER BY created_at"""
        return list(map(Timing._make, self._execute(query, (since, *owners_for(user)))))

    def delete(self, conversation_id: str, user: Reader) -> None:
        query = "DELETE FROM conversations WHERE id = ? AND owner IN (?, ?)"
        self._execute(query, (conversation_id, *owners_for(user)))

    def delete_all(self, user: Reader) -> None:
        self._execute("DELETE FROM conversations WHERE owner IN (?, ?)", owners_for(user))

    def count(self, user: Reader) -> int:
        query = "SELECT count(*) FROM conversations WHERE owner IN (?, ?)"
        return int(self._execute(query, owners_for(user))[0][0])

    def records(self, conversation_id: str, user: Reader) -> list[Record]:
        """In order. A retried reply comes after the one that it replaced."""
        return self.contents(conversation_id, user)[0]

    def contents(self, conversation_id: str, user: Reader) -> tuple[list[Record], dict[int, Blind]]:
        """The records, and the blind turns by number."""
        theirs = """conversation_id = (
            SELECT id FROM conversations WHERE id = ? AND owner IN (?, ?))"""
        asked = conversation_id, *owners_for(user)
        with self._database.transaction() as connection:
            connection.execute("BEGIN")  # One view, in which no blind turn has its names showing.
            query = f"SELECT * FROM requests WHERE {theirs} ORDER BY turn, rowid"
            records = list(map(requests.from_row, connection.execute(query, asked)))
            query = f"SELECT turn, sides, revealed FROM blind_turns WHERE {theirs}"
            return records, {
                turn: Blind(json.loads(sides), bool(revealed))
                for turn, sides, revealed in connection.execute(query, asked)
            }

    def interrupted(self, conversation: StoredConversation) -> bool:
        """Whether any reply was, and has not been retried since."""
        query = """SELECT max(rowid), finish_reason, process FROM requests
            WHERE conversation_id = ? GROUP BY turn, seat"""
        rows = self._execute(query, (conversation.id,))
        return "interrupted" in map(requests.finish_reason, rows)
