"""Stored evaluations: which questions went to which variants, on what machine.

The questions and the task are plain JSON here. `compare/evaluation/store.py` gives them types.
"""

import json
import sqlite3
import time
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from backends.host import activity
from common.i18n import Message
from history import texts
from history.database import Store
from history.records import new_id
from history.short_rows import shorten_evaluation
from history.speed_tests import Status, Workload
from history.texts import TextReader
from history.visibility import IS_OWN, IS_THE_BROWSERS_ALONE, IS_VISIBLE_RUN, VISIBLE_EVALUATIONS

# One of the kind `sheet` is run for the answers themselves, and has no verdict. One of the kind
# `check` scores a saved assistant, or a change to it.
EvaluationKind = Literal["evaluation", "sheet", "check"]
FEWEST_ROUNDS = 3  # A speed test with fewer is not used.


@dataclass
class EvaluatedVariant:
    """What an evaluation stores about a variant that takes part in it."""

    id: str  # It is unique among the evaluation's variants and alternatives.
    model: str  # The id of its entry in the catalogue.
    label: str
    backend: str  # The one that the entry names.
    runs_on: str  # The backend that really runs it, which may be a fallback.
    local: bool
    settings: dict[str, Any]  # The entry's, as they were written.
    answer_key: str
    speed_key: str
    precision: str | None = None
    engine: dict[str, Any] = field(default_factory=dict)  # Its settings, with `auto` decided.
    licence: str | None = None
    parameters: int = 0  # 0 where the number is not known.
    problem: Message | None = None  # Why it could not be measured.
    # Whether it is too large or cannot force its answers, which another variant may overcome.
    can_try_other_variant: bool = False
    # Only an alternative has these: what a search changed, and where it comes in the order to try.
    changes: dict[str, Any] = field(default_factory=dict)
    order_to_try: int = 0
    sample_may_grow: bool = False  # The minutes were raised, and it has not had its turn since.
    # Only a taught variant has the rest. `learned` is the hash of what it learned, or "" before.
    learned: str | None = None
    taught_key: str = ""  # The same for the same weights, rows and promise.
    sure: float | None = None  # How right its unmarked rows must be, if it is to be taught.
    taught_at: float = 0
    findings: dict[str, Any] | None = None
    timing: dict[str, Any] | None = None
    is_put_off: bool = False  # The time ran out before it was taught.

    @property
    def method(self) -> Literal["prompted", "taught"]:
        return "taught" if self.is_taught else "prompted"

    @property
    def is_taught(self) -> bool:
        return self.learned is not None

    @property
    def learns(self) -> bool:
        """Whether the evaluation itself teaches it. A saved assistant was taught before."""
        return self.settings.get("learned") == ""

    @property
    def is_alternative(self) -> bool:
        return bool(self.changes)

    def has_same_keys(self, other: "EvaluatedVariant") -> bool:
        """Returns whether the answers and speeds of the one hold for the other."""
        return (self.answer_key, self.speed_key) == (other.answer_key, other.speed_key)


@dataclass(kw_only=True)
class EvaluationHeader:
    """An evaluation without its questions and its task, which is all that a list needs.

    In a list, the variants' settings also lack any long text, such as a saved document.
    """

    owner: str
    spec: str  # A digest that is the same for the same questions, models, settings and seed.
    name: str  # Of the question set.
    version: int  # Of the question set.
    seed: int
    input_tokens: int  # The prompt length at which speed is measured.
    shared_tokens: int = 0  # Of `input_tokens`, those that all prompts begin with.
    since: dict[str, float]  # By "answers" and "speed": what is older than this is not used.
    needs: dict[str, Any]
    variants: list[EvaluatedVariant]
    alternatives: list[EvaluatedVariant] | None = None  # None where it does not search.
    judge: EvaluatedVariant | None
    machine: dict[str, Any]
    versions: dict[str, str]
    kind: EvaluationKind = "evaluation"
    id: str = field(default_factory=new_id)
    created_at: float = field(default_factory=time.time)
    status: Status = "running"
    process: str = field(default_factory=activity.this_process)
    problem: Message | None = None
    # Whether schema 5 stored it. Its keys then differ from any new ones, even for the same variant.
    has_old_keys: bool = False
    shared: bool = False  # Whether everyone sees it, and may reuse its answers and speed tests.
    minutes: float | None = None  # The time that it was given, if that was limited.
    spent_s: float = 0  # Of that time, in all the runs that went on with it.
    fewest_rows: int | None = None  # In a model's sample. With None, each is asked all the rows.
    # By variant id, the size that a run decided for its sample.
    sample_rows: dict[str, int] = field(default_factory=dict)

    @property
    def with_judge(self) -> list[EvaluatedVariant]:
        """The variants that the user chose, and then any judge."""
        return [*self.variants, self.judge] if self.judge else self.variants

    @property
    def searches(self) -> bool:
        return self.alternatives is not None

    @property
    def teaches(self) -> bool:
        return any(variant.learns for variant in self.variants)


class StoredEvaluation(NamedTuple):
    header: EvaluationHeader
    cases_json: str
    task: dict[str, Any]


class FoundSpeedTest(NamedTuple):
    run_id: str
    variant_id: str  # The id that the variant has in that speed test.


HEADER_COLUMNS = [column.name for column in fields(EvaluationHeader)]
_JSON_COLUMNS = (
    "variants",
    "alternatives",
    "judge",
    "problem",
    "since",
    "needs",
    "machine",
    "versions",
    "sample_rows",
)
_SELECT_HEADERS = f"""SELECT {", ".join(HEADER_COLUMNS)} FROM evaluations
    WHERE may_see(owner, shared)"""


class EvaluationTable(Store):
    """Reads and writes the table of evaluations. It reads only those that the user may see.

    The private methods take and give plain JSON. They are for the subclass that knows its types.
    """

    def _write(self, evaluation: StoredEvaluation) -> None:
        row = {name: getattr(evaluation.header, name) for name in HEADER_COLUMNS}
        for name in _JSON_COLUMNS:
            row[name] = json.dumps(row[name], default=_as_plain_data)
        row |= {"cases": evaluation.cases_json, "task": json.dumps(evaluation.task)}
        with self._database.transaction() as connection:
            row |= shorten_evaluation(connection, row)
            # A run saves itself again and again, and its owner may share it meanwhile.
            changes = ", ".join(f"{name} = :{name}" for name in row if name not in ("id", "shared"))
            connection.execute(
                f"""INSERT INTO evaluations ({", ".join(row)}) VALUES (:{", :".join(row)})
                ON CONFLICT (id) DO UPDATE SET {changes}""",
                row,
            )

    def _read(self, evaluation_id: str) -> StoredEvaluation | None:
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            query = "SELECT * FROM evaluations WHERE id = ? AND may_see(owner, shared)"
            row = connection.execute(query, (evaluation_id,)).fetchone()
            if row is None:
                return None
            values = _header_values(row) | {"cases": row["cases"], "task": json.loads(row["task"])}
            values = TextReader(connection).restore(values, texts.cuts_from(row["cuts"]))
        cases_json, task = values.pop("cases"), values.pop("task")
        return StoredEvaluation(_header_from(values), cases_json, task)

    def header(self, evaluation_id: str) -> EvaluationHeader | None:
        """Returns an evaluation without its questions, which may be many."""
        rows = self._execute(f"{_SELECT_HEADERS} AND id = ?", (evaluation_id,))
        return _header_from(_header_values(rows[0])) if rows else None

    def latest(self, limit: int, offset: int = 0) -> list[EvaluationHeader]:
        query = f"{_SELECT_HEADERS} ORDER BY created_at DESC LIMIT ? OFFSET ?"
        return [_header_from(_header_values(row)) for row in self._execute(query, (limit, offset))]

    def last_by(self, owner: str, spec: str | None = None) -> EvaluationHeader | None:
        """Returns the owner's latest run of that spec or, with none, their latest for a verdict."""
        condition = "kind = 'evaluation'" if spec is None else "spec = :spec"
        query = f"""{_SELECT_HEADERS} AND owner = :owner AND {condition}
            ORDER BY created_at DESC LIMIT 1"""
        rows = self._execute(query, {"owner": owner, "spec": spec})
        return _header_from(_header_values(rows[0])) if rows else None

    def sheets_of(self, assistant: str, since: float) -> list[EvaluationHeader]:
        """Returns the runs of the sheets that were given to that assistant, newest first."""
        query = f"""{_SELECT_HEADERS} AND created_at >= ? AND id IN (
                SELECT evaluation_id FROM sheets
                WHERE json_extract(json_extract(columns, '$.filling'), '$.assistant') = ?
            ) ORDER BY created_at DESC"""
        return [
            _header_from(_header_values(row)) for row in self._execute(query, (since, assistant))
        ]

    def has_shared(self, owner: str, spec: str) -> bool:
        """Returns whether any of the owner's runs of that spec is shared."""
        query = "SELECT 1 FROM evaluations WHERE owner = ? AND shared AND spec = ? LIMIT 1"
        return bool(self._execute(query, (owner, spec)))

    def _read_last_task(self, name: str) -> dict[str, Any] | None:
        query = """SELECT task, cuts FROM evaluations WHERE name = ? AND kind = 'evaluation'
            AND may_see(owner, shared) ORDER BY created_at DESC LIMIT 1"""
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            row = connection.execute(query, (name,)).fetchone()
            if row is None:
                return None
            values, cuts = {"task": json.loads(row["task"])}, texts.cuts_from(row["cuts"])
            return dict(TextReader(connection).restore(values, cuts)["task"])

    def save_pass_rates(self, evaluation_id: str, key: str, rates: list[Any]) -> None:
        """Keeps the figures that a list shows. `key` stands for all that they were derived from."""
        query = "UPDATE evaluations SET pass_rates = ? WHERE id = ? AND may_see(owner, shared)"
        self._execute(query, (json.dumps({key: rates}), evaluation_id))

    def pass_rates(self, evaluation_id: str, key: str) -> list[Any] | None:
        """Returns the figures that were kept, unless that was under another key."""
        query = "SELECT pass_rates FROM evaluations WHERE id = ? AND may_see(owner, shared)"
        rows = self._execute(query, (evaluation_id,))
        rates_by_key: dict[str, list[Any]] = json.loads(rows[0][0]) if rows else {}
        return rates_by_key.get(key)

    def _write_sheet(
        self, evaluation_id: str, name: str, content: bytes, columns: dict[str, str]
    ) -> None:
        row = (evaluation_id, name, content, json.dumps(columns))
        self._execute("REPLACE INTO sheets VALUES (?, ?, ?, ?)", row)

    def _read_sheet(self, evaluation_id: str) -> tuple[str, bytes, dict[str, str]] | None:
        query = f"""SELECT name, content, columns FROM sheets
            WHERE evaluation_id = ? AND evaluation_id IN {VISIBLE_EVALUATIONS}"""
        rows = self._execute(query, (evaluation_id,))
        if not rows:
            return None
        name, content, columns = rows[0]
        return name, content, json.loads(columns)

    def find_speed_test(
        self, variant: EvaluatedVariant, workload: Workload, since: float, linked_to: str | None
    ) -> FoundSpeedTest | None:
        """Returns the latest speed test with enough rounds of that variant and workload.

        With `linked_to`, only the speed tests that this evaluation links to are considered.
        """
        query = f"""SELECT runs.id, timed.key FROM runs, json_each(runs.models) AS timed
            WHERE json_extract(timed.value, '$.speed_key') = :speed_key
            AND created_at >= :since AND {IS_VISIBLE_RUN}
            AND {FEWEST_ROUNDS} <= (
                SELECT count(*) FROM rounds WHERE run_id = runs.id AND variant = timed.key
                AND (input_tokens, output_tokens, users) = (:input_tokens, :output_tokens, :users)
            )
            AND (:linked_to IS NULL OR runs.id IN (
                SELECT run_id FROM evaluation_speed_tests WHERE evaluation_id = :linked_to
            ))
            ORDER BY created_at DESC, timed.key = :variant_id DESC LIMIT 1"""
        values = workload._asdict() | {
            "speed_key": variant.speed_key,
            "variant_id": variant.id,
            "since": since,
            "linked_to": linked_to,
        }
        rows = self._execute(query, values)
        return FoundSpeedTest(*rows[0]) if rows else None

    def find_taught(self, variant: EvaluatedVariant) -> EvaluatedVariant | None:
        """Returns the same taught variant as it was stored last, with what it learned."""
        query = """SELECT taught.value FROM evaluations, json_each(variants) AS taught
            WHERE json_extract(taught.value, '$.taught_key') = ? AND may_see(owner, shared)
            AND json_extract(taught.value, '$.learned') IN (SELECT hash FROM learned)
            ORDER BY json_extract(taught.value, '$.taught_at') DESC,
            json_extract(taught.value, '$.timing.measured_at') DESC LIMIT 1"""
        rows = self._execute(query, (variant.taught_key,))
        return _variant_from(json.loads(rows[0][0])) if rows else None

    def link_speed_test(self, evaluation_id: str, run_id: str) -> None:
        """Notes that the evaluation uses the speed test, which then lasts as long as it does."""
        query = "INSERT OR IGNORE INTO evaluation_speed_tests SELECT ?, id FROM runs WHERE id = ?"
        self._execute(query, (evaluation_id, run_id))

    def set_shared(self, evaluation_id: str, shared: bool) -> None:
        self._set_shared("evaluations", evaluation_id, shared)

    def delete(self, evaluation_id: str) -> None:
        self._delete("id = ? AND may_see(owner, shared)", evaluation_id)

    def count_private(self) -> int:
        """Returns how many evaluations only this browser sees."""
        query = f"SELECT count(*) FROM evaluations WHERE {IS_THE_BROWSERS_ALONE}"
        return int(self._execute(query)[0][0])

    def private(self) -> list[EvaluationHeader]:
        """Returns the evaluations that only this browser sees."""
        rows = self._execute(f"{_SELECT_HEADERS} AND {IS_THE_BROWSERS_ALONE}")
        return [_header_from(_header_values(row)) for row in rows]

    def delete_private(self) -> None:
        self._delete(IS_THE_BROWSERS_ALONE)

    def _delete(self, condition: str, *values: str) -> None:
        """Deletes evaluations, with those of their answers and speed tests that no other uses."""
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM evaluations WHERE {condition}", values)
            connection.execute(
                """DELETE FROM requests WHERE id IN
                (SELECT id FROM answers EXCEPT SELECT answer_id FROM evaluation_answers)"""
            )
            # A capacity test holds questions. One of reused answers has no evaluation to go with.
            connection.execute(
                f"""DELETE FROM runs WHERE kind = 'arrivals' AND {IS_OWN}
                AND id NOT IN (SELECT run_id FROM evaluation_speed_tests)"""
            )


def _as_plain_data(value: object) -> object:
    return value.to_json() if isinstance(value, Message) else vars(value)


def _header_values(row: sqlite3.Row) -> dict[str, Any]:
    values = {name: row[name] for name in HEADER_COLUMNS}
    return values | {name: json.loads(row[name]) for name in _JSON_COLUMNS}


def _header_from(values: dict[str, Any]) -> EvaluationHeader:
    header = EvaluationHeader(**_with_typed_problem(values))
    header.has_old_keys = bool(values["has_old_keys"])
    header.shared = bool(values["shared"])
    header.variants = list(map(_variant_from, values["variants"]))
    if values["alternatives"]:
        header.alternatives = list(map(_variant_from, values["alternatives"]))
    if values["judge"]:
        header.judge = _variant_from(values["judge"])
    if header.status == "running" and not activity.is_running(header.process):
        header.status = "interrupted"
    return header


def _variant_from(values: dict[str, Any]) -> EvaluatedVariant:
    return EvaluatedVariant(**_with_typed_problem(values))


def _with_typed_problem(values: dict[str, Any]) -> dict[str, Any]:
    if not values["problem"]:
        return values
    return values | {"problem": Message.from_json(values["problem"])}
