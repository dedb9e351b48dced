"""The smallest model whose measured figures meet every need, and how sure that is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from common.i18n import Message
from common.units import GB, MB
from compare import metrics
from compare.evaluation.evidence import Evidence, EvidenceStore, Speed
from compare.evaluation.marks import Scorecard
from compare.evaluation.needs import AT_LEAST, Need, Needs
from compare.speed.cells import Spread, successes
from history.evaluations import EvaluatedVariant


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float
    slowed: bool = False  # By other programs, so it may truly be better.


@dataclass(frozen=True)
class NeedCheck:
    """One figure against one need."""

    need: Need
    figure: Figure
    limit: float

    def _meets(self, value: float) -> bool:
        within = value >= self.limit if self.need in AT_LEAST else value <= self.limit
        return within or math.isclose(value, self.limit)

    @property
    def met(self) -> bool:
        return self._meets(self.figure.value)

    @property
    def sure(self) -> bool:
        return not self.spanned and (self.met or not self.figure.slowed)

    @property
    def spanned(self) -> bool:
        return self._meets(self.figure.low) != self._meets(self.figure.high)

    @property
    def gap(self) -> float:
        return abs(self.figure.value - self.limit)

    @property
    def shortfall(self) -> float:
        """From 0 to 1, so that different needs can be added up."""
        return 0 if self.met else self.gap / max(self.figure.value, self.limit)


def _figure(value: float | None, rounds: Spread, slowed: bool = False) -> Figure | None:
    if value is None:
        return None
    return Figure(value, min([value, *rounds.values]), max([value, *rounds.values]), slowed)


def _speed_figures(speed: Speed) -> dict[Need, Figure | None]:
    """Each one's interval runs from the best round to the worst."""
    cell, pace = speed.cell, metrics.decode_tokens_per_s
    waits = (Spread.of(map(metrics.ttft_s, successes(one.records))).p95 for one in cell.rounds)
    return {
        "wait_s": _figure(cell.spread(metrics.ttft_s).p95, Spread.of(waits), cell.contended),
        "tokens_per_s": _figure(cell.spread(pace).p50, cell.by_round(pace), cell.contended),
        "memory_gb": _figure(cell.peak_rss_mb and cell.peak_rss_mb * MB / GB, Spread(())),
    }


@dataclass
class Assessment:
    """How one model does against the needs."""

    card: Scorecard
    speed: Speed | None
    limits: Mapping[Need, float]

    @property
    def variant(self) -> EvaluatedVariant:
        return self.card.variant

    @cached_property
    def figures(self) -> dict[Need, Figure]:
        rate = self.card.rate
        found: dict[Need, Figure | None] = {
            "pass_rate": Figure(rate.share, *rate.interval) if rate else None
        }
        if self.speed:
            found |= _speed_figures(self.speed)
        return {need: figure for need, figure in found.items() if figure}

    @cached_property
    def checks(self) -> dict[Need, NeedCheck]:
        known = (need for need in self.limits if need in self.figures)
        return {need: NeedCheck(need, self.figures[need], self.limits[need]) for need in known}

    @property
    def missed(self) -> list[NeedCheck]:
        return [check for check in self.checks.values() if not check.met]

    @property
    def unknown(self) -> list[Need]:
        """The needs with no figure. A server's memory is not this machine's to spare."""
        exempt = () if self.variant.local else ("memory_gb",)
        return [need for need in self.limits if need not in (*self.checks, *exempt)]

    @property
    def problem(self) -> Message | None:
        failed = (r.error for r in self.speed.cell.records if r.error) if self.speed else ()
        return self.variant.problem or next(iter(failed), None)

    @property
    def measured(self) -> bool:
        return not (self.problem or self.unknown or None in self.card.marks)

    @property
    def qualifies(self) -> bool:
        return self.measured and not self.missed

    @property
    def ruled_out(self) -> bool:
        """Surely. Half of a set of questions may be its hard half, and rules nothing out."""
        whole = all(self.card.marks) and not (self.card.unsettled and self.problem)
        return any(miss.sure and (whole or miss.need != "pass_rate") for miss in self.missed)

    @property
    def size(self) -> tuple[float, ...]:
        """Parameters, then memory. A server's size is unknown, so it comes last."""
        memory, rate = self.figures.get("memory_gb"), self.card.rate
        parameters = self.variant.parameters or (0 if self.variant.local else math.inf)
        return parameters, memory.value if memory else math.inf, -rate.share if rate else 0


@dataclass
class Verdict:
    evidence: Evidence
    needs: Needs
    assessments: list[Assessment]  # Smallest first.

    @classmethod
    def of(cls, evidence: Evidence, needs: Needs, store: EvidenceStore) -> "Verdict":
        limits, evaluation, own_only = needs.limits, evidence.evaluation, evidence.own_only
        checked = any(case.check for case in evaluation.cases)
        if not (checked or any(card.rate for card in evidence.cards)):
            del limits["pass_rate"]
        speeds = [store.speed(evaluation, card.variant, needs, own_only) for card in evidence.cards]
        assessments = map(Assessment, evidence.cards, speeds, repeat(limits))
        return cls(evidence, needs, sorted(assessments, key=lambda assessment: assessment.size))

    @property
    def scored(self) -> bool:
        return "pass_rate" in self.assessments[0].limits

    @cached_property
    def winner(self) -> Assessment | None:
        return next((one for one in self.assessments if one.qualifies and one.limits), None)

    @cached_property
    def nearest(self) -> Assessment | None:
        """Where none qualifies."""
        missing = [] if self.winner else [s for s in self.assessments if s.measured and s.missed]
        return min(missing, key=lambda s: sum(m.shortfall for m in s.missed), default=None)

    @cached_property
    def in_doubt(self) -> list[Assessment]:
        """The models of which a closer look might change the answer."""
        doubted: list[Assessment] = []
        for one in self.assessments:
            if one is self.winner:
                sure = all(check.sure for check in one.checks.values())
                return doubted if sure and self.scored else [*doubted, one]
            if not one.ruled_out:
                doubted.append(one)
        return doubted

    @property
    def provisional(self) -> bool:
        return bool(self.in_doubt and (self.winner or self.nearest))

    @cached_property
    def more_questions(self) -> int | None:
        """About how many would settle every doubt about a pass rate that can be settled."""
        counts = [
            one.card.rate.more_to_settle(check.limit)
            for one in self.in_doubt
            for check in one.missed or one.checks.values()
            if check.need == "pass_rate" and one.card.rate and one.measured
        ]
        return max(filter(None, counts), default=None)

    @property
    def placed(self) -> list[Assessment]:
        """Those with both a whole score and a speed."""
        both = {"tokens_per_s", "pass_rate"}
        whole = (one for one in self.assessments if None not in one.card.marks)
        return [one for one in whole if both <= one.figures.keys()]

    @property
    def best_trade_offs(self) -> list[Assessment]:
        """Those that no other beats in both quality and speed. Slowest first."""
        points = [
            (one.figures["tokens_per_s"].value, one.figures["pass_rate"].value, one)
            for one in self.placed
        ]
        return [
            one
            for pace, rate, one in sorted(points, key=lambda point: point[:2])
            if not any(p >= pace and r >= rate and (p, r) != (pace, rate) for p, r, _ in points)
        ]
