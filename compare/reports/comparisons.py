"""One model against another in plain words: by the checks, and by a judge."""

from typing import Protocol

from common.i18n import Message, joined, msg
from compare.reports.sentences import number
from compare.variants import model_of
from compare.verdict.evidence import Evidence
from compare.verdict.judging import Tally
from scoring.statistics import PairedTest


class Labelled(Protocol):
    @property
    def label(self) -> str: ...


def paired(evidence: Evidence) -> list[Message]:
    return [paired_text(*paired_test) for paired_test in evidence.paired_tests]


def judged(evidence: Evidence) -> list[Message]:
    """First who judged, then each pair. Empty with no judge."""
    evaluation = evidence.evaluation
    if not (judge := evaluation.judge):
        return []
    notes = [
        msg(
            "Model-judged: {judge} compared the answers to the open questions, in both orders. "
            "This is no person's vote, and no part of the verdict.",
            judge=judge.label,
        )
    ]
    if judge.id in (model_of(model.id) for model in evaluation.variants):
        notes.append(msg("It judged its own answers too, and may favour them."))
    if judge.problem:
        notes += [msg("The judge failed."), judge.problem]
    elif not evidence.tallies:
        notes.append(msg("It has not judged any yet."))
    return [joined(*notes), *map(_tally_text, evidence.tallies)]


def paired_text(first: Labelled, second: Labelled, paired_test: PairedTest) -> Message:
    counts = msg(
        "Questions that only {first} passed: {won}. Only {second}: {lost}.",
        first=first.label,
        second=second.label,
        won=paired_test.first_won,
        lost=paired_test.second_won,
    )
    return joined(_decision(first, second, paired_test), counts)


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
    return joined(_decision(tally.first, tally.second, tally.paired_test), counts)


def _decision(first: Labelled, second: Labelled, paired_test: PairedTest) -> Message:
    if paired_test.second_won > paired_test.first_won and not paired_test.too_close:
        first, second = second, first
    p = "p < 0.001" if paired_test.p_value < 0.001 else f"p = {number(paired_test.p_value, 2)}"
    values = {"first": first.label, "second": second.label, "p": p}
    if paired_test.too_close:
        return msg("{first} against {second}: too close to call ({p}).", **values)
    return msg("{first} is better than {second} ({p}).", **values)
