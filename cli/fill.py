"""`abreast fill`."""

from pathlib import Path
from typing import Annotated

import typer

from backends.kinds import backend_rules
from catalog.overrides import parse_assignments, with_overrides
from cli import tasks, terminal
from cli.evaluate import require_usable_output, run_evaluation
from cli.outputs import write_exports
from cli.terminal import CatalogOption, SetOption
from cli.verdicts import note_if_unfinished
from compare.evaluation import sheets
from files.questions.cases import MAX_BYTES
from files.questions.headers import NONE
from files.sheets import Sheet, suffix_for
from files.user_files import content_of


def fill(
    file: Annotated[Path, typer.Argument(help="A spreadsheet: XLSX, CSV, TSV or plain lines.")],
    model: Annotated[str, typer.Option("--model", "-m", metavar="ID", help="The model's id.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the new sheet.")
    ],
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tasks.INSTRUCTIONS_HELP)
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
    options = {"prompt": prompt_column, "header": header_row, "sheet": sheet, "expected": NONE}
    _, columns = tasks.read_questions(file, options, task)
    original = Sheet(file.name, content_of(file, MAX_BYTES), columns)
    require_usable_output(output, [suffix_for(original)], file)
    overrides = parse_assignments(assignments or [])
    with terminal.workspace_for(catalog) as workspace:
        entry = with_overrides(workspace.catalog().entry(model), overrides, backend_rules())
        spec = sheets.spec_for(original, entry, task, seed=entry.generation.seed or 0)
        evidence = run_evaluation(workspace, spec, reuse=None)
    evaluation, card = evidence.evaluation, evidence.cards[0]
    for problem in (card.variant.problem, evaluation.problem):
        if problem:
            terminal.note(problem)
    if card.answered:
        write_exports([output], lambda _: sheets.filled(original, evidence))
        terminal.note(sheets.summary(evidence))
    note_if_unfinished(evaluation)
    if evaluation.status == "cancelled":
        raise typer.Exit(terminal.INTERRUPTED)
    if evaluation.status != "finished" or card.counts["errors"]:
        raise typer.Exit(terminal.MODEL_FAILED)
