"""`abreast bench`."""

import math
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from catalog.overrides import parse_assignments
from catalog.reading import find_catalog
from catalog.schema import Catalog
from catalog.settings import MAX_SEED
from cli import terminal
from cli.outputs import require_writable, table_text, write_exports
from cli.terminal import CatalogOption, JsonOption, ModelsOption, SetOption
from common.durations import duration_text
from common.errors import UserError
from common.i18n import tr
from common.jobs import Job
from compare.speed.cells import Limits, cells_of
from compare.speed.exports import run_csv, run_json, run_summary
from compare.speed.findings import cautions, findings
from compare.speed.grid import AXES, PRESETS, Grid
from compare.speed.plan import Plan
from compare.speed.series import are_sheets, plainest, series_of
from compare.speed.table import footnote, limits_text, table
from compare.speed.wording import focus_text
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
    shared_tokens: Annotated[
        int | None,
        typer.Option(metavar="N", help="Time a sheet's rows, which all begin with N tokens."),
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
    grid = _grid(preset, typed, {"rounds": rounds, "shared_tokens": shared_tokens})
    limits = _limits(max_wait, min_speed, max_answer)
    plan = Plan(tuple(models), grid, parse_assignments(assignments or []), raise_limits, seed)
    for file in files or []:
        require_writable(file, EXPORTS, [find_catalog(catalog)])
    with terminal.workspace_for(catalog) as workspace:
        loaded_catalog = workspace.catalog_with_assistants()
        plan = _with_shortfalls_settled(plan, loaded_catalog)
        run = _run(workspace, plan, loaded_catalog)
    if as_json:
        terminal.show_json(run_summary(run, limits))
    else:
        _show(run, limits)
    for caution in cautions(series_of(run)):
        terminal.note(caution)
    if run.problem:
        terminal.note(run.problem)
    content_for = partial(_export, run=run, limits=limits, catalog=loaded_catalog)
    if not write_exports(files or [], content_for, is_whole=run.status != "cancelled"):
        raise typer.Exit(terminal.BAD_CALL)
    if run.status == "cancelled":
        raise typer.Exit(terminal.INTERRUPTED)
    if run.status == "failed" or any(cell.errors for cell in cells_of(run)):
        raise typer.Exit(terminal.MODEL_FAILED)


def _grid(
    preset: str | None, typed: dict[str, list[str] | None], counts: dict[str, int | None]
) -> Grid:
    """Returns the preset's grid or the default one, with the axes and counts that were typed."""
    base = DEFAULT_GRID if preset is None else _preset_grid(preset)
    axes = {name: AXES[name].parse(",".join(texts)) for name, texts in typed.items() if texts}
    given = {name: count for name, count in counts.items() if count is not None}
    changes: dict[str, Any] = {**axes, **given}
    return replace(base, **changes)


def _preset_grid(name: str) -> Grid:
    """Finds a preset by its name in any case, with spaces or underscores for its hyphens."""
    key = "-".join(name.lower().replace("_", " ").split())
    if key not in PRESETS:
        raise UserError(
            "“{name}” is not a preset. Use one of: {known}.", name=name, known=", ".join(PRESETS)
        )
    return PRESETS[key].grid


def _limits(max_wait: float, min_speed: float, max_answer: float) -> Limits:
    if not (0 < max_wait < math.inf and 0 <= min_speed < math.inf):
        raise UserError("--max-wait must be a number above 0, and --min-speed 0 or more.")
    return Limits(max_wait, min_speed, max_answer if 0 < max_answer < math.inf else None)


def _with_shortfalls_settled(plan: Plan, catalog: Catalog) -> Plan:
    """Names the settings that are too low for the grid, and asks a terminal about raising them."""
    shortfalls = plan.shortfalls(catalog)
    interactive = sys.stdin.isatty() and sys.stderr.isatty()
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
    """Says how long the test will take, and runs it to its end."""
    tests = workspace.speed_tests
    seconds = 0.0
    for entry in plan.entries(catalog):
        preview = workspace.registry.preview(entry, Job())
        seconds += tests.estimate(entry, plan.grid, preview).seconds(plan.grid)
    takes = tr("Takes about {time}.", time=duration_text(seconds))
    terminal.note(f"{plan.grid.describe()} {takes}")
    return terminal.run_to_end("bench", workspace, tests.prepare(plan, catalog))


def _show(run: SpeedTest, limits: Limits) -> None:
    """Prints the table of all figures, and the findings at the lightest workload."""
    all_series = series_of(run)
    if not all_series:
        return
    focus = plainest(all_series)
    terminal.show(table_text(table(all_series, limits), narrow=True), end="\n\n")
    notes = [footnote()] if are_sheets(all_series) else [footnote(), limits_text(limits)]
    terminal.show(" ".join(notes), end="\n\n")
    sentences = findings(all_series, focus, limits)
    if sentences:
        terminal.show(str(focus_text(focus)))
        terminal.show("\n".join(f"- {sentence}" for sentence in sentences))


def _export(suffix: str, run: SpeedTest, limits: Limits, catalog: Catalog) -> bytes:
    if suffix == ".html":
        from ui.speed.report import report  # Imported late, as no other command needs Plotly.

        return report(run, limits, list(catalog.models))
    if suffix == ".csv":
        return run_csv(run, limits)
    return run_json(run, limits)
