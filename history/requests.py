"""Records in and out of the `requests` table."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from backends.host import activity
from common.i18n import Message
from history import texts
from history.records import Record
from history.short_rows import shorten_request
from history.texts import Cut, TextReader

COLUMNS = [field.name for field in fields(Record)]
JSON_COLUMNS = ("error", "check_this", "ignored", "notices", "settings", "messages", "documents")
PROMPT_COLUMNS = ("prompt", "messages", "sent_prompt")


def insert(
    connection: sqlite3.Connection, records: Iterable[Record], repeated: Sequence[str] = ()
) -> None:
    """Stores new records. `repeated` has any long texts that are a part of many a message."""
    names = [*COLUMNS, "cuts"]
    query = f"INSERT INTO requests ({', '.join(names)}) VALUES (:{', :'.join(names)})"
    for record in records:
        connection.execute(query, _as_row(connection, record, repeated))


def keep(connection: sqlite3.Connection, records: Iterable[Record]) -> None:
    """Stores records as they are now, finished or not. One stored before keeps its place."""
    names = [*COLUMNS, "cuts", "process"]
    changes = ", ".join(f"{name} = :{name}" for name in names if name != "id")
    query = f"""INSERT INTO requests ({", ".join(names)}) VALUES (:{", :".join(names)})
        ON CONFLICT (id) DO UPDATE SET {changes}"""
    for record in records:
        row = _as_row(connection, record) | {"process": activity.this_process()}
        connection.execute(query, row)


def _as_row(
    connection: sqlite3.Connection, record: Record, repeated: Sequence[str] = ()
) -> dict[str, Any]:
    row = {name: getattr(record, name) for name in COLUMNS}
    for name in JSON_COLUMNS:
        if row[name] is not None:
            row[name] = json.dumps(row[name], default=Message.to_json, ensure_ascii=False)
    return row | shorten_request(connection, row, repeated)


def select(connection: sqlite3.Connection, query: str, values: Any = ()) -> list[Record]:
    """Runs a query for all the columns of `requests`, and returns the records."""
    if not connection.in_transaction:
        connection.execute("BEGIN")
    reader = TextReader(connection)
    return [
        Record(**reader.restore(_values_in(row), texts.cuts_from(row["cuts"])))
        for row in connection.execute(query, values)
    ]


def finish_reason(row: sqlite3.Row) -> str | None:
    """Returns the stored reason, or `interrupted` where the process died during the reply."""
    reason: str | None = row["finish_reason"]
    if reason is None and row["process"] and not activity.is_running(row["process"]):
        return "interrupted"
    return reason


def _values_in(row: sqlite3.Row) -> dict[str, Any]:
    """Returns a record's fields, still without their long texts."""
    values = {name: row[name] for name in COLUMNS}
    for name in JSON_COLUMNS:
        values[name] = json.loads(row[name] or "null")
    for name in ("error", "check_this"):
        if values[name]:
            values[name] = Message.from_json(values[name])
    values["notices"] = [Message.from_json(notice) for notice in values["notices"]]
    values["contended"] = bool(values["contended"])
    values["finish_reason"] = finish_reason(row)
    return values


class _RestoredWhenRead:
    """A field of a `LazyRecord` that puts its long texts back whenever it is read.

    It has no `__set__`, so Python uses it only while the record has no own value of that name.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, record: "LazyRecord", owner: type) -> Any:
        short_value = {self._name: record.short_values[self._name]}
        return record.reader.restore(short_value, record.cuts)[self._name]


class LazyRecord(Record):
    """A record that puts its prompt together each time that it is read.

    Thousands of answers about one document then hold one copy of it between them.
    `vars(record)` may lack the fields of `PROMPT_COLUMNS`.
    """

    prompt: Any = _RestoredWhenRead()
    messages: Any = _RestoredWhenRead()
    sent_prompt: Any = _RestoredWhenRead()

    short_values: dict[str, Any]
    cuts: list[Cut]
    reader: TextReader

    @classmethod
    def from_row(cls, row: sqlite3.Row, reader: TextReader) -> "LazyRecord":
        values, cuts = _values_in(row), texts.cuts_from(row["cuts"])
        values |= reader.restore({"settings": values["settings"]}, cuts)
        record = cls(**values)
        if cuts:
            reader.load(cuts)
            record.cuts, record.reader = cuts, reader
            record.short_values = {name: values[name] for name in PROMPT_COLUMNS}
            # With these short values gone, reading them reaches `_RestoredWhenRead`.
            del record.prompt, record.messages, record.sent_prompt
        return record
