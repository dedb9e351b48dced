"""`abreast eval`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from assistants.forms import forced, notes_on_fields
from assistants.prompts import examples_among, with_example_cells
from assistants.task import Task
from assistants.temperature import at_usual_temperature
from assistants.unmarked_rows import USUALLY_SURE
from backends.kinds import backend_rules
from catalog.fields import checked
from catalog.overrides import parse_assignments, with_overrides
from catalog.reading import find_catalog
from catalog.schema import Entry
from catalog.settings import MAX_SEED
from cli import assistants, tasks, teaching, terminal
from cli.conclusion import advice_on, conclude
from cli.evaluation_run import run_evaluation
from cli.outputs import require_writable
from cli.tasks import column_option
from cli.terminal import MODEL, CatalogOption, JsonOption, SetOption
from cli.verdicts import show_cases
from common.errors import UserError
from compare.evaluation.capacity import USUAL_MINUTES
from compare.evaluation.spec import EvaluationSpec
from compare.picking.picker import EnginePicker
from compare.questions.sets import QuestionSet
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from files.questions.reading import Reading
from manage.workspace import Workspace
from scoring.case import Case

EXPORTS = (".csv", ".xlsx", ".json", ".html")


def evaluate(
    file: Annotated[
        Path, typer.Argument(help="Questions: CSV, TSV, XLSX, JSONL, YAML or plain lines.")
    ],
    models: Annotated[list[str] | None, MODEL] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the cases as read, and ask no model.")
    ] = False,
    instructions: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help=f"{tasks.INSTRUCTIONS_HELP} Repeat it to compare wordings."
        ),
    ] = None,
    examples: tasks.ExamplesOption = None,
    document: tasks.DocumentOption = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Ask each question N times.")] = 1,
    force_format: Annotated[
        bool, typer.Option("--force-format", help="Force the expected answers' labels or fields.")
    ] = False,
    pass_rate: Annotated[
        str | None,
        typer.Option("--min-pass-rate", metavar="RATE", help="What you need. Default: 80%."),
    ] = None,
    fail_under: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="Exit with 1 if a model passes less, as in 80% or 0.8."),
    ] = None,
    max_wait: Annotated[
        float | None, typer.Option(help="Your limit on the seconds to the first token.")
    ] = None,
    min_speed: Annotated[
        float | None, typer.Option(help="Your limit on each user's tokens a second.")
    ] = None,
    max_answer: Annotated[
        float | None, typer.Option(help="Your limit on the seconds to a whole answer.")
    ] = None,
    rows_an_hour: Annotated[
        float | None, typer.Option(metavar="N", help="The rows an hour that you need of a sheet.")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="N", help="Take about this long at most, by scoring a sample."),
    ] = None,
    search: Annotated[
        bool,
        typer.Option(
            "--search", help="Pick the engine, try other variants, and skip what cannot win."
        ),
    ] = False,
    in_full: Annotated[
        bool, typer.Option("--in-full", help="Also measure what --search or --minutes would skip.")
    ] = False,
    every: Annotated[
        float, typer.Option(min=0.1, metavar="MINUTES", help="How often each colleague asks.")
    ] = USUAL_MINUTES,
    check_capacity: Annotated[
        bool, typer.Option("--check-capacity", help="Test the winner with random arrivals.")
    ] = False,
    users: Annotated[int, typer.Option(help="How many people ask at once.")] = 1,
    max_memory: Annotated[float | None, typer.Option(help="The memory to spare, in GB.")] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="ID", help="A model to judge the open questions.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_SEED, help="For every answer. Default: 0, or an assistant's."),
    ] = None,
    teach: Annotated[
        bool, typer.Option("--teach", help="Also teach the models, and score on held-out rows.")
    ] = False,
    sure: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="How right the unmarked rows must be. Default: 95%."),
    ] = None,
    save: assistants.SaveOption = None,
    reuse: tasks.ReuseOption = None,
    prompt_column: Annotated[str | None, column_option("--prompt-column", "the questions")] = None,
    expected_columns: Annotated[
        list[str] | None, column_option("--expected-column", "the answers. Several are fields")
    ] = None,
    passage_column: Annotated[
        str | None, column_option("--passage-column", "a text that goes with each question")
    ] = None,
    check_column: Annotated[str | None, column_option("--check-column", "the checks")] = None,
    system_column: Annotated[str | None, column_option("--system-column", "system prompts")] = None,
    category_column: Annotated[str | None, column_option("--category-column", "categories")] = None,
    header_row: Annotated[
        str | None, typer.Option(metavar="N", help="The row with the columns' names, or none.")
    ] = None,
    first_option: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Where answers number the options: from 0, from 1, or none."
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    encoding: tasks.EncodingOption = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--export", metavar="FILE", help="Also write .html, .xlsx, .csv or .json."),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Score models on your own questions, and name the one to run."""
    column_options = {
        "prompt": prompt_column,
        "expected": ",".join(expected_columns) if expected_columns else None,
        "check": check_column,
        "system_prompt": system_column,
        "category": category_column,
        "header": header_row,
        "sheet": sheet,
        "passage": passage_column,
        "first_option": first_option,
        "encoding": encoding,
    }
    overrides = parse_assignments(assignments or [])
    assistant = assistants.assistant_among(models or [], overrides, catalog)
    task = tasks.read_task(instructions or [], examples, document, encoding, column_options)
    task = replace(assistants.over_own_task(task, assistant), repeats=repeats)
    cases = assistants.read_as_scored(file, column_options, task, assistant)
    task = _completed(task, cases, force_format)
    if dry_run:
        show_cases(cases, task, as_json)
        return

    if not (models or teach):
        raise UserError("Name a model with -m, or add --dry-run to see the cases as read.")
    failing_rate, needed_rate = _rates(fail_under, pass_rate, cases)
    if sure is not None and not teach:
        raise UserError("--sure is for models that are taught. Add --teach.")
    sure_rate = USUALLY_SURE if sure is None else _parse_rate("--sure", sure)
    needs = Needs(needed_rate, max_wait, min_speed, max_memory, users, max_answer, rows_an_hour)
    inputs = [file, *(instructions or []), examples, *(document or []), find_catalog(catalog)]
    for output in outputs or []:
        require_writable(output, EXPORTS, inputs)
    if seed is None:
        seed = assistant.seed if assistant else 0
    run_seed = checked("seed", overrides.pop("seed", seed))

    with terminal.workspace_for(catalog) as workspace:
        catalogue = workspace.catalog_with_assistants()
        name = None if save is None else workspace.assistants.usable_name(save)
        entries = [
            with_overrides(catalogue.entry(model), overrides, backend_rules())
            for model in models or []
        ]
        picks_engines = search and not overrides.keys() & {"backend", "precision"}
        task, entries = _taking_part(
            workspace, entries, cases, task, teach, picks_engines, None if in_full else minutes
        )
        spec = EvaluationSpec(
            QuestionSet(file.name, cases),
            tuple(entries),
            needs,
            judge=catalogue.entry(judge) if judge else None,
            seed=run_seed,
            search=search,
            in_full=in_full,
            task=task,
            sure=sure_rate,
            minutes=minutes,
        )
        spec = tasks.with_room(workspace, spec)
        picker = None
        if picks_engines:
            picker = EnginePicker(workspace.evaluations, spec, catalogue, reuse)
        evidence = run_evaluation(workspace, spec, reuse, picker)
        verdict = Verdict.of(evidence, needs, workspace.evaluations.store)
        advice = advice_on(workspace, verdict, every, check_capacity)
        saving = assistants.save_best(workspace, name, verdict) if name else None
    status = conclude(
        verdict,
        advice,
        saving,
        models=list(catalogue.models),
        outputs=outputs or [],
        as_json=as_json,
        failing_rate=failing_rate,
    )
    raise typer.Exit(status)


def _completed(task: Task, cases: Reading, force_format: bool) -> Task:
    """Returns the task with what it takes from the rows, and says how those were read."""
    if force_format:
        task = forced(task, cases)
        for note in notes_on_fields(task, cases):
            terminal.note(note)
    task = with_example_cells(tasks.with_wordings_from_file(task, cases), cases)
    tasks.note_reading(cases, task)
    left_out = examples_among(task, cases)
    if left_out:
        terminal.note(left_out)
    return task


def _taking_part(
    workspace: Workspace,
    entries: list[Entry],
    cases: Sequence[Case],
    task: Task,
    teach: bool,
    picks_engines: bool,
    minutes: float | None,
) -> tuple[Task, list[Entry]]:
    """Returns the task with any defaults, and the entries in each way that they take part."""
    if teach:
        task = teaching.with_default_task(workspace, entries, cases, task, picks_engines)
    entries = [at_usual_temperature(entry, task, cases) for entry in entries]
    if teach:
        entries = teaching.with_taught(workspace, entries, cases, task, minutes)
    else:
        teaching.require_no_encoder(workspace, entries)
    return task, entries


def _rates(
    fail_under: str | None, pass_rate: str | None, cases: Sequence[Case]
) -> tuple[float | None, float]:
    """Returns the rate under which the command fails, if any, and the rate that is needed."""
    failing_rate = None if fail_under is None else _parse_rate("--fail-under", fail_under)
    if failing_rate is not None and not any(case.check for case in cases):
        raise UserError("--fail-under needs questions with expected answers. Add some.")
    needed_rate = Needs.pass_rate if failing_rate is None else failing_rate
    if pass_rate is not None:
        needed_rate = _parse_rate("--min-pass-rate", pass_rate)
    return failing_rate, needed_rate


def _parse_rate(flag: str, typed: str) -> float:
    """Returns a share from 0 to 1. 80%, 80 and 0.8 are the same."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", unicodedata.normalize("NFKC", typed))
    if not match or float(match[1]) > 100:
        raise UserError("{flag} must be a share, such as 80% or 0.8.", flag=flag)
    value, has_percent_sign = float(match[1]), bool(match[2])
    return value / 100 if has_percent_sign or value > 1 else value
