"""One model against another in plain words: by the checks, and by a judge."""

from typing import Protocol

from common.i18n import Message, joined, msg
from compare.reports.sentences import number
from compare.verdict.evidence import Evidence
from compare.verdict.judging import Tally
from scoring.statistics import PairedTest


class Labelled(Protocol):
    """A scorecard, or anything else with a name for users."""

    @property
    def label(self) -> str: ...


def paired(evidence: Evidence) -> list[Message]:
    """Returns a text for each pair of scorecards that can be compared."""
    return [paired_text(first, second, test) for first, second, test in evidence.paired_tests]


def judged(evidence: Evidence) -> list[Message]:
    """Returns a text on who judged and then one for each pair, or nothing if nobody judged."""
    evaluation = evidence.evaluation
    judge = evaluation.judge
    if judge is None:
        return []
    notes = [
        msg(
            "Model-judged: {judge} compared the answers to the open questions, in both orders. "
            "This is no person's vote, and no part of the verdict.",
            judge=judge.label,
        )
    ]
    if any(variant.model == judge.model for variant in evaluation.variants):
        notes.append(msg("It judged its own answers too, and may favour them."))
    if judge.problem:
        notes += [msg("The judge failed."), judge.problem]
    elif not evidence.tallies:
        notes.append(msg("It has not judged any yet."))
    return [joined(*notes), *map(_tally_text, evidence.tallies)]


def paired_text(first: Labelled, second: Labelled, paired_test: PairedTest) -> Message:
    """Says which of the two is better, if either is, and how many questions each won."""
    counts = msg(
        "Questions that only {first} passed: {won}. Only {second}: {lost}.",
        first=first.label,
        second=second.label,
        won=paired_test.first_won,
        lost=paired_test.second_won,
    )
    return joined(_which_is_better(first, second, paired_test), counts)


def _tally_text(tally: Tally) -> Message:
    counts = msg(
        "Wins: {won} for {first}, {lost} for {second}. Ties: {tie}. "
        "Changed with the order: {order}. No clear reply: {unreadable}.",
        first=tally.first.label,
        second=tally.second.label,
        won=tally.rulings["first"],
        lost=tally.rulings["second"],
        tie=tally.rulings["tie"],
        order=tally.rulings["order"],
        unreadable=tally.rulings["unreadable"],
    )
    return joined(_which_is_better(tally.first, tally.second, tally.paired_test), counts)


def _which_is_better(first: Labelled, second: Labelled, paired_test: PairedTest) -> Message:
    if paired_test.second_won > paired_test.first_won and not paired_test.too_close:
        first, second = second, first
    p_value = paired_test.p_value
    p_text = "p < 0.001" if p_value < 0.001 else f"p = {number(p_value, 2)}"
    values = {"first": first.label, "second": second.label, "p": p_text}
    if paired_test.too_close:
        return msg("{first} against {second}: too close to call ({p}).", **values)
    return msg("{first} is better than {second} ({p}).", **values)
