"""`abreast fill`."""

from pathlib import Path
from typing import Annotated

import typer

from assistants import sheets
from backends.kinds import backend_rules
from catalog.overrides import parse_assignments, with_overrides
from cli import tasks, terminal
from cli.evaluate import measured
from cli.outputs import require_writable, write_exports
from cli.terminal import CatalogOption, SetOption
from common.errors import UserError
from common.i18n import tr
from compare.reports.cautions import UNFINISHED
from files.questions.cases import MAX_BYTES
from files.questions.headers import NONE
from files.user_files import content_of
from history.evaluations import Sheet


def fill(
    file: Annotated[Path, typer.Argument(help="A spreadsheet: XLSX, CSV, TSV or plain lines.")],
    model: Annotated[str, typer.Option("--model", "-m", metavar="ID", help="The model's id.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the new sheet.")
    ],
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tasks.INSTRUCTIONS)
    ] = None,
    examples: tasks.ExamplesOption = None,
    document: tasks.DocumentOption = None,
    prompt_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The heading or number of the questions.")
    ] = None,
    header_row: Annotated[
        str | None, typer.Option(metavar="N", help="The row with the columns' names, or none.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    assignments: SetOption = None,
    catalog: CatalogOption = None,
) -> None:
    """Answer every row of a spreadsheet, and write it again with the answers as new columns."""
    task = tasks.read_task([instructions] if instructions else [], examples, document)
    named = {"prompt": prompt_column, "header": header_row, "sheet": sheet, "expected": NONE}
    columns, _ = tasks.columns_for(file, {k: v for k, v in named.items() if v is not None}, task)
    given = Sheet(file.name, content_of(file, MAX_BYTES), columns)
    require_writable(output, [sheets.suffix_for(given)])
    if output.resolve() == file.resolve():
        raise UserError("{file} holds the questions. Export to another file.", file=file)
    overrides = parse_assignments(assignments or [])
    with terminal.workspace_for(catalog) as workspace:
        entry = with_overrides(workspace.catalog().entry(model), overrides, backend_rules())
        seed = entry.generation.seed or 0
        evidence = measured(workspace, sheets.spec_for(given, entry, task, seed), reuse=None)
    evaluation, card = evidence.evaluation, evidence.cards[0]
    for problem in filter(None, [card.variant.problem, evaluation.problem]):
        terminal.note(problem)
    if card.answered:
        write_exports([output], lambda _: sheets.filled(given, evidence))
        terminal.note(sheets.summary(evidence))
    if unfinished := UNFINISHED.get(evaluation.status):
        terminal.note(f"{unfinished} {tr('The same command carries on from here.')}")
    if evaluation.status == "cancelled":
        raise typer.Exit(terminal.INTERRUPTED)
    raise typer.Exit(terminal.MODEL_FAILED if unfinished or card.counts["errors"] else 0)
