"""Stored speed tests and tunings: what was asked, on what, and the record of every request."""

import json
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from backends.host import activity
from history import requests
from history.database import Store
from history.records import Record, new_id
from history.run_variants import MeasuredVariant, StoredMessage, TriedVariant
from history.visibility import IS_VISIBLE_RUN

Status = Literal["running", "finished", "cancelled", "failed", "interrupted"]
# A run of the kind `evaluation` was made by one, or was deleted while one held it.
Kind = Literal["speed_test", "tuning", "arrivals", "evaluation"]
JSON_COLUMNS = ("plan", "machine", "versions", "models", "problem")


class Workload(NamedTuple):
    """The length of a round's prompts and answers, and how many users ask at once."""

    input_tokens: int
    output_tokens: int
    users: int


@dataclass
class Round:
    """One request from each user, all sent to one variant at the same moment."""

    variant: str  # Its id in the run.
    workload: Workload
    records: list[Record] = field(default_factory=list)
    other_load: float | None = None  # The cores that other programs kept busy.
    disturbed: bool = False  # Whether that was enough to slow the round.


@dataclass
class SpeedTest:
    """The timed rounds of one run, with all that is needed to interpret them."""

    owner: str
    plan: dict[str, Any]  # Each kind of run has a type of its own for this, which reads it.
    machine: dict[str, Any]
    versions: dict[str, str]
    models: Mapping[str, MeasuredVariant]  # By variant id.
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)
    status: Status = "running"
    process: str = field(default_factory=activity.this_process)
    problem: StoredMessage | None = None
    kind: Kind = "speed_test"
    rounds: list[Round] = field(default_factory=list)  # Left empty in a listing.

    @property
    def shared(self) -> bool:
        """Whether everyone sees it. The other kinds are seen only with their evaluation."""
        return self.kind in ("speed_test", "tuning")

    def rounds_of(self, variant_id: str) -> list[Round]:
        return [round_ for round_ in self.rounds if round_.variant == variant_id]


@dataclass
class Tuning(SpeedTest):
    """A search for one model's best variant. The first of its variants is the current one."""

    models: Mapping[str, TriedVariant]
    kind: Kind = "tuning"
    # That of the catalogue's entry. The tuning can be resumed only while the entry still has it.
    starting_speed_key: str | None = None


_SPEED_TEST = TypeAdapter(SpeedTest)
_TUNING = TypeAdapter(Tuning)


def _to_row(run: SpeedTest) -> dict[str, Any]:
    """Returns the run's row in the table `runs`, which holds all but its rounds."""
    adapter: TypeAdapter[Any] = _TUNING if isinstance(run, Tuning) else _SPEED_TEST
    values = adapter.dump_python(run, mode="json", exclude={"rounds"})
    encoded = {name: json.dumps(values[name]) for name in JSON_COLUMNS}
    return {"starting_speed_key": None, **values, **encoded}


def _decoded(row: sqlite3.Row) -> dict[str, Any]:
    """Returns a row's values. A run whose process died while it ran is marked as interrupted."""
    values = dict(row) | {name: json.loads(row[name]) for name in JSON_COLUMNS}
    if row["status"] == "running" and not activity.is_running(row["process"]):
        values["status"] = "interrupted"
    return values


def _from_row(row: sqlite3.Row) -> SpeedTest:
    adapter = _TUNING if row["kind"] == "tuning" else _SPEED_TEST
    return adapter.validate_python(_decoded(row))


def _read_rounds(connection: sqlite3.Connection, run_id: str) -> list[Round]:
    query = "SELECT * FROM rounds WHERE run_id = ? ORDER BY number"
    rounds = [
        Round(
            row["variant"],
            Workload(row["input_tokens"], row["output_tokens"], row["users"]),
            other_load=row["other_load"],
            disturbed=bool(row["disturbed"]),
        )
        for row in connection.execute(query, (run_id,))
    ]
    query = "SELECT * FROM requests WHERE run_id = ? ORDER BY round, rowid"
    for record in requests.select(connection, query, (run_id,)):
        rounds[record.round or 0].records.append(record)
    return rounds


def _insert_round(connection: sqlite3.Connection, run_id: str, number: int, round_: Round) -> None:
    connection.execute(
        "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (run_id, number, round_.variant, *round_.workload, round_.other_load, round_.disturbed),
    )
    for record in round_.records:
        record.run_id, record.round = run_id, number
    requests.insert(connection, round_.records)


class SpeedTestStore(Store):
    def save(self, run: SpeedTest) -> None:
        """Stores the run's state, and those of its rounds that are not stored yet."""
        row = _to_row(run)
        with self._database.transaction() as connection:
            connection.execute(
                """INSERT INTO runs VALUES (:id, :owner, :created_at, :status, :process, :problem,
                    :plan, :machine, :versions, :models, :kind, :starting_speed_key)
                ON CONFLICT (id)
                DO UPDATE SET status = :status, process = :process, problem = :problem,
                    models = :models, starting_speed_key = :starting_speed_key""",
                row,
            )
            query = "SELECT count(*) FROM rounds WHERE run_id = ?"
            (already_stored,) = connection.execute(query, (run.id,)).fetchone()
            for number, round_ in enumerate(run.rounds[already_stored:], already_stored):
                _insert_round(connection, run.id, number, round_)

    def get(self, run_id: str) -> SpeedTest | None:
        """Returns a run of any kind, with its rounds."""
        with self._database.transaction() as connection:
            connection.execute("BEGIN")  # One view of a run that may be growing.
            query = f"SELECT * FROM runs WHERE id = ? AND {IS_VISIBLE_RUN}"
            row = connection.execute(query, (run_id,)).fetchone()
            if row is None:
                return None
            run = _from_row(row)
            run.rounds = _read_rounds(connection, run_id)
        return run

    def get_tuning(self, run_id: str) -> Tuning | None:
        """Returns the run with its rounds, if it is a tuning."""
        run = self.get(run_id)
        return run if isinstance(run, Tuning) else None

    def latest(self, limit: int, offset: int = 0) -> list[SpeedTest]:
        """Lists the speed tests that users started, newest first and without their rounds."""
        query = """SELECT * FROM runs WHERE kind = 'speed_test'
            ORDER BY created_at DESC LIMIT ? OFFSET ?"""
        return [_from_row(row) for row in self._execute(query, (limit, offset))]

    def tunings(self, limit: int, offset: int = 0, model: str | None = None) -> list[Tuning]:
        """Lists the tunings of one model or of all, newest first and without their rounds."""
        query = """SELECT * FROM runs WHERE kind = 'tuning'
            AND (?1 IS NULL OR json_extract(plan, '$.model') = ?1)
            ORDER BY created_at DESC LIMIT ?2 OFFSET ?3"""
        rows = self._execute(query, (model, limit, offset))
        return [_TUNING.validate_python(_decoded(row)) for row in rows]

    def arrivals(self, key: str) -> SpeedTest | None:
        """Returns the latest finished run of random arrivals whose plan has that key."""
        query = f"""SELECT id FROM runs WHERE kind = 'arrivals' AND status = 'finished'
            AND json_extract(plan, '$.key') = ? AND {IS_VISIBLE_RUN}
            ORDER BY created_at DESC LIMIT 1"""
        rows = self._execute(query, (key,))
        return self.get(rows[0]["id"]) if rows else None

    def solo_records(self, model: str, limit: int) -> list[Record]:
        """Returns the model's latest timed requests that had it to themselves, and went well."""
        query = f"""SELECT requests.* FROM rounds
            CROSS JOIN requests ON requests.run_id = rounds.run_id AND round = number
            WHERE model = ? AND users = 1 AND NOT disturbed AND error IS NULL
            AND rounds.run_id IN (SELECT id FROM runs WHERE {IS_VISIBLE_RUN})
            ORDER BY rounds.rowid DESC LIMIT ?"""
        with self._database.transaction() as connection:
            return requests.select(connection, query, (model, limit))

    def delete(self, run_id: str) -> None:
        """Deletes a run. If an evaluation uses it, it only leaves the list until that goes too."""
        in_use = "SELECT run_id FROM evaluation_speed_tests"
        with self._database.transaction() as connection:
            connection.execute("UPDATE runs SET kind = 'evaluation' WHERE id = ?", (run_id,))
            connection.execute(f"DELETE FROM runs WHERE id = ? AND id NOT IN ({in_use})", (run_id,))
