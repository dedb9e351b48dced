"""Having an assistant fill a sheet, and finding the sheets that it was given."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from access.roles import User
from assistants.assistant import Assistant
from assistants.filling.answered_rows import AnsweredRow, with_rows
from assistants.filling.plan import Plan, located, planned
from assistants.saved import Assistants, SavedAssistant
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg
from compare.evaluation import sheets
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.verdict.advice import variant_of
from files.editing.sheets import FilledSheet
from files.sheets import Sheet
from history.evaluations import EvaluationHeader
from runs.runner import Runner
from scoring.case import Case

DELETED = msg("That sheet has been deleted. Upload it again.")


def spec_for_assistant(
    sheet: Sheet, assistant: Assistant, rows: Sequence[Case], name: str = "", version: int = 0
) -> EvaluationSpec:
    """Returns the spec that asks each row with an empty answer cell. `rows` are the labelled ones.

    It raises `Ambiguous` if the user must say how to read the sheet, and `NothingToFill`.
    """
    sheet, plan = located(sheet, assistant.columns, rows)
    sheet = planned(sheet, replace(plan, assistant=name, version=version))
    return sheets.spec_for(sheet, assistant.entry, assistant.task, assistant.seed or 0)


class AssistantSheets:
    """Whoever sees an assistant may give it a sheet, which is then theirs alone."""

    def __init__(
        self,
        assistants: Assistants,
        evaluations: Evaluations,
        runner: Runner,
        catalog: Callable[[], Catalog],
    ) -> None:
        self._assistants = assistants
        self._evaluations = evaluations
        self._stored = evaluations.store.evaluations
        self._runner = runner
        self._catalog = catalog

    def spec_for(self, saved: SavedAssistant, sheet: Sheet) -> EvaluationSpec:
        rows = self._assistants.rows_for_own_use(saved)
        return spec_for_assistant(sheet, saved.assistant, rows, saved.name, saved.version)

    def start(self, spec: EvaluationSpec, user: User) -> EvaluationRun:
        """Starts to answer the sheet, or goes on if the user's last run of it is unfinished."""
        evaluation = self._evaluations.evaluation_for(spec, user.id, since={})
        return self._runner.start(EvaluationRun(self._evaluations, spec, evaluation))

    def go_on(self, run_id: str, user: User) -> EvaluationRun:
        """Goes on with any sheet, on the variant and with the task that it began with."""
        run, sheet = self._stored.get(run_id), self._stored.sheet(run_id)
        if not (run and sheet):
            raise UserError(DELETED)
        plan = Plan.of(sheet)
        saved = self._assistants.get(plan.assistant, plan.version) if plan else None
        if saved and saved.saved_at <= run.created_at:  # It is not a later one with that name.
            entry = saved.assistant.entry.with_values(run.variants[0].settings)
        else:
            entry = variant_of(run.variants[0], self._catalog()).entry
        return self.start(sheets.spec_for(sheet, entry, run.task, run.seed), user)

    def runs_of(self, name: str) -> list[EvaluationHeader]:
        """Returns the runs that the user sees of the sheets that it was given, newest first."""
        versions = self._assistants.versions(name)
        return self._stored.sheets_of(name, since=versions[-1].saved_at) if versions else []

    def assistant_of(self, run_id: str) -> str | None:
        """Returns the name of the assistant that a run's sheet was given to, if it had one."""
        sheet = self._stored.sheet(run_id)
        plan = Plan.of(sheet) if sheet else None
        return (plan.assistant or None) if plan else None

    def filled(self, run_id: str, rows: Sequence[AnsweredRow]) -> FilledSheet:
        """Returns a run's file with these rows, which are those of `rows_of` or corrected ones."""
        sheet = self._stored.sheet(run_id)
        plan = Plan.of(sheet) if sheet else None
        if not (sheet and plan):
            raise UserError(DELETED)
        return with_rows(sheet, plan, rows)

    def rows_of(self, run_id: str) -> list[AnsweredRow]:
        """Returns the rows that a run asks, with the answers so far."""
        run, sheet = self._stored.get(run_id), self._stored.sheet(run_id)
        if not (run and sheet):
            return []
        return sheets.rows_of(sheet, self._evaluations.store.evidence(run, linked_only=True))
