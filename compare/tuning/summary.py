"""What `abreast tune --json` prints. docs/command.md promises these fields."""

from typing import Any

from pydantic import BaseModel

from compare import metrics
from compare.speed.cells import throughput
from compare.tuning.findings import sentence
from compare.tuning.outcome import Outcome, VariantResult
from compare.tuning.plan import TuningPlan
from history.speed_tests import Status


class VariantSummary(BaseModel):
    variant: str
    label: str
    backend: str
    engine: dict[str, Any]
    ttft_p50_s: float | None
    decode_tokens_per_s: float | None
    total_p50_s: float | None
    output_tokens_per_s: float | None
    peak_rss_mb: float | None
    same_top_token: float | None
    measured_again: bool
    skipped: str | None


class TuningSummary(BaseModel):
    run_id: str
    status: Status
    plan: TuningPlan
    current: VariantSummary | None
    best: VariantSummary | None  # The current one if none is better. None in an unfinished run.
    gain: float | None
    sentence: str
    variants: list[VariantSummary]


def summary(outcome: Outcome) -> TuningSummary:
    current, better = outcome.current, outcome.better
    best = (better or current) if outcome.run.status == "finished" else None
    return TuningSummary(
        run_id=outcome.run.id,
        status=outcome.run.status,
        plan=outcome.plan,
        current=_variant_summary(current) if current else None,
        best=_variant_summary(best) if best else None,
        gain=outcome.gain_of(better, outcome.plan.goal) if better else None,
        sentence=str(sentence(outcome)),
        variants=[_variant_summary(result) for result in outcome.results],
    )


def _variant_summary(result: VariantResult) -> VariantSummary:
    variant, cell = result.variant, result.cell
    return VariantSummary(
        variant=cell.variant,
        label=variant.label,
        backend=variant.backend,
        engine=variant.engine,
        ttft_p50_s=cell.spread(metrics.ttft_s).p50,
        decode_tokens_per_s=cell.spread(metrics.decode_tokens_per_s).p50,
        total_p50_s=cell.spread(metrics.total_s).p50,
        output_tokens_per_s=throughput(cell.rounds),
        peak_rss_mb=cell.peak_rss_mb,
        same_top_token=result.same_top_token,
        measured_again=result.measured_again,
        skipped=str(variant.skipped) if variant.skipped else None,
    )
