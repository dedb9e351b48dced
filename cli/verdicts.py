"""Cases and verdicts, for the terminal and for files."""

from collections.abc import Iterable, Sequence

from assistants import prompts
from assistants.task import Task
from cli import terminal
from cli.outputs import table_text
from common.i18n import Message, tr
from compare.exports import as_json
from compare.reports import comparisons, exports, sentences, tables
from compare.reports.cautions import UNFINISHED, cautions
from compare.reports.confusion import confusions_in
from compare.verdict.verdict import Verdict
from scoring.case import Case


def show_cases(cases: Sequence[Case], task: Task, in_json: bool) -> None:
    """As the task's first wording would send them."""
    prompts.require_usable(task, cases)
    wording, kept = prompts.wordings_of(task)[0], prompts.without_examples(task, cases)
    cases = [prompts.asked(task, wording, case, "") for case in kept]
    if in_json:
        terminal.show_json([case.described() for case in cases])
        return
    for number, case in enumerate(cases, 1):
        more = ((tr("System prompt"), case.system_prompt), (tr("Category"), case.category))
        lines = [f"{number}. {case.transcript}", f"-> {tables.expectation(case)}"]
        lines += [f"{name}: {text}" for name, text in more if text]
        terminal.show("\n".join(lines).replace("\n", "\n   "))


def _bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def show_verdict(verdict: Verdict, in_json: bool) -> None:
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    if in_json:
        terminal.show_json(exports.document(verdict))
    else:
        categories = tables.by_category(evidence)
        parts = [
            table_text(tables.figures(verdict)),
            table_text(categories) if len(categories) > 1 else "",
            *(f"{one.heading}\n{table_text(one.rows())}" for one in confusions_in(evidence.cards)),
            str(tables.BRACKETS),
            str(tables.baseline_text(evidence) or ""),
            _bullets(comparisons.paired(evidence)),
            _bullets(comparisons.judged(evidence)),
            f"{sentences.needs_text(verdict.needs)}\n{_bullets(sentences.outcomes(verdict))}",
            "\n".join(map(str, [sentences.headline(verdict), *sentences.doubts(verdict)])),
            "\n".join(map(str, sentences.about_the_winner(verdict))),
        ]
        terminal.show("\n\n".join(filter(None, parts)))
    problems = [f"{model.id}: {model.problem}" for model in evaluation.with_judge if model.problem]
    for remark in filter(None, [*cautions(verdict), *problems, evaluation.problem]):
        terminal.note(remark)
    if verdict.search and not verdict.search.next and verdict.search.rest():
        terminal.note(tr("To measure what was skipped, add --in-full --reuse."))
    if unfinished := UNFINISHED.get(evaluation.status):
        terminal.note(f"{unfinished} {tr('The same command carries on from here.')}")


def export(
    suffix: str, verdict: Verdict, catalogue: Sequence[str], advice: Sequence[Message] = ()
) -> bytes:
    if suffix == ".html":
        from ui.choose.report import report  # Late: little else needs Plotly.

        return report(verdict, catalogue, capacity=advice)
    if suffix == ".json":
        return as_json(exports.document(verdict))
    return exports.grid_xlsx(verdict) if suffix == ".xlsx" else exports.grid_csv(verdict.evidence)
