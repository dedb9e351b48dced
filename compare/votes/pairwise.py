"""Voting on a run's answers two at a time: which pairs are left, and which are still blind."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import NamedTuple

from access.roles import User
from compare.votes.casting import Choice, cast, is_whole
from compare.votes.rated import system_prompt_of
from history.records import Record
from history.votes import Votes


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
        # Everyone sees the ratings, and a run's labels may name its private wordings.
        answers = [replace(answer, label=answer.model) for answer in pair]
        cast(self.store, self.user, answers, choice, blind, self._models_prompted_per_question())

    def _ids_seen_with_names(self, decided: set[tuple[str, str]]) -> set[str]:
        # Each vote reveals the names of its answers, which may come up again beside a third.
        return {*self.names_seen, *chain.from_iterable(decided)}

    def _models_prompted_per_question(self) -> list[str]:
        """Lists the models whose system prompt varies from question to question."""
        system_prompts = defaultdict(set)
        for answer in chain.from_iterable(self.answers):
            system_prompts[answer.model, answer.label].add(system_prompt_of(answer))
        return [model for (model, _), used in system_prompts.items() if len(used) > 1]
