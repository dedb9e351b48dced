"""The smallest model whose measured figures meet every need, and how sure that is."""

from dataclasses import dataclass, replace
from functools import cached_property

from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.needs import Needs
from compare.verdict.search import NOT_NEEDED, Search, first_to_qualify
from scoring.statistics import fixed_and_broken


@dataclass
class Verdict:
    evidence: Evidence
    needs: Needs
    assessments: list[Assessment]  # Smallest first.
    search: Search | None = None

    @classmethod
    def of(cls, evidence: Evidence, needs: Needs, store: EvidenceStore) -> "Verdict":
        """Holds the evidence, and the speed tests that the store has for it, against the needs."""
        evaluation, limits = evidence.evaluation, needs.limits
        cards_scored = sum(card.rate is not None for card in evidence.cards)
        if not cards_scored and not any(case.check for case in evaluation.cases):
            del limits["pass_rate"]
        assessments = []
        for card in evidence.cards + evidence.unasked:
            speed = store.speed(evaluation, card.variant, needs, evidence.linked_only)
            assessments.append(Assessment(card, speed, limits, cards_scored, users=needs.users))
        assessments.sort(key=lambda assessment: assessment.size)
        if not evaluation.searches:
            return cls(evidence, needs, assessments)
        search = Search(assessments, needs)
        shown = []
        for assessment in assessments:
            skipped = search.skipped.get(assessment.variant.id)
            if skipped is not NOT_NEEDED or assessment.card.answered:
                shown.append(replace(assessment, skipped=skipped))
        return cls(evidence, needs, shown, search)

    @property
    def scored(self) -> bool:
        """Whether the pass rate plays a part. It does not where all questions are open."""
        return "pass_rate" in self.assessments[0].limits

    @cached_property
    def winner(self) -> Assessment | None:
        return first_to_qualify(self.assessments)

    @cached_property
    def nearest(self) -> Assessment | None:
        """Where there is no winner, the one that misses by least and beats the baseline."""
        if self.winner:
            return None
        candidates = [
            assessment
            for assessment in self.assessments
            if assessment.measured and assessment.missed
            if not self.is_no_better_than_baseline(assessment)
        ]
        return min(candidates, key=_total_shortfall, default=None)

    def is_no_better_than_baseline(self, assessment: Assessment) -> bool:
        """Returns whether it is fully measured, and passes no more than using no model would."""
        baseline, rate = self.evidence.baseline, assessment.card.rate
        return bool(baseline and assessment.measured and baseline.is_not_beaten_by(rate))

    @cached_property
    def in_doubt(self) -> list[Assessment]:
        """Those of which more evidence might change the verdict: the winner, and smaller ones."""
        doubted: list[Assessment] = []
        for assessment in self.assessments:
            if assessment is self.winner:
                if not (assessment.is_sure and self.scored):
                    doubted.append(assessment)
                break
            if not assessment.ruled_out:
                doubted.append(assessment)
        return doubted

    @property
    def provisional(self) -> bool:
        return bool(self.in_doubt and (self.winner or self.nearest))

    @cached_property
    def more_questions(self) -> int | None:
        """About how many more would settle every doubt about a pass rate that can be settled."""
        counts = []
        for assessment in self.in_doubt:
            rate = assessment.card.rate
            for check in assessment.missed or assessment.checks.values():
                if check.need == "pass_rate" and rate and assessment.measured:
                    counts.append(rate.questions_to_settle(check.limit, assessment.cards_scored))
        return max((count for count in counts if count), default=None)

    def changed_answers(self) -> tuple[list[int], list[int]] | None:
        """Returns the questions, from 1, that a winning alternative fixed, and those it broke."""
        winner = self.winner
        if not (winner and winner.variant.is_alternative):
            return None
        chosen = next(
            card
            for card in self.evidence.cards
            if card.variant.model == winner.variant.model and not card.variant.is_alternative
            if card.wording == winner.card.wording
        )
        if not chosen.is_complete:
            return None
        return fixed_and_broken(chosen.outcomes, winner.card.outcomes)

    @property
    def with_rate_and_speed(self) -> list[Assessment]:
        """Those that have both a speed and a pass rate on all the questions."""
        return [
            assessment
            for assessment in self.assessments
            if assessment.card.is_complete
            if {"tokens_per_s", "pass_rate"} <= assessment.figures.keys()
        ]

    @property
    def best_trade_offs(self) -> list[Assessment]:
        """Those that no other beats in one figure without losing in the other. Slowest first."""
        candidates = sorted(self.with_rate_and_speed, key=_speed_and_rate)
        return [
            candidate
            for candidate in candidates
            if not any(_beats(other, candidate) for other in candidates)
        ]


def _total_shortfall(assessment: Assessment) -> float:
    return sum(miss.shortfall for miss in assessment.missed)


def _speed_and_rate(assessment: Assessment) -> tuple[float, float]:
    return assessment.figures["tokens_per_s"].value, assessment.figures["pass_rate"].value


def _beats(first: Assessment, second: Assessment) -> bool:
    (speed, rate), (other_speed, other_rate) = _speed_and_rate(first), _speed_and_rate(second)
    is_no_worse = speed >= other_speed and rate >= other_rate
    return is_no_worse and (speed > other_speed or rate > other_rate)
