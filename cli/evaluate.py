"""`abreast eval`."""

import re
import unicodedata
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from assistants.forms import forced
from assistants.prompts import examples_among
from backends.kinds import backend_rules
from catalog.fields import checked
from catalog.overrides import parse_assignments, with_overrides
from catalog.settings import MAX_SEED
from cli import tasks, terminal
from cli.outputs import require_writable, write_exports
from cli.terminal import MODEL, CatalogOption, JsonOption, SetOption
from cli.verdicts import export, show_cases, show_verdict
from common.errors import UserError
from common.i18n import Message, tr
from common.jobs import Job
from compare.evaluation.capacity import USUAL_MINUTES, Capacity
from compare.evaluation.estimate import estimate
from compare.evaluation.run import EvaluationRun, afresh
from compare.evaluation.spec import EvaluationSpec
from compare.reports import tables
from compare.verdict.advice import larger_model
from compare.verdict.evidence import Evidence
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from history.question_sets import QuestionSet
from history.records import LOCAL_OWNER
from manage.workspace import Workspace

EXPORTS = (".csv", ".xlsx", ".json", ".html")


def _column(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"The heading or number of {what}.")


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
        typer.Option(metavar="FILE", help=f"{tasks.INSTRUCTIONS} Repeat it to compare wordings."),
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
        bool, typer.Option("--search", help="Try other variants too, and skip what cannot win.")
    ] = False,
    in_full: Annotated[
        bool, typer.Option("--in-full", help="With --search, also measure what it would skip.")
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
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, help="For every answer.")] = 0,
    reuse: Annotated[
        bool | None,
        typer.Option(
            "--reuse/--fresh",
            help="Use all that is stored for these settings, or nothing. "
            "Default: only what an unfinished run of the same call left.",
        ),
    ] = None,
    prompt_column: Annotated[str | None, _column("--prompt-column", "the questions")] = None,
    expected_columns: Annotated[
        list[str] | None, _column("--expected-column", "the answers. Several are fields")
    ] = None,
    passage_column: Annotated[
        str | None, _column("--passage-column", "a text that goes with each question")
    ] = None,
    check_column: Annotated[str | None, _column("--check-column", "the checks")] = None,
    system_column: Annotated[str | None, _column("--system-column", "system prompts")] = None,
    category_column: Annotated[str | None, _column("--category-column", "categories")] = None,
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
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--export", metavar="FILE", help="Also write .html, .xlsx, .csv or .json."),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Score models on your own questions, and name the one to run."""
    expected = ",".join(expected_columns) if expected_columns else None
    columns = {"prompt": prompt_column, "expected": expected, "check": check_column}
    columns |= {"system_prompt": system_column, "category": category_column}
    columns |= {"header": header_row, "sheet": sheet}
    columns |= {"passage": passage_column, "first_option": first_option}
    task = replace(tasks.read_task(instructions or [], examples, document), repeats=repeats)
    _, cases = tasks.columns_for(file, {k: v for k, v in columns.items() if v is not None}, task)
    task = tasks.with_own_wordings(forced(task, cases) if force_format else task, cases)
    tasks.note_reading(cases, task)
    if left_out := examples_among(task, cases):
        terminal.note(left_out)
    if dry_run:
        show_cases(cases, task, as_json)
        return
    if not models:
        raise UserError("Name a model with -m, or add --dry-run to see the cases as read.")
    floor = None if fail_under is None else _rate("--fail-under", fail_under)
    if floor is not None and not any(case.check for case in cases):
        raise UserError("--fail-under needs questions with expected answers. Add some.")
    needed = floor if pass_rate is None else _rate("--min-pass-rate", pass_rate)
    needed = Needs.pass_rate if needed is None else needed
    needs = Needs(needed, max_wait, min_speed, max_memory, users, max_answer)
    for output in outputs or []:
        require_writable(output, EXPORTS)
        if output.resolve() == file.resolve():
            raise UserError("{file} holds the questions. Export to another file.", file=file)
    overrides = parse_assignments(assignments or [])
    seed = checked("seed", overrides.pop("seed", seed))
    with terminal.workspace_for(catalog) as workspace:
        listed = workspace.catalog()
        entries = (with_overrides(listed.entry(m), overrides, backend_rules()) for m in models)
        questions, judging = QuestionSet(file.name, cases), listed.entry(judge) if judge else None
        spec = EvaluationSpec(
            questions, tuple(entries), needs, judging, seed, search, in_full, task
        )
        verdict = Verdict.of(measured(workspace, spec, reuse), needs, workspace.evaluations.store)
        advice = _advice(workspace, verdict, every, check_capacity)
    show_verdict(verdict, as_json)
    for line in advice:
        (terminal.note if as_json else terminal.show)(line)
    write_exports(
        outputs or [], lambda suffix: export(suffix, verdict, list(listed.models), advice)
    )
    raise typer.Exit(_exit_status(verdict, floor))


def _rate(flag: str, typed: str) -> float:
    """80%, 80 and 0.8 are the same."""
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", unicodedata.normalize("NFKC", typed))
    if not found or (value := float(found[1])) > 100:
        raise UserError("{flag} must be a share, such as 80% or 0.8.", flag=flag)
    return value / 100 if found[2] or value > 1 else value


def measured(workspace: Workspace, spec: EvaluationSpec, reuse: bool | None) -> Evidence:
    evaluations, store = workspace.evaluations, workspace.evaluations.store
    since = {None: None, True: {}, False: afresh("answers", "speed")}[reuse]
    previews = [workspace.registry.preview(entry, Job()) for entry in spec.everyone]
    tasks.require_ready(spec, previews)
    evaluation = evaluations.draft(spec, LOCAL_OWNER, since)
    before = store.evidence(evaluation)
    if kept := sum(len(card.asked) - len(card.unsettled) for card in before.cards):
        terminal.note(tr("Answers kept from before: {count}. --fresh asks again.", count=kept))
    if left := estimate(spec, before, previews, store, workspace.speed_tests):
        terminal.note(left.describe())
    terminal.run_to_end("eval", workspace, EvaluationRun(evaluations, spec, evaluation))
    return store.evidence(evaluation, own_only=True)


def _advice(workspace: Workspace, verdict: Verdict, every: float, check: bool) -> list[Message]:
    if capacity := Capacity.of(verdict.winner):
        said = [capacity.sentence(every), capacity.assumptions()]
        if check:
            run = workspace.evaluations.arrivals(verdict, workspace.catalog(), LOCAL_OWNER)
            tested = terminal.run_to_end("eval", workspace, run)
            said += [capacity.tested(tested, verdict.needs)[1]] if tested.rounds else []
            said += filter(None, [tested.problem])
        return said
    if check:
        terminal.note(
            tr(
                "The capacity was not tested, as that needs a winner whose speed was measured. "
                "Give a speed need that a model meets, such as --max-wait."
            )
        )
    if not verdict.search:
        return []
    preview_of = partial(workspace.registry.preview, job=Job())
    return list(filter(None, [larger_model(verdict, workspace.catalog(), preview_of)]))


def _exit_status(verdict: Verdict, floor: float | None) -> int:
    status = verdict.evidence.evaluation.status
    if status == "cancelled":
        return terminal.INTERRUPTED
    cards = verdict.evidence.cards
    below = [c for c in cards if floor and c.rate and c.rate.share < floor - 1e-12]
    for card in below:
        rate = tables.rate_text(card.rate)
        terminal.note(tr("{model} is below --fail-under: {rate}.", model=card.id, rate=rate))
    failed = status == "failed" or any(mark.record.error for c in cards for mark in c.answered)
    return terminal.MODEL_FAILED if below or failed else 0
