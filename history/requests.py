"""Records in and out of the `requests` table."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from backends.host import activity
from common.i18n import Message
from history.records import Record

COLUMNS = [field.name for field in fields(Record)]
JSON_COLUMNS = ("error", "ignored", "notices", "settings", "messages")


def insert(connection: sqlite3.Connection, records: Iterable[Record]) -> None:
    names, slots = ", ".join(COLUMNS), ", ".join(f":{name}" for name in COLUMNS)
    connection.executemany(f"INSERT INTO requests ({names}) VALUES ({slots})", map(_row, records))


def keep(connection: sqlite3.Connection, records: Iterable[Record]) -> None:
    """As they are now, finished or not. One stored before keeps its place."""
    names = [*COLUMNS, "process"]
    changes = ", ".join(f"{name} = :{name}" for name in names if name != "id")
    connection.executemany(
        f"""INSERT INTO requests ({", ".join(names)}) VALUES (:{", :".join(names)})
        ON CONFLICT (id) DO UPDATE SET {changes}""",
        (_row(record) | {"process": activity.this_process()} for record in records),
    )


def finish_reason(row: sqlite3.Row) -> str | None:
    if row["finish_reason"] is None and row["process"] and not activity.is_running(row["process"]):
        return "interrupted"
    reason: str | None = row["finish_reason"]
    return reason


def _row(record: Record) -> dict[str, Any]:
    row = dict(vars(record))
    for name in JSON_COLUMNS:
        if row[name] is not None:
            row[name] = json.dumps(row[name], default=Message.to_json, ensure_ascii=False)
    return row


def from_row(row: sqlite3.Row) -> Record:
    values = {name: row[name] for name in COLUMNS}
    values |= {name: json.loads(row[name] or "null") for name in JSON_COLUMNS}
    values["error"] = values["error"] and Message.from_json(values["error"])
    values["notices"] = [Message.from_json(notice) for notice in values["notices"]]
    values["contended"] = bool(values["contended"])
    values["finish_reason"] = finish_reason(row)
    return Record(**values)
