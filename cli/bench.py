"""`abreast bench`."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from catalog.overrides import parse_assignments
from catalog.schema import Catalog
from catalog.settings import MAX_SEED
from cli import terminal
from cli.outputs import require_writable, table_text, write_exports
from cli.terminal import CatalogOption, JsonOption, ModelsOption, SetOption
from common.errors import UserError
from common.i18n import tr
from common.jobs import Job
from compare import exports
from compare.speed.cells import Limits, cells_of
from compare.speed.findings import cautions, findings
from compare.speed.grid import AXES, PRESETS, Grid
from compare.speed.plan import Plan
from compare.speed.series import plainest, series_of
from compare.speed.table import footnote, limits_text, table
from compare.wording import duration_text, workload_text
from history.speed_tests import SpeedTest
from manage.workspace import Workspace

DEFAULT_GRID = Grid((128, 1200), (128,), (1, 2, 4, 8), rounds=3)
EXPORTS = (".csv", ".json", ".html")


def _list_option(what: str, default: tuple[int, ...]) -> object:
    return typer.Option(metavar="N,N", help=f"{what}. Default: {','.join(map(str, default))}.")


def bench(
    models: ModelsOption,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Start from: {', '.join(PRESETS)}.")
    ] = None,
    input_tokens: Annotated[
        list[str] | None, _list_option("Prompt lengths", DEFAULT_GRID.input_tokens)
    ] = None,
    output_tokens: Annotated[
        list[str] | None, _list_option("Answer lengths", DEFAULT_GRID.output_tokens)
    ] = None,
    users: Annotated[
        list[str] | None, _list_option("Simultaneous users", DEFAULT_GRID.users)
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="How often to measure each. Default: 3.")
    ] = None,
    raise_limits: Annotated[
        bool,
        typer.Option("--raise-limits", help="Raise context_length and max_batch for this run."),
    ] = False,
    max_wait: Annotated[
        float, typer.Option(help="Your limit on the seconds to the first token.")
    ] = Limits.ttft_s,
    min_speed: Annotated[
        float, typer.Option(help="Your limit on each user's tokens a second.")
    ] = Limits.tokens_per_s,
    max_answer: Annotated[
        float, typer.Option(min=0, help="In place of that, your limit on a whole answer's seconds.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="For prompts and sampling.")] = 0,
    files: Annotated[
        list[Path] | None,
        typer.Option("--export", metavar="FILE", help="Also write a .csv, .json or .html file."),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Measure latency and throughput, and store the run."""
    typed = {"input_tokens": input_tokens, "output_tokens": output_tokens, "users": users}
    grid, limits = _grid(preset, typed, rounds), _limits(max_wait, min_speed)
    limits = replace(limits, answer_s=max_answer if 0 < max_answer < math.inf else None)
    plan = Plan(tuple(models), grid, parse_assignments(assignments or []), raise_limits, seed)
    for file in files or []:
        require_writable(file, EXPORTS)
    with terminal.workspace_for(catalog) as workspace:
        listed = workspace.catalog()
        run = _run(workspace, _agreed(plan, listed), listed)
    if as_json:
        terminal.show_json(exports.run_summary(run, limits))
    else:
        _show(run, limits)
    for remark in filter(None, [*cautions(series_of(run)), run.problem]):
        terminal.note(remark)
    write_exports(files or [], lambda suffix: _export(suffix, run, limits, listed))
    if run.status == "cancelled":
        raise typer.Exit(terminal.INTERRUPTED)
    if run.status == "failed" or any(cell.errors for cell in cells_of(run)):
        raise typer.Exit(terminal.MODEL_FAILED)


def _grid(preset: str | None, typed: dict[str, list[str] | None], rounds: int | None) -> Grid:
    if preset is None:
        base = DEFAULT_GRID
    elif known := PRESETS.get("-".join(preset.lower().replace("_", " ").split())):
        base = known.grid
    else:
        raise UserError(
            "“{name}” is not a preset. Use one of: {known}.", name=preset, known=", ".join(PRESETS)
        )
    lists = {key: AXES[key].parse(",".join(texts)) for key, texts in typed.items() if texts}
    return replace(base, **lists, rounds=base.rounds if rounds is None else rounds)


def _limits(max_wait: float, min_speed: float) -> Limits:
    if not (0 < max_wait < math.inf and 0 <= min_speed < math.inf):
        raise UserError("--max-wait must be a number above 0, and --min-speed 0 or more.")
    return Limits(max_wait, min_speed)


def _agreed(plan: Plan, catalog: Catalog) -> Plan:
    shortfalls, interactive = plan.shortfalls(catalog), sys.stdin.isatty() and sys.stderr.isatty()
    if not (interactive or plan.raise_limits):
        plan.entries(catalog)  # Refuses too small a context, in one message.
    for shortfall in shortfalls:
        terminal.note(shortfall.message)
    if shortfalls and plan.raise_limits:
        terminal.note(tr("These limits are raised for this run alone."))
    elif shortfalls and interactive:
        question = tr("Raise these limits for this run alone")
        return replace(plan, raise_limits=typer.confirm(f"{question}?", default=True, err=True))
    elif shortfalls:
        terminal.note(tr("To raise that for this run alone, add --raise-limits."))
    return plan


def _run(workspace: Workspace, plan: Plan, catalog: Catalog) -> SpeedTest:
    tests, seconds = workspace.speed_tests, 0.0
    for entry in plan.entries(catalog):
        seen = workspace.registry.preview(entry, Job())
        seconds += tests.estimate(entry, plan.grid, seen).seconds(plan.grid)
    takes = tr("Takes about {time}.", time=duration_text(seconds))
    terminal.note(f"{plan.grid.describe()} {takes}")
    return terminal.run_to_end("bench", workspace, tests.prepare(plan, catalog))


def _show(run: SpeedTest, limits: Limits) -> None:
    if not (series := series_of(run)):
        return
    focus = plainest(series)
    terminal.show(table_text(table(series, limits), narrow=True), end="\n\n")
    terminal.show(f"{footnote()} {limits_text(limits)}\n")
    if sentences := findings(series, focus, limits):
        terminal.show(tr("At {workload}:", workload=workload_text(focus)))
        terminal.show("\n".join(f"- {sentence}" for sentence in sentences))


def _export(suffix: str, run: SpeedTest, limits: Limits, catalog: Catalog) -> bytes:
    if suffix == ".html":
        from ui.speed.report import report  # Late: no other command needs Plotly.

        return report(run, limits, list(catalog.models))
    return (exports.run_csv if suffix == ".csv" else exports.run_json)(run, limits)
