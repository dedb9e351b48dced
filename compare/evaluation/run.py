"""An evaluation in the background: one loop that takes its steps, one variant at a time."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial

from backends.preview import Preview, preview
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import joined
from common.jobs import Job
from compare.evaluation.budget import SamplePlan, Stopwatch, planned_s
from compare.evaluation.evaluations import BUSY, Evaluations
from compare.evaluation.lineup import Lineup
from compare.evaluation.prompted import PromptedTurn
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.steps import is_taught_beside_prompted, steps
from compare.evaluation.store import Evaluation
from compare.evaluation.teaching import TaughtTurn
from compare.evaluation.work import WorkLeft
from compare.picking.picker import EnginePicker
from compare.speed.plan import Plan
from compare.speed.run import SpeedRun
from compare.verdict.judging import JudgePrompts
from compare.verdict.pass_rates import pass_rates
from compare.verdict.samples import may_get_a_sample
from compare.verdict.search import Measurement
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant
from history.speed_tests import Status
from runs.forcing import cannot_force, require_forcing
from runs.runner import Run


class EvaluationRun(Run[Evaluation]):
    """Measures what an evaluation lacks. `turn` and `at_work` tell a page how far it is."""

    busy = BUSY

    def __init__(
        self,
        evaluations: Evaluations,
        spec: EvaluationSpec,
        evaluation: Evaluation,
        picker: EnginePicker | None = None,
    ) -> None:
        """With the `picker` that picked the spec's engines, the run may pick others."""
        super().__init__(evaluation)
        self._picker = picker
        self._store = evaluations.store
        self._speed_tests = evaluations.speed_tests
        self._registry = evaluations.speed_tests.registry
        self._lineup = Lineup(spec, evaluation, self._store, self._registry.fallbacks.expected)
        self._own_engine: Variant | None = None  # One that was not loaded before this run.
        self._unsaved_sheet = spec.sheet
        self._turns_begun: set[int] = set()
        self._stopwatch = Stopwatch(evaluation.spent_s)
        self._has_timed_engines = False
        # With these, a page can show each candidate as soon as it is scored.
        self.finished = 0
        self.verdict_so_far: Verdict | None = None

    @property
    def turn(self) -> int:
        return self._lineup.turn

    @property
    def at_work(self) -> EvaluatedVariant:
        return self._lineup.at_work

    @property
    def _spec(self) -> EvaluationSpec:
        return self._lineup.spec

    @property
    def models_begun(self) -> int:
        """How many models have been started on, which is at least the first.

        A search takes the smallest first, so `turn` may go backwards.
        """
        return max(1, len(self._turns_begun))

    def save(self) -> None:
        self.result.spent_s = self._stopwatch.spent_s
        self._store.evaluations.save(self.result)
        for variant in self.result.variants:
            if variant.learned:
                self._store.learned.use(variant.learned, self.result.id)
        if self._unsaved_sheet:
            self._store.evaluations.save_sheet(self.result.id, self._unsaved_sheet)
            self._unsaved_sheet = None

    def work(self, job: Job) -> None:
        """Runs to the end, and stores the pass rates so that a list need not derive them."""
        super().work(job)
        with suppress(UserError):
            pass_rates(self.result, self._store)

    def measure(self, job: Job) -> Status:
        self._lineup.forget_problems()
        try:
            self._pick_engines(job)
            for step in steps(self._spec, self.result, self._verdict, self._has_no_time_to_search):
                self._time_engines_before(step, job)
                self._take(step, job)
                while self._pass_over_failed_engine(job):
                    self._take(step, job)
                if (step.answers or step.pace) and not self._spec.sheet:
                    self._note_verdict_so_far()
        finally:
            self._unload_own_engine()
            if self._spec.search:
                self._link_evidence()
        return "finished" if self._is_complete() else "failed"

    def _take(self, step: Measurement, job: Job) -> None:
        """Takes one step. A failure becomes the variant's problem, and the run goes on."""
        self._lineup.turn_to(step.variant)
        if step.measures:
            self._turns_begun.add(self.turn)
        try:
            if step.was_in_vain:
                raise UserError("It could not be measured.")
            if step.measures and self._has_no_time_to_teach():
                self._lineup.replace_at_work(replace(self.at_work, is_put_off=True))
            elif step.variant.is_alternative:
                self._measure(step, job, self._lineup.alternative_at_work())
            else:
                variant = Variant.of(self._spec.everyone[self.turn])
                self._registry.fallbacks.attempt(variant, partial(self._measure, step, job))
        except Exception as error:
            self._lineup.note_problem(explain(error))
        if step.answers and not self.at_work.problem:
            self._lineup.replace_at_work(replace(self.at_work, sample_may_grow=False))
        self.save()

    def _measure(self, step: Measurement, job: Job, variant: Variant) -> None:
        """Measures the variant. If it cannot run, `Unavailable` comes before any figure does."""
        if variant.obstacles and self._picker and self._picker.has_moved(variant.entry):
            raise UserError(joined(*variant.obstacles))  # The next best may not be its fallback.
        if self._own_engine and self._own_engine.load_key != variant.load_key:
            self._unload_own_engine()
        if not self._registry.loaded(variant):
            self._own_engine = variant
        try:
            inspected = self._inspect(variant, job)
            if step.measures:
                self._download(inspected, job)
            self._lineup.note_keys(variant)
            self.save()
            if self.at_work.is_taught:
                self._measure_taught(step, inspected, job)
                return
            if step.speed:
                self._measure_speed(variant, job)
            if step.answers or step.pace:
                self._ask(step, inspected, job)
        finally:
            if step.answers or not step.measures:  # Its answers usually follow its speed alone.
                self._unload_own_engine()

    def _download(self, inspected: Preview, job: Job) -> None:
        if inspected.footprint.download:
            with self._stopwatch.paused():
                self._registry.fetch(inspected.variant, job)

    def _inspect(self, variant: Variant, job: Job) -> Preview:
        """Notes the variant's size, and raises if it cannot force the task's form."""
        inspected = preview(variant, self._registry.capacity(), job)
        is_too_large = inspected.footprint.peak_memory > inspected.free_memory
        self._lineup.replace_at_work(
            replace(
                self.at_work,
                parameters=inspected.footprint.parameters,
                can_try_other_variant=is_too_large or bool(cannot_force(variant)),
            )
        )
        require_forcing(variant)
        return inspected

    def _measure_taught(self, step: Measurement, inspected: Preview, job: Job) -> None:
        """Takes the step for a taught variant, which is taught first if it has yet to learn."""
        if not step.measures:
            return
        if plan := self._sample_plan(inspected, job):
            plan.estimate()
        turn = TaughtTurn(self._registry, self._store, self.result, inspected.variant.entry)
        self._lineup.replace_at_work(
            turn.taught(self.at_work, self._spec.sure, job, self._has_no_time_to_teach)
        )
        self.save()
        if self.at_work.is_put_off:
            return
        if self.at_work.learns or self._spec.times_taught:
            self._lineup.replace_at_work(turn.timed(self.at_work, job))
        if step.answers:
            turn.ask(self.at_work, job)

    def _measure_speed(self, variant: Variant, job: Job) -> None:
        """Runs a speed test if the needs call for one that is not stored, and links to it."""
        evaluation, needs = self.result, self._spec.needs
        if not self._store.speed_missing(evaluation, self.at_work, needs):
            stored = self._store.speed(evaluation, self.at_work, needs)
            if stored:
                self._store.evaluations.link_speed_test(evaluation.id, stored.run.id)
            return
        self._unload(variant)  # A worker's peak memory would include its earlier work.
        self._registry.load(variant, job)
        plan = Plan((variant.entry.id,), needs.grid(evaluation.input_tokens), seed=evaluation.seed)
        test = SpeedRun(
            self._speed_tests, plan, [variant], evaluation.owner, evaluation.shared_tokens
        )
        test.result.kind = "evaluation"
        test.save()
        self._store.evaluations.link_speed_test(evaluation.id, test.result.id)
        test.work(job)
        job.check()
        errors = (record.error for round_ in test.result.rounds for record in round_.records)
        self._lineup.note_problem(test.result.problem or next(filter(None, errors), None))

    def _ask(self, step: Measurement, inspected: Preview, job: Job) -> None:
        """Asks a prompted variant its rows, or the judge its questions."""
        turn = PromptedTurn(self._registry, self._store, self.result, self.at_work, inspected, job)
        if self._lineup.is_judging:
            if self._spec.search:  # It takes no step for a variant whose answers are all stored.
                self._link_evidence()
            pairs = self._store.evidence(self.result, linked_only=True).judged_pairs
            turn.ask_all(JudgePrompts(pairs))
            return
        if self._spec.wants_rows_an_hour:
            turn.time_again()
        if plan := self._sample_plan(inspected, job):
            turn.ask_a_sample(plan, self._spec.needs, self.save)
        elif not step.answers:
            turn.ask_first_rows()
        else:
            turn.ask_rows(self._spec.needs.pass_rate if step.may_stop_early else None)

    def _sample_plan(self, inspected: Preview, job: Job) -> SamplePlan | None:
        """Returns the plan for the variant at work, if the size of its sample is yet to decide."""
        if not may_get_a_sample(self.result, self.at_work):
            return None
        evidence = self._store.evidence(self.result)
        left = WorkLeft(self._spec, evidence, self._store, self._speed_tests)
        own = left.of(self.at_work, inspected.variant.entry, inspected)
        if own.rows is not None:
            return None
        later = left.of_later_turns(self._turns_begun, partial(self._registry.preview, job=job))
        seconds = planned_s(self._spec, for_chosen=not self.at_work.is_alternative)
        # An alternative has nothing to be compared with beyond its chosen variant's rows.
        chosen, *_ = evidence.cards_of(self.result.variants[self.turn])
        most_rows = len(chosen.asked if self.at_work.is_alternative else chosen.cases)
        return SamplePlan(
            self.result, self.at_work.id, own, later, most_rows, seconds, self._stopwatch
        )

    # Engines, and the end of the run.

    def _pick_engines(self, job: Job) -> None:
        """With a limit on the time, timing the engines waits for the first model that needs it."""
        if self._picker and self._spec.minutes:
            preview_of = partial(self._registry.preview, job=job)
            self._change_engines(self._picker.picked(preview_of).spec.entries)
        elif self._picker:
            self._has_timed_engines = True
            self._change_engines(self._picker.settled(job).entries)

    def _time_engines_before(self, step: Measurement, job: Job) -> None:
        is_prompted = step.measures and not step.variant.is_taught
        if self._picker and is_prompted and not self._has_timed_engines:
            self._has_timed_engines = True
            self._lineup.turn_to(step.variant)
            self._turns_begun.add(self.turn)
            with suppress(UserError, OSError):  # Its own step meets the same fault, and says so.
                self._download(self._registry.preview(self._spec.everyone[self.turn], job), job)
            self._change_engines(self._picker.settled(job).entries)

    def _pass_over_failed_engine(self, job: Job) -> bool:
        """Moves the model at work on, if a picked engine has failed it. Returns whether it did."""
        entries = list(self._spec.everyone)
        has_failed = self.at_work.problem and not self.at_work.is_alternative
        if not (has_failed and self._picker and self._picker.has_moved(entries[self.turn])):
            return False
        prompts = self.result.prompts(self.at_work)
        answers = self._store.answers_to(prompts, self.at_work, self.result, linked_only=True)
        if any(answer and answer.is_final for answer in answers):
            return False  # It does work, and the run can be resumed.
        next_best = self._picker.in_place_of(entries[self.turn], job)
        if next_best:
            entries[self.turn] = next_best
            self._change_engines(tuple(entries[: len(self._spec.entries)]))
        return bool(next_best)

    def _change_engines(self, entries: tuple[Entry, ...]) -> None:
        if entries != self._spec.entries:
            self._lineup.change_engines(entries)
            self.save()

    def _unload_own_engine(self) -> None:
        """Unloads the engine that this run loaded. One that was loaded before the run stays."""
        if self._own_engine:
            self._unload(self._own_engine)
        self._own_engine = None

    def _unload(self, variant: Variant) -> None:
        with suppress(UserError):  # Someone is chatting with it.
            self._registry.unload(variant)

    def _verdict(self) -> Verdict:
        return Verdict.of(self._store.evidence(self.result), self._spec.needs, self._store)

    def _note_verdict_so_far(self) -> None:
        evidence = self._store.evidence(copy(self.result), linked_only=True)
        self.verdict_so_far = Verdict.of(evidence, self._spec.needs, self._store)
        self.finished += 1

    def _has_no_time_to_teach(self) -> bool:
        """Returns whether the minutes are used up, and a chat model at work has yet to learn."""
        minutes, variant = self._spec.minutes, self.at_work
        if not (minutes and self._spec.takes_samples) or variant.learned:
            return False
        is_optional = is_taught_beside_prompted(variant, self.result.variants)
        return is_optional and self._stopwatch.spent_s >= 60 * minutes

    def _has_no_time_to_search(self) -> bool:
        spec = self._spec
        return spec.takes_samples and self._stopwatch.spent_s > planned_s(spec, for_chosen=False)

    def _link_evidence(self) -> None:
        """Links to the earlier figures that a search relied on, so they last as long as it does."""
        for assessment in self._verdict().assessments:
            self._store.answers.link(self.result.id, filter(None, assessment.card.answers))
            if assessment.speed:
                self._store.evaluations.link_speed_test(self.result.id, assessment.speed.run.id)

    def _is_complete(self) -> bool:
        """Returns whether all that had to be measured was. A search or the time may omit some."""
        search = self._spec.search
        for variant in self.result.with_judge:
            if variant.problem and not (search and variant.can_try_other_variant):
                return False
        evidence = self._store.evidence(self.result, linked_only=True)
        is_judged = all(all(pair.replies) for pair in evidence.judged_pairs)
        is_answered = all(card.is_complete or card.variant.is_put_off for card in evidence.cards)
        return is_judged and (search or is_answered)
