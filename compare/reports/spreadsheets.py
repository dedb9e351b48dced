"""An evaluation's grid of answers as a CSV file, or with its verdict as a workbook."""

import io
from typing import Any

from common.i18n import tr
from compare.reports import sentences, tables
from compare.reports.cautions import cautions, unfinished
from compare.reports.exports import each_answer
from compare.reports.opening import Opening
from compare.reports.teaching import TaughtReport, best_findings
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from files.questions.cases import cells_of
from files.tables.writing import as_csv, put_text

COLUMN_WIDTH = 32  # In characters.


def grid_csv(evidence: Evidence) -> bytes:
    return as_csv(_grid_rows(evidence))


def grid_xlsx(verdict: Verdict) -> bytes:
    """Returns a workbook with the grid, a summary, the full verdict, repeats and suspect rows."""
    from openpyxl import Workbook  # Imported late, as little else needs it.

    evidence = verdict.evidence
    book = Workbook()
    book.remove(book.worksheets[0])
    _write_rows(book.create_sheet(tr("Answers")), _grid_rows(evidence))
    _write_summary(book.create_sheet(tr("Summary")), verdict)
    _write_rows(book.create_sheet(tr("Verdict")), _verdict_rows(verdict))
    repeats = _repeat_rows(evidence)
    if repeats:
        _write_rows(book.create_sheet(tr("Repeats")), repeats)
    taught = TaughtReport.all_in(verdict)
    if taught and (suspects := taught[0].suspect_rows(most=None)):
        _write_rows(book.create_sheet(tr("Answers that look wrong")), suspects)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _write_rows(worksheet: Any, rows: list[dict[str, Any]]) -> None:
    """Fills a sheet of openpyxl's with the rows, under a header of the first one's keys."""
    from openpyxl.styles import Alignment, Font

    wrapped, bold = Alignment(vertical="top", wrap_text=True), Font(bold=True)
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    for row_number, texts in enumerate(lines, 1):
        for column_number, text in enumerate(texts, 1):
            cell = worksheet.cell(row_number, column_number)
            put_text(cell, text)
            if len(texts) > 1:  # A sentence under the table runs on to the right instead.
                cell.alignment = wrapped
    worksheet.freeze_panes = "B2"
    for heading in worksheet[1]:
        heading.font = bold
        worksheet.column_dimensions[heading.column_letter].width = COLUMN_WIDTH


def _write_summary(worksheet: Any, verdict: Verdict) -> None:
    """Fills a sheet of openpyxl's with the verdict's opening."""
    from openpyxl.styles import Font

    opening = Opening.of(verdict)
    above = [opening.headline, *opening.explanation, *unfinished(verdict.evidence), ""]
    below = [*opening.notes, "", *opening.gains, *opening.cautions]
    table = [list(opening.table[0]), *(list(row.values()) for row in opening.table)]
    lines = [*([str(text)] for text in above), *table, *([str(text)] for text in below)]
    for row_number, texts in enumerate(lines, 1):
        for column_number, text in enumerate(texts, 1):
            put_text(worksheet.cell(row_number, column_number), text)
    for cell in (worksheet["A1"], *worksheet[len(above) + 1]):
        cell.font = Font(bold=True)
        worksheet.column_dimensions[cell.column_letter].width = COLUMN_WIDTH


def _grid_rows(evidence: Evidence) -> list[dict[str, Any]]:
    """Returns a row for each question. It begins as a question file's does, to be read in again."""
    cases = evidence.evaluation.cases
    has_earlier_turns = any(case.earlier_turns for case in cases)
    rows = []
    for index, case in enumerate(cases):
        row = {name: value or "" for name, value in cells_of(case).items()}
        if not has_earlier_turns:
            del row["earlier_turns"]
        for card in evidence.cards:
            mark = card.marks[index]
            row[tr("{model}: result", model=card.label)] = tables.mark_text(mark)
            row[tr("{model}: reply", model=card.label)] = mark.reply if mark else ""
            row[tr("{model}: reason", model=card.label)] = tables.reason_text(mark)
            if card.variant.is_taught:
                doubt = mark.record.check_this if mark else None
                row[tr("{model}: check this", model=card.label)] = str(doubt or "")
        rows.append(row)
    return rows


def _repeat_rows(evidence: Evidence) -> list[dict[str, Any]]:
    """Returns a row for each answer if questions were repeated, as the grid has only the first."""
    if evidence.evaluation.task.repeats == 1:
        return []
    return [
        {
            tr("Question"): card.cases[index].prompt,
            tr("Model"): card.label,
            tr("Repeat number"): str(repeat),
            tr("Result"): tables.mark_text(mark),
            tr("Answer"): mark.reply,
            tr("Reason"): tables.reason_text(mark),
        }
        for index, card, repeat, mark in each_answer(evidence)
    ]


def _verdict_rows(verdict: Verdict) -> list[dict[str, Any]]:
    """Returns the table of figures, an empty row, and then a row for each sentence."""
    table = [
        row | {tr("Verdict"): str(sentences.outcome(assessment, verdict))}
        for row, assessment in zip(tables.figures(verdict), verdict.assessments, strict=True)
    ]
    lines = [
        *unfinished(verdict.evidence),
        sentences.headline(verdict),
        *sentences.doubts(verdict),
        *sentences.about_the_winner(verdict),
        sentences.needs_text(verdict.needs),
        *cautions(verdict),
        *best_findings(verdict),
        *tables.sources(verdict),
    ]
    return [*table, {}, *({"": str(line)} for line in lines)]
