"""Stored evaluations: which questions went to which models, on what machine."""

import json
import sqlite3
import time
from dataclasses import dataclass, field, fields
from typing import Any

from backends.host import activity
from common.i18n import Message
from history.database import Database
from history.question_sets import Case
from history.records import new_id
from history.speed_tests import Status, Workload

JSON_COLUMNS = ("problem", "since", "needs", "models", "judge", "machine", "versions", "cases")


@dataclass
class EvaluatedVariant:
    """A model as it took part."""

    id: str
    label: str
    backend: str  # As the catalogue names it. Each answer has the one that ran.
    local: bool
    settings: dict[str, Any]
    answer_setup: str
    speed_setup: str
    parameters: int = 0  # 0 where it is not known.
    speed_run: str | None = None
    problem: Message | None = None


@dataclass
class Evaluation:
    owner: str
    brief: str  # The same for the same questions, models, settings and seed.
    name: str
    version: int
    cases: tuple[Case, ...]  # Left empty in a listing.
    seed: int
    input_tokens: int  # The prompt length at which speed is measured.
    since: dict[str, float]  # Older "answers", or an older "speed", are not used.
    needs: dict[str, Any]
    models: list[EvaluatedVariant]
    judge: EvaluatedVariant | None
    machine: dict[str, Any]
    versions: dict[str, str]
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)
    status: Status = "running"
    process: str = field(default_factory=activity.this_process)
    problem: Message | None = None

    @property
    def with_judge(self) -> list[EvaluatedVariant]:
        return [*self.models, self.judge] if self.judge else self.models


COLUMNS = [column.name for column in fields(Evaluation)]
LISTED = ", ".join("'[]' AS cases" if name == "cases" else name for name in COLUMNS)


def _as_data(value: object) -> object:
    return value.to_json() if isinstance(value, Message) else vars(value)


def _with_problem(values: dict[str, Any]) -> dict[str, Any]:
    return values | {"problem": values["problem"] and Message.from_json(values["problem"])}


def _from_row(row: sqlite3.Row) -> Evaluation:
    values = _with_problem({**row, **{name: json.loads(row[name]) for name in JSON_COLUMNS}})
    values["cases"] = tuple(Case(**case) for case in values["cases"])
    values["models"] = [EvaluatedVariant(**_with_problem(model)) for model in values["models"]]
    values["judge"] = values["judge"] and EvaluatedVariant(**_with_problem(values["judge"]))
    if values["status"] == "running" and not activity.is_running(values["process"]):
        values["status"] = "interrupted"
    return Evaluation(**values)


class EvaluationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, evaluation: Evaluation) -> None:
        row = vars(evaluation) | {
            name: json.dumps(getattr(evaluation, name), default=_as_data) for name in JSON_COLUMNS
        }
        slots = ", ".join(f":{name}" for name in COLUMNS)
        changes = ", ".join(f"{name} = :{name}" for name in COLUMNS if name != "id")
        with self._database.transaction() as connection:
            connection.execute(
                f"""INSERT INTO evaluations ({", ".join(COLUMNS)}) VALUES ({slots})
                ON CONFLICT (id) DO UPDATE SET {changes}""",
                row,
            )

    def get(self, evaluation_id: str) -> Evaluation | None:
        return next(iter(self._select("* FROM evaluations WHERE id = ?", evaluation_id)), None)

    def latest(self, limit: int, offset: int = 0) -> list[Evaluation]:
        query = f"{LISTED} FROM evaluations ORDER BY created_at DESC LIMIT ? OFFSET ?"
        return self._select(query, limit, offset)

    def last_of(self, spec: str) -> Evaluation | None:
        query = f"{LISTED} FROM evaluations WHERE brief = ? ORDER BY created_at DESC LIMIT 1"
        return next(iter(self._select(query, spec)), None)

    def last_by(self, owner: str) -> Evaluation | None:
        query = f"{LISTED} FROM evaluations WHERE owner = ? ORDER BY created_at DESC LIMIT 1"
        return next(iter(self._select(query, owner)), None)

    def speed_run(
        self, model: EvaluatedVariant, workload: Workload, rounds: int, since: float
    ) -> str | None:
        """The speed test that it names if that fits, else the latest one of the same setup."""
        query = """SELECT runs.id FROM runs, json_each(runs.models) AS facts
            WHERE facts.key = :id AND json_extract(facts.value, '$.setup') = :speed_setup
            AND created_at >= :since AND :rounds <= (
                SELECT count(*) FROM rounds WHERE run_id = runs.id AND model = :id
                AND (input_tokens, output_tokens, users) = (:input_tokens, :output_tokens, :users)
            ) ORDER BY runs.id IS :speed_run DESC, created_at DESC LIMIT 1"""
        values = vars(model) | workload._asdict() | {"rounds": rounds, "since": since}
        with self._database.transaction() as connection:
            row = connection.execute(query, values).fetchone()
        return row[0] if row else None

    def delete(self, evaluation_id: str) -> None:
        """With its answers, except those that another evaluation uses."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM evaluations WHERE id = ?", (evaluation_id,))
            connection.execute(
                """DELETE FROM requests WHERE id IN
                (SELECT id FROM answers EXCEPT SELECT answer_id FROM evaluation_answers)"""
            )

    def _select(self, query: str, *values: object) -> list[Evaluation]:
        with self._database.transaction() as connection:
            return list(map(_from_row, connection.execute(f"SELECT {query}", values)))
