"""Check again: the saved version and the changed one are scored, one after the other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from zlib import crc32

from assistants.assistant import Assistant
from assistants.changes.change import Change
from assistants.changes.changed_assistant import changed_assistant
from assistants.saved import SavedAssistant
from common.errors import UserError
from common.i18n import msg, tr
from common.jobs import Job
from compare.changes.comparison import NO_ROWS_LEFT, Comparison
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.questions.sets import QuestionSet
from compare.verdict.marks import Mark
from compare.verdict.needs import Needs
from history.speed_tests import Status
from runs.runner import Run
from scoring.case import Case
from scoring.words import standard_spelling

MOST_ROWS_PROMPTED = 1000  # More would take hours on a CPU, and tell little more.


class CheckRun(Run[Evaluation]):
    """Its result is the changed one's evaluation. Answers that are stored are not asked again."""

    busy = msg("An assistant is being checked. Wait for it, or stop it.")

    def __init__(
        self,
        evaluations: Evaluations,
        saved: SavedAssistant,
        rows: Sequence[Case],
        change: Change,
        owner: str,
        keep: Callable[[Comparison], None],
    ) -> None:
        self.name = saved.name
        self._store, self._saved, self._change, self._keep = evaluations.store, saved, change, keep
        self._runs = []
        for spec in _specs(saved, rows, change):
            evaluation = evaluations.evaluation_for(spec, owner, since={})
            evaluation.kind = "check"
            self._runs.append(EvaluationRun(evaluations, spec, evaluation))
        super().__init__(self._runs[-1].result)

    def save(self) -> None:
        self._runs[-1].save()

    def measure(self, job: Job) -> Status:
        before, after = (self._marks(run, job) for run in self._runs)
        saved_marks = {(row.transcript, row.cells): mark for row, mark in before}
        keyed = (((row.transcript, row.cells), row, mark) for row, mark in after)
        marked = [(row, saved_marks[key], mark) for key, row, mark in keyed if key in saved_marks]
        self._keep(Comparison.of(marked, self._change.renames, self._saved.version, self.result.id))
        return "finished"

    def _marks(self, run: EvaluationRun, job: Job) -> list[tuple[Case, Mark]]:
        """Scores one of the two, and returns each scored row with its mark."""
        run.save()
        run.work(job)
        job.check()
        card = self._store.evidence(run.result, linked_only=True).cards[0]
        problem = run.result.problem or card.variant.problem
        if problem or card.still_to_ask:
            raise UserError(problem or msg("Some rows could not be answered. Check again."))
        pairs = zip(card.cases, card.marks, strict=True)
        return [(row, mark) for row, mark in pairs if mark]


def _specs(saved: SavedAssistant, rows: Sequence[Case], change: Change) -> list[EvaluationSpec]:
    """Returns the specs that score the saved version and the changed one."""
    changed = changed_assistant(saved.assistant, change)
    # The saved version's own score, as History shows it, goes by the names that it knows.
    old_rows, new_rows = replace(change, renames=()).applied_to(rows), change.applied_to(rows)
    scored = _fair_rows(new_rows, saved.assistant, changed)
    saved_label = tr("{name}, version {version}", name=saved.name, version=saved.version)
    return [
        _spec(saved.assistant, saved_label, [old_rows[index] for index in scored]),
        _spec(
            changed, tr("{name}, changed", name=saved.name), [new_rows[index] for index in scored]
        ),
    ]


def _fair_rows(rows: Sequence[Case], *assistants: Assistant) -> list[int]:
    """Returns the indexes of the labelled rows that neither has as an example, or of a sample."""
    shown = {
        standard_spelling(question) for one in assistants for question, *_ in one.task.examples
    }
    shown |= {standard_spelling(own.question) for one in assistants for own in one.entry.examples}
    indexes = [
        index
        for index, row in enumerate(rows)
        if row.check and standard_spelling(row.prompt) not in shown
    ]
    if not indexes:
        raise UserError(NO_ROWS_LEFT)
    # A sample that follows the texts is much the same next time, so its answers are stored.
    indexes.sort(key=lambda index: crc32(rows[index].prompt.encode()))
    return sorted(indexes[:MOST_ROWS_PROMPTED])


def _spec(assistant: Assistant, label: str, rows: Sequence[Case]) -> EvaluationSpec:
    entry = assistant.entry.model_copy(update={"label": label})
    questions = QuestionSet(label, tuple(rows))
    return EvaluationSpec(
        questions, (entry,), Needs(), seed=assistant.seed or 0, task=assistant.task
    )
