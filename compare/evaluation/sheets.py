"""Answering a spreadsheet, as an evaluation of one model whose questions are all open."""

from dataclasses import replace

from assistants.answer_columns import answer_columns
from assistants.sheets import prepared, questions_in
from assistants.task import Task
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from compare.verdict.evidence import Evidence
from compare.verdict.needs import Needs
from files.editing.sheets import FilledSheet, with_columns
from files.editing.values import Value
from files.sheets import Sheet


def spec_for(sheet: Sheet, entry: Entry, task: Task, seed: int = 0) -> EvaluationSpec:
    """Returns the spec that asks each of the sheet's rows once."""
    sheet = prepared(sheet, task)
    questions = QuestionSet(sheet.name, questions_in(sheet, task))
    task = replace(task, repeats=1)
    return EvaluationSpec(questions, (entry,), Needs(), seed=seed, task=task, sheet=sheet)


def summary(evidence: Evidence) -> Message:
    """Says how many rows are answered, and how many have a remark."""
    card = evidence.cards[0]
    answered = msg(
        "{model}: {done} of {total} answered.",
        model=card.label,
        done=card.counts["answered"] - card.counts["errors"],
        total=len(card.cases),
    )
    flawed = card.counts["errors"] + card.counts["cut_off"]
    if not flawed:
        return answered
    remarks = msg("Rows that failed or were cut off, with a remark: {count}.", count=flawed)
    return joined(answered, remarks)


def new_columns(evidence: Evidence) -> dict[str, list[Value]]:
    """Returns the columns that the sheet gains, by heading."""
    return answer_columns([mark.record if mark else None for mark in evidence.cards[0].marks])


def filled(sheet: Sheet, evidence: Evidence, suffix: str | None = None) -> FilledSheet:
    """Returns the sheet's file with the answers so far."""
    return with_columns(sheet, new_columns(evidence), suffix)
