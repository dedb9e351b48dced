"""Casting a vote on some answers, and looking up the one that was cast."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import NamedTuple

from access.roles import User
from common.digests import digest
from common.errors import UserError
from compare.votes.rated import rated_variant, system_prompt_of
from history.records import Record
from history.votes import PairOutcome, Vote, VotedPair, Votes

TIE, NEITHER = "tie", "neither"
Choice = str  # The id of the best answer, or one of those two.
DRAWS: dict[Choice, PairOutcome] = {TIE: "tie", NEITHER: "neither"}


def is_whole(record: Record) -> bool:
    """Whether an answer ran to its end. One that did not says nothing of its model."""
    return record.finish_reason in ("stop", "length")


def cast(
    store: Votes,
    user: User,
    answers: Sequence[Record],
    choice: Choice,
    blind: bool,
    prompted_per_question: Collection[str] = (),
) -> None:
    """Stores a vote. The best answer beats each of the others, of which the vote says no more.

    For the models in `prompted_per_question`, the system prompt came with the question, and so is
    not one of the settings that are rated.
    """
    answer_ids = sorted({answer.id for answer in answers if is_whole(answer)})
    all_are_whole_and_distinct = len(answer_ids) == len(answers)
    if len(answers) < 2 or not all_are_whole_and_distinct or choice not in (*answer_ids, *DRAWS):
        raise UserError("These answers have changed. Look at them again, and then vote.")
    rated = {
        answer.id: rated_variant(answer, answer.model in prompted_per_question)
        for answer in answers
    }
    pairs = []
    for first, second in combinations(answer_ids, 2):
        outcomes: dict[Choice, PairOutcome] = {first: "first", second: "second", **DRAWS}
        if choice in outcomes:
            variants = rated[first].id, rated[second].id
            pairs.append(VotedPair(first, second, *variants, outcomes[choice]))
    store.add(user.voter, _comparison_key(answers), Vote(blind, pairs), rated.values())


def vote_of(store: Votes, user: User, answers: Sequence[Record]) -> tuple[Choice, bool] | None:
    """Returns what the user chose among these answers and whether blind, if they have voted."""
    vote = store.get(user.voter, _comparison_key(answers))
    if vote is None:
        return None
    pair = vote.pairs[0]  # The best answer is in every pair.
    winners = {"first": pair.first_answer, "second": pair.second_answer}
    return winners.get(pair.outcome, pair.outcome), vote.blind


def _comparison_key(answers: Sequence[Record]) -> str:
    """Returns a key for this set of answers, whichever order they were shown in."""
    return digest(sorted(answer.id for answer in answers))


class OpenPairs(NamedTuple):
    """The pairs of answers that a user has not voted on yet."""

    blind: list[tuple[Record, Record]]
    named: list[tuple[Record, Record]]  # The user has seen which model wrote one of the two.


@dataclass(frozen=True)
class PairwiseVoting:
    """One user's voting on the answers of a run, two at a time."""

    store: Votes
    user: User
    answers: Sequence[Sequence[Record]]  # For each question.
    names_seen: Collection[str] = ()  # The ids of the answers that a page has shown with a name.

    def open_pairs(self) -> OpenPairs:
        decided = self.store.pairs_decided_by(self.user.voter)
        named_ids = self._ids_seen_with_names(decided)
        # By the answers' ids, as a question that is in the set twice has the same answers twice.
        blind, named = {}, {}
        for answers in self.answers:
            whole = {answer.id: answer for answer in answers if is_whole(answer)}
            for first, second in combinations(sorted(whole), 2):
                if (first, second) in decided:
                    continue
                if first in named_ids or second in named_ids:
                    named[first, second] = whole[first], whole[second]
                else:
                    blind[first, second] = whole[first], whole[second]
        return OpenPairs(list(blind.values()), list(named.values()))

    def next_pair(self, skipped: Collection[frozenset[str]] = ()) -> list[Record] | None:
        """Picks an open pair at random and in random order: a blind one, for as long as any is."""
        for pairs in self.open_pairs():
            unskipped = [
                (first, second)
                for first, second in pairs
                if frozenset((first.id, second.id)) not in skipped
            ]
            if unskipped:
                return random.sample(random.choice(unskipped), 2)
        return None

    def is_blind(self, pair: Sequence[Record]) -> bool:
        """Whether the user has seen the name of neither answer's model."""
        named_ids = self._ids_seen_with_names(self.store.pairs_decided_by(self.user.voter))
        return named_ids.isdisjoint(answer.id for answer in pair)

    def cast(self, pair: Sequence[Record], choice: Choice) -> None:
        blind = self.is_blind(pair)
        cast(self.store, self.user, pair, choice, blind, self._models_prompted_per_question())

    def _ids_seen_with_names(self, decided: set[tuple[str, str]]) -> set[str]:
        # Each vote reveals the names of its answers, which may come up again beside a third.
        return {*self.names_seen, *chain.from_iterable(decided)}

    def _models_prompted_per_question(self) -> list[str]:
        """Lists the models whose system prompt varies from question to question."""
        system_prompts = defaultdict(set)
        for answer in chain.from_iterable(self.answers):
            system_prompts[answer.model, answer.label].add(system_prompt_of(answer))
        return [model for (model, _), used in system_prompts.items() if len(used) > 1]
