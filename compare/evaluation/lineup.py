"""The variants that take part in a run, and which of them is at work."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from backends.variant import Variant
from catalog.schema import Entry
from common.i18n import Message
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.evaluation.teaching import with_earlier_work
from compare.verdict.evidence import EvidenceStore
from history.evaluations import EvaluatedVariant


class Lineup:
    """Keeps an evaluation's variants in step with what really runs. It saves nothing."""

    def __init__(
        self,
        spec: EvaluationSpec,
        evaluation: Evaluation,
        store: EvidenceStore,
        expected: Callable[[Entry], Variant],
    ) -> None:
        """`expected` gives the variant that an entry is expected to run as."""
        self.spec = spec
        self._evaluation = evaluation
        self._store = store
        self._expected = expected
        # What each of `spec.everyone` runs as. `note_keys` updates it after a fallback.
        self._variants = list(map(expected, spec.everyone))
        self.turn = 0  # The index in `spec.everyone` of the model that is being measured.
        self.at_work = evaluation.variants[0]  # That model's variant, or an alternative to it.

    @property
    def is_judging(self) -> bool:
        return self.turn == len(self._evaluation.variants)

    def turn_to(self, evaluated: EvaluatedVariant) -> None:
        """Sets `turn` and `at_work` to the variant."""
        chosen = self._evaluation.variants
        if evaluated is self._evaluation.judge:  # Its id may be that of a model that it judges.
            self.turn, self.at_work = len(chosen), evaluated
        elif evaluated.is_alternative:
            prompted = [None if variant.is_taught else variant.model for variant in chosen]
            self.turn = prompted.index(evaluated.model)
            self.at_work = evaluated
        else:
            self.turn = [variant.id for variant in chosen].index(evaluated.id)
            self.at_work = chosen[self.turn]

    def alternative_at_work(self) -> Variant:
        alternatives = self.spec.alternatives(self._variants, self._evaluation.variants)
        return next(
            found.variant for found in alternatives if found.evaluated.id == self.at_work.id
        )

    def replace_at_work(self, new: EvaluatedVariant) -> None:
        """Puts a changed copy of the variant at work in its place in the evaluation."""
        evaluation = self._evaluation
        if self.is_judging:
            evaluation.judge = new
        elif new.is_alternative:
            evaluation.alternatives = _with_replaced(evaluation.alternatives or [], new)
        else:
            evaluation.variants = _with_replaced(evaluation.variants, new)
        self.at_work = new

    def note_problem(self, problem: Message | None) -> None:
        self.replace_at_work(replace(self.at_work, problem=problem))

    def forget_problems(self) -> None:
        """Clears what went wrong in an earlier run, so that each variant gets another try."""
        evaluation = self._evaluation
        evaluation.problem = None
        forget = partial(replace, problem=None, can_try_other_variant=False)
        evaluation.variants = list(map(forget, evaluation.variants))
        if evaluation.alternatives:
            evaluation.alternatives = list(map(forget, evaluation.alternatives))
        if evaluation.judge:
            evaluation.judge = forget(evaluation.judge)

    def note_keys(self, variant: Variant) -> None:
        """Notes the keys of the variant as it really runs, after any download or fallback."""
        evaluation, old = self._evaluation, self.at_work
        if not old.is_alternative:
            self._variants[self.turn] = variant
            described = self.spec.evaluated(self._variants)
            # The labels name what differs between variants, so one's fallback may change them all.
            evaluation.variants = [
                replace(chosen, label=new.label)
                for chosen, new in zip(evaluation.variants, described, strict=False)
            ]
            self.replace_at_work(
                replace(
                    with_earlier_work(described[self.turn], evaluation, self._store),
                    parameters=old.parameters,
                    can_try_other_variant=old.can_try_other_variant,
                    sample_may_grow=old.sample_may_grow,
                    is_put_off=old.is_put_off,
                )
            )
        if self.spec.search:
            evaluation.alternatives = self._current_alternatives()
        if old.is_alternative:
            self.at_work = next(new for new in evaluation.alternatives or () if new.id == old.id)

    def _current_alternatives(self) -> list[EvaluatedVariant]:
        """Works the alternatives out anew. Those that are the same as before keep their problem."""
        before = {old.id: old for old in self._evaluation.alternatives or ()}
        alternatives = []
        for new, _ in self.spec.alternatives(self._variants, self._evaluation.variants):
            old = before.get(new.id)
            problem = old.problem if old and old.changes == new.changes else None
            alternatives.append(replace(new, problem=problem))
        return alternatives

    def change_engines(self, entries: tuple[Entry, ...]) -> None:
        """Goes on with these entries, which are the spec's on other engines."""
        evaluation, self.spec = self._evaluation, replace(self.spec, entries=entries)
        self._variants = list(map(self._expected, self.spec.everyone))
        planned = self.spec.evaluation(evaluation.owner, evaluation.since, self._variants)
        evaluation.spec = planned.spec
        evaluation.variants = [
            old if old.settings == new.settings else replace(new, parameters=old.parameters)
            for old, new in zip(evaluation.variants, planned.variants, strict=True)
        ]
        if self.spec.search:
            evaluation.alternatives = self._current_alternatives()


def _with_replaced(
    variants: list[EvaluatedVariant], new: EvaluatedVariant
) -> list[EvaluatedVariant]:
    return [new if variant.id == new.id else variant for variant in variants]
