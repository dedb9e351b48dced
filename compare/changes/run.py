"""Check again: the saved version and the changed one are scored, one after the other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from zlib import crc32

from assistants.assistant import Assistant
from assistants.changes.change import Change
from assistants.changes.changed_assistant import changed_assistant, with_other_fields_from
from assistants.saved import SavedAssistant
from assistants.unmarked_rows import USUALLY_SURE
from common.errors import UserError
from common.i18n import msg, tr
from common.jobs import Job
from compare.changes.comparison import NO_ROWS_LEFT, Comparison
from compare.evaluation.evaluations import Evaluations
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.questions.sets import QuestionSet
from compare.verdict.needs import Needs
from compare.verdict.scorecards import Scorecard
from compare.verdict.taught import unmarked_rows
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
        saved, changed = (self._scored(run, job) for run in self._runs)
        saved_marks = dict(zip(map(_as_read, saved.cases), saved.marks, strict=True))
        marked = [
            (row, saved_mark, mark)
            for row, mark in zip(changed.cases, changed.marks, strict=True)
            if mark and (saved_mark := saved_marks.get(_as_read(row)))
        ]
        comparison = Comparison.of(
            marked, self._change.renames, self._saved.version, self.result.id
        )
        self._keep(replace(comparison, unmarked=unmarked_rows(changed, self.result)))
        return "finished"

    def _scored(self, run: EvaluationRun, job: Job) -> Scorecard:
        """Scores one of the two, and raises unless every row gets its answer."""
        run.save()
        run.work(job)
        job.check()
        card = self._store.evidence(run.result, linked_only=True).cards[0]
        problem = run.result.problem or card.variant.problem
        if problem or card.still_to_ask:
            raise UserError(problem or msg("Some rows could not be answered. Check again."))
        return card


def _as_read(row: Case) -> tuple[object, ...]:
    return row.transcript, row.system_prompt, row.cells


def _specs(saved: SavedAssistant, rows: Sequence[Case], change: Change) -> list[EvaluationSpec]:
    """Returns the specs that score the saved version and the changed one."""
    saved_label = tr("{name}, version {version}", name=saved.name, version=saved.version)
    changed_label = tr("{name}, changed", name=saved.name)
    if saved.assistant.method == "taught":
        new_rows = change.applied_to(rows)
        changed = with_other_fields_from(saved.assistant, new_rows)
        return [
            _teaching(saved, saved_label, rows),
            _teaching(replace(saved, assistant=changed), changed_label, new_rows),
        ]
    changed = changed_assistant(saved.assistant, change)
    # The saved version's own score, as History shows it, goes by the names that it knows.
    old_rows, new_rows = replace(change, renames=()).applied_to(rows), change.applied_to(rows)
    scored = _fair_rows(new_rows, saved.assistant, changed)
    return [
        _spec(saved.assistant, saved_label, [old_rows[index] for index in scored]),
        _spec(changed, changed_label, [new_rows[index] for index in scored]),
    ]


def _teaching(saved: SavedAssistant, label: str, rows: Sequence[Case]) -> EvaluationSpec:
    """Returns the spec that teaches it these rows, and scores it on those that it is not taught.

    The saved version goes this way too, as it may have learned from all its rows. What it learned
    and answered then is used again, as long as that is stored.
    """
    untaught = saved.assistant.entry.with_values({"learned": ""})
    spec = _spec(replace(saved.assistant, entry=untaught), label, rows)
    return replace(spec, sure=saved.score.unmarked.sure if saved.score.unmarked else USUALLY_SURE)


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
