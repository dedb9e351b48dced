"""Every cell of a speed test as text, for a page, a report or a terminal."""

from common.i18n import tr
from compare import metrics
from compare.speed.cells import Cell, Limits
from compare.speed.series import Series


def _number(value: float | None, digits: int) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def _row(name: str, cell: Cell, limits: Limits) -> dict[str, str]:
    row = cell.row(limits)
    thin = "*" if row["ttft_p95_s"] is not None and cell.spread(metrics.ttft_s).thin else ""
    notes = [tr("other load")] * cell.contended + [tr("inexact lengths")] * (not cell.exact)
    return {
        tr("Model"): name,
        tr("In"): str(row["input_tokens"]),
        tr("Out"): str(row["output_tokens"]),
        tr("Users"): str(row["users"]),
        tr("Sent"): str(row["requests"]),
        tr("Failed"): str(row["errors"]),
        tr("First token p50 (s)"): _number(row["ttft_p50_s"], 3),
        tr("First token p95 (s)"): _number(row["ttft_p95_s"], 3) + thin,
        tr("Tokens/s each"): _number(row["decode_tokens_per_s"], 1),
        tr("Tokens/s in all"): _number(row["output_tokens_per_s"], 1),
        tr("Within limits"): str(cell.within(limits)),
        tr("Note"): ", ".join(notes),
    }


def table(series: list[Series], limits: Limits) -> list[dict[str, str]]:
    return [_row(one.name, cell, limits) for one in series for cell in one.cells.values()]


def footnote() -> str:
    return tr("* A thin p95, of fewer than 20 requests.")


def limits_text(limits: Limits) -> str:
    if limits.answer_s:
        return tr(
            "Your limits are a first token within {wait:g} s, and a whole answer "
            "within {time:g} s.",
            wait=limits.ttft_s,
            time=limits.answer_s,
        )
    return tr(
        "Your limits are a first token within {wait:g} s, and {pace:g} tokens/s.",
        wait=limits.ttft_s,
        pace=limits.tokens_per_s,
    )
