"""Stored votes. They name answers by id and hold no text, so everyone may see the ratings."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from common.digests import digest
from history.database import Store

PairOutcome = Literal["first", "second", "tie", "neither"]


@dataclass(frozen=True)
class RatedVariant:
    """A model with the settings that shape its answers. Votes count for one of these."""

    model: str
    label: str
    settings: dict[str, Any]

    @property
    def id(self) -> str:
        return digest(self.model, self.settings)


class VotedPair(NamedTuple):
    """What a vote says of two answers, in the order of their ids."""

    first_answer: str
    second_answer: str
    first: str  # The rated variants' ids.
    second: str
    outcome: PairOutcome


class Vote(NamedTuple):
    """One person's one choice, among two to four answers."""

    blind: bool
    pairs: list[VotedPair]


_PAIR_COLUMNS = ", ".join(VotedPair._fields)


def _pair_in(row: sqlite3.Row) -> VotedPair:
    """Reads the columns of a pair, which are the last in the row."""
    return VotedPair._make(row[-len(VotedPair._fields) :])


class Votes(Store):
    def add(
        self, voter: str, comparison: str, vote: Vote, rated_variants: Iterable[RatedVariant]
    ) -> None:
        """Stores a vote, unless the voter has voted on that comparison before.

        `comparison` is a key for the set of answers. An earlier vote on any two of them stands too.
        """
        with self._database.transaction() as connection:
            # This write comes first, so that a second tab has to wait before it looks for a vote.
            connection.executemany(
                """INSERT INTO rated_variants VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET label = excluded.label""",
                [
                    (variant.id, variant.model, variant.label, json.dumps(variant.settings))
                    for variant in rated_variants
                ],
            )
            earlier = "SELECT 1 FROM votes WHERE voter = ? AND comparison = ?"
            if not connection.execute(earlier, (voter, comparison)).fetchone():
                shared = comparison, voter, time.time(), vote.blind
                connection.executemany(
                    "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                    [(*shared, *pair) for pair in vote.pairs],
                )

    def get(self, voter: str, comparison: str) -> Vote | None:
        query = f"SELECT blind, {_PAIR_COLUMNS} FROM votes WHERE voter = ? AND comparison = ?"
        rows = self._execute(query, (voter, comparison))
        return Vote(bool(rows[0]["blind"]), list(map(_pair_in, rows))) if rows else None

    def pairs_decided_by(self, voter: str) -> set[tuple[str, str]]:
        """Returns the ids of each two answers that the voter has compared."""
        query = "SELECT first_answer, second_answer FROM votes WHERE voter = ?"
        return {(first, second) for first, second in self._execute(query, (voter,))}

    def all(self, answer_ids: Collection[str] | None = None) -> list[Vote]:
        """Returns everyone's votes, or only what they say of these answers."""
        query = f"""SELECT voter, comparison, blind, {_PAIR_COLUMNS} FROM votes
            ORDER BY voter, comparison"""
        rows = self._execute(query)
        if answer_ids is not None:
            wanted = set(answer_ids)
            rows = [row for row in rows if {row["first_answer"], row["second_answer"]} <= wanted]
        by_vote = groupby(rows, key=itemgetter("voter", "comparison", "blind"))
        return [Vote(bool(blind), list(map(_pair_in, pairs))) for (_, _, blind), pairs in by_vote]

    def rated_variants(self) -> dict[str, RatedVariant]:
        """Returns every variant that has been voted on, by id and oldest first."""
        rows = self._execute("SELECT * FROM rated_variants ORDER BY rowid")
        return {
            variant_id: RatedVariant(model, label, json.loads(settings))
            for variant_id, model, label, settings in rows
        }

    def delete(self, voter: str) -> None:
        """Deletes a voter's votes, and the variants that nobody else has voted on."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM votes WHERE voter = ?", (voter,))
            connection.execute(
                """DELETE FROM rated_variants
                WHERE id NOT IN (SELECT first FROM votes UNION SELECT second FROM votes)"""
            )
