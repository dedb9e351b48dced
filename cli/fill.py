"""`abreast fill`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from assistants.filling.answered_rows import with_rows
from assistants.filling.plan import NothingToFill, notes_on
from assistants.saved import SavedAssistant
from assistants.sheets import prepared
from assistants.task import Task
from assistants.temperature import at_usual_temperature
from backends.kinds import backend_rules
from catalog.overrides import parse_assignments, with_overrides
from catalog.reading import find_catalog
from catalog.schema import Entry
from cli import tasks, terminal
from cli.evaluation_run import run_evaluation
from cli.outputs import require_writable, write_exports
from cli.tasks import column_option
from cli.terminal import CatalogOption, SetOption
from cli.verdicts import note_if_unfinished
from common.errors import UserError
from common.i18n import joined, msg
from compare.evaluation import sheets
from compare.evaluation.spec import EvaluationSpec
from compare.verdict.evidence import Evidence
from files.editing.sheets import suffixes_for
from files.questions.layout import WhichColumns
from files.sheets import Sheet, read_sheet
from manage.workspace import Workspace


def fill(
    file: Annotated[
        Path,
        typer.Argument(help="A sheet: XLSX, XLSM, CSV, TSV, JSON, JSONL, YAML or plain lines."),
    ],
    model: Annotated[
        str,
        typer.Option("--model", "-m", metavar="ID", help="An assistant's name, or a model's id."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the new sheet.")
    ],
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tasks.INSTRUCTIONS_HELP)
    ] = None,
    examples: tasks.ExamplesOption = None,
    document: tasks.DocumentOption = None,
    prompt_column: Annotated[str | None, column_option("--prompt-column", "the questions")] = None,
    passage_column: Annotated[
        str | None, column_option("--passage-column", "a text that goes with each question")
    ] = None,
    system_column: Annotated[str | None, column_option("--system-column", "system prompts")] = None,
    header_row: Annotated[
        str | None, typer.Option(metavar="N", help="The row with the columns' names, or none.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    encoding: tasks.EncodingOption = None,
    reuse: tasks.ReuseOption = None,
    assignments: SetOption = None,
    catalog: CatalogOption = None,
) -> None:
    """Answer a spreadsheet. An assistant fills its empty cells, and a model adds new columns."""
    options = {
        "prompt": prompt_column,
        "passage": passage_column,
        "system_prompt": system_column,
        "header": header_row,
        "sheet": sheet,
        "encoding": encoding,
    }
    task = _read_task(instructions, examples, document, options)
    content = tasks.content_noting_encoding(file, encoding)
    original = Sheet(file.name, content, tasks.given(options))
    inputs = [file, instructions, examples, *(document or []), find_catalog(catalog)]
    overrides = parse_assignments(assignments or [])
    with terminal.workspace_for(catalog) as workspace:
        saved = workspace.assistants.get(model)
        try:
            if saved:
                spec = _for_assistant(workspace, saved, original, task, overrides)
            else:
                spec = _for_model(workspace.assistant_for(model).entry, original, task, overrides)
                spec = tasks.with_room(workspace, spec)
        except NothingToFill as nothing:
            require_writable(output, suffixes_for(nothing.sheet), inputs)
            terminal.note(nothing.message)
            raise typer.Exit(0 if _copy(output, nothing) else terminal.BAD_CALL) from None
        original = spec.sheet or original
        require_writable(output, suffixes_for(original), inputs)
        evidence = run_evaluation(workspace, spec, reuse)
        evaluation, card = evidence.evaluation, evidence.cards[0]
        for problem in filter(None, (card.variant.problem, evaluation.problem)):
            terminal.note(problem)
        is_written = _write(output, original, evidence)
        if evaluation.status == "finished" and (card.still_to_ask or not is_written):
            evaluation.status = "failed"  # So the same call goes on from the stored answers.
            if not is_written:
                evaluation.problem = msg("{file} was not written.", file=output.name)
            workspace.evaluations.store.evaluations.save(evaluation)
    note_if_unfinished(evaluation)
    if not is_written:
        raise typer.Exit(terminal.BAD_CALL)
    if evaluation.status == "cancelled":
        raise typer.Exit(terminal.INTERRUPTED)
    if evaluation.status != "finished" or card.counts["errors"]:
        raise typer.Exit(terminal.MODEL_FAILED)


def _read_task(
    instructions: Path | None,
    examples: Path | None,
    documents: list[Path] | None,
    options: dict[str, str | None],
) -> Task:
    """Reads the task. Only its examples have answers, so no flag names that column."""
    files = [instructions] if instructions else []
    try:
        return tasks.read_task(files, examples, documents, options["encoding"], options)
    except WhichColumns as unclear:
        remedy = msg(
            "In {file}, head the examples' columns “question” and “answer”.", file=examples
        )
        raise UserError(joined(unclear.cause, remedy)) from None


def _for_assistant(
    workspace: Workspace, saved: SavedAssistant, sheet: Sheet, task: Task, overrides: dict[str, Any]
) -> EvaluationSpec:
    if task:
        raise UserError(
            "“{name}” is an assistant, and has its own task. Leave out --instructions, "
            "--examples and --document, or name a model.",
            name=saved.name,
        )
    assistant = saved.assistant.with_settings(overrides)
    spec = workspace.sheets.spec_for(replace(saved, assistant=assistant), sheet)
    for note in filter(None, (saved.change_since_scoring(), *notes_on(spec.sheet or sheet))):
        terminal.note(note)
    return spec


def _for_model(entry: Entry, sheet: Sheet, task: Task, overrides: dict[str, Any]) -> EvaluationSpec:
    sheet = prepared(sheet, task)
    tasks.note_reading(read_sheet(sheet), task)
    entry = at_usual_temperature(with_overrides(entry, overrides, backend_rules()), task, ())
    return sheets.spec_for(sheet, entry, task, seed=entry.generation.seed or 0)


def _copy(output: Path, nothing: NothingToFill) -> bool:
    """Writes a sheet that needs no answers, so that a script's next step finds its file."""

    def content_for(suffix: str) -> bytes:
        return with_rows(nothing.sheet, nothing.plan, [], suffix).content

    return write_exports([output], content_for, is_whole=True)


def _write(output: Path, original: Sheet, evidence: Evidence) -> bool:
    """Writes the sheet if there are answers, and returns False if that failed."""

    def content_for(suffix: str) -> bytes:
        filled = sheets.filled(original, evidence, suffix)
        for note in filled.notes:
            terminal.note(note)
        return filled.content

    card = evidence.cards[0]
    if not card.answered:
        return True
    terminal.note(sheets.summary(evidence, original))
    return write_exports([output], content_for, is_whole=not card.still_to_ask)
