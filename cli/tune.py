"""`abreast tune`."""

from pathlib import Path
from typing import Annotated

import typer

from access.roles import AT_THE_MACHINE
from catalog.schema import Entry
from cli import terminal
from cli.outputs import table_text
from cli.terminal import CatalogOption, JsonOption
from common.i18n import tr
from common.jobs import Job
from common.units import size_text
from compare.alternatives import settings_text
from compare.tuning import stages, workloads
from compare.tuning.outcome import Outcome, table
from compare.tuning.plan import GOALS, MANY_USERS, TuningPlan
from compare.tuning.run import TuningRun, can_go_on
from files.questions.reading import read_file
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
        entry = workspace.catalog().entry(model)
        lengths = workloads.PRESETS["chat"][1]
        if questions:
            lengths = workloads.of_questions(read_file(questions, {}), entry.system_prompt)
        typed = zip(lengths._fields, (input_tokens, output_tokens, shared_tokens), strict=True)
        plan = TuningPlan(
            entry.id,
            goal,
            users=(MANY_USERS if goal == "users" else 1) if users is None else users,
            minutes=minutes,
            bits=bits,
            max_memory_gb=max_memory,
            **lengths._asdict() | {name: value for name, value in typed if value is not None},
        )
        outcome = Outcome(terminal.run_to_end("tune", workspace, _run_for(workspace, entry, plan)))
        _show(outcome, as_json)
        if outcome.run.status == "finished":
            _act_on(outcome, workspace, apply, free)
    statuses = {"finished": 0, "cancelled": terminal.INTERRUPTED}
    raise typer.Exit(statuses.get(outcome.run.status, terminal.MODEL_FAILED))


def _run_for(workspace: Workspace, entry: Entry, plan: TuningPlan) -> TuningRun:
    tests = workspace.speed_tests
    for last in tests.store.tunings(1, model=entry.id):
        same = last.owner == AT_THE_MACHINE.id and TuningPlan.from_json(last.plan) == plan
        if same and can_go_on(last, entry) and (stored := tests.store.get(last.id)):
            terminal.note(tr("Rounds kept from before: {count}.", count=len(stored.rounds)))
            return TuningRun.resumed(tests, entry, stored, AT_THE_MACHINE)
    run, preview = TuningRun.new(tests, entry, plan, AT_THE_MACHINE.id), workspace.registry.preview
    current = preview(entry, Job()).variant
    if ahead := stages.outlook(current, plan, lambda variant: preview(variant.entry, Job())):
        terminal.note(ahead.describe())
    return run


def _show(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        terminal.show_json(outcome.to_json())
    else:
        terminal.show(f"{table_text(table(outcome))}\n" if outcome.tried else "")
        terminal.show(outcome.sentence())
        if better := outcome.better:
            terminal.show(settings_text(better.facts["backend"], better.facts["engine"]))
    for caution in outcome.cautions():
        terminal.note(caution)


def _act_on(outcome: Outcome, workspace: Workspace, apply: bool, free: bool) -> None:
    if outcome.better and apply:
        workspace.catalog_store.edit(tuning.edits_for(outcome, workspace.catalog(), AT_THE_MACHINE))
        terminal.note(
            tr("Saved in {file}. Settings, Versions can undo it.", file=workspace.catalog_file)
        )
    if free:
        freed = tuning.free_losers(outcome, workspace, AT_THE_MACHINE)
        terminal.note(tr("Freed {size}.", size=size_text(freed)))
    elif size := sum(one.size for one in tuning.losers_files(outcome, workspace.catalog())):
        terminal.note(
            tr(
                "The copies that lost take {size}. History, Tuning on the dashboard can free them.",
                size=size_text(size),
            )
        )
