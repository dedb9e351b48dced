"""What a search measures next, and what it skips. It follows from the evidence alone.

So a run can stop and go on, and a change of needs calls for just the measurements that it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from catalog.precisions import PRECISIONS
from common.i18n import Message, msg
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Needs
from history.evaluations import EvaluatedVariant

# Writing is bound by how many bytes the weights take. A better engine may be this much faster.
ENGINE_GAIN = 1.6

SMALLER = msg("Skipped, as a smaller model meets every need.")
TOO_SLOW = msg("Its answers were not scored, as it cannot win.")
STOPPED = msg("Stopped early, as it could no longer reach the pass rate.")
NO_HOPE = msg("Skipped, as even this precision cannot be fast enough.")
NOT_NEEDED = msg("Not needed.")


@dataclass(frozen=True)
class Measurement:
    """One step of an evaluation: what to measure of one variant.

    With neither `speed` nor `answers`, the step only finds out how large the variant is.
    """

    variant: EvaluatedVariant
    speed: bool = False
    answers: bool = False
    may_stop_early: bool = False  # As soon as the pass rate is out of reach.
    # This step was taken before and its figures are still missing, so the variant is given up.
    was_in_vain: bool = False


class Search:
    """Takes the models smallest first, and each one's alternatives only where it is too slow.

    `assessments` must come smallest first.
    """

    def __init__(self, assessments: Sequence[Assessment], needs: Needs) -> None:
        self._needs = needs
        by_variant = defaultdict(list)
        for assessment in assessments:
            by_variant[assessment.variant.id].append(assessment)
        deciding = [_deciding_wording(wordings) for wordings in by_variant.values()]
        alternatives = [assessment for assessment in deciding if assessment.variant.is_alternative]
        # For each chosen variant, a list of itself and then its model's alternatives.
        self._models = [
            [chosen, *_alternatives_to(chosen.variant, alternatives)]
            for chosen in deciding
            if not chosen.variant.is_alternative
        ]
        # By variant id, why it is not measured further. Looking for the next step fills this in.
        self.skipped: dict[str, Message | None] = {
            alternative.variant.id: NOT_NEEDED for alternative in alternatives
        }
        self.next: Measurement | None = next(self._missing_measurements(), None)

    def _missing_measurements(self) -> Iterator[Measurement]:
        """Yields what the verdict lacks. Only the first holds, as its result changes the rest."""
        winner = None
        for variants in self._models:
            chosen = variants[0]
            if winner and winner.is_sure:
                self._note_skipped(chosen, None if chosen.measured else SMALLER)
                continue
            yield from self._try_model(variants)
            if winner is None:
                winner = first_to_qualify(variants)
                if winner and winner.variant.is_alternative:
                    yield from self._finish_answers(chosen)  # To show what its changes did.
        if winner is None:
            yield from self._finish_candidates_for_nearest()

    def _try_model(self, variants: list[Assessment]) -> Iterator[Measurement]:
        """Goes through one model's variants until one is fast enough, or its answers fall short."""
        chosen = variants[0]
        for candidate in variants:
            is_chosen = candidate is chosen
            is_untimed_alternative = not is_chosen and not candidate.speed
            if is_untimed_alternative and self._cannot_be_fast_enough(candidate, chosen):
                self._note_skipped(candidate, NO_HOPE)
                continue
            if candidate.problem:
                self._note_skipped(candidate, None if is_chosen else candidate.problem)
                if is_chosen and not chosen.variant.can_try_other_variant:
                    return
                continue
            self._note_skipped(candidate, None)
            is_complete = candidate.card.is_complete
            if self._needs.timed and not candidate.is_timed:
                yield Measurement(candidate.variant, speed=True)
            if candidate.cannot_pass:
                self._note_skipped(candidate, None if is_complete else STOPPED)
                return
            if candidate.missed_in_speed_test:
                self._note_skipped(candidate, None if is_complete else TOO_SLOW)
                continue
            if not is_complete:
                yield Measurement(candidate.variant, answers=True, may_stop_early=True)
            return

    def _finish_candidates_for_nearest(self) -> Iterator[Measurement]:
        """Finishes each model's fastest variant, as the nearest must be fully measured."""
        for variants in self._models:
            candidates = [
                candidate
                for candidate in variants
                if (candidate.speed or candidate is variants[0]) and not candidate.problem
            ]
            if candidates:
                yield from self._finish_answers(min(candidates, key=_speed_shortfall))

    def _finish_answers(self, assessment: Assessment) -> Iterator[Measurement]:
        if not assessment.problem:
            self._note_skipped(assessment, None)
            if not assessment.card.is_complete:
                yield Measurement(assessment.variant, answers=True)

    def _note_skipped(self, assessment: Assessment, reason: Message | None) -> None:
        self.skipped[assessment.variant.id] = reason

    def _cannot_be_fast_enough(self, alternative: Assessment, chosen: Assessment) -> bool:
        """Returns whether the chosen variant's speed shows that this precision must be too slow."""
        pace = chosen.checks.get("tokens_per_s")
        measured = PRECISIONS.get(chosen.variant.precision or "")
        untried = PRECISIONS.get(alternative.variant.precision or "")
        if self._needs.users > 1 or not (pace and pace.sure and measured and untried):
            return False
        return pace.figure.high * ENGINE_GAIN * measured.width / untried.width < pace.limit

    def rest(self) -> Measurement | None:
        """Returns the next skipped step, for a chosen variant or one that has some answers."""
        for variants in self._models:
            for candidate in variants:
                if candidate.problem or not (candidate is variants[0] or candidate.card.answered):
                    continue
                if self._needs.timed and not candidate.is_timed:
                    return Measurement(candidate.variant, speed=True)
                if not candidate.card.is_complete:
                    return Measurement(candidate.variant, answers=True)
        return None


def first_to_qualify(assessments: Sequence[Assessment]) -> Assessment | None:
    """Returns the first that meets every need. Where there is no need at all, none does."""
    for assessment in assessments:
        if assessment.limits and assessment.qualifies:
            return assessment
    return None


def _alternatives_to(chosen: EvaluatedVariant, alternatives: list[Assessment]) -> list[Assessment]:
    if chosen.is_taught:
        return []
    return [assessment for assessment in alternatives if assessment.variant.model == chosen.model]


def _deciding_wording(wordings: list[Assessment]) -> Assessment:
    """Picks the one of a variant's assessments that decides what the search does with it.

    A variant is asked with all its wordings together. So that is one which is unfinished and may
    still pass, or else the first, which is the best.
    """
    for assessment in wordings:
        if not (assessment.card.is_complete or assessment.cannot_pass):
            return assessment
    return wordings[0]


def _speed_shortfall(assessment: Assessment) -> float:
    return sum(miss.shortfall for miss in assessment.missed_in_speed_test)
