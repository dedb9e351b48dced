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
from compare.variants import model_of
from compare.votes.casting import is_whole
from history.conversations import StoredConversation
from history.records import Record
from history.speed_tests import SpeedTest

# Where a spreadsheet splits at semicolons or tabs, the quotes round a cell no longer hold, and a
# cell may also begin after one of those or a line break. There, "- milk" in a list is left alone:
# without a bracket or a bar it can call no function and no program.
_RUNS = re.compile(
    r"""^(?=[\s"]*+[=+\-@＝＋－＠])
    | (?<=[;\t\r\n])(?=(?:[^\S\t\r\n]|")*+
        (?:[=@＝＠]|[+\-＋－](?!\ [^;\t\r\n(|（]*+(?![(|（]))))""",
    re.VERBOSE,
)
ALWAYS_NAMED = ("temperature", "top_p", "max_new_tokens")


def as_json(content: object) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode()


def as_csv(rows: list[dict[str, Any]]) -> bytes:
    return csv_of(map(inert, row) for row in [*rows[:1], *map(dict.values, rows)])


def csv_of(rows: Iterable[Iterable[object]], delimiter: str = ",") -> bytes:
    """With a byte-order mark, without which Excel misreads Chinese."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text."""
    return _RUNS.sub("'", value) if isinstance(value, str) else value


def _moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def _request(record: Record) -> dict[str, Any]:
    fields = vars(record) | {"error": record.error and str(record.error)}
    readable = {"notices": list(map(str, record.notices)), "created_at": _moment(record.created_at)}
    return fields | readable | metrics.of(record)


def run_summary(run: SpeedTest, limits: Limits) -> dict[str, Any]:
    """What `abreast bench --json` prints."""
    return {
        "run_id": run.id,
        "created_at": _moment(run.created_at),
        "status": run.status,
        "machine": run.machine,
        "versions": run.versions,
        "plan": run.plan,
        "models": run.models,
        "limits": asdict(limits),
        "rows": [cell.row(limits) for cell in cells_of(run)],
    }


def run_json(run: SpeedTest, limits: Limits) -> bytes:
    rounds = [
        {
            "model": model_of(one.variant),
            "variant": one.variant,
            **one.workload._asdict(),
            "other_load_cores": one.other_load,
            "requests": list(map(_request, one.records)),
        }
        for one in run.rounds
    ]
    return as_json(run_summary(run, limits) | {"rounds": rounds})


def run_csv(run: SpeedTest, limits: Limits) -> bytes:
    rows = (cell.row(limits) for cell in cells_of(run))
    return as_csv([{"label": run.models[row.pop("variant")]["label"], **row} for row in rows])


def conversation_json(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    moments = {"created_at": _moment(stored.created_at), "updated_at": _moment(stored.updated_at)}
    return as_json(asdict(stored) | moments | {"replies": list(map(_request, records))})


def _origin(reply: Record, column: int, stands: bool) -> str:
    """Its column, the settings that shaped it, and whether the conversation went on from it."""
    parts = [tr("Column {number}", number=column)]
    for key in filter(reply.settings.__contains__, ("precision", *Generation.model_fields)):
        value = reply.settings[key]
        if key not in reply.ignored and (
            key in ALWAYS_NAMED or value not in (FIELDS[key].default, [])
        ):
            parts.append(f"{label_of(key)} = {value_text(key, value)}")
    replaced = tr("replaced by a retry") if is_whole(reply) else tr("not used, as it is not whole")
    return f"[{' · '.join(parts if stands else [*parts, replaced])}]"


def conversation_text(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Plain text, so that no viewer acts on anything that a model wrote."""
    parts = [f"{stored.title}\n{_moment(stored.created_at)}"]
    if stored.system_prompt:
        parts.append(f"== {tr('System prompt')} ==\n{stored.system_prompt}")
    records = list(records)
    columns = list(
        dict.fromkeys([*(one["id"] for one in stored.columns), *(r.column_id for r in records)])
    )
    standing = {r.record.id for t in turns_from(stored, records, {}) for r in t.replies.values()}
    for _, turn in groupby(records, key=lambda record: record.turn):
        replies = list(turn)
        parts.append(f"== {tr('You')} ==\n{replies[0].prompt}")
        for reply in replies:
            facts = " · ".join(fact.text for fact in wording.facts(reply))
            lines = [
                f"== {reply.label} ({wording.ran_on(reply)}) ==",
                reply.reasoning and f"[{tr('Reasoning')}]\n{reply.reasoning}\n",
                reply.text,
                reply.error,
                f"-- {facts}",
                reply.column_id
                and _origin(reply, columns.index(reply.column_id) + 1, reply.id in standing),
            ]
            parts.append("\n".join(str(line) for line in lines if line))
    return ("\n\n".join(parts) + "\n").encode()
