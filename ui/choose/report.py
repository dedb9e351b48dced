"""The decision as a report for someone who was not there."""

from collections.abc import Iterator, Sequence

from common.i18n import Message, msg, tr
from compare.reports import comparisons, sentences, tables
from compare.reports.answers import reply_text
from compare.reports.cautions import cautions, unfinished
from compare.reports.confusion import EXPLANATION, confusions_in
from compare.reports.opening import Opening
from compare.reports.teaching import TaughtReport, best_findings
from compare.speed.differences import flat
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from ui.choose.chart import learning_curves, trade_offs
from ui.reports import render

MAX_QUESTIONS = 200


def report(
    verdict: Verdict, catalogue: Sequence[str], note: str = "", capacity: Sequence[Message] = ()
) -> bytes:
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    topics = [(card.label, tables.settings_in_force(card)) for card in evidence.cards]
    if evaluation.judge:
        topics.append((evaluation.judge.label, evaluation.judge.settings))
    topics += [(tr("Machine"), evaluation.machine), (tr("Versions"), evaluation.versions)]
    total = len(evaluation.cases)
    answered = [
        number for number in range(total) if any(card.marks[number] for card in evidence.cards)
    ]
    shown = answered[:MAX_QUESTIONS]
    chart, curves = trade_offs(verdict, catalogue), learning_curves(verdict, catalogue)
    return render(
        "decision.html",
        charts=[*chart, *curves],
        chart=chart,
        curves=curves,
        title=f"{tr('Which model should I run?')} {tables.title(evaluation)}",
        opening=Opening.of(verdict),
        unfinished=unfinished(evidence),
        doubts=sentences.doubts(verdict),
        winner=[*sentences.about_the_winner(verdict), *_licence(verdict), *capacity],
        note=note,
        needs=sentences.needs_text(verdict.needs),
        figures=tables.figures(verdict),
        outcomes=sentences.outcomes(verdict),
        cautions=cautions(verdict),
        categories=tables.by_category(evidence),
        paired_tests=[
            *filter(None, [tables.baseline_text(evidence)]),
            *comparisons.paired(evidence),
        ],
        confusions=[(table.heading, table.tables()) for table in confusions_in(evidence.cards)],
        findings=best_findings(verdict),
        suspects=[row for best in TaughtReport.all_in(verdict)[:1] for row in best.suspect_rows()],
        about_labels=EXPLANATION,
        task=tables.task_facts(evaluation.task, evaluation.task.wordings),
        judged=comparisons.judged(evidence),
        sources=tables.sources(verdict),
        conditions=[(topic, *fact) for topic, facts in topics for fact in flat(facts) if fact[1]],
        models=[card.label for card in evidence.cards],
        answers=_answers(evidence, shown),
        headings={
            "note": tr("Your note"),
            "details": tr("Details"),
            "task": tr("The task"),
            "scores": tr("Scores"),
            "findings": tr("What it learned"),
            "judged": tr("Model-judged"),
            "method": tr("How it was measured"),
            "settings": tr("Machine, versions and settings"),
            "answers": tr(
                "The answers to {shown} of {total} questions", shown=len(shown), total=total
            ),
        },
    )


def _licence(verdict: Verdict) -> Iterator[Message]:
    if winner := verdict.winner:
        yield msg("Licence: {licence}.", licence=winner.variant.licence or msg("not stated"))


def _answers(evidence: Evidence, shown: list[int]) -> Iterator[tuple[object, ...]]:
    for number in shown:
        case = evidence.evaluation.cases[number]
        question = case.transcript
        if case.system_prompt:
            question = f"[{tr('System prompt')}] {case.system_prompt}\n\n{question}"
        marks = (card.marks[number] for card in evidence.cards)
        replies = [
            (
                tables.mark_text(mark),
                tables.reason_text(mark),
                reply_text(case, mark.reply) if mark else "",
            )
            for mark in marks
        ]
        yield question, tables.expectation(case), replies
