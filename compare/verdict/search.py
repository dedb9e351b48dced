"""What a search measures next, and what it skips. It follows from the evidence alone.

So a run can stop and go on, and a change of needs calls for just the measurements that it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from catalog.precisions import PRECISIONS
from common.i18n import Message, msg
from compare.verdict.answering import lacks_pace
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Need, Needs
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

    With nothing to measure, the step only finds out how large the variant is.
    """

    variant: EvaluatedVariant
    speed: bool = False
    answers: bool = False
    pace: bool = False  # Its rows an hour, for which the first rows are enough.
    may_stop_early: bool = False  # As soon as the pass rate is out of reach.
    # This step was taken before and its figures are still missing, so the variant is given up.
    was_in_vain: bool = False

    @property
    def measures(self) -> bool:
        return self.speed or self.answers or self.pace


class Search:
    """Takes the models smallest first, and each one's alternatives only where it is too slow.

    `assessments` must come smallest first. With `scores_all`, no chosen variant is skipped or
    stopped early, so that the verdict can say what each larger model gains.
    """

    def __init__(
        self, assessments: Sequence[Assessment], needs: Needs, scores_all: bool = False
    ) -> None:
        self._needs = needs
        self._scores_all = scores_all
        by_variant = defaultdict(list)
        for assessment in assessments:
            by_variant[assessment.variant.id].append(assessment)
        deciding = [_deciding_wording(wordings) for wordings in by_variant.values()]
        alternatives = [assessment for assessment in deciding if assessment.variant.is_alternative]
        # For each chosen variant, a list of itself and then its model's alternatives.
        self._models = [
            [chosen, *_alternatives_to(chosen.variant, alternatives)]
            for chosen in deciding
            if not (chosen.variant.is_alternative or chosen.variant.is_put_off)
        ]
        # By variant id, why it is not measured further. Looking for the next step fills this in.
        self.skipped: dict[str, Message | None] = {
            alternative.variant.id: NOT_NEEDED for alternative in alternatives
        }
        self.next: Measurement | None = next(self._missing_measurements(), None)

    def _missing_measurements(self) -> Iterator[Measurement]:
        """Yields what the verdict lacks. Only the first holds, as its result changes the rest."""
        if self._scores_all:
            for chosen, *_ in self._models:
                if step := self._to_finish(chosen):
                    yield step
        winner = None
        for variants in self._models:
            chosen = variants[0]
            if winner and winner.is_sure:
                self._note_skipped(chosen, None if chosen.measured or self._scores_all else SMALLER)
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
            is_untimed_alternative = not is_chosen and not self._has_a_speed(candidate)
            if is_untimed_alternative and self._cannot_be_fast_enough(candidate, variants):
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
            if self._lacks_needed_pace(candidate) and not candidate.missed_in_speed_test:
                yield Measurement(candidate.variant, pace=True)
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
                if (self._has_a_speed(candidate) or candidate is variants[0])
                and not candidate.problem
            ]
            if candidates:
                yield from self._finish_answers(min(candidates, key=_speed_shortfall))

    def _finish_answers(self, assessment: Assessment) -> Iterator[Measurement]:
        if not assessment.problem:
            self._note_skipped(assessment, None)
            if not assessment.card.is_complete:
                yield Measurement(assessment.variant, answers=True)
            elif self._lacks_needed_pace(assessment):
                yield Measurement(assessment.variant, pace=True)

    def _to_finish(self, assessment: Assessment) -> Measurement | None:
        """Returns the next step that the variant lacks, whether or not it can win."""
        if assessment.problem:
            return None
        if self._needs.timed and not assessment.is_timed:
            return Measurement(assessment.variant, speed=True)
        if not assessment.card.is_complete:
            return Measurement(assessment.variant, answers=True)
        if self._lacks_needed_pace(assessment):
            return Measurement(assessment.variant, pace=True)
        return None

    def _lacks_needed_pace(self, assessment: Assessment) -> bool:
        return bool(self._needs.rows_an_hour) and lacks_pace(assessment.card)

    def _has_a_speed(self, assessment: Assessment) -> bool:
        return bool(assessment.speed) or "rows_an_hour" in assessment.checks

    def _note_skipped(self, assessment: Assessment, reason: Message | None) -> None:
        self.skipped[assessment.variant.id] = reason

    def _cannot_be_fast_enough(self, alternative: Assessment, variants: list[Assessment]) -> bool:
        """Returns whether the speed of the model's other variants shows that this one is too slow.

        Engines differ too much in their rows an hour for one to say anything of another.
        """
        chosen, engine = variants[0], alternative.variant.runs_on
        if self._needs.users == 1 and _rules_out(chosen, alternative, "tokens_per_s"):
            return True
        on_its_engine = (other for other in variants if other.variant.runs_on == engine)
        return any(_rules_out(other, alternative, "rows_an_hour") for other in on_its_engine)

    def rest(self) -> Measurement | None:
        """Returns the next skipped step, for a chosen variant or one that has some answers."""
        for chosen, *alternatives in self._models:
            begun = [one for one in alternatives if one.card.answered and not _was_only_timed(one)]
            for candidate in (chosen, *begun):
                if step := self._to_finish(candidate):
                    return step
        return None


def _rules_out(measured: Assessment, untried: Assessment, need: Need) -> bool:
    """Returns whether the measured speed is too low even with the untried variant's precision."""
    pace = measured.checks.get(need)
    known, other = (PRECISIONS.get(one.variant.precision or "") for one in (measured, untried))
    if not (pace and pace.sure and known and other):
        return False
    return pace.figure.high * ENGINE_GAIN * known.width / other.width < pace.limit


def _was_only_timed(alternative: Assessment) -> bool:
    """Returns whether its first answers showed that it is too slow, so that it got no more."""
    return any(miss.need == "rows_an_hour" for miss in alternative.missed)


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
