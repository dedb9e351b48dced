"""Models' answers to questions. Any evaluation with the same key and question may use one."""

import json
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from history import requests
from history.database import Store
from history.evaluations import EvaluatedVariant
from history.records import Record


class Overrule(NamedTuple):
    passed: bool | None  # None gives the word back to the check.
    owner: str
    created_at: float


@dataclass(frozen=True)
class Answer:
    record: Record
    settled: bool = True  # False after a failure that asking again might mend.
    overrules: dict[str, Overrule] = field(default_factory=dict)  # By criterion.


class Answers(Store):
    def add(self, evaluation_id: str, answer_key: str, question: str, answer: Answer) -> None:
        record = answer.record
        with self._database.transaction() as connection:
            requests.insert(connection, [record])
            same = connection.execute(
                """SELECT id FROM answers JOIN requests USING (id)
                WHERE answer_key = ? AND question = ? AND text = ? AND error IS NULL
                ORDER BY answers.rowid DESC LIMIT 1""",
                (answer_key, question, record.text),
            ).fetchone()
            row = (record.id, answer_key, question, answer.settled)
            connection.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)
            link = (evaluation_id, record.id)
            connection.execute("INSERT INTO evaluation_answers VALUES (?, ?)", link)
            if same and not record.error:  # A person's mark is on the text, whenever it is given.
                connection.execute(
                    """INSERT INTO overrules SELECT ?, criterion, passed, owner, created_at
                    FROM overrules WHERE answer_id = ? ORDER BY rowid""",
                    (record.id, same["id"]),
                )

    def adopt(self, evaluation_id: str, answers: Iterable[Answer]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO evaluation_answers VALUES (?, ?)",
                ((evaluation_id, answer.record.id) for answer in answers),
            )

    def find(
        self, variant: EvaluatedVariant, asked: Collection[str], since: float, within: str | None
    ) -> dict[str, Answer]:
        """By question, the latest of each. `within` names the evaluation that must hold it."""
        found = """FROM answers JOIN requests USING (id) {overrules}
            WHERE answer_key IN (:answer_key, :earlier_answer_key) AND (answer_key = :answer_key
                OR backend = :runs_on AND json_extract(settings, '$.precision') IS :precision
            ) AND question IN (SELECT value FROM json_each(:questions))
            AND requests.created_at >= :since AND (:within IS NULL OR EXISTS (
                SELECT 1 FROM evaluation_answers WHERE evaluation_id = :within AND answer_id = id
            ))"""
        values = vars(variant) | {"since": since, "within": within}
        values["questions"] = json.dumps(list(asked))
        with self._database.transaction() as connection:
            if within is None:
                # Where asking again has not come to its end, older answers must not fill the gaps.
                held = f"SELECT id AS held, settled {found.format(overrules='')}"
                query = f"""SELECT max(json_extract(since, '$.answers')) FROM evaluations
                    JOIN evaluation_answers ON evaluation_id = evaluations.id
                    JOIN ({held}) ON held = answer_id
                    WHERE status != 'finished' OR NOT settled"""
                values["since"] = max(since, connection.execute(query, values).fetchone()[0] or 0)
            query = f"SELECT * {found.format(overrules='')} ORDER BY settled, answers.rowid"
            latest = {
                row["question"]: Answer(requests.from_row(row), bool(row["settled"]))
                for row in connection.execute(query, values)
            }
            joined = found.format(overrules="JOIN overrules ON overrules.answer_id = id")
            query = f"""SELECT question, id, criterion, passed, owner, overrules.created_at
                {joined} ORDER BY overrules.rowid"""
            for question, answer_id, criterion, passed, *by in connection.execute(query, values):
                if (answer := latest.get(question)) and answer.record.id == answer_id:
                    answer.overrules[criterion] = Overrule(
                        None if passed is None else bool(passed), *by
                    )
        return latest

    def overrule(self, answer_id: str, criterion: str, passed: bool | None, owner: str) -> None:
        """None gives the word back to the check."""
        self._execute(
            "INSERT INTO overrules SELECT id, ?, ?, ?, ? FROM answers WHERE id = ?",
            (criterion, passed, owner, time.time(), answer_id),
        )

    def marks(self) -> int:
        """Changes whenever a person marks an answer."""
        return int(self._execute("SELECT count(*) FROM overrules")[0][0])

    def revision(self) -> tuple[object, ...]:
        """Changes whenever what `find` gives may have."""
        query = """SELECT (SELECT count(*) FROM evaluation_answers),
            (SELECT id FROM answers ORDER BY rowid DESC LIMIT 1),
            (SELECT count(*) FROM overrules),
            (SELECT count(*) FROM evaluations WHERE status = 'finished')"""
        return tuple(self._execute(query)[0])
