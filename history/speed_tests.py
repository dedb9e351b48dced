"""Stored speed tests: what was asked, on what, and the raw record of every request."""

import json
import sqlite3
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from backends.host import activity
from common.i18n import Message
from history import requests
from history.database import Store
from history.records import Record, new_id

Status = Literal["running", "finished", "cancelled", "failed", "interrupted"]
# A run of the kind `evaluation` was made by one, or was deleted while one held it.
Kind = Literal["speed_test", "tuning", "arrivals", "evaluation"]
JSON_COLUMNS = ("plan", "machine", "versions", "models", "problem")


class Workload(NamedTuple):
    input_tokens: int
    output_tokens: int
    users: int


@dataclass
class Round:
    """One request from each user, all sent to one variant at the same moment."""

    variant: str
    workload: Workload
    records: list[Record] = field(default_factory=list)
    other_load: float | None = None  # The cores that other programs kept busy.
    disturbed: bool = False


@dataclass
class SpeedTest:
    owner: str
    plan: dict[str, Any]
    machine: dict[str, Any]
    versions: dict[str, str]
    models: dict[str, dict[str, Any]]  # By variant id: label, backend, revision and settings.
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)
    status: Status = "running"
    process: str = field(default_factory=activity.this_process)
    problem: Message | None = None
    kind: Kind = "speed_test"
    rounds: list[Round] = field(default_factory=list)  # Left empty in a listing.


def _from_row(row: sqlite3.Row) -> SpeedTest:
    run = SpeedTest(**{**row, **{name: json.loads(row[name]) for name in JSON_COLUMNS}})
    run.problem = Message.from_json(json.loads(row["problem"])) if run.problem else None
    if run.status == "running" and not activity.is_running(run.process):
        run.status = "interrupted"
    return run


class SpeedTestStore(Store):
    def save(self, run: SpeedTest) -> None:
        """Store its state, and those of its rounds that are not stored yet."""
        row = vars(run) | {
            name: json.dumps(getattr(run, name), default=Message.to_json) for name in JSON_COLUMNS
        }
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO runs VALUES (:id, :owner, :created_at, :status, :process, :problem,
                    :plan, :machine, :versions, :models, :kind)
                ON CONFLICT (id)
                DO UPDATE SET status = :status, process = :process, problem = :problem,
                    plan = :plan, models = :models""",
                row,
            )
            counting = "SELECT count(*) FROM rounds WHERE run_id = ?"
            stored = connection.execute(counting, (run.id,)).fetchone()[0]
            for number, new in enumerate(run.rounds[stored:], stored):
                connection.execute(
                    "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (run.id, number, new.variant, *new.workload, new.other_load, new.disturbed),
                )
                for record in new.records:
                    record.run_id, record.round = run.id, number
                requests.insert(connection, new.records)

    def get(self, run_id: str) -> SpeedTest | None:
        with self._database.transaction() as connection:
            connection.execute("BEGIN")  # One view of a run that may be growing.
            row = connection.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone()
            if row is None:
                return None
            run = _from_row(row)
            query = "SELECT * FROM rounds WHERE run_id = ? ORDER BY number"
            for row in connection.execute(query, (run_id,)):
                workload = Workload(*(row[name] for name in Workload._fields))
                load = row["other_load"], bool(row["disturbed"])
                run.rounds.append(Round(row["variant"], workload, [], *load))
            query = "SELECT * FROM requests WHERE run_id = ? ORDER BY round, rowid"
            for row in connection.execute(query, (run_id,)):
                run.rounds[row["round"]].records.append(requests.from_row(row))
        return run

    def latest(self, limit: int, offset: int = 0) -> list[SpeedTest]:
        query = """SELECT * FROM runs WHERE kind = 'speed_test'
            ORDER BY created_at DESC LIMIT ? OFFSET ?"""
        return list(map(_from_row, self._execute(query, (limit, offset))))

    def tunings(self, limit: int, offset: int = 0, model: str | None = None) -> list[SpeedTest]:
        query = """SELECT * FROM runs WHERE kind = 'tuning'
            AND (?1 IS NULL OR json_extract(plan, '$.tuning.model') = ?1)
            ORDER BY created_at DESC LIMIT ?2 OFFSET ?3"""
        return list(map(_from_row, self._execute(query, (model, limit, offset))))

    def arrivals(self, key: str) -> SpeedTest | None:
        """The latest finished run of random arrivals with that key."""
        query = """SELECT id FROM runs WHERE kind = 'arrivals' AND status = 'finished'
            AND json_extract(plan, '$.arrivals.key') = ? ORDER BY created_at DESC LIMIT 1"""
        return next((self.get(row[0]) for row in self._execute(query, (key,))), None)

    def solo_records(self, model: str, limit: int) -> list[Record]:
        """The model's latest requests that had it to themselves, and went well."""
        query = """SELECT requests.* FROM rounds
            CROSS JOIN requests ON requests.run_id = rounds.run_id AND round = number
            WHERE model = ? AND users = 1 AND NOT disturbed AND error IS NULL
            ORDER BY rounds.rowid DESC LIMIT ?"""
        return list(map(requests.from_row, self._execute(query, (model, limit))))

    def delete(self, run_id: str) -> None:
        """One that an evaluation holds only leaves the list, and goes with that evaluation."""
        held = "SELECT run_id FROM evaluation_speed_tests"
        with self._database.transaction() as connection:
            connection.execute("UPDATE runs SET kind = 'evaluation' WHERE id = ?", (run_id,))
            connection.execute(f"DELETE FROM runs WHERE id = ? AND id NOT IN ({held})", (run_id,))
