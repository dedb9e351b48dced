"""Casting votes, and picking the next pair of a run's answers to vote on."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from access.roles import User
from common.digests import digest
from common.errors import UserError
from compare.votes.rated import rated_variant, system_prompt_of
from history.records import Record
from history.votes import Outcome, Pair, Vote, Votes

TIE, NEITHER = "tie", "neither"
Choice = str  # The id of the best answer, or one of those two.
DRAWS: dict[Choice, Outcome] = {TIE: "tie", NEITHER: "neither"}


def is_whole(record: Record) -> bool:
    """Only such answers are voted on. One that failed or was stopped says nothing of its model."""
    return record.finish_reason in ("stop", "length")


def cast(
    store: Votes,
    user: User,
    answers: Sequence[Record],
    choice: Choice,
    blind: bool,
    prompted_per_question: Collection[str] = (),
) -> None:
    """The best answer beats each of the others, of which the vote says no more."""
    ids = sorted({answer.id for answer in answers if is_whole(answer)})
    if len(ids) < max(2, len(answers)) or choice not in (*ids, *DRAWS):
        raise UserError("These answers have changed. Look at them again, and then vote.")
    rated = {a.id: rated_variant(a, a.model in prompted_per_question) for a in answers}
    pairs = []
    for first, second in combinations(ids, 2):
        outcomes: dict[Choice, Outcome] = {first: "first", second: "second", **DRAWS}
        if outcome := outcomes.get(choice):
            pairs.append(Pair(first, second, rated[first].id, rated[second].id, outcome))
    store.add(user.voter, digest(ids), Vote(blind, pairs), rated.values())


def vote_of(store: Votes, user: User, answers: Sequence[Record]) -> tuple[Choice, bool] | None:
    """What they chose among these answers, and whether blind."""
    if not (vote := store.get(user.voter, digest(sorted(answer.id for answer in answers)))):
        return None
    pair = vote.pairs[0]
    winners = {"first": pair.first_answer, "second": pair.second_answer}
    return winners.get(pair.outcome, pair.outcome), vote.blind


@dataclass(frozen=True)
class PairwiseVoting:
    """One user's voting on the answers of a run."""

    store: Votes
    user: User
    answers: Sequence[Sequence[Record]]  # For each question.
    names_seen: Collection[str] = ()

    def open_pairs(self) -> tuple[list[tuple[Record, Record]], list[tuple[Record, Record]]]:
        """Those that can still be judged blind, and those with an answer whose name is known."""
        decided = self.store.pairs_decided_by(self.user.voter)
        known, blind, named = self._known(decided), {}, {}
        for question in self.answers:
            whole = {answer.id: answer for answer in question if is_whole(answer)}
            for ids in combinations(sorted(whole), 2):
                if ids not in decided:
                    pair = whole[ids[0]], whole[ids[1]]
                    if known.isdisjoint(ids):
                        blind[ids] = pair
                    else:
                        named[ids] = pair
        return list(blind.values()), list(named.values())

    def next_pair(self, skipped: Collection[frozenset[str]] = ()) -> list[Record] | None:
        """At random, on random sides, and blind for as long as any is."""
        for pairs in self.open_pairs():
            if left := [(a, b) for a, b in pairs if frozenset((a.id, b.id)) not in skipped]:
                return random.sample(random.choice(left), 2)
        return None

    def is_blind(self, pair: Sequence[Record]) -> bool:
        known = self._known(self.store.pairs_decided_by(self.user.voter))
        return known.isdisjoint(answer.id for answer in pair)

    def cast(self, pair: Sequence[Record], choice: Choice) -> None:
        prompts = defaultdict(set)
        for answer in chain.from_iterable(self.answers):
            prompts[answer.model, answer.label].add(system_prompt_of(answer))
        varying = [model for (model, _), used in prompts.items() if len(used) > 1]
        cast(self.store, self.user, pair, choice, self.is_blind(pair), varying)

    def _known(self, decided: set[tuple[str, str]]) -> set[str]:
        """Each vote reveals the names of its answers, which may come up again beside a third."""
        return {*self.names_seen, *chain.from_iterable(decided)}
