"""Models' answers to questions.

An answer is seen with any evaluation that links to it. Whoever sees it may use it for the same key
and question.
"""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from history import requests
from history.database import Store
from history.records import Record
from history.texts import TextReader
from history.visibility import IS_VISIBLE_ANSWER, VISIBLE_EVALUATIONS

# The conditions of `Answers.find`, on `answers` joined with `requests`.
_MATCHES = f"""answer_key = :answer_key
    AND question IN (SELECT value FROM json_each(:question_keys))
    AND requests.created_at >= :since
    AND CASE WHEN :linked_to IS NULL THEN {IS_VISIBLE_ANSWER}
    ELSE :linked_to IN {VISIBLE_EVALUATIONS} AND EXISTS (
        SELECT 1 FROM evaluation_answers WHERE evaluation_id = :linked_to AND answer_id = id
    ) END"""


class Overrule(NamedTuple):
    """A person's mark on an answer, which counts in place of the check's."""

    passed: bool | None  # None removes an earlier mark.
    owner: str
    created_at: float


@dataclass(frozen=True)
class Answer:
    record: Record
    is_final: bool = True  # False after a failure that might not recur if it is asked again.
    overrules: dict[str, Overrule] = field(default_factory=dict)  # By criterion.
    speed_key: str | None = None  # Of the variant that gave it, for which its times hold.


class Answers(Store):
    def add(
        self,
        evaluation_id: str,
        answer_key: str,
        question_key: str,
        answer: Answer,
        repeated: Sequence[str] = (),
    ) -> None:
        """Stores an evaluation's new answer. `repeated` is as for `requests.insert`."""
        with self._database.transaction() as connection:
            _insert(connection, evaluation_id, answer_key, question_key, answer, repeated)

    def add_many(
        self, evaluation_id: str, answer_key: str, answers: Iterable[tuple[str, Answer]]
    ) -> None:
        """Stores new answers, each given with its question's key, in one transaction."""
        with self._database.transaction() as connection:
            for question_key, answer in answers:
                _insert(connection, evaluation_id, answer_key, question_key, answer)

    def link(self, evaluation_id: str, answers: Iterable[Answer]) -> None:
        """Notes that the evaluation uses these stored answers, so they last as long as it does."""
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO evaluation_answers VALUES (?, ?)",
                ((evaluation_id, answer.record.id) for answer in answers),
            )

    def find(
        self,
        answer_key: str,
        question_keys: Collection[str],
        since: float,
        linked_to: str | None,
        speed_key: str = "",
    ) -> dict[str, Answer]:
        """Returns each question's latest answer by its key, with a final one before any other.

        With `linked_to`, only the answers that this evaluation links to are considered. One that
        was given under `speed_key` goes before a later one that was not, as its times hold too.
        """
        values: dict[str, Any] = {
            "answer_key": answer_key,
            "question_keys": json.dumps(list(question_keys)),
            "since": since,
            "linked_to": linked_to,
            "speed_key": speed_key,
        }
        with self._database.transaction() as connection:
            connection.execute("BEGIN")
            if linked_to is None:
                values["since"] = max(since, _start_of_asking_again(connection, values))
            query = f"""SELECT * FROM answers JOIN requests USING (id) WHERE {_MATCHES}
                ORDER BY is_final, speed_key IS :speed_key, answers.rowid"""
            reader, latest = TextReader(connection), dict[str, Answer]()
            for row in connection.execute(query, values):
                record = requests.LazyRecord.from_row(row, reader)
                latest[row["question"]] = Answer(
                    record, bool(row["is_final"]), speed_key=row["speed_key"]
                )
            query = f"""SELECT question, id, criterion, passed, owner, overrules.created_at
                FROM answers JOIN requests USING (id) JOIN overrules ON overrules.answer_id = id
                WHERE {_MATCHES} ORDER BY overrules.rowid"""
            for row in connection.execute(query, values):
                answer = latest[row["question"]]
                if answer.record.id == row["id"]:
                    passed = None if row["passed"] is None else bool(row["passed"])
                    overrule = Overrule(passed, row["owner"], row["created_at"])
                    answer.overrules[row["criterion"]] = overrule
        return latest

    def overrule(self, answer_id: str, criterion: str, passed: bool | None, owner: str) -> None:
        """Stores a person's mark. With `passed` None, the check decides again."""
        self._execute(
            f"""INSERT INTO overrules SELECT id, ?, ?, ?, ? FROM answers
            WHERE id = ? AND {IS_VISIBLE_ANSWER}""",
            (criterion, passed, owner, time.time(), answer_id),
        )

    def count_overrules(self, evaluation_id: str) -> int:
        """Returns how many times people have marked an answer that the evaluation links to."""
        query = """SELECT count(*) FROM overrules CROSS JOIN evaluation_answers USING (answer_id)
            WHERE evaluation_id = ?"""
        return int(self._execute(query, (evaluation_id,))[0][0])

    def revision(self) -> tuple[object, ...]:
        """Returns a value that changes whenever the result of `find` may have."""
        query = """SELECT (SELECT count(*) FROM evaluation_answers),
            (SELECT id FROM answers ORDER BY rowid DESC LIMIT 1),
            (SELECT count(*) FROM overrules),
            (SELECT count(*) FROM evaluations WHERE status = 'finished'),
            (SELECT group_concat(rowid) FROM evaluations WHERE shared)"""
        return tuple(self._execute(query)[0])


def _insert(
    connection: sqlite3.Connection,
    evaluation_id: str,
    answer_key: str,
    question_key: str,
    answer: Answer,
    repeated: Sequence[str] = (),
) -> None:
    record = answer.record
    requests.insert(connection, [record], repeated)
    same_text = connection.execute(
        f"""SELECT id FROM answers JOIN requests USING (id)
        WHERE answer_key = ? AND question = ? AND text = ? AND error IS NULL
        AND {IS_VISIBLE_ANSWER} ORDER BY answers.rowid DESC LIMIT 1""",
        (answer_key, question_key, record.text),
    ).fetchone()
    row = (record.id, answer_key, question_key, answer.is_final, answer.speed_key)
    connection.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", row)
    link = (evaluation_id, record.id)
    connection.execute("INSERT INTO evaluation_answers VALUES (?, ?)", link)
    if same_text and not record.error:
        # A person marked the text, so the mark holds whenever that text is given.
        connection.execute(
            """INSERT INTO overrules SELECT ?, criterion, passed, owner, created_at
            FROM overrules WHERE answer_id = ? ORDER BY rowid""",
            (record.id, same_text["id"]),
        )


def _start_of_asking_again(connection: sqlite3.Connection, values: dict[str, Any]) -> float:
    """Returns when an unfinished run last began to ask these questions afresh, or else 0.

    Answers from before that must not fill the gaps that it left.
    """
    query = f"""SELECT max(json_extract(since, '$.answers')) FROM evaluations
        JOIN evaluation_answers ON evaluation_id = evaluations.id
        JOIN (
            SELECT id AS matching_id, is_final FROM answers JOIN requests USING (id)
            WHERE {_MATCHES}
        ) ON matching_id = answer_id
        WHERE (status != 'finished' OR NOT is_final) AND may_see(owner, shared)"""
    return float(connection.execute(query, values).fetchone()[0] or 0)
