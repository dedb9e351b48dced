"""An evaluation in the background: one variant at a time, its speed and then its answers."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from time import perf_counter

from access.roles import User
from backends.preview import Preview, preview
from backends.variant import Variant
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job, Progress
from compare.evaluation.asking import Asker, batch_size
from compare.evaluation.evidence import EvidenceStore
from compare.evaluation.marks import question_key
from compare.evaluation.spec import EvaluationSpec
from compare.runner import Run, Runner
from compare.speed.plan import Plan
from compare.speed.run import SpeedRun, SpeedTests
from compare.wording import duration_text
from history.answers import Answer
from history.database import Database
from history.evaluations import EvaluatedVariant, Evaluation
from history.question_sets import Case
from history.speed_tests import Status

PROGRESS_STEPS = 10
PROGRESS_EVERY_S = 10
FEWEST_FOR_A_PACE = 10


def afresh(*what: str) -> dict[str, float]:
    """For an evaluation's `since`."""
    return dict.fromkeys(what, time.time())


class EvaluationRun(Run[Evaluation]):
    busy = msg("An evaluation is running. Wait for it, or stop it.")

    def __init__(
        self, evaluations: "Evaluations", spec: EvaluationSpec, evaluation: Evaluation
    ) -> None:
        super().__init__(evaluation)
        self._spec, self._store, self._tests = spec, evaluations.store, evaluations.speed_tests
        self._registry, evaluation.problem = self._tests.registry, None
        self._variants = list(map(self._registry.fallbacks.expected, spec.everyone))
        self.turn = 0  # The place of the variant at work. The judge comes last.

    def save(self) -> None:
        self._store.evaluations.save(self.result)

    def measure(self, job: Job) -> Status:
        for turn, entry in enumerate(self._spec.everyone):
            self.turn, evaluated = turn, self.result.with_judge[turn]
            evaluated.problem = None
            try:
                self._registry.fallbacks.attempt(Variant.of(entry), partial(self._take_turn, job))
            except Exception as error:
                evaluated.problem = explain(error)
            self.save()
        evidence = self._store.evidence(self.result, own_only=True)
        replies = (reply for pair in evidence.judged_pairs for reply in pair.replies)
        whole = all(replies) and all(all(card.marks) for card in evidence.cards)
        failed = any(one.problem for one in self.result.with_judge)
        return "finished" if whole and not failed else "failed"

    def _take_turn(self, job: Job, variant: Variant) -> None:
        """Where the variant cannot run, `Unavailable` comes before anything is measured on it."""
        evaluated, was_loaded = self.result.with_judge[self.turn], self._registry.loaded(variant)
        try:
            seen = preview(variant, self._registry.capacity(), job)
            evaluated.parameters = seen.footprint.parameters
            if seen.footprint.download:
                self._registry.fetch(variant, job)
            self._name(variant)
            if evaluated is self.result.judge:
                pairs = self._store.evidence(self.result, own_only=True).judged_pairs
                self._ask(seen, [case for pair in pairs for case in pair.judge_cases], job)
            else:
                self._measure_speed(variant, evaluated, job)
                self._ask(seen, self.result.cases, job)
        finally:
            if not was_loaded:
                self._unload(variant)

    def _name(self, variant: Variant) -> None:
        """Store the keys of the variant at work, and labels that tell it from the others."""
        self._variants[self.turn] = variant
        for place, new in enumerate(self._spec.evaluated(self._variants)):
            old = self.result.with_judge[place]
            old.label = new.label
            if place == self.turn:
                vars(old).update(vars(new), parameters=old.parameters)
        self.save()

    def _unload(self, variant: Variant) -> None:
        with suppress(UserError):  # Someone is chatting with it.
            self._registry.unload(variant)

    def _measure_speed(self, variant: Variant, evaluated: EvaluatedVariant, job: Job) -> None:
        evaluation, needs = self.result, self._spec.needs
        if self._store.speed_missing(evaluation, evaluated, needs):
            self._unload(variant)  # A worker's peak memory would include its earlier work.
            self._registry.load(variant, job)
            grid = needs.grid(evaluation.input_tokens)
            plan = Plan((variant.entry.id,), grid, seed=evaluation.seed)
            run = SpeedRun(self._tests, plan, [variant], evaluation.owner)
            run.result.listed = False
            run.save()
            self._store.evaluations.keep_speed(evaluation.id, run.result.id)
            run.work(job)
            job.check()
            errors = (record.error for one in run.result.rounds for record in one.records)
            evaluated.problem = run.result.problem or next(filter(None, errors), None)
        elif speed := self._store.speed(evaluation, evaluated, needs):
            self._store.evaluations.keep_speed(evaluation.id, speed.run.id)

    def _ask(self, seen: Preview, cases: Sequence[Case], job: Job) -> None:
        evaluation, answers = self.result, self._store.answers
        evaluated = evaluation.with_judge[self.turn]
        known = self._store.answers_to(cases, evaluated, evaluation)
        answers.adopt(evaluation.id, filter(None, known))
        pairs = zip(cases, known, strict=True)
        waiting = {question_key(c, evaluation.seed): c for c, a in pairs if not (a and a.settled)}
        if not waiting:
            return
        counter = _Counter(evaluated.label, len(cases), len(cases) - len(waiting), job)

        def keep(case: Case, answer: Answer) -> None:
            key = question_key(case, evaluation.seed)
            answers.add(evaluation.id, evaluated.answer_key, key, answer)
            counter.count()

        asker = Asker(self._registry, seen.variant, evaluation.seed, keep)
        asker.ask_all(list(waiting.values()), batch_size(seen), job)


class _Counter:
    """Progress in coarse steps, as each one is a redraw of a page or a line in a log."""

    def __init__(self, model: str, total: int, done: int, job: Job) -> None:
        self._model, self._total, self._done, self._job = model, total, done, job
        self._times: list[float] = []
        self._show()

    def count(self) -> None:
        self._done += 1
        self._times.append(now := perf_counter())
        step = max(1, self._total // PROGRESS_STEPS)
        if self._done % step == 0 or now - self._shown_at > PROGRESS_EVERY_S:
            self._show()

    def _show(self) -> None:
        self._shown_at, done, total = perf_counter(), self._done, self._total
        model = self._model
        step = msg("{model}: {done} of {total} answered.", model=model, done=done, total=total)
        if len(self._times) >= FEWEST_FOR_A_PACE and done < total:
            each_s = (self._times[-1] - self._times[0]) / (len(self._times) - 1)
            left = duration_text(each_s * (total - done))
            step = joined(step, msg("About {time} left for this model.", time=left))
        self._job.progress = Progress(step, done, total, counts_itself=True)


class Evaluations:
    """The stored evaluations, and drafts of new ones."""

    def __init__(self, speed_tests: SpeedTests, database: Database, runner: Runner) -> None:
        self.speed_tests, self.store, self._runner = speed_tests, EvidenceStore(database), runner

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
        if not earlier or earlier.status in ("finished", "running"):
            return evaluation
        evaluation.since = earlier.since | dict(since or {})  # What it ruled out stays so.
        if not since:
            evaluation.id, evaluation.problem = earlier.id, earlier.problem
            for now, before in product(evaluation.with_judge, earlier.with_judge):
                if now.id == before.id and now.unchanged_since(before):
                    now.problem = before.problem
        return evaluation

    def delete(self, evaluation: Evaluation, user: User) -> None:
        user.require_control(evaluation.owner)
        # Any that is running may be about to use this one's answers.
        if evaluation.status == "running" or self._runner.running(EvaluationRun):
            raise UserError(EvaluationRun.busy)
        self.store.evaluations.delete(evaluation.id)
