"""Stored votes. They name answers by id and hold no text, so everyone may see the ratings."""

import json
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from common.digests import digest
from history.database import Store

Outcome = Literal["first", "second", "tie", "neither"]


@dataclass(frozen=True)
class RatedVariant:
    """A model with its settings."""

    model: str
    label: str
    settings: dict[str, Any]

    @property
    def id(self) -> str:
        return digest(self.model, self.settings)


class Pair(NamedTuple):
    """What a vote says of two answers, in the order of their ids."""

    first_answer: str
    second_answer: str
    first: str  # The rated variants' ids.
    second: str
    outcome: Outcome


class Vote(NamedTuple):
    """One person's one choice, among two to four answers."""

    blind: bool
    pairs: list[Pair]


_PAIR = ", ".join(Pair._fields)


class Votes(Store):
    def add(
        self, voter: str, comparison: str, vote: Vote, rated_variants: Iterable[RatedVariant]
    ) -> None:
        """A voter's first word on a comparison stands, and on any pair within it."""
        with self._database.transaction() as connection:
            connection.executemany(  # As a write, it makes a second tab wait before it looks.
                """INSERT INTO rated_variants VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET label = excluded.label""",
                [(v.id, v.model, v.label, json.dumps(v.settings)) for v in rated_variants],
            )
            earlier = "SELECT 1 FROM votes WHERE voter = ? AND comparison = ?"
            if not connection.execute(earlier, (voter, comparison)).fetchone():
                shared = comparison, voter, time.time(), vote.blind
                connection.executemany(
                    "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    [(*shared, *pair) for pair in vote.pairs],
                )

    def get(self, voter: str, comparison: str) -> Vote | None:
        query = f"SELECT blind, {_PAIR} FROM votes WHERE voter = ? AND comparison = ?"
        rows = self._execute(query, (voter, comparison))
        return Vote(bool(rows[0][0]), [Pair(*row[1:]) for row in rows]) if rows else None

    def pairs_decided_by(self, voter: str) -> set[tuple[str, str]]:
        query = "SELECT first_answer, second_answer FROM votes WHERE voter = ?"
        return {(first, second) for first, second in self._execute(query, (voter,))}

    def all(self, answer_ids: Collection[str] | None = None) -> list[Vote]:
        """Everyone's, or those on these answers."""
        query = f"SELECT voter, comparison, blind, {_PAIR} FROM votes ORDER BY voter, comparison"
        rows = self._execute(query)
        if answer_ids is not None:
            wanted = set(answer_ids)
            rows = [row for row in rows if wanted.issuperset(row[3:5])]
        return [
            Vote(bool(blind), [Pair(*row[3:]) for row in its_rows])
            for (_, _, blind), its_rows in groupby(rows, key=lambda row: row[:3])
        ]

    def rated_variants(self) -> dict[str, RatedVariant]:
        """By id, oldest first."""
        rows = self._execute("SELECT * FROM rated_variants ORDER BY rowid")
        return {
            id_: RatedVariant(model, label, json.loads(kept)) for id_, model, label, kept in rows
        }

    def delete(self, voter: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM votes WHERE voter = ?", (voter,))
            connection.execute(
                """DELETE FROM rated_variants
                WHERE id NOT IN (SELECT first FROM votes UNION SELECT second FROM votes)"""
            )
