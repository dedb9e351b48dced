"""Runs and conversations as files."""

import csv
import io
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from catalog.fields import FIELDS, label_of, value_text
from catalog.settings import Generation
from common.i18n import tr
from compare import metrics, wording
from compare.chat.turns import turns_from
from compare.speed.cells import Limits, cells_of
from compare.votes.casting import is_whole
from history.conversations import StoredConversation
from history.records import Record
from history.speed_tests import SpeedTest

# Where a spreadsheet splits at semicolons or tabs, the quotes round a cell no longer hold, and a
# cell may also begin after one of those or a line break. There, "- milk" in a list is left alone:
# without a bracket or a bar it can call no function and no program.
_START_OF_A_FORMULA = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])
    | (?<=[;\t\r\n])(?=(?:[^\S\t\r\n]|")*+
        (?:[=@＝＠]|[+\-＋－](?!\ [^;\t\r\n(|（]*+(?![(|（]))))""",
    re.VERBOSE,
)
ALWAYS_NAMED = ("temperature", "top_p", "max_new_tokens")  # Even at their defaults.


def as_json(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode()


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    """Writes rows under a header of their keys, with no cell that a spreadsheet would run."""
    if not rows:
        return csv_of([])
    header = list(rows[0])
    lines = [header, *(row.values() for row in rows)]
    return csv_of(map(inert, line) for line in lines)


def csv_of(rows: Iterable[Iterable[object]], delimiter: str = ",") -> bytes:
    """Writes the cells as they are, after a byte-order mark, or Excel would misread Chinese."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def inert(value: object) -> object:
    """Puts an apostrophe before any text that a spreadsheet would run as a formula."""
    return _START_OF_A_FORMULA.sub("'", value) if isinstance(value, str) else value


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def record_fields(record: Record) -> dict[str, Any]:
    """Returns all that is stored of a request, with its messages as text, and its metrics."""
    readable = {
        "created_at": iso_time(record.created_at),
        "error": str(record.error) if record.error else None,
        "notices": [str(notice) for notice in record.notices],
    }
    return vars(record) | readable | metrics.of(record)


def run_summary(run: SpeedTest, limits: Limits) -> dict[str, Any]:
    """Returns what `abreast bench --json` prints. docs/command.md promises these fields."""
    return {
        "run_id": run.id,
        "created_at": iso_time(run.created_at),
        "status": run.status,
        "machine": run.machine,
        "versions": run.versions,
        "plan": run.plan,
        "models": {
            variant_id: variant.model_dump(mode="json")
            for variant_id, variant in run.models.items()
        },
        "limits": asdict(limits),
        "rows": [cell.row(limits) for cell in cells_of(run)],
    }


def run_json(run: SpeedTest, limits: Limits) -> bytes:
    """Writes the summary, and every request of every round."""
    rounds = [
        {
            "model": run.models[round_.variant].model,
            "variant": round_.variant,
            **round_.workload._asdict(),
            "other_load_cores": round_.other_load,
            "requests": [record_fields(record) for record in round_.records],
        }
        for round_ in run.rounds
    ]
    return as_json(run_summary(run, limits) | {"rounds": rounds})


def run_csv(run: SpeedTest, limits: Limits) -> bytes:
    """Writes the summary's rows, with each variant's label in place of its id."""
    rows = []
    for cell in cells_of(run):
        row = {"label": run.models[cell.variant].label, **cell.row(limits)}
        del row["variant"]
        rows.append(row)
    return as_csv(rows)


def conversation_json(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation, with all that is stored of each reply."""
    times = {"created_at": iso_time(stored.created_at), "updated_at": iso_time(stored.updated_at)}
    replies = [record_fields(record) for record in records]
    return as_json(asdict(stored) | times | {"replies": replies})


def conversation_text(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation as plain text, so that no viewer acts on what a model wrote."""
    records = list(records)
    column_numbers = _column_numbers(stored, records)
    turns = turns_from(stored, records, blind={})
    ids_in_use = {reply.record.id for turn in turns for reply in turn.replies.values()}
    paragraphs = [f"{stored.title}\n{iso_time(stored.created_at)}"]
    if stored.system_prompt:
        paragraphs.append(f"== {tr('System prompt')} ==\n{stored.system_prompt}")
    for _, records_of_turn in groupby(records, key=lambda record: record.turn):
        replies = list(records_of_turn)
        paragraphs.append(f"== {tr('You')} ==\n{replies[0].prompt}")
        for reply in replies:
            lines = _reply_lines(reply)
            if reply.column_id:  # A blind turn's replies have none until their names are shown.
                number = column_numbers[reply.column_id]
                lines.append(_column_line(reply, number, is_in_use=reply.id in ids_in_use))
            paragraphs.append("\n".join(lines))
    return ("\n\n".join(paragraphs) + "\n").encode()


def _column_numbers(stored: StoredConversation, records: list[Record]) -> dict[str, int]:
    """Numbers the columns from 1, by id. Those that were removed come last."""
    column_ids = [column["id"] for column in stored.columns]
    column_ids += [record.column_id for record in records if record.column_id]
    return {column_id: number for number, column_id in enumerate(dict.fromkeys(column_ids), 1)}


def _reply_lines(reply: Record) -> list[str]:
    lines = [f"== {reply.label} ({wording.ran_on(reply)}) =="]
    if reply.reasoning:
        lines.append(f"[{tr('Reasoning')}]\n{reply.reasoning}\n")
    if reply.text:
        lines.append(reply.text)
    if reply.error:
        lines.append(str(reply.error))
    lines.append(f"-- {wording.facts_line(reply)}")
    return lines


def _column_line(reply: Record, column_number: int, is_in_use: bool) -> str:
    """Names a reply's column and the settings that shaped it, and says if it was set aside."""
    parts = [tr("Column {number}", number=column_number)]
    for setting in ("precision", *Generation.model_fields):
        if setting not in reply.settings or setting in reply.ignored:
            continue
        value = reply.settings[setting]
        if setting in ALWAYS_NAMED or value not in (FIELDS[setting].default, []):
            parts.append(f"{label_of(setting)} = {value_text(setting, value)}")
    if not is_in_use and is_whole(reply):
        parts.append(tr("replaced by a retry"))
    elif not is_in_use:
        parts.append(tr("not used, as it is not whole"))
    return f"[{' · '.join(parts)}]"
