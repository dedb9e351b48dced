"""The stored evaluations, and drafts of new ones."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from access.roles import User
from assistants.prompts import applied
from backends.taught import features
from backends.variant import Variant
from catalog.schema import Catalog
from common.errors import UserError
from common.i18n import msg
from compare.evaluation.capacity import ArrivalRun, Capacity
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.evaluation.teaching import with_earlier_work
from compare.speed.run import SpeedTests
from compare.verdict.advice import variant_of
from compare.verdict.evidence import EvidenceStore
from compare.verdict.pass_rates import pass_rates
from compare.verdict.verdict import Verdict
from history.database import Database
from history.evaluations import EvaluatedVariant, EvaluationHeader
from runs.runner import Runner
from scoring.statistics import Rate

BUSY = msg("An evaluation is running. Wait for it, or stop it.")


def afresh(*figures: str) -> dict[str, float]:
    """Returns a `since` that rules out the "answers", the "speed" or both that are stored now."""
    return dict.fromkeys(figures, time.time())


class Evaluations:
    def __init__(self, speed_tests: SpeedTests, database: Database, runner: Runner) -> None:
        self.speed_tests = speed_tests
        self.store = EvidenceStore(database)
        self._runner = runner

    def scores(self, header: EvaluationHeader) -> list[tuple[str, Rate]]:
        """Returns each scorecard's label and pass rate, for a list of evaluations."""
        return pass_rates(header, self.store)

    def evaluation_for(
        self, spec: EvaluationSpec, owner: str, since: Mapping[str, float] | None
    ) -> Evaluation:
        """Returns the evaluation that running the spec would make. Nothing is stored yet.

        `since` says which stored figures it may use: `{}` means all of them, `afresh(...)` rules
        some out, and None means only those of the owner's unfinished run of the same spec.
        Unless some are ruled out, the draft is that unfinished run, ready to go on.
        """
        variants = [self.speed_tests.registry.fallbacks.expected(entry) for entry in spec.everyone]
        oldest_usable = afresh("answers", "speed") if since is None else since
        draft = spec.evaluation(owner, oldest_usable, variants)
        earlier = self.store.evaluations.last_by(owner, draft.spec)
        # Going on with a run that has old keys would replace them, and so hide its answers.
        if earlier and earlier.has_old_keys:
            earlier = None
        is_unfinished = earlier and earlier.status not in ("finished", "running")
        if earlier and is_unfinished:  # What it ruled out stays so.
            draft.since = earlier.since | dict(since or {})
        draft.variants = [with_earlier_work(one, draft, self.store) for one in draft.variants]
        if since or earlier is None:
            return draft
        # Without these problems, a search would for ever lack the variants that cannot run here.
        if draft.alternatives:
            draft.alternatives = _with_problems(draft.alternatives, earlier.alternatives or ())
        unable = [variant for variant in earlier.variants if variant.can_try_other_variant]
        draft.variants = _with_problems(draft.variants, unable)
        if is_unfinished or since is not None:
            _go_on_from_earlier_time(draft, earlier)
        if is_unfinished:
            draft.id, draft.problem, draft.shared = earlier.id, earlier.problem, earlier.shared
            draft.variants = _with_problems(draft.variants, earlier.variants)
            if (draft.minutes, draft.fewest_rows) == (earlier.minutes, earlier.fewest_rows):
                draft.sample_rows = earlier.sample_rows
                # The others have used up the time of a model that failed.
                draft.spent_s = 0 if earlier.status == "failed" else earlier.spent_s
            if draft.judge and earlier.judge:
                [draft.judge] = _with_problems([draft.judge], [earlier.judge])
        return draft

    def arrivals(self, verdict: Verdict, catalog: Catalog, owner: str) -> ArrivalRun:
        """Stores and returns a run that tests the winner's capacity, and is not yet started."""
        capacity = Capacity.of(verdict.winner)
        if capacity is None:
            raise UserError("There is no verdict yet, as no model is fully measured.")
        evaluation, stored = verdict.evidence.evaluation, self.store.evaluations
        entry = variant_of(capacity.assessment.variant, catalog).entry
        variant = Variant.of(applied(evaluation.task, entry))
        run = ArrivalRun(self.speed_tests, capacity, variant, evaluation.seed, owner)
        run.save()
        keeper = self.stored_run_of(evaluation, owner)  # It lasts as long as that does.
        if keeper:
            stored.link_speed_test(keeper.id, run.result.id)
        return run

    def stored_run_of(self, evaluation: Evaluation, owner: str) -> EvaluationHeader | None:
        """Returns it as it is stored now. A page's draft is not stored, but its last run is."""
        stored = self.store.evaluations
        return stored.get(evaluation.id) or stored.last_by(owner, evaluation.spec)

    def set_shared(self, evaluation_id: str, shared: bool) -> None:
        """Shares one of the user's own with everyone, or makes it theirs alone again."""
        self.store.evaluations.set_shared(evaluation_id, shared)
        self._runner.set_shared(evaluation_id, shared)

    def delete(self, evaluation: EvaluationHeader, user: User) -> None:
        user.require_control(evaluation.owner)
        if evaluation.status == "running":
            raise UserError(BUSY)
        self._require_none_running()
        texts = self._texts_taught_from([evaluation])
        self.store.evaluations.delete(evaluation.id)
        features.delete_for(texts)

    def delete_private(self) -> None:
        """Deletes the evaluations that only this browser sees."""
        self._require_none_running()
        texts = self._texts_taught_from(self.store.evaluations.private())
        self.store.evaluations.delete_private()
        features.delete_for(texts)

    def _texts_taught_from(self, headers: Sequence[EvaluationHeader]) -> set[str]:
        """Returns the texts of which these evaluations may have left features in the cache."""
        teaching = (self.store.evaluations.get(header.id) for header in headers if header.teaches)
        return {case.prompt for one in filter(None, teaching) for case in one.all_cases}

    def _require_none_running(self) -> None:
        """Raises while an evaluation or a capacity test is running."""
        if self._runner.is_making(Evaluation):  # It may be about to use the answers of any other.
            raise UserError(BUSY)
        if self._runner.job_at_work(ArrivalRun):  # It would store the deleted questions again.
            raise UserError(ArrivalRun.busy)


def _go_on_from_earlier_time(draft: Evaluation, earlier: EvaluationHeader) -> None:
    """Marks the samples that more minutes may enlarge, or else what the earlier ones left out."""
    if not (draft.fewest_rows and draft.minutes and earlier.minutes):
        return
    has_more_time = draft.minutes > earlier.minutes
    earlier_by_id = {variant.id: variant for variant in earlier.variants}
    for variant in draft.variants:
        if has_more_time:
            variant.sample_may_grow = True
        elif before := earlier_by_id.get(variant.id):
            variant.sample_may_grow = before.sample_may_grow
            variant.is_put_off = before.is_put_off and not variant.learned


def _with_problems(
    variants: Sequence[EvaluatedVariant], earlier: Sequence[EvaluatedVariant]
) -> list[EvaluatedVariant]:
    """Returns the variants, each with the problem that it had earlier if nothing has changed."""
    earlier_by_id = {variant.id: variant for variant in earlier}

    def with_problem(variant: EvaluatedVariant) -> EvaluatedVariant:
        before = earlier_by_id.get(variant.id)
        if before is None or not variant.has_same_keys(before):
            return variant
        return replace(
            variant, problem=before.problem, can_try_other_variant=before.can_try_other_variant
        )

    return list(map(with_problem, variants))
