"""How one variant does against the needs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean

from common.i18n import Message, msg
from common.units import GB, MB
from compare import metrics
from compare.speed.cells import Cell, Spread, successes
from compare.verdict.answering import Answering, answering_of
from compare.verdict.evidence import Speed
from compare.verdict.needs import AT_LEAST, Need
from compare.verdict.scorecards import Scorecard
from compare.verdict.taught import Timing, timing_of
from history.evaluations import EvaluatedVariant
from history.records import Record
from scoring.case import Case

PUT_OFF = msg("Not taught, as the time ran out.")


@dataclass(frozen=True)
class Figure:
    """A measured value, with the interval in which the true one may lie."""

    value: float
    low: float
    high: float
    slowed: bool = False  # Other programs were busy meanwhile, so it may truly be better.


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
    def spans_limit(self) -> bool:
        """Whether the figure's interval lies on both sides of the limit."""
        return self._meets(self.figure.low) != self._meets(self.figure.high)

    @property
    def sure(self) -> bool:
        """Whether neither chance nor a busy machine can account for its being met or missed."""
        return not self.spans_limit and (self.met or not self.figure.slowed)

    @property
    def gap(self) -> float:
        return abs(self.figure.value - self.limit)

    @property
    def shortfall(self) -> float:
        """By how much it is missed, from 0 to 1, so that different needs can be added up."""
        return 0 if self.met else self.gap / max(self.figure.value, self.limit)


def whole_answer_s(record: Record, tokens: float) -> float | None:
    """Returns how long the request would have taken for an answer of that many tokens."""
    wait_s, pace = metrics.ttft_s(record), metrics.decode_tokens_per_s(record)
    if wait_s is None or not pace:
        return None
    return wait_s + max(0, tokens - 1) / pace


def _speed_figures(cell: Cell, answer_tokens: float) -> dict[Need, Figure | None]:
    """Returns a speed test's figures. Each one's interval runs from the best round to the worst."""

    def figure(value: float | None, by_round: Spread) -> Figure | None:
        if value is None:
            return None
        values = [value, *by_round.values]
        return Figure(value, min(values), max(values), cell.contended)

    def p95_of(metric: Callable[[Record], float | None]) -> Figure | None:
        by_round = (Spread.of(map(metric, successes(round_.records))).p95 for round_ in cell.rounds)
        return figure(cell.spread(metric).p95, Spread.of(by_round))

    pace = metrics.decode_tokens_per_s
    return {
        "answer_s": p95_of(partial(whole_answer_s, tokens=answer_tokens)),
        "wait_s": p95_of(metrics.ttft_s),
        "tokens_per_s": figure(cell.spread(pace).p50, cell.by_round(pace)),
    }


def _taught_figures(timing: Timing, users: int) -> dict[Need, Figure | None]:
    """Returns a taught model's figures. Its answer comes whole, after those of the others."""
    seconds = users * timing.answer_s
    rows = 60 * timing.rows_a_minute
    return {
        "answer_s": Figure(seconds, seconds, seconds),
        "wait_s": Figure(seconds, seconds, seconds),
        "rows_an_hour": Figure(rows, rows, rows, timing.contended),
    }


def cannot_pass(cases: Sequence[Case], outcomes: Sequence[float | None], pass_rate: float) -> bool:
    """Returns whether the pass rate is missed even if every unanswered question passes."""
    best_outcomes = [
        1 if outcome is None else outcome
        for case, outcome in zip(cases, outcomes, strict=True)
        if case.check or outcome is not None
    ]
    return bool(best_outcomes) and fmean(best_outcomes) < pass_rate - 1e-9


@dataclass(frozen=True)
class Assessment:
    """One scorecard and its variant's speed, held against the needs."""

    card: Scorecard
    speed: Speed | None
    limits: Mapping[Need, float]
    # The best of many may owe its rate to luck, so its interval is wider the more were scored.
    cards_scored: int = 1
    skipped: Message | None = None  # Why the run went no further with it.
    users: int = 1  # Who ask at once.

    def __post_init__(self) -> None:
        if self.variant.is_put_off:
            object.__setattr__(self, "skipped", PUT_OFF)

    @property
    def variant(self) -> EvaluatedVariant:
        return self.card.variant

    @property
    def label(self) -> str:
        return self.card.label

    @property
    def is_timed(self) -> bool:
        return bool(self.speed or self.variant.timing)

    @cached_property
    def answer_tokens(self) -> float:
        """The mean length of its answers. Until there are any, the least that it could be."""
        records = (mark.record for mark in self.card.answered)
        lengths = [record.output_tokens for record in records if not record.error]
        return fmean([length for length in lengths if length] or [1])

    @cached_property
    def figures(self) -> dict[Need, Figure]:
        """The figures that are known, whether or not there is a need for them."""
        figures: dict[Need, Figure | None] = {}
        rate = self.card.rate
        if rate:
            is_above_need = rate.share > self.limits.get("pass_rate", 1)
            low = rate.lower_bound(self.cards_scored if is_above_need else 1)
            figures["pass_rate"] = Figure(rate.share, low, rate.interval[1])
        if self.speed:
            figures |= _speed_figures(self.speed.cell, self.answer_tokens)
        elif timing := timing_of(self.variant):
            figures |= _taught_figures(timing, self.users)
        if answering := self.answering:
            rows, error = answering.rows_an_hour, answering.error
            figures["rows_an_hour"] = Figure(rows, rows / error, rows * error, answering.contended)
        if memory_mb := self._memory_mb():
            memory_gb = memory_mb * MB / GB
            figures["memory_gb"] = Figure(memory_gb, memory_gb, memory_gb)
        return {need: figure for need, figure in figures.items() if figure}

    @cached_property
    def answering(self) -> Answering | None:
        """What its answers tell of its speed. A taught model has a timing in place of this."""
        return None if self.variant.is_taught else answering_of(self.card)

    def _memory_mb(self) -> float | None:
        """Returns a speed test's peak, or the rows'. A sheet is answered in larger batches."""
        tested = self._tested_memory_mb
        answering = self.answering.peak_rss_mb if self.answering else None
        if tested and answering and "rows_an_hour" in self.limits:
            return max(tested, answering)
        return tested or answering

    @property
    def _tested_memory_mb(self) -> float | None:
        timing = timing_of(self.variant)
        return self.speed.cell.peak_rss_mb if self.speed else timing.rss_mb if timing else None

    @cached_property
    def checks(self) -> dict[Need, NeedCheck]:
        """A check for each need whose figure is known."""
        return {
            need: NeedCheck(need, self.figures[need], limit)
            for need, limit in self.limits.items()
            if need in self.figures
        }

    @property
    def missed(self) -> list[NeedCheck]:
        return [check for check in self.checks.values() if not check.met]

    @property
    def missed_in_speed_test(self) -> list[NeedCheck]:
        """The needs of time, speed and memory that it misses."""
        return [miss for miss in self.missed if miss.need != "pass_rate"]

    @property
    def unknown(self) -> list[Need]:
        """The needs with no figure.

        A server takes none of this machine's memory, and a taught model has no writing speed.
        """
        exempt = [] if self.variant.local else ["memory_gb"]
        if self.variant.is_taught:
            exempt.append("tokens_per_s")
        return [need for need in self.limits if need not in (*self.checks, *exempt)]

    @property
    def problem(self) -> Message | None:
        """Why it could not be measured: its own problem, or its speed test's first error."""
        records = self.speed.cell.records if self.speed else []
        errors = (record.error for record in records if record.error)
        return self.variant.problem or next(errors, None)

    @property
    def measured(self) -> bool:
        """Whether every question is answered, and every need has its figure."""
        return self.card.is_complete and not (self.problem or self.unknown)

    @property
    def qualifies(self) -> bool:
        return self.measured and not self.missed

    @property
    def is_sure(self) -> bool:
        """Whether each need that has a figure is surely met, or surely missed."""
        return all(check.sure for check in self.checks.values())

    @cached_property
    def cannot_pass(self) -> bool:
        """Whether it misses the pass rate even if all that is still to ask passes."""
        final_outcomes = [
            outcome if mark and all(single.answer.is_final for single in mark.each_answer) else None
            for mark, outcome in zip(self.card.marks, self.card.outcomes, strict=True)
        ]
        cases = [self.card.cases[row] for row in self.card.asked]
        outcomes = [final_outcomes[row] for row in self.card.asked]
        return cannot_pass(cases, outcomes, self.limits.get("pass_rate", 0))

    @property
    def ruled_out(self) -> bool:
        """Whether no further measuring could make it the winner."""
        if self.variant.is_alternative and self.skipped and (self.problem or not self.speed):
            return True  # It cannot run, or nothing calls for it.
        # The rate on half of the questions rules nothing out, as that may be the hard half.
        broke_off = self.card.still_to_ask and self.problem
        rate_is_known = (self.card.is_complete and not broke_off) or self.cannot_pass
        return any(
            miss.sure and (rate_is_known or miss.need != "pass_rate") for miss in self.missed
        )

    @property
    def size(self) -> tuple[float, ...]:
        """A key that sorts the smallest first: by parameters, then memory, then the higher rate.

        A model's alternatives follow it in their order. A server's size is unknown, so it is last.
        """
        parameters = self.variant.parameters or (0 if self.variant.local else math.inf)
        # The answers' memory differs by chance, and must not outweigh a better wording.
        memory, rate = self._tested_memory_mb or math.inf, self.card.rate
        return parameters, self.variant.order_to_try, memory, -rate.share if rate else 0
