"""Casting a vote on some answers, and looking up the one that was cast."""

from collections.abc import Collection, Sequence
from itertools import combinations

from access.roles import User
from common.digests import digest
from common.errors import UserError
from compare.votes.rated import rated_variant
from history.records import Record
from history.votes import PairOutcome, Vote, VotedPair, Votes

TIE, NEITHER = "tie", "neither"
Choice = str  # The id of the best answer, or TIE or NEITHER.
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
