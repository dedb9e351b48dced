"""An evaluation as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from access.roles import name_of
from assistants.passages.blame import have_the_answer
from common.i18n import Message
from compare.evaluation.capacity import Capacity
from compare.evaluation.store import Evaluation
from compare.reports import sentences
from compare.reports.cautions import cautions
from compare.reports.confusion import confusions_in
from compare.reports.gains import step_as_json
from compare.reports.teaching import TaughtReport
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark
from compare.verdict.scorecards import Scorecard
from compare.verdict.size_steps import size_steps, teaching_step
from compare.verdict.taught import timing_of, unmarked_rows
from compare.verdict.verdict import Verdict
from history.records import Record
from runs.passages import passages_as_json, passages_in
from scoring.statistics import PairedTest, Rate


def document(verdict: Verdict) -> dict[str, Any]:
    """Returns the object that `abreast eval --json` prints."""
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    teaching = teaching_step(verdict)
    return {
        "run_id": evaluation.id,
        "status": evaluation.status,
        "seed": evaluation.seed,
        "machine": evaluation.machine,
        "versions": evaluation.versions,
        "needs": asdict(verdict.needs),
        "results": [
            _result(evaluation.number_of(answer[0]), *answer) for answer in each_answer(evidence)
        ],
        "summary": [_summary(assessment, verdict) for assessment in _in_order_chosen(verdict)],
        "baseline": asdict(evidence.baseline) if evidence.baseline else None,
        "comparisons": [_comparison(*compared) for compared in evidence.paired_tests],
        "size_steps": [step_as_json(step, verdict) for step in size_steps(verdict)],
        "teaching_step": step_as_json(teaching, verdict) if teaching else None,
        "model_judged": _judged_comparisons(evidence),
        "verdict": _verdict(verdict),
    }


def each_answer(evidence: Evidence) -> Iterator[tuple[int, Scorecard, int, Mark]]:
    """Yields the question's index, the card, the repeat from 1 and the mark of every answer."""
    for index in range(len(evidence.evaluation.cases)):
        for card in evidence.cards:
            mark = card.marks[index]
            if mark:
                for repeat, single in enumerate(mark.each_answer, 1):
                    yield index, card, repeat, single


def _in_order_chosen(verdict: Verdict) -> list[Assessment]:
    """Returns the assessments as the user named the models, and then the alternatives."""
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    variant_ids = [variant.id for variant in evaluation.variants + (evaluation.alternatives or [])]
    cards = evidence.cards + evidence.unasked
    cards.sort(key=lambda card: variant_ids.index(card.variant.id))
    by_card = {assessment.card.id: assessment for assessment in verdict.assessments}
    return [by_card[card.id] for card in cards if card.id in by_card]


def _text_or_none(message: Message | None) -> str | None:
    return str(message) if message else None


def _rate(rate: Rate | None) -> dict[str, Any]:
    if rate is None:
        return {"passed": 0, "scored": 0, "pass_rate": None, "interval": None}
    return asdict(rate) | {"pass_rate": rate.share, "interval": list(rate.interval)}


def _result(
    number: int, case_index: int, card: Scorecard, repeat: int, mark: Mark
) -> dict[str, Any]:
    record = mark.record
    overrule = mark.overrule if mark.overruled is not None else None
    sent = record.messages if card.prompts.task.passage_tokens else []
    return {
        "case": number,
        **card.cases[case_index].described(),
        "model": card.variant.model,
        "variant": card.variant.id,
        "wording": card.wording.name or None,
        "repeat": repeat,
        "backend": record.backend,
        "text": record.text,
        "reasoning": record.reasoning,
        "passed": mark.passed,
        "reason": mark.reason or None,
        "flagged": mark.flagged,
        "overruled": overrule is not None,
        "overruled_by": str(name_of(overrule.owner)) if overrule else None,
        "cut_off": mark.cut_off,
        "finish_reason": record.finish_reason,
        "output_tokens": record.output_tokens,
        "seed": record.seed,
        "error": _text_or_none(mark.problem),
        "passages": passages_as_json(sent),
        "expected_in_passages": have_the_answer(passages_in(sent), card.cases[case_index]),
        **(_doubt(record) if card.variant.is_taught else {}),
    }


def _doubt(record: Record) -> dict[str, Any]:
    return {
        "confidence": record.confidence,
        "check_this": _text_or_none(record.check_this),
        "second_guess": record.second_guess,
    }


def _teaching(card: Scorecard, evaluation: Evaluation) -> dict[str, Any]:
    """Returns what a summary gains for a model that the evaluation has taught."""
    report = TaughtReport.of(card, evaluation.split)
    if report is None:
        return {}
    timing = timing_of(card.variant)
    return {
        "unmarked": _unmarked(card, evaluation),
        "rows_a_minute": timing.rows_a_minute if timing else None,
        **report.as_json(),
    }


def _unmarked(card: Scorecard, evaluation: Evaluation) -> dict[str, Any] | None:
    found = unmarked_rows(card, evaluation)
    if found is None:
        return None
    share = found.unmarked / found.scored
    return {"sure": found.sure, "promised": found.is_promised, "share": share, **_rate(found.rate)}


def _summary(assessment: Assessment, verdict: Verdict) -> dict[str, Any]:
    card, variant, figures = assessment.card, assessment.variant, assessment.figures
    precisions = (mark.record.precision for mark in card.answered if mark.record.precision)
    speed_needs = (need for need in sentences.NAMES if need != "pass_rate")
    confusions = confusions_in([card])
    return {
        "model": variant.model,
        "variant": variant.id,
        "wording": card.wording.name or None,
        "method": variant.method,
        "label": card.label,
        "backend": card.backend,
        "precision": next(precisions, None),
        "engine": variant.engine or None,
        "skipped": _text_or_none(assessment.skipped),
        "parameters": variant.parameters or None,
        **_rate(card.rate),
        **card.counts,
        "categories": {name: _rate(rate) for name, rate in card.by_category.items() if name},
        "fields": {name: _rate(rate) for name, rate in card.by_field.items()},
        "filled_fields": {name: _rate(rate) for name, rate in card.field_scores.items()},
        "labels": [
            {"field": confusion.field, "expected": expected, "named": named, "count": count}
            for confusion in confusions
            for (expected, named), count in confusion.counts.items()
        ],
        "label_scores": [
            {"field": confusion.field, **score._asdict()}
            | {"precision": score.precision, "recall": score.recall}
            for confusion in confusions
            for score in confusion.scores
        ],
        "unsteady": card.unsteady,
        "no_better_than_baseline": verdict.is_no_better_than_baseline(assessment),
        **{need: figures[need].value if need in figures else None for need in speed_needs},
        "speed_run_id": assessment.speed.run.id if assessment.speed else None,
        "meets_needs": assessment.qualifies,
        "missed": [
            {"need": miss.need, "value": miss.figure.value, "limit": miss.limit, "by": miss.gap}
            for miss in assessment.missed
        ],
        "outcome": str(sentences.outcome(assessment, verdict)),
        "settings": variant.settings,
        "error": _text_or_none(assessment.problem),
        **_teaching(card, verdict.evidence.evaluation),
    }


def _comparison(first: Scorecard, second: Scorecard, test: PairedTest) -> dict[str, Any]:
    values: dict[str, Any] = {"first": first.variant.id, "second": second.variant.id}
    if first.wording_name is not None:
        values |= {"first_wording": first.wording_name, "second_wording": second.wording_name}
    return values | asdict(test) | {"p_value": test.p_value, "too_close_to_call": test.too_close}


def _judged_comparisons(evidence: Evidence) -> list[dict[str, Any]]:
    judge = evidence.evaluation.judge
    if judge is None:
        return []
    return [
        {
            **_comparison(tally.first, tally.second, tally.paired_test),
            "judge": judge.id,
            "order": tally.rulings["order"],
            "unreadable": tally.rulings["unreadable"],
        }
        for tally in evidence.tallies
    ]


def _verdict(verdict: Verdict) -> dict[str, Any]:
    winner, nearest, named = verdict.winner, verdict.nearest, verdict.named
    fixed, broken = verdict.changed_answers() or (None, None)
    capacity = Capacity.of(winner)
    return {
        "model": winner.variant.model if winner else None,
        "nearest": nearest.variant.model if nearest else None,
        "variant": named.variant.id if named else None,
        "method": named.variant.method if named else None,
        "unmarked": _unmarked(named.card, verdict.evidence.evaluation) if named else None,
        "wording": (named.card.wording.name or None) if named else None,
        "backend": named.card.backend if named else None,
        "engine": (named.variant.engine or None) if named else None,
        "fixed": fixed,
        "broken": broken,
        "answers_per_hour": capacity.per_hour if capacity else None,
        "provisional": verdict.provisional,
        "more_questions": verdict.more_questions,
        "sentence": str(sentences.headline(verdict)),
        "doubts": list(map(str, sentences.doubts(verdict))),
        "cautions": list(map(str, cautions(verdict))),
    }
