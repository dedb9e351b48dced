"""Stored evaluations: which questions went to which variants, on what machine."""

import json
import sqlite3
import time
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from assistants.task import Task
from backends.host import activity
from common.i18n import Message
from history.database import Store
from history.records import new_id
from history.speed_tests import Status, Workload
from scoring.case import Case

JSON_COLUMNS: tuple[str, ...] = (
    "problem",
    "since",
    "needs",
    "variants",
    "judge",
    "machine",
    "versions",
    "cases",
    "alternatives",
    "task",
)
FEWEST_ROUNDS = 3


@dataclass
class EvaluatedVariant:
    id: str
    label: str
    backend: str  # As the catalogue names it.
    local: bool
    settings: dict[str, Any]
    answer_key: str
    speed_key: str
    parameters: int = 0  # 0 where it is not known.
    problem: Message | None = None
    # An evaluation from history schema 5 has none of these.
    runs_on: str | None = None
    precision: str | None = None
    earlier_answer_key: str | None = None
    earlier_speed_key: str | None = None
    mendable: bool = False  # It is too large or cannot force, and another variant may do.
    engine: dict[str, Any] = field(default_factory=dict)  # Its settings, with `auto` decided.
    licence: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)  # What a search changed of its model's.

    def unchanged_since(self, before: "EvaluatedVariant") -> bool:
        keys = (self.answer_key, self.speed_key), (self.earlier_answer_key, self.earlier_speed_key)
        return (before.answer_key, before.speed_key) in keys


@dataclass
class Evaluation:
    owner: str
    spec: str  # The same for the same questions, models, settings and seed.
    name: str
    version: int
    cases: tuple[Case, ...]  # Left empty in a listing.
    seed: int
    input_tokens: int  # The prompt length at which speed is measured.
    since: dict[str, float]  # Older "answers", or an older "speed", are not used.
    needs: dict[str, Any]
    variants: list[EvaluatedVariant]
    judge: EvaluatedVariant | None
    machine: dict[str, Any]
    versions: dict[str, str]
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)
    status: Status = "running"
    process: str = field(default_factory=activity.this_process)
    problem: Message | None = None
    alternatives: list[EvaluatedVariant] | None = None  # None where it does not search.
    task: Task = field(default_factory=Task)
    shared_tokens: int = 0  # Of `input_tokens`, those that all prompts begin with.
    fills_a_sheet: bool = False  # It is for the answers themselves, and has no verdict.

    @property
    def with_judge(self) -> list[EvaluatedVariant]:
        return [*self.variants, self.judge] if self.judge else self.variants


class Sheet(NamedTuple):
    name: str
    content: bytes
    columns: dict[str, str]  # What the user said of its layout.


COLUMNS = [column.name for column in fields(Evaluation)]
LISTED = ", ".join("'[]' AS cases" if name == "cases" else name for name in COLUMNS)


def _as_data(value: object) -> object:
    return value.to_json() if isinstance(value, Message | Case | Task) else vars(value)


def _with_problem(values: dict[str, Any]) -> dict[str, Any]:
    return values | {"problem": values["problem"] and Message.from_json(values["problem"])}


def _from_row(row: sqlite3.Row) -> Evaluation:
    values = _with_problem({**row, **{name: json.loads(row[name]) for name in JSON_COLUMNS}})
    values["cases"] = tuple(map(Case.from_json, values["cases"]))
    values["task"] = Task.from_json(values["task"])
    values["variants"] = [EvaluatedVariant(**_with_problem(model)) for model in values["variants"]]
    values["judge"] = values["judge"] and EvaluatedVariant(**_with_problem(values["judge"]))
    if others := values["alternatives"]:
        values["alternatives"] = [EvaluatedVariant(**_with_problem(one)) for one in others]
    if values["status"] == "running" and not activity.is_running(values["process"]):
        values["status"] = "interrupted"
    return Evaluation(**values)


class EvaluationStore(Store):
    def save(self, evaluation: Evaluation) -> None:
        row = vars(evaluation) | {
            name: json.dumps(getattr(evaluation, name), default=_as_data) for name in JSON_COLUMNS
        }
        slots = ", ".join(f":{name}" for name in COLUMNS)
        changes = ", ".join(f"{name} = :{name}" for name in COLUMNS if name != "id")
        self._execute(
            f"""INSERT INTO evaluations ({", ".join(COLUMNS)}) VALUES ({slots})
            ON CONFLICT (id) DO UPDATE SET {changes}""",
            row,
        )

    def get(self, evaluation_id: str) -> Evaluation | None:
        return next(iter(self._select("* FROM evaluations WHERE id = ?", evaluation_id)), None)

    def latest(self, limit: int, offset: int = 0) -> list[Evaluation]:
        query = f"{LISTED} FROM evaluations ORDER BY created_at DESC LIMIT ? OFFSET ?"
        return self._select(query, limit, offset)

    def last_by(self, owner: str, spec: str | None = None) -> Evaluation | None:
        query = f"""{LISTED} FROM evaluations WHERE owner = ?1 AND spec = coalesce(?2, spec)
            AND (?2 IS NOT NULL OR NOT fills_a_sheet) ORDER BY created_at DESC LIMIT 1"""
        return next(iter(self._select(query, owner, spec)), None)

    def last_task(self, name: str) -> Task | None:
        """The one that questions of this name were last asked with, by anyone."""
        query = """SELECT task FROM evaluations WHERE name = ? AND NOT fills_a_sheet
            ORDER BY created_at DESC LIMIT 1"""
        return next((Task.from_json(json.loads(t)) for (t,) in self._execute(query, (name,))), None)

    def keep_sheet(self, evaluation_id: str, sheet: Sheet) -> None:
        row = (evaluation_id, sheet.name, sheet.content, json.dumps(sheet.columns))
        self._execute("REPLACE INTO sheets VALUES (?, ?, ?, ?)", row)

    def sheet(self, evaluation_id: str) -> Sheet | None:
        query = "SELECT name, content, columns FROM sheets WHERE evaluation_id = ?"
        rows = self._execute(query, (evaluation_id,))
        return next((Sheet(name, content, json.loads(read)) for name, content, read in rows), None)

    def find_speed(
        self, variant: EvaluatedVariant, workload: Workload, since: float, within: str | None
    ) -> tuple[str, str] | None:
        """The latest speed test that fits, and its id for the variant. See `Answers.find`."""
        query = f"""SELECT runs.id, facts.key FROM runs, json_each(runs.models) AS facts
            WHERE json_extract(facts.value, '$.speed_key') IN (:speed_key, CASE
                WHEN json_extract(facts.value, '$.backend') = :runs_on
                AND json_extract(facts.value, '$.settings.precision') IS :precision
                THEN :earlier_speed_key END
            ) AND created_at >= :since AND {FEWEST_ROUNDS} <= (
                SELECT count(*) FROM rounds WHERE run_id = runs.id AND variant = facts.key
                AND (input_tokens, output_tokens, users) = (:input_tokens, :output_tokens, :users)
            ) AND (:within IS NULL OR runs.id IN (
                SELECT run_id FROM evaluation_speed_tests WHERE evaluation_id = :within
            )) ORDER BY created_at DESC, facts.key = :id DESC LIMIT 1"""
        values = vars(variant) | workload._asdict() | {"since": since, "within": within}
        return next(map(tuple, self._execute(query, values)), None)

    def keep_speed(self, evaluation_id: str, run_id: str) -> None:
        query = "INSERT OR IGNORE INTO evaluation_speed_tests SELECT ?, id FROM runs WHERE id = ?"
        self._execute(query, (evaluation_id, run_id))

    def delete(self, evaluation_id: str) -> None:
        """With its answers and speed tests, except those that another evaluation uses."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM evaluations WHERE id = ?", (evaluation_id,))
            connection.execute(
                """DELETE FROM requests WHERE id IN
                (SELECT id FROM answers EXCEPT SELECT answer_id FROM evaluation_answers)"""
            )

    def _select(self, query: str, *values: object) -> list[Evaluation]:
        return list(map(_from_row, self._execute(f"SELECT {query}", values)))
