"""What a search measures next, and what it skips. It follows from the evidence alone.

So a run can stop and go on, and a change of needs calls for just the measurements that it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from catalog.precisions import PRECISIONS
from common.i18n import msg
from compare.variants import model_of
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Needs

# Writing is bound by how many bytes the weights take. This much is allowed for a better engine.
ENGINE_GAIN = 1.6

SMALLER = msg("Skipped, as a smaller model meets every need.")
TOO_SLOW = msg("Its answers were not scored, as it cannot win.")
STOPPED = msg("Stopped early, as it could no longer reach the pass rate.")
NO_HOPE = msg("Skipped, as even this precision cannot be fast enough.")
NOT_NEEDED = msg("Not needed.")


class Step(NamedTuple):
    one: Assessment
    # `race` asks only for as long as the pass rate can be reached.
    kind: Literal["time", "race", "ask"]


class Search:
    """It notes on each assessment why it is skipped. They come smallest first."""

    def __init__(self, assessments: Sequence[Assessment], needs: Needs) -> None:
        self._needs = needs
        wordings = defaultdict(list)
        for one in assessments:
            wordings[one.variant.id].append(one)
        telling = list(map(_most_telling, wordings.values()))
        own = [one for one in telling if not one.variant.changes]
        others = [one for one in telling if one.variant.changes]
        self._models = [
            [first, *(one for one in others if model_of(one.variant.id) == first.variant.id)]
            for first in own
        ]
        for one in others:
            one.skipped = NOT_NEEDED
        self.next: Step | None = next(self._steps(), None)
        for one in telling:
            for other in wordings[one.variant.id]:
                other.skipped = one.skipped

    def _steps(self) -> Iterator[Step]:
        winner = None
        for variants in self._models:
            if winner and all(check.sure for check in winner.checks.values()):
                variants[0].skipped = None if variants[0].measured else SMALLER
                continue
            yield from self._within(variants)
            if found := next((one for one in variants if one.qualifies and one.limits), None):
                if not winner and found.variant.changes:  # To show what the change fixed or broke.
                    yield from self._whole(variants[0])
                winner = winner or found
        if not winner:  # The nearest can only be one that is fully measured.
            for variants in self._models:
                timed = [
                    one for one in variants if (one.speed or one is variants[0]) and not one.problem
                ]
                if timed:
                    yield from self._whole(min(timed, key=_speed_shortfall))

    def _within(self, variants: list[Assessment]) -> Iterator[Step]:
        own = variants[0]
        for one in variants:
            if one is not own and not one.speed and self._cannot_be_fast_enough(one, own):
                one.skipped = NO_HOPE
                continue
            if one.problem:
                one.skipped = one.problem if one is not own else None
                if one is own and not own.variant.mendable:
                    return
                continue
            one.skipped = None
            if self._needs.timed and not one.speed:
                yield Step(one, "time")
            if one.cannot_pass:
                one.skipped = STOPPED if None in one.card.marks else None
                return
            if one.too_slow:
                one.skipped = TOO_SLOW if None in one.card.marks else None
                continue
            if None in one.card.marks:
                yield Step(one, "race")
            return

    def _whole(self, one: Assessment) -> Iterator[Step]:
        if not one.problem:
            one.skipped = None
            if None in one.card.marks:
                yield Step(one, "ask")

    def _cannot_be_fast_enough(self, one: Assessment, own: Assessment) -> bool:
        known = [PRECISIONS.get(each.variant.precision or "") for each in (own, one)]
        pace = own.checks.get("tokens_per_s")
        if self._needs.users > 1 or not (pace and pace.sure and known[0] and known[1]):
            return False
        return pace.figure.high * ENGINE_GAIN * known[0].width / known[1].width < pace.limit

    def rest(self) -> Step | None:
        """The next of what it skipped: each model as it stands, and any variant that was begun."""
        for variants in self._models:
            for one in variants:
                if not one.problem and (one is variants[0] or one.card.answered):
                    if self._needs.timed and not one.speed:
                        return Step(one, "time")
                    if None in one.card.marks:
                        return Step(one, "ask")
        return None


def _most_telling(wordings: list[Assessment]) -> Assessment:
    """A variant is asked with all of them. So it stands for one that is open, else its best."""
    return next((w for w in wordings if None in w.card.marks and not w.cannot_pass), wordings[0])


def _speed_shortfall(one: Assessment) -> float:
    return sum(miss.shortfall for miss in one.too_slow)
