"""What `abreast eval --teach` adds to the command."""

from collections.abc import Sequence
from functools import partial

from assistants.held_out import Split
from assistants.learning.targets import targets_of
from assistants.task import Task
from catalog.schema import Entry
from cli import terminal
from cli.outputs import table_text
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job
from compare.encoders import proposed_encoder
from compare.evaluation.candidates import candidates_for
from compare.evaluation.prompted_models import PromptedModels
from compare.reports.teaching import SUSPECTS, TaughtReport, best_findings, how_rows_are_used
from compare.verdict.verdict import Verdict
from manage.workspace import Workspace
from scoring.case import Case
from weights.encoders import names_a_shipped_encoder

MOST_SUSPECTS_PRINTED = 10
PROPOSED = msg(
    "You gave no instructions, so prompted models get plain ones, made from your rows. "
    "Your own may do better."
)


def with_default_task(
    workspace: Workspace,
    chosen: Sequence[Entry],
    cases: Sequence[Case],
    task: Task,
    picks_engines: bool,
) -> Task:
    """Returns the task for the prompted models, and says so if it is not the user's own."""
    preview_of = partial(workspace.registry.preview, job=Job())
    completed = PromptedModels.among(chosen, preview_of, picks_engines).proposal(task, cases)
    if completed != task:
        terminal.note(PROPOSED)
    return completed


def with_taught(
    workspace: Workspace,
    chosen: Sequence[Entry],
    cases: Sequence[Case],
    task: Task,
    minutes: float | None,
) -> list[Entry]:
    """Returns each model in each way that it takes part. If none can be taught, it adds one."""
    split = Split.of(cases, task.examples)
    # This refuses rows that cannot be taught, before any download.
    untaught_fields = targets_of(split.to_learn).untaught_fields
    preview_of = partial(workspace.registry.preview, job=Job())
    candidates = candidates_for(chosen, preview_of, split.to_learn, untaught_fields, minutes)
    for note in candidates.notes:
        terminal.note(note)
    if not candidates.any_is_taught:
        texts = [case.prompt for case in split.to_learn]
        encoder = proposed_encoder(texts, workspace.catalog(), workspace.previews)
        terminal.note(msg("{model} suits these rows, and is taught.", model=encoder.name))
        candidates = candidates_for(
            [*chosen, encoder], preview_of, split.to_learn, untaught_fields, minutes
        )
    terminal.note(how_rows_are_used(split))
    return list(candidates.entries)


def require_no_encoder(workspace: Workspace, chosen: Sequence[Entry]) -> None:
    """Raises if a shipped encoder is to be prompted. Any other is refused when it is loaded."""
    for entry in chosen:
        if entry.learned is None and names_a_shipped_encoder(entry):
            raise UserError(
                "{model} writes no text, so it can only be taught. Add --teach.", model=entry.id
            )


def teaching_text(verdict: Verdict) -> str:
    """Returns the best taught model's findings, or nothing if none was taught."""
    reports = TaughtReport.all_in(verdict)
    if not reports:
        return ""
    best = reports[0]
    paragraphs = [table_text(best.curve_rows()), "\n".join(map(str, best_findings(verdict)))]
    if suspects := best.suspect_rows(MOST_SUSPECTS_PRINTED):
        paragraphs.append(f"{SUSPECTS}\n{table_text(suspects)}")
    return "\n\n".join(paragraphs)
