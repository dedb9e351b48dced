"""The decision as a report for someone who was not there."""

from collections.abc import Iterator, Sequence

from common.i18n import tr
from compare.evaluation import comparisons, sentences, tables
from compare.evaluation.cautions import cautions
from compare.evaluation.evidence import Evidence
from compare.evaluation.verdict import Verdict
from compare.speed.differences import flat
from ui.choose.chart import trade_offs
from ui.reports import render

MAX_QUESTIONS = 200


def report(verdict: Verdict, catalogue: Sequence[str]) -> bytes:
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    topics = [(model.label, model.settings) for model in evaluation.with_judge]
    topics += [(tr("Machine"), evaluation.machine), (tr("Versions"), evaluation.versions)]
    shown, total = min(MAX_QUESTIONS, len(evaluation.cases)), len(evaluation.cases)
    return render(
        "decision.html",
        charts=trade_offs(verdict, catalogue),
        title=f"{tr('Which model should I run?')} {tables.title(evaluation)}",
        headline=sentences.headline(verdict),
        doubts=sentences.doubts(verdict),
        needs=sentences.needs_text(verdict.needs),
        figures=tables.figures(verdict),
        outcomes=sentences.outcomes(verdict),
        cautions=cautions(verdict),
        categories=tables.by_category(evidence),
        paired_tests=comparisons.paired(evidence),
        judged=comparisons.judged(evidence),
        sources=tables.sources(verdict),
        conditions=[(topic, *fact) for topic, facts in topics for fact in flat(facts) if fact[1]],
        models=[model.label for model in evaluation.variants],
        answers=_answers(evidence, shown),
        headings={
            "scores": tr("Scores"),
            "judged": tr("Model-judged"),
            "method": tr("How it was measured"),
            "settings": tr("Machine, versions and settings"),
            "answers": tr("The answers to {shown} of {total} questions", shown=shown, total=total),
        },
    )


def _answers(evidence: Evidence, shown: int) -> Iterator[tuple[object, ...]]:
    for number, case in enumerate(evidence.evaluation.cases[:shown]):
        marks = (card.marks[number] for card in evidence.cards)
        replies = [
            (tables.mark_text(m), m.reason if m else "", m.reply if m else "") for m in marks
        ]
        yield case.transcript, tables.expectation(case), replies
