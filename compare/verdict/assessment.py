"""How one variant does against the needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean

from common.i18n import Message
from common.units import GB, MB
from compare import metrics
from compare.speed.cells import Spread, successes
from compare.variants import NUMBER_SIGN
from compare.verdict.evidence import Speed
from compare.verdict.needs import AT_LEAST, Need
from compare.verdict.scorecards import Scorecard
from history.evaluations import EvaluatedVariant
from history.records import Record
from scoring.case import Case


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


def whole_answer_s(record: Record, tokens: float) -> float | None:
    """As it would have been for an answer of that length."""
    wait, pace = metrics.ttft_s(record), metrics.decode_tokens_per_s(record)
    return wait + max(0, tokens - 1) / pace if wait is not None and pace else None


def _speed_figures(speed: Speed, answer_tokens: float) -> dict[Need, Figure | None]:
    """Each one's interval runs from the best round to the worst."""
    cell, pace = speed.cell, metrics.decode_tokens_per_s
    waits = (Spread.of(map(metrics.ttft_s, successes(one.records))).p95 for one in cell.rounds)
    whole = partial(whole_answer_s, tokens=answer_tokens)
    wholes = (Spread.of(map(whole, successes(one.records))).p95 for one in cell.rounds)
    return {
        "answer_s": _figure(cell.spread(whole).p95, Spread.of(wholes), cell.contended),
        "wait_s": _figure(cell.spread(metrics.ttft_s).p95, Spread.of(waits), cell.contended),
        "tokens_per_s": _figure(cell.spread(pace).p50, cell.by_round(pace), cell.contended),
        "memory_gb": _figure(cell.peak_rss_mb and cell.peak_rss_mb * MB / GB, Spread(())),
    }


def cannot_pass(cases: Sequence[Case], outcomes: Sequence[float | None], limit: float) -> bool:
    counted = [
        passed
        for case, passed in zip(cases, outcomes, strict=True)
        if case.check or passed is not None
    ]
    best = (1 if passed is None else passed for passed in counted)
    return bool(counted) and fmean(best) < limit - 1e-9


@dataclass
class Assessment:
    """How one model does against the needs."""

    card: Scorecard
    speed: Speed | None
    limits: Mapping[Need, float]
    among: int = 1  # How many variants were scored.
    skipped: Message | None = None  # Why a search went no further with it.

    @property
    def variant(self) -> EvaluatedVariant:
        return self.card.variant

    @property
    def label(self) -> str:
        return self.card.label

    @cached_property
    def answer_tokens(self) -> float:
        """The mean length of its own answers. Until there are any, the least that it could be."""
        known = [mark.record.output_tokens for mark in self.card.answered if not mark.record.error]
        return fmean(list(filter(None, known)) or [1])

    @property
    def too_slow(self) -> list[NeedCheck]:
        """What it misses of speed, wait and memory."""
        return [miss for miss in self.missed if miss.need != "pass_rate"]

    @property
    def cannot_pass(self) -> bool:
        """Even if it got every remaining question right."""
        pairs = zip(self.card.marks, self.card.outcomes, strict=True)
        settled = [
            passed if mark and all(one.answer.settled for one in mark.every) else None
            for mark, passed in pairs
        ]
        return cannot_pass(self.card.cases, settled, self.limits.get("pass_rate", 0))

    @cached_property
    def figures(self) -> dict[Need, Figure]:
        rate = self.card.rate
        among = self.among if rate and rate.share > self.limits.get("pass_rate", 1) else 1
        found: dict[Need, Figure | None] = {
            "pass_rate": Figure(rate.share, rate.least(among), rate.interval[1]) if rate else None
        }
        if self.speed:
            found |= _speed_figures(self.speed, self.answer_tokens)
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
        whole |= self.cannot_pass
        if self.variant.changes and self.skipped and (self.problem or not self.speed):
            return True  # An alternative that cannot run, or that nothing calls for.
        return any(miss.sure and (whole or miss.need != "pass_rate") for miss in self.missed)

    @property
    def size(self) -> tuple[float, ...]:
        """Parameters, then memory. A server's size is unknown, so it comes last.

        A model's alternatives follow it, the most faithful first.
        """
        memory, rate = self.figures.get("memory_gb"), self.card.rate
        parameters = self.variant.parameters or (0 if self.variant.local else math.inf)
        place = int(self.variant.id.rpartition(NUMBER_SIGN)[2]) if self.variant.changes else 0
        return parameters, place, memory.value if memory else math.inf, -rate.share if rate else 0
