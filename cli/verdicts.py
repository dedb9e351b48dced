"""Cases and verdicts, for the terminal and for files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from assistants import prompts
from assistants.task import Task
from cli import terminal
from cli.outputs import table_text
from cli.teaching import teaching_text
from common.i18n import Message, tr
from compare.reports import comparisons, exports, sentences, spreadsheets, tables
from compare.reports.cautions import UNFINISHED, cautions
from compare.reports.confusion import EXPLANATION, Confusion, confusions_in
from compare.reports.opening import Opening
from compare.verdict.verdict import Verdict
from files.json_export import as_json
from history.evaluations import EvaluationHeader
from scoring.case import Case


def show_cases(cases: Sequence[Case], task: Task, in_json: bool) -> None:
    """Prints the cases as the task's first wording would send them."""
    prompts.require_usable(task, cases)
    as_asked = (_as_asked(case, task) for case in prompts.without_examples(task, cases))
    if in_json:
        terminal.show_json([case.described() for case in as_asked])
        return
    for number, case in enumerate(as_asked, 1):
        lines = [f"{number}. {case.transcript}", f"-> {tables.expectation(case)}"]
        if case.system_prompt:
            lines.append(f"{tr('System prompt')}: {case.system_prompt}")
        if case.category:
            lines.append(f"{tr('Category')}: {case.category}")
        terminal.show("\n".join(lines).replace("\n", "\n   "))


def _as_asked(case: Case, task: Task) -> Case:
    """Returns the case with the texts of its prompt in place of its own."""
    prompt = prompts.prompt_for(task, prompts.wordings_of(task)[0], case, model_system_prompt="")
    return replace(
        case,
        prompt=prompt.text,
        system_prompt=prompt.system_prompt,
        earlier_turns=prompt.earlier_turns,
    )


def show_verdict(verdict: Verdict, in_json: bool) -> None:
    """Prints the verdict to standard output, and any cautions and problems to standard error."""
    if in_json:
        terminal.show_json(exports.document(verdict))
    else:
        terminal.show(_verdict_text(verdict))
    evaluation, search = verdict.evidence.evaluation, verdict.search
    for caution in cautions(verdict):
        terminal.note(caution)
    for variant in evaluation.with_judge:
        if variant.problem:
            terminal.note(f"{variant.id}: {variant.problem}")
    if evaluation.problem:
        terminal.note(evaluation.problem)
    if search and not search.next and search.rest():
        terminal.note(tr("To measure what was skipped, add --in-full --reuse."))
    note_if_unfinished(evaluation)


def note_if_unfinished(evaluation: EvaluationHeader) -> None:
    if evaluation.status in UNFINISHED:
        how_to_go_on = tr("The same command carries on from here.")
        terminal.note(f"{UNFINISHED[evaluation.status]} {how_to_go_on}")


def _verdict_text(verdict: Verdict) -> str:
    evidence = verdict.evidence
    categories = tables.by_category(evidence)
    confusions = confusions_in(evidence.cards)
    opening = Opening.of(verdict)
    paragraphs = [
        "\n".join(map(str, [opening.headline, *opening.explanation])),
        "\n".join(map(str, [table_text(opening.table), *opening.notes])),
        _bullets(opening.gains),
        f"--- {tr('Details')} ---",
        table_text(tables.figures(verdict)),
        table_text(categories) if len(categories) > 1 else "",
        *map(_confusion_text, confusions),
        str(EXPLANATION) if confusions else "",
        teaching_text(verdict),
        str(tables.BRACKETS),
        str(tables.baseline_text(evidence) or ""),
        _bullets(comparisons.paired(evidence)),
        _bullets(comparisons.judged(evidence)),
        f"{sentences.needs_text(verdict.needs)}\n{_bullets(sentences.outcomes(verdict))}",
        "\n".join(map(str, [*sentences.doubts(verdict), *sentences.about_the_winner(verdict)])),
    ]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def _confusion_text(confusion: Confusion) -> str:
    return f"{confusion.heading}\n" + "\n\n".join(map(table_text, confusion.tables()))


def _bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def export(
    suffix: str, verdict: Verdict, catalogue: Sequence[str], advice: Sequence[Message] = ()
) -> bytes:
    """Returns the content of an export. `catalogue` has the models' ids, which decide colours."""
    if suffix == ".html":
        from ui.choose.report import report  # Imported late, as little else needs Plotly.

        return report(verdict, catalogue, capacity=advice)
    if suffix == ".json":
        return as_json(exports.document(verdict))
    return (
        spreadsheets.grid_xlsx(verdict)
        if suffix == ".xlsx"
        else spreadsheets.grid_csv(verdict.evidence)
    )
