"""The smallest model whose measured figures meet every need, and how sure that is."""

from dataclasses import dataclass, replace
from functools import cached_property

from assistants.kinds import SHEET_KINDS, TaskKind, kind_of
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.needs import Needs
from compare.verdict.search import NOT_NEEDED, Search, first_to_qualify
from scoring.fields import fields_of
from scoring.statistics import PairedTest, fixed_and_broken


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
        search = Search(assessments, needs, scores_all=bool(evaluation.minutes))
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
    def kind(self) -> TaskKind:
        evaluation = self.evidence.evaluation
        return kind_of(evaluation.cases, evaluation.task)

    @property
    def is_sheet_work(self) -> bool:
        return self.kind in SHEET_KINDS

    @cached_property
    def has_fields(self) -> bool:
        """Whether it is scored by fields. A user may name that kind for rows that have none."""
        return self.kind == "fields" and any(map(fields_of, self.evidence.evaluation.cases))

    @cached_property
    def winner(self) -> Assessment | None:
        return first_to_qualify(self.assessments)

    @cached_property
    def nearest(self) -> Assessment | None:
        """Where there is no winner, the one that misses by least and beats the baseline.

        Whole rows often cannot tell models apart where their fields can, so those then decide.
        """
        if self.winner:
            return None
        missing = [one for one in self.assessments if one.measured and one.missed]
        candidates = [one for one in missing if not self.is_no_better_than_baseline(one)]
        nearest = min(candidates, key=_total_shortfall, default=None)
        if not (nearest and self.has_fields):
            return nearest
        # A rival need not beat the baseline, which is a score of whole rows too.
        rivals = [one for one in missing if _may_be_as_near(one, nearest)]
        return max([nearest, *rivals], key=lambda one: one.card.mean_field_score)

    @property
    def named(self) -> Assessment | None:
        """The one that the verdict names, if it names any."""
        return self.winner or self.nearest

    def merit(self, assessment: Assessment) -> tuple[bool, float]:
        """Returns a key that is higher for a complete score, and then for a better one."""
        card = assessment.card
        if self.has_fields:
            return card.is_complete, card.mean_field_score
        return card.is_complete, card.rate.share if card.rate else 0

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

    def needs_more_measuring(self, assessment: Assessment) -> bool:
        """Returns whether it lacks a figure or answers, or has errors that are worth a retry.

        The winner meets every need even with its errors counted as wrong answers.
        """
        has_errors = bool(assessment.card.still_to_ask) and assessment is not self.winner
        return has_errors or not assessment.measured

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


def _total_shortfall(assessment: Assessment) -> float:
    return sum(miss.shortfall for miss in assessment.missed)


def _may_be_as_near(assessment: Assessment, nearest: Assessment) -> bool:
    """Returns whether only luck in the pass rate may keep it from being the nearest."""
    own, least = (
        sum(miss.shortfall for miss in one.missed_in_speed_test) for one in (assessment, nearest)
    )
    return own <= least and PairedTest.of(assessment.card.outcomes, nearest.card.outcomes).too_close
