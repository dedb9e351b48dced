"""An evaluation in the background: one model at a time, its speed and then its answers."""

import time
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter

from access.roles import User
from backends.preview import Preview
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Job, Progress
from compare.evaluation.asking import Asker, batch_size
from compare.evaluation.evidence import EvidenceStore
from compare.evaluation.marks import question_key
from compare.evaluation.spec import EvaluationSpec
from compare.runner import Run, Runner
from compare.setups import answer_setup, speed_setup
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
        self.model_number = 0  # Of the one at work. The judge comes last.

    def save(self) -> None:
        self._store.evaluations.save(self.result)

    def measure(self, job: Job) -> Status:
        for entry, model in zip(self._spec.everyone, self.result.with_judge, strict=True):
            self.model_number += 1
            self._take_turn(entry, model, job)
            self.save()
        evidence = self._store.evidence(self.result, own_only=True)
        whole = not evidence.unjudged and not any(card.unsettled for card in evidence.cards)
        failed = any(model.problem for model in self.result.with_judge)
        return "finished" if whole and not failed else "failed"

    def _take_turn(self, entry: Entry, model: EvaluatedVariant, job: Job) -> None:
        evaluation, was_loaded = self.result, self._registry.loaded(entry)
        judging, model.problem = model is evaluation.judge, None
        try:
            seen = self._registry.preview(entry, job)
            model.parameters = seen.footprint.parameters
            if seen.footprint.download:
                self._registry.fetch(entry, job)
            model.answer_setup, model.speed_setup = answer_setup(entry), speed_setup(entry)
            self.save()
            if not judging and self._spec.needs.timed:
                self._measure_speed(entry, model, job)
            self._ask(entry, model, self._judge_cases() if judging else evaluation.cases, seen, job)
        except Exception as error:
            model.problem = explain(error)
        finally:
            if not was_loaded:
                self._unload(entry)

    def _unload(self, entry: Entry) -> None:
        with suppress(UserError):  # Someone is chatting with it.
            self._registry.unload(entry)

    def _judge_cases(self) -> tuple[Case, ...]:
        judged_pairs = self._store.evidence(self.result, own_only=True).judged_pairs
        return tuple(case for pair in judged_pairs for case in pair.judge_cases)

    def _measure_speed(self, entry: Entry, model: EvaluatedVariant, job: Job) -> None:
        evaluation, needs = self.result, self._spec.needs
        if self._store.speed_missing(evaluation, model, needs):
            self._unload(entry)  # A worker's peak memory would include its earlier work.
            plan = Plan((entry.id,), needs.grid(evaluation.input_tokens), seed=evaluation.seed)
            test = SpeedRun(self._tests, plan, [entry], evaluation.owner)
            test.work(job)
            job.check()
            errors = (record.error for one in test.result.rounds for record in one.records)
            model.problem = test.result.problem or next(filter(None, errors), None)
        speed = self._store.speed(evaluation, model, needs)
        model.speed_run = speed.run.id if speed else None

    def _ask(
        self,
        entry: Entry,
        model: EvaluatedVariant,
        cases: tuple[Case, ...],
        seen: Preview,
        job: Job,
    ) -> None:
        evaluation, answers = self.result, self._store.answers
        known = self._store.answers_to(list(cases), model, evaluation)
        answers.adopt(evaluation.id, filter(None, known))
        pairs = zip(cases, known, strict=True)
        waiting = {question_key(c, evaluation.seed): c for c, a in pairs if not (a and a.settled)}
        if not waiting:
            return
        counter = _Counter(model.label, len(cases), len(cases) - len(waiting), job)

        def keep(case: Case, answer: Answer) -> None:
            key = question_key(case, evaluation.seed)
            answers.add(evaluation.id, model.answer_setup, key, answer)
            counter.count()

        asker = Asker(self._registry, entry, evaluation.seed, keep)
        asker.ask_all(list(waiting.values()), batch_size(entry, seen), job)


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
        step = msg(
            "{model}: {done} of {total} answered.", model=self._model, done=done, total=total
        )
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
        """It carries on from an unfinished one with the same spec, unless `since` rules it out.

        None takes nothing that was measured before, except by such an unfinished one.
        """
        evaluation = spec.evaluation(owner, afresh("answers", "speed") if since is None else since)
        earlier = self.store.evaluations.last_of(evaluation.brief)
        if earlier and earlier.status not in ("finished", "running") and not since:
            evaluation.id, evaluation.problem = earlier.id, earlier.problem
            evaluation.since = earlier.since if since is None else {}
            problems = {model.answer_setup: model.problem for model in earlier.with_judge}
            for model in evaluation.with_judge:
                model.problem = problems.get(model.answer_setup)
        return evaluation

    def delete(self, evaluation: Evaluation, user: User) -> None:
        user.require_control(evaluation.owner)
        # Any that is running may be about to use this one's answers.
        if evaluation.status == "running" or self._runner.running(EvaluationRun):
            raise UserError(EvaluationRun.busy)
        self.store.evaluations.delete(evaluation.id)
