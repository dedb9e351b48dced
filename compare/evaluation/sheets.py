"""Answering a spreadsheet, as an evaluation of one model whose questions are all open."""

from dataclasses import replace

from assistants.answer_columns import answer_columns
from assistants.filling import plan as plans
from assistants.filling.answered_rows import AnsweredRow, answered_rows, with_rows
from assistants.filling.plan import CHECK_THIS, Plan
from assistants.sheets import prepared, questions_in
from assistants.task import Task
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from compare.evaluation.sheet_speed import rate_sentence
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from compare.verdict.evidence import Evidence
from compare.verdict.needs import Needs
from files.editing.sheets import FilledSheet, with_columns
from files.editing.values import Value
from files.sheets import Sheet
from history.records import Record

LOOKED_UP = msg("Each row was answered from the passages of the documents that match it.")


def spec_for(sheet: Sheet, entry: Entry, task: Task, seed: int = 0) -> EvaluationSpec:
    """Returns the spec that asks each of the sheet's rows once, or those that its plan has."""
    plan = Plan.of(sheet)
    sheet = sheet if plan else prepared(sheet, task)
    cases = plans.questions_in(sheet, plan) if plan else questions_in(sheet, task)
    questions = QuestionSet(sheet.name, cases)
    task = replace(task, repeats=1)
    return EvaluationSpec(questions, (entry,), Needs(), seed=seed, task=task, sheet=sheet)


def summary(evidence: Evidence, sheet: Sheet | None = None) -> Message:
    """Says how many rows are answered and how fast, and how many need a look."""
    card = evidence.cards[0]
    answered = msg(
        "{model}: {done} of {total} answered.",
        model=card.label,
        done=card.counts["answered"] - card.counts["errors"],
        total=len(card.cases),
    )
    if sheet and Plan.of(sheet):
        count = sum(bool(row.check_this) for row in rows_of(sheet, evidence))
        flawed = msg("Rows marked under “Check this”: {count}.", count=count)
    else:
        count = card.counts["errors"] + card.counts["cut_off"]
        flawed = msg("Rows that failed or were cut off, with a remark: {count}.", count=count)
    rate = rate_sentence(mark.record for mark in card.answered)
    looked_up = LOOKED_UP if evidence.evaluation.task.passage_tokens else None
    return joined(answered, *filter(None, (rate, flawed if count else None, looked_up)))


def _records(evidence: Evidence) -> list[Record | None]:
    return [mark.record if mark else None for mark in evidence.cards[0].marks]


def rows_of(sheet: Sheet, evidence: Evidence) -> list[AnsweredRow]:
    """Returns the rows that an assistant is asked. A model's sheet has none such."""
    plan = Plan.of(sheet)
    return answered_rows(sheet, plan, _records(evidence)) if plan else []


def new_columns(evidence: Evidence, sheet: Sheet | None = None) -> dict[str, list[Value]]:
    """Returns the columns with the answers, by heading."""
    plan = Plan.of(sheet) if sheet else None
    if not (sheet and plan):
        return answer_columns(_records(evidence))
    rows = rows_of(sheet, evidence)
    columns = {header: [row.cells[header] for row in rows] for header in plan.written}
    return columns | {CHECK_THIS: [row.check_this for row in rows]}


def filled(sheet: Sheet, evidence: Evidence, suffix: str | None = None) -> FilledSheet:
    """Returns the sheet's file with the answers so far."""
    plan = Plan.of(sheet)
    if plan:
        return with_rows(sheet, plan, rows_of(sheet, evidence), suffix)
    return with_columns(sheet, new_columns(evidence), suffix)
