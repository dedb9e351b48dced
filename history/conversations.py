"""Stored conversations."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from files.documents import Document
from history import requests
from history.database import Store
from history.records import AS_ADMIN, LOCAL_OWNER, Record, Timing


class Reader(Protocol):
    """A `access.roles.User`."""

    @property
    def id(self) -> str: ...

    @property
    def admin(self) -> bool: ...


def owners_for(user: Reader) -> tuple[str, str, str]:
    """Whose conversations they see: for an admin, both roles' and the machine's too."""
    member = user.id.removeprefix(AS_ADMIN)
    return (member, AS_ADMIN + member, LOCAL_OWNER) if user.admin else (member, member, member)


@dataclass(frozen=True)
class StoredConversation:
    id: str
    owner: str
    title: str
    system_prompt: str | None
    columns: list[dict[str, Any]]
    created_at: float
    updated_at: float


@dataclass
class Blind:
    """Of a turn whose answers were shown without their names."""

    sides: list[str]  # Column ids, from left to right.
    revealed: bool = False


class NextTurns(NamedTuple):
    """What is set for a conversation's turns to come."""

    columns: list[dict[str, Any]]
    blind: bool
    prompts: list[str]
    document: Document | None = None


def _match(word: str, number: int) -> tuple[str, str]:
    """The test for a column to hold the word in any case, and the value for that parameter."""
    word = unicodedata.normalize("NFC", word)
    if all(one.isascii() or one.lower() == one.upper() for one in word):
        return rf"LIKE ?{number} ESCAPE '\'", "%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%"
    # LIKE knows the cases of English letters only. GLOB is slower, and can be told the others.
    cases = ({one, *(c for c in (one.lower(), one.upper()) if len(c) == 1)} for one in word)
    spelt = (f"[{''.join(both)}]" if both != {"^"} else "^" for both in cases)
    return f"GLOB ?{number}", f"*{''.join(spelt)}*"


def _from_row(row: sqlite3.Row) -> StoredConversation:
    return StoredConversation(**{**row, "columns": json.loads(row["columns"])})


class Conversations(Store):
    def save(
        self, conversation: StoredConversation, records: Sequence[Record], blind: Blind | None
    ) -> None:
        """With replies of one turn, finished or not."""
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

    def keep_next_turns(self, conversation_id: str, to_come: NextTurns) -> None:
        """For one that is stored. Its place in the list stays."""
        with self._database.transaction() as connection:
            query = "UPDATE conversations SET columns = ? WHERE id = ?"
            connection.execute(query, (json.dumps(to_come.columns), conversation_id))
            connection.execute(
                "REPLACE INTO next_turns SELECT id, ?, ?, ? FROM conversations WHERE id = ?",
                (
                    to_come.blind,
                    *map(json.dumps, (to_come.prompts, to_come.document)),
                    conversation_id,
                ),
            )

    def next_turns(self, stored: StoredConversation) -> NextTurns | None:
        query = "SELECT blind, prompts, document FROM next_turns WHERE conversation_id = ?"
        for blind, *texts in self._execute(query, (stored.id,)):
            prompts, document = map(json.loads, texts)
            return NextTurns(stored.columns, bool(blind), prompts, document and Document(*document))
        return None

    def get(self, conversation_id: str, user: Reader) -> StoredConversation | None:
        query = "SELECT * FROM conversations WHERE id = ? AND owner IN (?, ?, ?)"
        rows = self._execute(query, (conversation_id, *owners_for(user)))
        return _from_row(rows[0]) if rows else None

    def latest(
        self, user: Reader, limit: int, offset: int = 0, words: Sequence[str] = ()
    ) -> list[StoredConversation]:
        """Those in which every word occurs. By substring, as Chinese has no spaces."""
        holds_word = """AND EXISTS (
            SELECT 1 FROM requests WHERE conversation_id = conversations.id
            AND (prompt {test} OR text {test} OR label {test})
        )"""
        matches = [_match(word, number) for number, word in enumerate(words, 6)]
        filters = "".join(holds_word.format(test=test) for test, _ in matches)
        query = f"""SELECT * FROM conversations WHERE owner IN (?1, ?2, ?3) {filters}
            ORDER BY updated_at DESC LIMIT ?4 OFFSET ?5"""
        patterns = [pattern for _, pattern in matches]
        rows = self._execute(query, (*owners_for(user), limit, offset, *patterns))
        return list(map(_from_row, rows))

    def timings(self, user: Reader, since: float) -> list[Timing]:
        """Of replies that ran to their end with the CPU to themselves, oldest first."""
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
        """In order. A retried reply comes after the one that it replaced."""
        return self.contents(conversation_id, user)[0]

    def contents(self, conversation_id: str, user: Reader) -> tuple[list[Record], dict[int, Blind]]:
        """The records, and the blind turns by number."""
        theirs = """conversation_id = (
            SELECT id FROM conversations WHERE id = ? AND owner IN (?, ?, ?))"""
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
            WHERE conversation_id = ? GROUP BY turn, column_id"""
        rows = self._execute(query, (conversation.id,))
        return "interrupted" in map(requests.finish_reason, rows)
