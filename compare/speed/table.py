"""Every cell of a speed test as text, for a page, a report or a terminal."""

from common.i18n import tr
from common.wording import figure_text
from compare import metrics
from compare.speed.cells import Cell, Limits, throughput
from compare.speed.series import Series, are_sheets


def table(all_series: list[Series], limits: Limits) -> list[dict[str, str]]:
    """Returns a row for each cell, with the columns' headings as its keys."""
    of_sheets = are_sheets(all_series)
    return [
        _row(series.name, cell, None if of_sheets else limits)
        for series in all_series
        for cell in series.cells.values()
    ]


def _row(name: str, cell: Cell, limits: Limits | None) -> dict[str, str]:
    """A sheet has no limits, as nobody waits for a single row."""
    waits = cell.spread(metrics.ttft_s)
    footnote_mark = "*" if waits.values and waits.is_thin else ""
    notes = []
    if cell.contended:
        notes.append(tr("other load"))
    if not cell.has_exact_lengths:
        notes.append(tr("inexact lengths"))
    if limits:
        outcome = {tr("Within limits"): str(cell.count_within(limits))}
    else:
        outcome = {tr("Rows a minute"): figure_text(cell.rows_a_minute, 1)}
    return {
        tr("Model"): name,
        tr("In"): str(cell.workload.input_tokens),
        tr("Out"): str(cell.workload.output_tokens),
        tr("Users"): str(cell.workload.users),
        tr("Sent"): str(len(cell.records)),
        tr("Failed"): str(cell.errors),
        tr("First token p50 (s)"): figure_text(waits.p50, 3),
        tr("First token p95 (s)"): figure_text(waits.p95, 3) + footnote_mark,
        tr("Tokens/s each"): figure_text(cell.spread(metrics.decode_tokens_per_s).p50, 1),
        tr("Tokens/s in all"): figure_text(throughput(cell.rounds), 1),
        **outcome,
        tr("Note"): ", ".join(notes),
    }


def footnote() -> str:
    return tr(
        "Half of the requests took less than p50, and 19 in 20 less than p95. "
        "A p95 with * is unsure, as it is of fewer than 20 requests."
    )


def limits_text(limits: Limits) -> str:
    if limits.answer_s:
        return tr(
            "Your limits are a first word within {wait:g} s, and a whole answer within {time:g} s.",
            wait=limits.ttft_s,
            time=limits.answer_s,
        )
    return tr(
        "Your limits are a first word within {wait:g} s, and {pace:g} tokens/s.",
        wait=limits.ttft_s,
        pace=limits.tokens_per_s,
    )
