"""`abreast eval`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from assistants.forms import forced, notes_on_fields
from assistants.prompts import examples_among, with_example_cells
from assistants.temperature import at_usual_temperature
from assistants.unmarked_rows import USUALLY_SURE
from backends.kinds import backend_rules
from backends.preview import Preview
from catalog.fields import checked
from catalog.overrides import parse_assignments, with_overrides
from catalog.reading import find_catalog
from catalog.settings import MAX_SEED
from cli import assistants, tasks, teaching, terminal
from cli.outputs import require_writable, write_exports
from cli.tasks import column_option
from cli.terminal import MODEL, CatalogOption, JsonOption, SetOption
from cli.verdicts import export, show_cases, show_verdict
from common.errors import UserError
from common.i18n import Message, joined, msg, tr
from common.jobs import Job
from common.wording import about_model
from compare.evaluation.capacity import USUAL_MINUTES, Capacity
from compare.evaluation.estimate import estimate
from compare.evaluation.evaluations import afresh
from compare.evaluation.run import EvaluationRun
from compare.evaluation.sheet_speed import sheet_estimate
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.picking.picker import EnginePicker, Pick
from compare.questions.sets import QuestionSet
from compare.reports import tables
from compare.verdict.advice import larger_model
from compare.verdict.evidence import Evidence
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from history.records import LOCAL_OWNER
from manage.workspace import Workspace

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
    search: Annotated[
        bool,
        typer.Option(
            "--search", help="Pick the engine, try other variants, and skip what cannot win."
        ),
    ] = False,
    in_full: Annotated[
        bool, typer.Option("--in-full", help="Also measure what --search or --teach would skip.")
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
    if force_format:
        task = forced(task, cases)
        for note in notes_on_fields(task, cases):
            terminal.note(note)
    task = with_example_cells(tasks.with_wordings_from_file(task, cases), cases)
    tasks.note_reading(cases, task)
    left_out = examples_among(task, cases)
    if left_out:
        terminal.note(left_out)
    if dry_run:
        show_cases(cases, task, as_json)
        return

    if not (models or teach):
        raise UserError("Name a model with -m, or add --dry-run to see the cases as read.")
    failing_rate = None if fail_under is None else _parse_rate("--fail-under", fail_under)
    if failing_rate is not None and not any(case.check for case in cases):
        raise UserError("--fail-under needs questions with expected answers. Add some.")
    needed_rate = Needs.pass_rate if failing_rate is None else failing_rate
    if pass_rate is not None:
        needed_rate = _parse_rate("--min-pass-rate", pass_rate)
    if sure is not None and not teach:
        raise UserError("--sure is for models that are taught. Add --teach.")
    sure_rate = USUALLY_SURE if sure is None else _parse_rate("--sure", sure)
    needs = Needs(needed_rate, max_wait, min_speed, max_memory, users, max_answer)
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
        if teach:
            task = teaching.with_default_task(workspace, entries, cases, task, picks_engines)
        entries = [at_usual_temperature(entry, task, cases) for entry in entries]
        if teach:
            entries = teaching.with_taught(workspace, entries, cases, task)
        else:
            teaching.require_no_encoder(workspace, entries)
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
        )
        spec = tasks.with_room(workspace, spec)
        picker = None
        if picks_engines:
            picker = EnginePicker(workspace.evaluations, spec, catalogue, reuse)
        evidence = run_evaluation(workspace, spec, reuse, picker)
        verdict = Verdict.of(evidence, needs, workspace.evaluations.store)
        advice = _advice(workspace, verdict, every, check_capacity)
        saving = assistants.save_best(workspace, name, verdict) if name else None
    show_verdict(verdict, as_json)
    for line in [*advice, saving.sentence] if saving else advice:
        if as_json:
            terminal.note(line)
        else:
            terminal.show(line)
    if not write_exports(
        outputs or [],
        lambda suffix: export(suffix, verdict, list(catalogue.models), advice),
        is_whole=evidence.evaluation.status != "cancelled",
    ):
        terminal.note(
            tr("The answers are stored. Add --reuse to export them without asking again.")
        )
        raise typer.Exit(terminal.BAD_CALL)
    status = _exit_status(verdict, failing_rate)
    raise typer.Exit(status or (terminal.BAD_CALL if saving and not saving.was_saved else 0))


def _parse_rate(flag: str, typed: str) -> float:
    """Returns a share from 0 to 1. 80%, 80 and 0.8 are the same."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", unicodedata.normalize("NFKC", typed))
    if not match or float(match[1]) > 100:
        raise UserError("{flag} must be a share, such as 80% or 0.8.", flag=flag)
    value, has_percent_sign = float(match[1]), bool(match[2])
    return value / 100 if has_percent_sign or value > 1 else value


def run_evaluation(
    workspace: Workspace,
    spec: EvaluationSpec,
    reuse: bool | None,
    picker: EnginePicker | None = None,
) -> Evidence:
    """Runs the spec while printing its progress, and returns the evidence that it used.

    `reuse` says whether to use stored figures. With None, only an unfinished run's are used.
    """
    evaluations = workspace.evaluations
    preview_of = partial(workspace.registry.preview, job=Job())
    pick = picker.picked(preview_of) if picker else Pick(spec)
    spec = pick.spec
    if pick.line:
        terminal.note(pick.line)
    previews = list(map(preview_of, spec.everyone))
    tasks.require_ready(spec, previews)
    since = None
    if reuse is not None:
        since = {} if reuse else afresh("answers", "speed")
    evaluation = evaluations.evaluation_for(spec, LOCAL_OWNER, since)
    _note_what_is_left(workspace, spec, evaluation, previews)
    command = "fill" if spec.sheet else "eval"
    terminal.run_to_end(command, workspace, EvaluationRun(evaluations, spec, evaluation, picker))
    for entry, variant in zip(spec.entries, evaluation.variants, strict=False):
        if variant.backend != entry.backend:  # The engines were timed, or the picked one failed.
            ran = msg("It ran on {ran}, not {named}.", ran=variant.runs_on, named=entry.backend)
            terminal.note(about_model(variant.label, ran))
    return evaluations.store.evidence(evaluation, linked_only=True)


def _note_what_is_left(
    workspace: Workspace, spec: EvaluationSpec, draft: Evaluation, previews: Sequence[Preview]
) -> None:
    store = workspace.evaluations.store
    evidence = store.evidence(draft)
    kept = sum(len(card.answers_asked_for) - len(card.still_to_ask) for card in evidence.cards)
    if kept:
        terminal.note(tr("Answers kept from before: {count}. --fresh asks again.", count=kept))
    left = estimate(spec, evidence, previews, store, workspace.speed_tests)
    takes = sheet_estimate(spec, evidence, previews, workspace.evaluations) if spec.sheet else None
    if takes:
        terminal.note(joined(msg("Answers to get: {count}.", count=left.answers), takes))
    elif left:
        terminal.note(left.describe())


def _advice(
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
