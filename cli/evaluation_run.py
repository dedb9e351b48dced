"""Runs an evaluation in the terminal, for `abreast eval` and `abreast fill`."""

from collections.abc import Sequence
from functools import partial

from backends.preview import Preview
from cli import tasks, terminal
from common.i18n import joined, msg, tr
from common.jobs import Job
from common.wording import about_model
from compare.evaluation.estimate import estimate
from compare.evaluation.evaluations import afresh
from compare.evaluation.run import EvaluationRun
from compare.evaluation.sheet_speed import sheet_estimate
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.picking.picker import EnginePicker, Pick
from compare.verdict.evidence import Evidence
from history.records import LOCAL_OWNER
from manage.workspace import Workspace


def run_evaluation(
    workspace: Workspace,
    spec: EvaluationSpec,
    reuse: bool | None,
    picker: EnginePicker | None = None,
) -> Evidence:
    """Runs the spec while printing its progress, and returns the evidence that it used.

    `reuse` says whether to use stored figures. With None, only an unfinished run's are used.
    """
    evaluations = workspace.evaluations
    preview_of = partial(workspace.registry.preview, job=Job())
    pick = picker.picked(preview_of) if picker else Pick(spec)
    spec = pick.spec
    if pick.line:
        terminal.note(pick.line)
    previews = list(map(preview_of, spec.everyone))
    tasks.require_ready(spec, previews)
    since = None
    if reuse is not None:
        since = {} if reuse else afresh("answers", "speed")
    evaluation = evaluations.evaluation_for(spec, LOCAL_OWNER, since)
    _note_what_is_left(workspace, spec, evaluation, previews)
    command = "fill" if spec.sheet else "eval"
    terminal.run_to_end(command, workspace, EvaluationRun(evaluations, spec, evaluation, picker))
    for entry, variant in zip(spec.entries, evaluation.variants, strict=False):
        if variant.backend != entry.backend:  # The engines were timed, or the picked one failed.
            ran = msg("It ran on {ran}, not {named}.", ran=variant.runs_on, named=entry.backend)
            terminal.note(about_model(variant.label, ran))
    return evaluations.store.evidence(evaluation, linked_only=True)


def _note_what_is_left(
    workspace: Workspace, spec: EvaluationSpec, draft: Evaluation, previews: Sequence[Preview]
) -> None:
    store = workspace.evaluations.store
    evidence = store.evidence(draft)
    kept = sum(len(card.answers_asked_for) - len(card.still_to_ask) for card in evidence.cards)
    if kept:
        terminal.note(tr("Answers kept from before: {count}. --fresh asks again.", count=kept))
    left = estimate(spec, evidence, previews, store, workspace.speed_tests)
    takes = sheet_estimate(spec, evidence, previews, workspace.evaluations) if spec.sheet else None
    if takes:
        terminal.note(joined(msg("Answers to get: {count}.", count=left.answers), takes))
    elif left:
        terminal.note(left.describe())
