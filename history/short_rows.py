"""Which long texts each table stores apart.

Each function takes a row's columns, stores its long texts, and returns the changed columns.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

from history import texts

Row = dict[str, Any]


def shorten_request(connection: sqlite3.Connection, row: Row, repeated: Sequence[str] = ()) -> Row:
    """Takes out long messages and settings. `repeated` is as for `texts.long_texts_in`."""
    values = {name: json.loads(row[name]) for name in ("messages", "settings")}
    long_texts = texts.long_texts_in(values, repeated)
    values["sent_prompt"] = row["sent_prompt"]
    if row["conversation_id"] is None:  # History's search reads a conversation's prompts in SQL.
        values["prompt"] = row["prompt"]
    values, cuts = texts.cut_out(connection, row["id"], values, long_texts)
    for name in ("messages", "settings"):
        values[name] = json.dumps(values[name], ensure_ascii=False)
    return values | {"cuts": cuts}


def shorten_evaluation(connection: sqlite3.Connection, row: Row) -> Row:
    """Takes out the questions as one text, and what is long in the task and in the settings."""
    json_columns = ("variants", "alternatives", "judge", "task")
    values = {name: json.loads(row[name]) for name in json_columns}
    variants = [*values["variants"], *(values["alternatives"] or ()), values["judge"]]
    settings = [variant["settings"] for variant in variants if variant]
    long_texts = texts.long_texts_in([settings, values["task"]]) | {row["cases"]}
    values["cases"] = row["cases"]
    values, cuts = texts.cut_out(connection, row["id"], values, long_texts)
    for name in json_columns:
        values[name] = json.dumps(values[name])
    return values | {"cuts": cuts}


def shorten_question_set(connection: sqlite3.Connection, row: Row) -> Row:
    """Takes out the questions as one text, which the set then shares with its evaluations."""
    values, cuts = texts.cut_out(connection, row["id"], {"cases": row["cases"]}, [row["cases"]])
    return values | {"cuts": cuts}
