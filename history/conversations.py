"""Stored conversations. Every query is limited to those that its reader may see."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from history import requests, word_search
from history.database import Store
from history.records import Record, Timing
from history.visibility import Reader, owners_for


class StoredColumn(TypedDict):
    model: str
    overrides: dict[str, Any]
    id: str


@dataclass(frozen=True)
class StoredConversation:
    """A conversation without its replies."""

    id: str
    owner: str
    title: str
    system_prompt: str | None
    columns: list[StoredColumn]
    created_at: float
    updated_at: float


@dataclass
class Blind:
    """The order of a blind turn's answers, and whether their names have been shown since."""

    sides: list[str]  # Column ids, from left to right.
    revealed: bool = False


class NextTurns(NamedTuple):
    """What is set for a conversation's turns to come."""

    columns: list[StoredColumn]
    blind: bool
    prompts: list[str]  # Those that wait to be asked.
    documents: Sequence[Sequence[Any]]  # Each has the fields of an `Attachment`.


def _from_row(row: sqlite3.Row) -> StoredConversation:
    return StoredConversation(**{**row, "columns": json.loads(row["columns"])})


class Conversations(Store):
    def save(
        self, conversation: StoredConversation, records: Sequence[Record], blind: Blind | None
    ) -> None:
        """Stores the conversation with some replies of one turn, finished or not."""
        row = vars(conversation) | {"columns": json.dumps(conversation.columns)}
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO conversations
                VALUES (:id, :owner, :title, :system_prompt, :columns, :created_at, :updated_at)
                ON CONFLICT (id) DO UPDATE
                SET owner = :owner, columns = :columns, updated_at = :updated_at""",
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

    def keep_next_turns(self, conversation_id: str, owner: str, next_turns: NextTurns) -> None:
        """Updates a conversation that is stored, without moving it up the list."""
        prompts, documents = json.dumps(next_turns.prompts), json.dumps(next_turns.documents)
        with self._database.transaction() as connection:
            query = "UPDATE conversations SET owner = ?, columns = ? WHERE id = ?"
            connection.execute(query, (owner, json.dumps(next_turns.columns), conversation_id))
            connection.execute(
                "REPLACE INTO next_turns SELECT id, ?, ?, ? FROM conversations WHERE id = ?",
                (next_turns.blind, prompts, documents, conversation_id),
            )

    def next_turns(self, stored: StoredConversation) -> NextTurns | None:
        query = "SELECT blind, prompts, documents FROM next_turns WHERE conversation_id = ?"
        rows = self._execute(query, (stored.id,))
        if not rows:
            return None
        (row,) = rows
        prompts, documents = json.loads(row["prompts"]), json.loads(row["documents"])
        return NextTurns(stored.columns, bool(row["blind"]), prompts, documents)

    def get(self, conversation_id: str, user: Reader) -> StoredConversation | None:
        query = "SELECT * FROM conversations WHERE id = ? AND owner IN (?, ?, ?)"
        rows = self._execute(query, (conversation_id, *owners_for(user)))
        return _from_row(rows[0]) if rows else None

    def latest(
        self, user: Reader, limit: int, offset: int = 0, words: Sequence[str] = ()
    ) -> list[StoredConversation]:
        """Lists the conversations in which every word occurs, the latest changed first."""
        holds_word = """AND EXISTS (
            SELECT 1 FROM requests WHERE conversation_id = conversations.id
            AND (prompt {test} OR text {test} OR label {test})
        )"""
        # The words' parameters follow the five below. A word may be part of a longer one, as
        # Chinese has no spaces.
        conditions = [word_search.containing(word, number) for number, word in enumerate(words, 6)]
        filters = "".join(holds_word.format(test=condition.sql) for condition in conditions)
        query = f"""SELECT * FROM conversations WHERE owner IN (?1, ?2, ?3) {filters}
            ORDER BY updated_at DESC LIMIT ?4 OFFSET ?5"""
        patterns = [condition.pattern for condition in conditions]
        rows = self._execute(query, (*owners_for(user), limit, offset, *patterns))
        return [_from_row(row) for row in rows]

    def timings(self, user: Reader, since: float) -> list[Timing]:
        """Returns the timings of whole replies that had the CPU to themselves, oldest first."""
        columns = ", ".join(f"requests.{name}" for name in Timing._fields)
        query = f"""SELECT {columns} FROM requests INDEXED BY fair_chat_timings
            WHERE conversation_id IS NOT NULL AND created_at >= ?
            AND NOT contended AND finish_reason IN ('stop', 'length')
            AND conversation_id IN (SELECT id FROM conversations WHERE owner IN (?, ?, ?))
            ORDER BY created_at"""
        return list(map(Timing._make, self._execute(query, (since, *owners_for(user)))))

    def delete(self, conversation_id: str, user: Reader) -> None:
        query = "DELETE FROM conversations WHERE id = ? AND owner IN (?, ?, ?)"
        self._execute(query, (conversation_id, *owners_for(user)))

    def delete_all(self, user: Reader) -> None:
        self._execute("DELETE FROM conversations WHERE owner IN (?, ?, ?)", owners_for(user))

    def count(self, user: Reader) -> int:
        query = "SELECT count(*) FROM conversations WHERE owner IN (?, ?, ?)"
        return int(self._execute(query, owners_for(user))[0][0])

    def records(self, conversation_id: str, user: Reader) -> list[Record]:
        """Returns the replies in order. A retry comes after the reply that it replaced."""
        return self.contents(conversation_id, user)[0]

    def contents(self, conversation_id: str, user: Reader) -> tuple[list[Record], dict[int, Blind]]:
        """Returns the replies as `records` does, and the blind turns by their numbers."""
        if_readable = """conversation_id = (
            SELECT id FROM conversations WHERE id = ? AND owner IN (?, ?, ?))"""
        values = conversation_id, *owners_for(user)
        with self._database.transaction() as connection:
            connection.execute("BEGIN")  # One view, in which no blind turn has its names showing.
            query = f"SELECT * FROM requests WHERE {if_readable} ORDER BY turn, rowid"
            records = requests.select(connection, query, values)
            query = f"SELECT turn, sides, revealed FROM blind_turns WHERE {if_readable}"
            blind_turns = {
                turn: Blind(json.loads(sides), bool(revealed))
                for turn, sides, revealed in connection.execute(query, values)
            }
        return records, blind_turns

    def interrupted(self, conversation: StoredConversation) -> bool:
        """Whether any reply was interrupted, and has not been retried since."""
        # With max(), SQLite takes the other values from the row that has the maximum.
        query = """SELECT max(rowid), finish_reason, process FROM requests
            WHERE conversation_id = ? GROUP BY turn, column_id"""
        rows = self._execute(query, (conversation.id,))
        return "interrupted" in map(requests.finish_reason, rows)
