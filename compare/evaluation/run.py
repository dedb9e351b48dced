"""An evaluation in the background: one loop that takes its steps, one variant at a time."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from assistants.prompts import repeated_texts
from backends.preview import Preview, preview
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError, explain
from common.i18n import Message, joined
from common.jobs import Job
from compare.evaluation.evaluations import BUSY, Evaluations
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.steps import steps
from compare.evaluation.store import Evaluation
from compare.evaluation.teaching import TaughtTurn, with_earlier_work
from compare.picking.picker import EnginePicker
from compare.speed.plan import Plan
from compare.speed.run import SpeedRun
from compare.verdict.assessment import cannot_pass
from compare.verdict.judging import JudgePrompts
from compare.verdict.marks import Mark
from compare.verdict.pass_rates import pass_rates
from compare.verdict.samples import row_of, sample_for
from compare.verdict.search import Measurement
from compare.verdict.verdict import Verdict
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from history.speed_tests import Status
from runs.asking import Asker, batch_size
from runs.forcing import cannot_force, require_forcing
from runs.progress import AnswerCounter
from runs.prompts import Prompt
from runs.runner import Run
from scoring.case import Case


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
        self._spec = spec
        self._picker = picker
        self._store = evaluations.store
        self._speed_tests = evaluations.speed_tests
        self._registry = evaluations.speed_tests.registry
        # What each of `spec.everyone` runs as. `_store_keys` updates it after a fallback.
        self._variants = [self._registry.fallbacks.expected(entry) for entry in spec.everyone]
        self._own_engine: Variant | None = None  # One that was not loaded before this run.
        self._unsaved_sheet = spec.sheet
        self.turn = 0  # The index in `spec.everyone` of the model that is being measured.
        self.at_work = evaluation.variants[0]  # That model's variant, or an alternative to it.
        self._turns_begun: set[int] = set()

    @property
    def models_begun(self) -> int:
        """How many models have been started on, which is at least the first.

        A search takes the smallest first, so `turn` may go backwards.
        """
        return max(1, len(self._turns_begun))

    def save(self) -> None:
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
        self._forget_problems()
        try:
            if self._picker:
                self._change_engines(self._picker.settled(job).entries)
            for step in steps(self._spec, self.result, self._verdict):
                self._take(step, job)
                while self._pass_over_failed_engine(job):
                    self._take(step, job)
        finally:
            self._unload_own_engine()
            if self._spec.search:
                self._link_evidence()
        return "finished" if self._is_complete() else "failed"

    def _take(self, step: Measurement, job: Job) -> None:
        """Takes one step. A failure becomes the variant's problem, and the run goes on."""
        self._turn_to(step.variant)
        if step.speed or step.answers:
            self._turns_begun.add(self.turn)
        try:
            if step.was_in_vain:
                raise UserError("It could not be measured.")
            if step.variant.is_alternative:
                self._measure(step, job, self._alternative_at_work())
            else:
                variant = Variant.of(self._spec.everyone[self.turn])
                self._registry.fallbacks.attempt(variant, partial(self._measure, step, job))
        except Exception as error:
            self._note_problem(explain(error))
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
            if inspected.footprint.download and (step.speed or step.answers):
                self._registry.fetch(variant, job)
            self._store_keys(variant)
            if self.at_work.is_taught:
                self._measure_taught(step, variant.entry, job)
                return
            if step.speed:
                self._measure_speed(variant, job)
            if step.answers and self._spec.takes_samples:  # The first rows decide how many follow.
                self._ask(inspected, step.may_stop_early, job)
            if step.answers:
                self._ask(inspected, step.may_stop_early, job)
        finally:
            if step.answers or not step.speed:  # After its speed alone, its answers usually follow.
                self._unload_own_engine()

    def _inspect(self, variant: Variant, job: Job) -> Preview:
        """Notes the variant's size, and raises if it cannot force the task's form."""
        inspected = preview(variant, self._registry.capacity(), job)
        is_too_large = inspected.footprint.peak_memory > inspected.free_memory
        self._replace_at_work(
            replace(
                self.at_work,
                parameters=inspected.footprint.parameters,
                can_try_other_variant=is_too_large or bool(cannot_force(variant)),
            )
        )
        require_forcing(variant)
        return inspected

    def _measure_taught(self, step: Measurement, entry: Entry, job: Job) -> None:
        """Takes the step for a taught variant, which is taught first if it has yet to learn."""
        if not (step.speed or step.answers):
            return
        turn = TaughtTurn(self._registry, self._store, self.result, entry)
        self._replace_at_work(turn.taught(self.at_work, self._spec.sure, job))
        self.save()
        if self.at_work.learns or self._spec.needs.timed:
            self._replace_at_work(turn.timed(self.at_work, job))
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
        self._note_problem(test.result.problem or next(filter(None, errors), None))

    def _ask(self, inspected: Preview, may_stop_early: bool, job: Job) -> None:
        """Asks the prompts that have no final answer yet, and links to the others' answers."""
        evaluation, evaluated = self.result, self.at_work
        prompts = self._prompts_at_work()
        # Wordings and repeats are there to be compared, so none is left half asked.
        may_stop_early = may_stop_early and len(prompts) == len(evaluation.cases)
        outcomes: list[float | None] = [None] * len(prompts)
        unanswered = defaultdict(list)  # Indexes by key. Rows with equal prompts share an answer.
        stored_answers = self._store.answers_to(prompts, evaluated, evaluation)
        self._store.answers.link(evaluation.id, filter(None, stored_answers))
        rows, repeats = len(evaluation.cases), evaluation.task.repeats
        sample = None
        if self._spec.takes_samples:
            sample = sample_for(evaluation.cases, stored_answers, repeats)
        asked = [
            index
            for index in range(len(prompts))
            if sample is None or row_of(index, rows, repeats) in sample
        ]
        for index in asked:
            stored = stored_answers[index]
            if not (stored and stored.is_final):
                unanswered[prompts[index].key(evaluation.seed)].append(index)
            elif may_stop_early:
                outcomes[index] = _outcome(evaluation.cases[index], stored)
        del stored_answers  # They are many, and the asking may take hours.
        if not unanswered:
            return
        counter = AnswerCounter(evaluated.label, len(asked), len(asked) - len(unanswered), job)
        repeated = repeated_texts(evaluation.task, inspected.variant.entry)

        def keep(index: int, answer: Answer) -> None:
            key = prompts[index].key(evaluation.seed)
            answer = replace(answer, speed_key=evaluated.speed_key)
            self._store.answers.add(evaluation.id, evaluated.answer_key, key, answer, repeated)
            counter.count()
            if may_stop_early:
                for same in unanswered[key]:
                    outcomes[same] = _outcome(evaluation.cases[same], answer)

        def should_stop() -> bool:
            pass_rate = self._spec.needs.pass_rate
            return may_stop_early and cannot_pass(evaluation.cases, outcomes, pass_rate)

        asker = Asker(
            self._registry, inspected.variant, evaluation.seed, prompts, keep, should_stop
        )
        at_once = batch_size(inspected, len(unanswered), evaluation.shared_tokens)
        asker.ask_all([indexes[0] for indexes in unanswered.values()], at_once, job)

    def _prompts_at_work(self) -> Sequence[Prompt]:
        if not self._is_judging:
            return self.result.prompts(self.at_work)
        if self._spec.search:  # It takes no step for a variant whose answers are all stored.
            self._link_evidence()
        return JudgePrompts(self._store.evidence(self.result, linked_only=True).judged_pairs)

    # The variant at work, and what the evaluation stores about it.

    @property
    def _is_judging(self) -> bool:
        return self.turn == len(self.result.variants)

    def _turn_to(self, evaluated: EvaluatedVariant) -> None:
        """Sets `turn` and `at_work` to the variant."""
        chosen = self.result.variants
        if evaluated is self.result.judge:  # Its id may be that of a model that it judges.
            self.turn, self.at_work = len(chosen), evaluated
        elif evaluated.is_alternative:
            self.turn = [variant.model for variant in chosen].index(evaluated.model)
            self.at_work = evaluated
        else:
            self.turn = [variant.id for variant in chosen].index(evaluated.id)
            self.at_work = chosen[self.turn]

    def _alternative_at_work(self) -> Variant:
        alternatives = self._spec.alternatives(self._variants, self.result.variants)
        return next(
            found.variant for found in alternatives if found.evaluated.id == self.at_work.id
        )

    def _replace_at_work(self, new: EvaluatedVariant) -> None:
        """Puts a changed copy of the variant at work in its place in the evaluation."""
        evaluation = self.result
        if self._is_judging:
            evaluation.judge = new
        elif new.is_alternative:
            evaluation.alternatives = _with_replaced(evaluation.alternatives or [], new)
        else:
            evaluation.variants = _with_replaced(evaluation.variants, new)
        self.at_work = new

    def _note_problem(self, problem: Message | None) -> None:
        self._replace_at_work(replace(self.at_work, problem=problem))

    def _forget_problems(self) -> None:
        """Clears what went wrong in an earlier run, so that each variant gets another try."""
        evaluation = self.result
        evaluation.problem = None
        forget = partial(replace, problem=None, can_try_other_variant=False)
        evaluation.variants = list(map(forget, evaluation.variants))
        if evaluation.alternatives:
            evaluation.alternatives = list(map(forget, evaluation.alternatives))
        if evaluation.judge:
            evaluation.judge = forget(evaluation.judge)

    def _store_keys(self, variant: Variant) -> None:
        """Stores the keys of the variant as it really runs, after any download or fallback."""
        evaluation, old = self.result, self.at_work
        if not old.is_alternative:
            self._variants[self.turn] = variant
            described = self._spec.evaluated(self._variants)
            # The labels name what differs between variants, so one's fallback may change them all.
            evaluation.variants = [
                replace(chosen, label=new.label)
                for chosen, new in zip(evaluation.variants, described, strict=False)
            ]
            self._replace_at_work(
                replace(
                    with_earlier_work(described[self.turn], evaluation, self._store),
                    parameters=old.parameters,
                    can_try_other_variant=old.can_try_other_variant,
                )
            )
        if self._spec.search:
            evaluation.alternatives = self._current_alternatives()
        if old.is_alternative:
            self.at_work = next(new for new in evaluation.alternatives or () if new.id == old.id)
        self.save()

    def _current_alternatives(self) -> list[EvaluatedVariant]:
        """Works the alternatives out anew. Those that are the same as before keep their problem."""
        before = {old.id: old for old in self.result.alternatives or ()}
        alternatives = []
        for new, _ in self._spec.alternatives(self._variants, self.result.variants):
            old = before.get(new.id)
            problem = old.problem if old and old.changes == new.changes else None
            alternatives.append(replace(new, problem=problem))
        return alternatives

    # Engines, and the end of the run.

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
        """Goes on with these entries, which are the spec's on other engines."""
        if entries == self._spec.entries:
            return
        evaluation, self._spec = self.result, replace(self._spec, entries=entries)
        self._variants = list(map(self._registry.fallbacks.expected, self._spec.everyone))
        planned = self._spec.evaluation(evaluation.owner, evaluation.since, self._variants)
        evaluation.spec = planned.spec
        evaluation.variants = [
            old if old.settings == new.settings else replace(new, parameters=old.parameters)
            for old, new in zip(evaluation.variants, planned.variants, strict=True)
        ]
        if self._spec.search:
            evaluation.alternatives = self._current_alternatives()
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

    def _link_evidence(self) -> None:
        """Links to the earlier figures that a search relied on, so they last as long as it does."""
        for assessment in self._verdict().assessments:
            self._store.answers.link(self.result.id, filter(None, assessment.card.answers))
            if assessment.speed:
                self._store.evaluations.link_speed_test(self.result.id, assessment.speed.run.id)

    def _is_complete(self) -> bool:
        """Returns whether all that had to be measured was. A search may leave some of it out."""
        search = self._spec.search
        for variant in self.result.with_judge:
            if variant.problem and not (search and variant.can_try_other_variant):
                return False
        evidence = self._store.evidence(self.result, linked_only=True)
        is_judged = all(all(pair.replies) for pair in evidence.judged_pairs)
        return is_judged and (search or all(card.is_complete for card in evidence.cards))


def _with_replaced(
    variants: list[EvaluatedVariant], new: EvaluatedVariant
) -> list[EvaluatedVariant]:
    return [new if variant.id == new.id else variant for variant in variants]


def _outcome(case: Case, answer: Answer) -> bool | None:
    """Returns whether the answer passed its check, or None if it has none or may be asked again."""
    return Mark.of(case, answer).passed if answer.is_final and case.check else None
