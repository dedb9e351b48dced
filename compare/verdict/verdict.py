"""The smallest model whose measured figures meet every need, and how sure that is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from compare.variants import model_of
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.needs import Needs
from compare.verdict.search import NOT_NEEDED, Search
from scoring.statistics import fixed_and_broken


@dataclass
class Verdict:
    evidence: Evidence
    needs: Needs
    assessments: list[Assessment]  # Smallest first.
    search: Search | None = None

    @classmethod
    def of(cls, evidence: Evidence, needs: Needs, store: EvidenceStore) -> "Verdict":
        limits, evaluation, own_only = needs.limits, evidence.evaluation, evidence.own_only
        checked = any(case.check for case in evaluation.cases)
        if not (checked or any(card.rate for card in evidence.cards)):
            del limits["pass_rate"]
        cards, scored = evidence.cards + evidence.unasked, sum(bool(c.rate) for c in evidence.cards)
        speeds = [store.speed(evaluation, card.variant, needs, own_only) for card in cards]
        every = sorted(
            map(Assessment, cards, speeds, repeat(limits), repeat(scored)), key=lambda one: one.size
        )
        search = None if evaluation.alternatives is None else Search(every, needs)
        shown = [one for one in every if one.skipped is not NOT_NEEDED or one.card.answered]
        return cls(evidence, needs, shown, search)

    @property
    def scored(self) -> bool:
        return "pass_rate" in self.assessments[0].limits

    @cached_property
    def winner(self) -> Assessment | None:
        return next((one for one in self.assessments if one.qualifies and one.limits), None)

    @cached_property
    def nearest(self) -> Assessment | None:
        """Where none qualifies. One that does no better than no model at all is not offered."""
        missing = [] if self.winner else [s for s in self.assessments if s.measured and s.missed]
        missing = [one for one in missing if not self.is_no_better(one)]
        return min(missing, key=lambda s: sum(m.shortfall for m in s.missed), default=None)

    def is_no_better(self, one: Assessment) -> bool:
        """Than the baseline."""
        baseline = self.evidence.baseline
        return bool(baseline and one.measured and baseline.is_level_with(one.card.rate))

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
            one.card.rate.more_to_settle(check.limit, one.among)
            for one in self.in_doubt
            for check in one.missed or one.checks.values()
            if check.need == "pass_rate" and one.card.rate and one.measured
        ]
        return max(filter(None, counts), default=None)

    def changed_answers(self) -> tuple[list[int], list[int]] | None:
        """The questions, from 1, that the winner's changes fixed, and those that they broke."""
        if not (winner := self.winner) or not winner.variant.changes:
            return None
        alike = (card for card in self.evidence.cards if card.wording == winner.card.wording)
        own = next(card for card in alike if card.variant.id == model_of(winner.variant.id))
        if None in own.marks:
            return None
        return fixed_and_broken(own.outcomes, winner.card.outcomes)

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
