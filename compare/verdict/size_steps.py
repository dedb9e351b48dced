"""What each step up in size gains, and what teaching gains, on the rows that both answered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from compare.verdict.assessment import Assessment
from compare.verdict.field_scores import field_rate
from compare.verdict.verdict import Verdict
from scoring.statistics import ALPHA, PairedTest, Rate

# A field is named in place of the whole rows if its move exceeds theirs by more than this share.
HIDDEN_GAIN = 0.1


@dataclass(frozen=True)
class Gain:
    """Two candidates' scores on the same rows, in whole answers or in one field."""

    before: Rate
    after: Rate
    test: PairedTest  # With `after` as its first model.
    field: str | None = None
    picked_among: int = 1  # Of many fields, one is likelier to move by luck (Bonferroni).

    @property
    def share(self) -> float:
        """The share of right answers that is gained, which is below 0 for a loss."""
        return self.after.share - self.before.share

    @property
    def is_clear(self) -> bool:
        """Whether luck cannot explain it, and the rows that differ point the way that it does."""
        agrees = self.share * (self.test.first_won - self.test.second_won) > 0
        return agrees and self.test.p_value < ALPHA / self.picked_among


@dataclass(frozen=True)
class Step:
    """Two candidates side by side: a model and the next larger, or a prompted and a taught one."""

    before: Assessment
    after: Assessment
    has_fields: bool = False

    @cached_property
    def rows(self) -> list[int]:
        """The indexes of the rows that are scored for both."""
        pairs = zip(self.before.card.outcomes, self.after.card.outcomes, strict=True)
        return [row for row, pair in enumerate(pairs) if None not in pair]

    @property
    def leaves_rows_out(self) -> bool:
        """Whether one of the two was scored on more rows than they share."""
        rates = self.before.card.rate, self.after.card.rate
        return any(rate and rate.scored > len(self.rows) for rate in rates)

    @cached_property
    def whole(self) -> Gain:
        """The gain in whole answers. The two must share a row."""
        before = [self.before.card.outcomes[row] for row in self.rows]
        after = [self.after.card.outcomes[row] for row in self.rows]
        rate_before, rate_after = Rate.of(before), Rate.of(after)
        assert rate_before and rate_after
        return Gain(rate_before, rate_after, PairedTest.of(after, before))

    @cached_property
    def by_field(self) -> list[Gain]:
        """The gain in each field that has a score for both."""
        if not self.has_fields:
            return []
        all_before, all_after = (one.card.field_outcomes for one in (self.before, self.after))
        gains = []
        for name, before in all_before.items():
            after = all_after.get(name, {})
            rows = before.keys() & after.keys()
            rate_before, rate_after = field_rate(before, rows), field_rate(after, rows)
            test = PairedTest.of(
                (after[row].right for row in rows), (before[row].right for row in rows)
            )
            if rate_before and rate_after:
                gains.append(Gain(rate_before, rate_after, test, name, len(all_before)))
        return gains

    @cached_property
    def telling(self) -> list[Gain]:
        """The clear gains that tell the two apart best. There are none if they are too close.

        The first is the gain in whole answers or, where that hides one, in the field that moves
        most. A second follows if the whole answers or a field clearly move the other way.
        """
        fields = sorted(self.by_field, key=lambda gain: -abs(gain.share))
        clear = [gain for gain in (self.whole, *fields) if gain.is_clear]
        if not clear:
            return []
        first = max(clear, key=lambda gain: abs(gain.share) - (HIDDEN_GAIN if gain.field else 0))
        opposite = [gain for gain in clear if gain.share * first.share < 0]
        return [first, *opposite[:1]]


def size_steps(verdict: Verdict) -> Iterator[Step]:
    """Yields a step from each model to the next larger one that has the same method.

    Servers' sizes are unknown, so they come last, in the order of their scores.
    """
    for method in ("prompted", "taught"):
        models = sorted(_best_of_each_model(verdict, method), key=_size_and_score)
        steps = (Step(*pair, verdict.has_fields) for pair in pairwise(models))
        yield from (step for step in steps if step.rows)


def teaching_step(verdict: Verdict) -> Step | None:
    """Returns the step from the best prompted model to a taught one: the verdict's, or the best."""
    prompted = _best_of_each_model(verdict, "prompted")
    taught = _best_of_each_model(verdict, "taught")
    if not (prompted and taught):
        return None
    step = Step(max(prompted, key=verdict.merit), _best(taught, verdict), verdict.has_fields)
    return step if step.rows else None


def _best_of_each_model(verdict: Verdict, method: str) -> list[Assessment]:
    """Returns one scored variant and wording of each model."""
    by_model: dict[str, list[Assessment]] = {}
    for assessment in verdict.assessments:
        variant = assessment.variant
        if variant.method == method and assessment.card.rate and not variant.problem:
            by_model.setdefault(variant.model, []).append(assessment)
    return [_best(assessments, verdict) for assessments in by_model.values()]


def _best(assessments: Sequence[Assessment], verdict: Verdict) -> Assessment:
    """Returns the one that the verdict names, or else the one that does best."""
    named = [assessment for assessment in assessments if assessment is verdict.named]
    return max(named or assessments, key=verdict.merit)


def _size_and_score(assessment: Assessment) -> tuple[float, float]:
    variant = assessment.variant
    return variant.parameters if variant.local else math.inf, assessment.figures["pass_rate"].value
