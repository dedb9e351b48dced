"""An evaluation as JSON, and its grid of answers as a spreadsheet."""

import io
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from access.roles import name_of
from common.i18n import tr
from compare.evaluation.capacity import Capacity
from compare.exports import as_csv
from compare.reports import sentences, tables
from compare.reports.cautions import cautions, unfinished
from compare.reports.confusion import confusions_in
from compare.variants import model_of
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from files.questions.cases import cells_of
from scoring.statistics import PairedTest, Rate

CELL_LENGTH = 32_767  # Excel's limit.
# What XML cannot hold, and an underscore that Excel would take for the start of such an escape.
_ESCAPED_IN_XLSX = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _rate(rate: Rate | None) -> dict[str, Any]:
    if rate is None:
        return {"passed": 0, "scored": 0, "pass_rate": None, "interval": None}
    return asdict(rate) | {"pass_rate": rate.share, "interval": list(rate.interval)}


def _result(number: int, card: Scorecard, repeat: int, mark: Mark) -> dict[str, Any]:
    record = mark.record
    return {
        "case": number + 1,
        **card.cases[number].described(),
        "model": model_of(card.variant.id),
        "variant": card.variant.id,
        "wording": card.wording.name or None,
        "repeat": repeat,
        "backend": record.backend,
        "text": record.text,
        "reasoning": record.reasoning,
        "passed": mark.passed,
        "reason": mark.reason or None,
        "flagged": mark.flagged,
        "overruled": mark.overruled is not None,
        "overruled_by": str(name_of(mark.overrule.owner))
        if mark.overrule and mark.overruled is not None
        else None,
        "cut_off": mark.cut_off,
        "finish_reason": record.finish_reason,
        "output_tokens": record.output_tokens,
        "seed": record.seed,
        "error": mark.problem and str(mark.problem),
    }


def _summary(one: Assessment, verdict: Verdict) -> dict[str, Any]:
    card, model = one.card, one.variant
    timed = {need: one.figures.get(need) for need in sentences.NAMES if need != "pass_rate"}
    return {
        "model": model_of(model.id),
        "variant": model.id,
        "wording": card.wording.name or None,
        "label": card.label,
        "backend": card.backend,
        "precision": next(filter(None, (mark.record.precision for mark in card.answered)), None),
        "engine": model.engine or None,
        "skipped": one.skipped and str(one.skipped),
        "parameters": model.parameters or None,
        **_rate(card.rate),
        **card.counts,
        "categories": {name: _rate(rate) for name, rate in card.by_category.items() if name},
        "fields": {name: _rate(rate) for name, rate in card.by_field.items()},
        "labels": [
            {"field": table.field, "expected": expected, "named": named, "count": count}
            for table in confusions_in([card])
            for (expected, named), count in table.taken.items()
        ],
        "unsteady": card.unsteady,
        "no_better_than_baseline": verdict.is_no_better(one),
        **{need: figure and figure.value for need, figure in timed.items()},
        "speed_run_id": one.speed.run.id if one.speed else None,
        "meets_needs": one.qualifies,
        "missed": [
            {"need": miss.need, "value": miss.figure.value, "limit": miss.limit, "by": miss.gap}
            for miss in one.missed
        ],
        "outcome": str(sentences.outcome(one, verdict)),
        "settings": model.settings,
        "error": one.problem and str(one.problem),
    }


def _paired_test(first: Scorecard, second: Scorecard, paired_test: PairedTest) -> dict[str, Any]:
    decision = {"p_value": paired_test.p_value, "too_close_to_call": paired_test.too_close}
    ids = {"first": first.variant.id, "second": second.variant.id}
    wordings = {"first_wording": first.wording.name, "second_wording": second.wording.name}
    return {**ids, **(wordings if first.has_rivals else {}), **asdict(paired_test), **decision}


def document(verdict: Verdict) -> dict[str, Any]:
    """What `abreast eval --json` prints."""
    evidence, evaluation = verdict.evidence, verdict.evidence.evaluation
    assessments = {one.card.id: one for one in verdict.assessments}
    judge, named = evaluation.judge, verdict.winner or verdict.nearest
    order = [one.id for one in (*evaluation.variants, *(evaluation.alternatives or ()))]
    cards = sorted(evidence.cards + evidence.unasked, key=lambda card: order.index(card.variant.id))
    changed, capacity = verdict.changed_answers(), Capacity.of(verdict.winner)
    return {
        "run_id": evaluation.id,
        "status": evaluation.status,
        "seed": evaluation.seed,
        "machine": evaluation.machine,
        "versions": evaluation.versions,
        "needs": asdict(verdict.needs),
        "results": [
            _result(number, card, repeat, one)
            for number in range(len(evaluation.cases))
            for card in evidence.cards
            if (mark := card.marks[number])
            for repeat, one in enumerate(mark.every, 1)
        ],
        "summary": [
            _summary(assessments[card.id], verdict) for card in cards if card.id in assessments
        ],
        "baseline": evidence.baseline and asdict(evidence.baseline),
        "comparisons": [_paired_test(a, b, test) for a, b, test in evidence.paired_tests],
        "model_judged": [
            _paired_test(t.first, t.second, t.paired_test)
            | {"judge": judge.id, "order": t.rulings["order"]}
            | {"unreadable": t.rulings["unreadable"]}
            for t in evidence.tallies
            if judge
        ],
        "verdict": {
            "model": model_of(verdict.winner.variant.id) if verdict.winner else None,
            "nearest": model_of(verdict.nearest.variant.id) if verdict.nearest else None,
            "variant": named.variant.id if named else None,
            "wording": named.card.wording.name or None if named else None,
            "backend": named.card.backend if named else None,
            "engine": named.variant.engine or None if named else None,
            "fixed": changed and changed[0],
            "broken": changed and changed[1],
            "answers_per_hour": capacity and capacity.per_hour,
            "provisional": verdict.provisional,
            "more_questions": verdict.more_questions,
            "sentence": str(sentences.headline(verdict)),
            "doubts": list(map(str, sentences.doubts(verdict))),
            "cautions": list(map(str, cautions(verdict))),
        },
    }


def _grid(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """The first headings are those of a question file, so that it can be read in again."""
    cases = evidence.evaluation.cases
    has_turns = any(case.earlier_turns for case in cases)
    for number, case in enumerate(cases):
        row = {name: value or "" for name, value in cells_of(case).items()}
        last = {"earlier_turns": row.pop("earlier_turns")}  # So that no column moves.
        last = last if has_turns else {}
        for card in evidence.cards:
            mark, model = card.marks[number], card.label
            row[tr("{model}: result", model=model)] = tables.mark_text(mark)
            row[tr("{model}: reply", model=model)] = mark.reply if mark else ""
            last[tr("{model}: reason", model=model)] = tables.reason_text(mark)
        yield row | last


def _repeats(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """A row for each answer, as the grid has room only for a question's first."""
    for number, case in enumerate(evidence.evaluation.cases):
        for card in evidence.cards:
            mark = card.marks[number]
            for repeat, one in enumerate(mark.every if mark and mark.repeats else (), 1):
                yield {
                    tr("Question"): case.prompt,
                    tr("Model"): card.label,
                    tr("Repeat number"): str(repeat),
                    tr("Result"): tables.mark_text(one),
                    tr("Answer"): one.reply,
                    tr("Reason"): tables.reason_text(one),
                }


def grid_csv(evidence: Evidence) -> bytes:
    return as_csv(list(_grid(evidence)))


def grid_xlsx(verdict: Verdict) -> bytes:
    from openpyxl import Workbook  # Late: little else needs it.
    from openpyxl.styles import Alignment, Font

    book, wrapped, bold = Workbook(), Alignment(vertical="top", wrap_text=True), Font(bold=True)
    book.remove(book.worksheets[0])
    sheets = {tr("Answers"): list(_grid(verdict.evidence)), tr("Verdict"): _verdict_rows(verdict)}
    if repeats := list(_repeats(verdict.evidence)):
        sheets[tr("Repeats")] = repeats
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "B2"
        for line, row in enumerate([rows[0], *map(dict.values, rows)], 1):
            for column, text in enumerate(row, 1):
                put_text(cell := sheet.cell(line, column), text)
                if len(row) > 1:  # A sentence under the table runs on to the right.
                    cell.alignment = wrapped
        for heading in sheet[1]:
            heading.font, sheet.column_dimensions[heading.column_letter].width = bold, 32
    book.save(file := io.BytesIO())
    return file.getvalue()


def _verdict_rows(verdict: Verdict) -> list[dict[str, Any]]:
    pairs = zip(tables.figures(verdict), verdict.assessments, strict=True)
    rows = [row | {tr("Verdict"): str(sentences.outcome(one, verdict))} for row, one in pairs]
    said = [sentences.headline(verdict), *sentences.doubts(verdict)]
    said += sentences.about_the_winner(verdict)
    said += [sentences.needs_text(verdict.needs), *cautions(verdict), *tables.sources(verdict)]
    return [*rows, {}, *({"": str(line)} for line in [*unfinished(verdict.evidence), *said])]


def put_text(cell: Any, text: str) -> None:
    cell.value = cell_text(text)
    cell.data_type = "s"  # Or a text that begins with = would be a formula.
    cell.quotePrefix = True


def cell_text(text: str) -> str:
    escaped = _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return escaped if len(escaped) <= CELL_LENGTH else escaped[: CELL_LENGTH - 1] + "…"
