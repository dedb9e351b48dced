"""An evaluation in the background: one model at a time, its speed and then its answers."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter

from access.roles import User
from backends.preview import Preview
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import joined, msg
from common.jobs import Cancelled, Job, Progress
from compare.evaluation.asking import Examiner, batch_size
from compare.evaluation.brief import Brief
from compare.evaluation.evidence import Archive
from compare.evaluation.marks import question_key
from compare.setups import answer_setup, speed_setup
from compare.speed.plan import Plan
from compare.speed.runner import SpeedTest, SpeedTests
from compare.wording import duration_text
from history.answers import Answer
from history.database import Database
from history.evaluations import Entrant, Evaluation
from history.question_sets import Case

PROGRESS_STEPS = 10
PROGRESS_EVERY_S = 10
FEWEST_FOR_A_PACE = 10


def afresh(*what: str) -> dict[str, float]:
    """For an evaluation's `since`."""
    return dict.fromkeys(what, time.time())


class EvaluationRun:
    def __init__(
        self, brief: Brief, evaluation: Evaluation, archive: Archive, tests: SpeedTests
    ) -> None:
        self.evaluation, self._brief = evaluation, brief
        self._archive, self._tests, self._registry = archive, tests, tests.registry
        self.job = Job(evaluation.id, evaluation.owner)
        self.model_number = 0  # Of the one at work. The judge comes last.

    def work(self, job: Job) -> None:
        evaluation = self.evaluation
        try:
            for entry, model in zip(self._brief.everyone, evaluation.entrants, strict=True):
                self.model_number += 1
                self._take_turn(entry, model, job)
                self._archive.evaluations.save(evaluation)
            evidence = self._archive.evidence(evaluation, own_only=True)
            whole = not evidence.unheard and not any(card.unsettled for card in evidence.cards)
            failed = any(model.problem for model in evaluation.entrants)
            evaluation.status = "finished" if whole and not failed else "failed"
        except Cancelled:
            evaluation.status = "cancelled"
        except Exception as error:
            evaluation.status, evaluation.problem = "failed", explain(error)
        try:
            self._archive.evaluations.save(evaluation)
        except (UserError, OSError) as error:
            evaluation.status, evaluation.problem = "failed", explain(error)

    def _take_turn(self, entry: Entry, model: Entrant, job: Job) -> None:
        evaluation, was_loaded = self.evaluation, self._registry.loaded(entry)
        judging, model.problem = model is evaluation.judge, None
        try:
            seen = self._registry.preview(entry, job)
            model.parameters = seen.needs.parameters
            if seen.needs.download:
                self._registry.fetch(entry, job)
            model.answer_setup, model.speed_setup = answer_setup(entry), speed_setup(entry)
            self._archive.evaluations.save(evaluation)
            if not judging and self._brief.needs.timed:
                self._measure_speed(entry, model, job)
            self._ask(entry, model, self._hearings() if judging else evaluation.cases, seen, job)
        except Exception as error:
            model.problem = explain(error)
        finally:
            if not was_loaded:
                self._unload(entry)

    def _unload(self, entry: Entry) -> None:
        with suppress(UserError):  # Someone is chatting with it.
            self._registry.unload(entry)

    def _hearings(self) -> tuple[Case, ...]:
        matches = self._archive.evidence(self.evaluation, own_only=True).matches
        return tuple(case for match in matches for case in match.hearings)

    def _measure_speed(self, entry: Entry, model: Entrant, job: Job) -> None:
        evaluation, needs = self.evaluation, self._brief.needs
        if self._archive.speed_missing(evaluation, model, needs):
            self._unload(entry)  # A worker's peak memory would include its earlier work.
            plan = Plan((entry.id,), needs.grid(evaluation.input_tokens), seed=evaluation.seed)
            test = SpeedTest(self._tests, plan, [entry], evaluation.owner)
            test.work(job)
            job.check()
            errors = (record.error for one in test.run.rounds for record in one.records)
            model.problem = test.run.problem or next(filter(None, errors), None)
        speed = self._archive.speed(evaluation, model, needs)
        model.speed_run = speed.run.id if speed else None

    def _ask(
        self, entry: Entry, model: Entrant, cases: tuple[Case, ...], seen: Preview, job: Job
    ) -> None:
        evaluation, answers = self.evaluation, self._archive.answers
        known = self._archive.answers_to(list(cases), model, evaluation)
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

        examiner = Examiner(self._registry, entry, evaluation.seed, keep)
        examiner.ask_all(list(waiting.values()), batch_size(entry, seen), job)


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
    """This process's evaluations, one at a time, and the stored ones."""

    def __init__(self, speed_tests: SpeedTests, database: Database) -> None:
        self.speed_tests, self.archive = speed_tests, Archive(database)
        self.last: EvaluationRun | None = None
        self._starting = threading.Lock()

    @property
    def running(self) -> EvaluationRun | None:
        return self.last if self.last and not self.last.job.finished else None

    def draft(self, brief: Brief, owner: str, since: Mapping[str, float] | None) -> Evaluation:
        """It carries on from an unfinished one with the same brief, unless `since` rules it out.

        None takes nothing that was measured before, except by such an unfinished one.
        """
        evaluation = brief.evaluation(owner, afresh("answers", "speed") if since is None else since)
        earlier = self.archive.evaluations.last_of(evaluation.brief)
        if earlier and earlier.status not in ("finished", "running") and not since:
            evaluation.id, evaluation.problem = earlier.id, earlier.problem
            evaluation.since = earlier.since if since is None else {}
            problems = {model.answer_setup: model.problem for model in earlier.entrants}
            for model in evaluation.entrants:
                model.problem = problems.get(model.answer_setup)
        return evaluation

    def start(self, brief: Brief, evaluation: Evaluation) -> EvaluationRun:
        with self._starting:
            if self.running:
                raise UserError(msg("An evaluation is running. Wait for it, or stop it."))
            evaluation.problem = None
            self.archive.evaluations.save(evaluation)
            self.last = run = EvaluationRun(brief, evaluation, self.archive, self.speed_tests)
            run.job.start(run.work)
        return run

    def stop(self, user: User) -> None:
        if run := self.running:
            user.require_control(run.evaluation.owner)
            run.job.cancel()

    def delete(self, evaluation: Evaluation, user: User) -> None:
        user.require_control(evaluation.owner)
        if evaluation.status == "running" or self.running:  # It may be about to use the answers.
            raise UserError(msg("An evaluation is running. Wait for it, or stop it."))
        self.archive.evaluations.delete(evaluation.id)

    def close(self) -> None:
        if run := self.running:
            run.job.cancel()
            run.job.wait(timeout=3)
