"""How `abreast eval` ends: its advice, its exports and its exit status."""

from functools import partial
from pathlib import Path

from cli import terminal
from cli.assistants import Saving
from cli.outputs import write_exports
from cli.verdicts import export, show_verdict
from common.i18n import Message, tr
from common.jobs import Job
from compare.evaluation.capacity import Capacity
from compare.reports import tables
from compare.verdict.advice import larger_model
from compare.verdict.verdict import Verdict
from history.records import LOCAL_OWNER
from manage.workspace import Workspace


def conclude(
    verdict: Verdict,
    advice: list[Message],
    saving: Saving | None,
    *,
    models: list[str],
    outputs: list[Path],
    as_json: bool,
    failing_rate: float | None,
) -> int:
    """Prints and exports the verdict, and returns the exit status. `models` are the catalogue's."""
    show_verdict(verdict, as_json)
    for line in [*advice, saving.sentence] if saving else advice:
        if as_json:
            terminal.note(line)
        else:
            terminal.show(line)
    if not write_exports(
        outputs,
        lambda suffix: export(suffix, verdict, models, advice),
        is_whole=verdict.evidence.evaluation.status != "cancelled",
    ):
        terminal.note(
            tr("The answers are stored. Add --reuse to export them without asking again.")
        )
        return terminal.BAD_CALL
    status = _exit_status(verdict, failing_rate)
    return status or (terminal.BAD_CALL if saving and not saving.was_saved else 0)


def advice_on(
    workspace: Workspace, verdict: Verdict, every_minutes: float, check_capacity: bool
) -> list[Message]:
    """Returns sentences on the winner's capacity or, after a search in vain, on a larger model."""
    capacity = Capacity.of(verdict.winner)
    if capacity:
        advice = [capacity.sentence(every_minutes), capacity.assumptions()]
        if check_capacity:
            run = workspace.evaluations.arrivals(verdict, workspace.catalog(), LOCAL_OWNER)
            arrivals = terminal.run_to_end("eval", workspace, run)
            if arrivals.rounds:
                _, finding = capacity.tested(arrivals, verdict.needs)
                advice.append(finding)
            if arrivals.problem:
                advice.append(arrivals.problem)
        return advice
    if check_capacity:
        terminal.note(
            tr(
                "The capacity was not tested, as that needs a winner whose speed was measured. "
                "Give a speed need that a model meets, such as --max-wait."
            )
        )
    if not verdict.search:
        return []
    preview_of = partial(workspace.registry.preview, job=Job())
    suggestion = larger_model(verdict, workspace.catalog(), preview_of)
    return [suggestion] if suggestion else []


def _exit_status(verdict: Verdict, failing_rate: float | None) -> int:
    """Returns the command's exit status, and names each model that is below `--fail-under`."""
    status, cards = verdict.evidence.evaluation.status, verdict.evidence.cards
    if status == "cancelled":
        return terminal.INTERRUPTED
    below = [
        card
        for card in cards
        if failing_rate and card.rate and card.rate.share < failing_rate - 1e-12
    ]
    for card in below:
        rate = tables.rate_text(card.rate)
        terminal.note(tr("{model} is below --fail-under: {rate}.", model=card.id, rate=rate))
    had_errors = any(mark.record.error for card in cards for mark in card.answered)
    return terminal.MODEL_FAILED if below or had_errors or status == "failed" else 0
