"""`abreast tune`."""

from pathlib import Path
from typing import Annotated

import typer

from access.roles import AT_THE_MACHINE
from assistants.task import Task
from catalog.schema import Entry
from cli import terminal
from cli.outputs import table_text
from cli.tasks import read_questions
from cli.terminal import CatalogOption, JsonOption
from common.errors import UserError
from common.i18n import tr
from common.jobs import Job
from common.units import size_text
from compare.alternatives import settings_text
from compare.tuning import findings, workloads
from compare.tuning.outcome import Outcome
from compare.tuning.outlook import outlook
from compare.tuning.plan import GOALS, MANY_USERS, TuningPlan
from compare.tuning.run import TuningRun, can_resume
from compare.tuning.summary import summary
from compare.tuning.workloads import Lengths
from manage import tuning
from manage.workspace import Workspace


def tune(
    model: Annotated[str, typer.Option("--model", "-m", metavar="ID", help="The model's id.")],
    goal: Annotated[str, typer.Option(metavar="|".join(GOALS), help="What to improve.")] = "speed",
    input_tokens: Annotated[
        int | None, typer.Option(help="The prompt length. Default: 256.")
    ] = None,
    output_tokens: Annotated[
        int | None, typer.Option(help="The answer length. Default: 64.")
    ] = None,
    shared_tokens: Annotated[
        int | None, typer.Option(help="How many tokens begin every prompt alike. Default: 0.")
    ] = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the lengths from these questions.")
    ] = None,
    users: Annotated[
        int | None,
        typer.Option(help=f"How many ask at once. Default: 1, or {MANY_USERS} for users."),
    ] = None,
    max_memory: Annotated[float | None, typer.Option(help="The memory to spare, in GB.")] = None,
    minutes: Annotated[float, typer.Option(help="How long to measure.")] = TuningPlan.minutes,
    bits: Annotated[
        int, typer.Option(metavar="16|8|4", help="The fewest bits that a weight may keep.")
    ] = TuningPlan.bits,
    apply: Annotated[bool, typer.Option("--apply", help="Save better settings, if found.")] = False,
    free: Annotated[bool, typer.Option("--free", help="Delete the copies that lost.")] = False,
    as_json: JsonOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Search for the engine and settings that suit a model on this machine."""
    with terminal.workspace_for(catalog) as workspace:
        saved = workspace.assistants.get(model)
        if saved and model not in workspace.catalog().models:
            raise UserError(
                "{name} is an assistant, which stays as it was scored. Tune its model, {model}, "
                "and then score and save it again.",
                name=model,
                model=saved.score.model,
            )
        entry = workspace.catalog().entry(model)
        usual = workloads.PRESETS["chat"].lengths
        if questions:
            cases = read_questions(questions, {}, Task())
            usual = workloads.of_questions(cases, entry.system_prompt)
        lengths = Lengths(
            usual.input_tokens if input_tokens is None else input_tokens,
            usual.output_tokens if output_tokens is None else output_tokens,
            usual.shared_tokens if shared_tokens is None else shared_tokens,
        )
        if users is None:
            users = MANY_USERS if goal == "users" else 1
        plan = TuningPlan(
            entry.id,
            goal,
            users=users,
            minutes=minutes,
            bits=bits,
            max_memory_gb=max_memory,
            **lengths._asdict(),
        )
        run = _resumed_run(workspace, entry, plan) or _new_run(workspace, entry, plan)
        outcome = Outcome(terminal.run_to_end("tune", workspace, run))
        _show(outcome, as_json)
        if outcome.run.status == "finished":
            _act_on(outcome, workspace, apply, free)
    exit_statuses = {"finished": 0, "cancelled": terminal.INTERRUPTED}
    raise typer.Exit(exit_statuses.get(outcome.run.status, terminal.MODEL_FAILED))


def _resumed_run(workspace: Workspace, entry: Entry, plan: TuningPlan) -> TuningRun | None:
    """Goes on with the model's latest tuning, if that was this very call and broke off."""
    tests = workspace.speed_tests
    listed = tests.store.tunings(limit=1, model=entry.id)
    latest = tests.store.get_tuning(listed[0].id) if listed else None
    if latest is None or latest.owner != AT_THE_MACHINE.id:
        return None
    if TuningPlan.of(latest) != plan or not can_resume(latest, entry):
        return None
    terminal.note(tr("Rounds kept from before: {count}.", count=len(latest.rounds)))
    return TuningRun.resumed(tests, entry, latest, AT_THE_MACHINE)


def _new_run(workspace: Workspace, entry: Entry, plan: TuningPlan) -> TuningRun:
    """Prepares a new tuning, and says what it will take."""
    run = TuningRun.new(workspace.speed_tests, entry, plan, AT_THE_MACHINE.id)
    registry = workspace.registry
    current = registry.preview(entry, Job()).variant
    expected = outlook(current, plan, lambda variant: registry.preview(variant.entry, Job()))
    if expected:
        terminal.note(expected.describe())
    return run


def _show(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        terminal.show_json(summary(outcome).model_dump(mode="json"))
    else:
        terminal.show(f"{table_text(findings.table(outcome))}\n" if outcome.results else "")
        terminal.show(findings.sentence(outcome))
        if outcome.better:
            variant = outcome.better.variant
            terminal.show(settings_text(variant.backend, variant.engine))
    for caution in findings.cautions(outcome):
        terminal.note(caution)


def _act_on(outcome: Outcome, workspace: Workspace, apply: bool, free: bool) -> None:
    """Carries out --apply and --free. Without --free, it says how much could be freed."""
    if outcome.better and apply:
        workspace.catalog_store.edit(tuning.edits_for(outcome, workspace, AT_THE_MACHINE))
        terminal.note(
            tr("Saved in {file}. Settings, Versions can undo it.", file=workspace.catalog_file)
        )
    if free:
        freed = tuning.free_losers(outcome, workspace, AT_THE_MACHINE)
        terminal.note(tr("Freed {size}.", size=size_text(freed)))
        return
    size = tuning.losers_size(outcome, workspace)
    if size:
        terminal.note(
            tr(
                "The copies that lost take {size}. History, Tuning on the dashboard can free them.",
                size=size_text(size),
            )
        )
