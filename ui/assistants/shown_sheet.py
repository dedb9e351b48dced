"""The answered sheet that a tab shows. It is kept between runs, as it may have many rows."""

from dataclasses import dataclass

from assistants.filling.answer_shape import AnswerShape
from assistants.filling.answered_rows import AnsweredRow, with_rows
from assistants.filling.plan import Plan
from common.errors import UserError
from common.i18n import Message, language
from compare.evaluation import sheets
from compare.evaluation.assistant_sheets import DELETED
from compare.verdict.evidence import Evidence
from files.editing.sheets import FilledSheet
from files.sheets import Sheet
from history.evaluations import EvaluationHeader
from ui import session
from ui.state.tab import held


@dataclass(frozen=True)
class ShownSheet:
    sheet: Sheet
    evidence: Evidence
    summary: Message
    filled: FilledSheet  # With no one's corrections.
    # A model that answers in new columns has neither of these.
    shape: AnswerShape
    rows: dict[int, AnsweredRow]  # By their numbers, in the sheet's order.

    @property
    def run(self) -> EvaluationHeader:
        return self.evidence.evaluation


@dataclass
class _Kept:
    shown: ShownSheet | None = None
    made_from: object = None  # All that it depends on.


def shown_sheet(run_id: str) -> ShownSheet:
    store, kept = session.workspace().evaluations.store, held(_Kept)
    run = store.evaluations.header(run_id)
    if run is None:
        raise UserError(DELETED)
    # A run that is stopped twice has the same header both times.
    made_from = run, language.get(), run.status == "finished" or store.answers.revision()
    if kept.shown is None or kept.made_from != made_from:
        kept.shown, kept.made_from = _read(run_id), made_from
    return kept.shown


def _read(run_id: str) -> ShownSheet:
    store = session.workspace().evaluations.store
    run, sheet = store.evaluations.get(run_id), store.evaluations.sheet(run_id)
    if not (run and sheet):
        raise UserError(DELETED)
    evidence, plan = store.evidence(run, linked_only=True), Plan.of(sheet)
    rows = sheets.rows_of(sheet, evidence)
    return ShownSheet(
        sheet,
        evidence,
        sheets.summary(evidence, sheet),
        with_rows(sheet, plan, rows) if plan else sheets.filled(sheet, evidence),
        plan.shape if plan else (),
        {row.number: row for row in rows},
    )
