"""The stored evaluations, and drafts of new ones."""

from collections.abc import Iterable, Mapping
from itertools import product

from access.roles import User
from assistants.prompts import applied
from backends.variant import Variant
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import language
from compare.evaluation.capacity import ArrivalRun, Capacity
from compare.evaluation.run import EvaluationRun, afresh
from compare.evaluation.spec import EvaluationSpec
from compare.speed.run import SpeedTests
from compare.verdict.advice import variant_of
from compare.verdict.evidence import EvidenceStore
from compare.verdict.verdict import Verdict
from history.database import Database
from history.evaluations import EvaluatedVariant, Evaluation
from runs.runner import Runner
from scoring.statistics import Rate


def _carry_problems(new: Iterable[EvaluatedVariant], old: Iterable[EvaluatedVariant]) -> None:
    for now, before in product(new, old):
        if now.id == before.id and now.unchanged_since(before):
            now.problem, now.mendable = before.problem, before.mendable


class Evaluations:
    def __init__(self, speed_tests: SpeedTests, database: Database, runner: Runner) -> None:
        self.speed_tests, self.store, self._runner = speed_tests, EvidenceStore(database), runner
        self._scores: dict[tuple[object, ...], list[tuple[str, Rate]]] = {}

    def scores(self, listed: Evaluation) -> list[tuple[str, Rate]]:
        """Each label and pass rate, for a list. They are kept, as reading all answers is slow."""
        key = (
            listed.id,
            listed.created_at,
            listed.status,
            language.get(),
            self.store.answers.marks(),
        )
        if listed.status == "running" or listed.fills_a_sheet:
            return []
        if key not in self._scores and (whole := self.store.evaluations.get(listed.id)):
            cards = self.store.evidence(whole, own_only=True).cards
            self._scores[key] = [(card.label, card.rate) for card in cards if card.rate]
        return self._scores.get(key, [])

    def draft(
        self, spec: EvaluationSpec, owner: str, since: Mapping[str, float] | None
    ) -> Evaluation:
        """It carries on from the owner's unfinished one of this spec, unless `since` rules it out.

        None takes nothing that was measured before, except by such an unfinished one.
        """
        variants = list(map(self.speed_tests.registry.fallbacks.expected, spec.everyone))
        fresh = afresh("answers", "speed")
        evaluation = spec.evaluation(owner, fresh if since is None else since, variants)
        earlier = self.store.evaluations.last_by(owner, evaluation.spec)
        if earlier and not since:  # Or a search would for ever lack one that cannot run here.
            _carry_problems(evaluation.alternatives or (), earlier.alternatives or ())
            _carry_problems(evaluation.variants, [one for one in earlier.variants if one.mendable])
        if not earlier or earlier.status in ("finished", "running"):
            return evaluation
        evaluation.since = earlier.since | dict(since or {})  # What it ruled out stays so.
        if not since:
            evaluation.id, evaluation.problem = earlier.id, earlier.problem
            _carry_problems(evaluation.with_judge, earlier.with_judge)
        return evaluation

    def arrivals(self, verdict: Verdict, catalog: Catalog, owner: str) -> ArrivalRun:
        """The run that tests the winner's capacity. It lasts as long as the evaluation does."""
        if not (capacity := Capacity.of(verdict.winner)):
            raise UserError("There is no verdict yet, as no model is fully measured.")
        evaluation = verdict.evidence.evaluation
        variant = Variant.of(
            applied(evaluation.task, variant_of(capacity.one.variant, catalog).entry)
        )
        run = ArrivalRun(self.speed_tests, capacity, variant, evaluation.seed, owner)
        run.save()
        stored = self.store.evaluations
        if holder := stored.get(evaluation.id) or stored.last_by(owner, evaluation.spec):
            stored.keep_speed(holder.id, run.result.id)
        return run

    def delete(self, evaluation: Evaluation, user: User) -> None:
        user.require_control(evaluation.owner)
        # Any that is running may be about to use this one's answers.
        if evaluation.status == "running" or self._runner.running(EvaluationRun):
            raise UserError(EvaluationRun.busy)
        self.store.evaluations.delete(evaluation.id)
