"""An evaluation in the background: one variant at a time, its speed and then its answers."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Literal

from backends.preview import Preview, preview
from backends.variant import Variant
from common.errors import UserError, explain
from common.i18n import msg
from common.jobs import Job
from compare.evaluation.spec import EvaluationSpec
from compare.speed.plan import Plan
from compare.speed.run import SpeedRun
from compare.variants import model_of
from compare.verdict.assessment import cannot_pass
from compare.verdict.marks import Mark, question_key
from compare.verdict.search import Step
from compare.verdict.verdict import Verdict
from history.answers import Answer
from history.evaluations import EvaluatedVariant, Evaluation
from history.speed_tests import Status
from runs.asking import Asker, batch_size
from runs.forcing import cannot_force, require_forcing
from runs.progress import AnswerCounter
from runs.runner import Run
from scoring.case import Case

if TYPE_CHECKING:
    from compare.evaluation.evaluations import Evaluations

# `look` only finds its size. `race` asks for as long as the pass rate can be reached.
Work = Literal["all", "look", "time", "race", "ask"]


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
        self.at_work = evaluation.variants[0]  # That one, or an alternative to it.
        self._loaded_here: Variant | None = None
        self._unsaved_sheet = spec.sheet

    def save(self) -> None:
        self._store.evaluations.save(self.result)
        if self._unsaved_sheet:
            self._store.evaluations.keep_sheet(self.result.id, self._unsaved_sheet)
            self._unsaved_sheet = None

    def measure(self, job: Job) -> Status:
        for evaluated in (*self.result.with_judge, *(self.result.alternatives or ())):
            evaluated.problem, evaluated.mendable = None, False
        if self._spec.search:
            self._search(job)
        for turn in range(len(self._spec.entries) * self._spec.search, len(self._spec.everyone)):
            self._take_turn(turn, job)
        evidence = self._store.evidence(self.result, own_only=True)
        replies = (reply for pair in evidence.judged_pairs for reply in pair.replies)
        whole = all(replies) and (self._spec.search or all(all(c.marks) for c in evidence.cards))
        failed = any(
            one.problem and not (self._spec.search and one.mendable)
            for one in self.result.with_judge
        )
        return "finished" if whole and not failed else "failed"

    def _take_turn(self, turn: int, job: Job, kind: Work = "all") -> None:
        self.turn, self.at_work = turn, self.result.with_judge[turn]
        with self._noting_failure():
            work = partial(self._work_on, job, kind)
            self._registry.fallbacks.attempt(Variant.of(self._spec.everyone[turn]), work)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.at_work.problem = explain(error)
        self.save()

    def _search(self, job: Job) -> None:
        ids = [one.id for one in self.result.variants]
        for turn in range(len(ids)):  # Their sizes decide the order.
            self._take_turn(turn, job, "look")
        self._ask_again_after_errors(ids, job)
        done: set[tuple[str, Work, str]] = set()
        try:
            while step := self._next_step():
                id_ = step.one.variant.id
                if (key := (id_, step.kind, step.one.variant.speed_key)) in done:  # To no avail.
                    step.one.variant.problem = msg("It could not be measured.")
                    continue
                done.add(key)
                if id_ in ids:
                    self._take_turn(ids.index(id_), job, step.kind)
                else:
                    self.turn, self.at_work = ids.index(model_of(id_)), step.one.variant
                    with self._noting_failure():
                        self._work_on(job, step.kind, self._alternatives()[id_][1])
        finally:
            self._let_go()
            self._hold_what_it_shows()

    def _ask_again_after_errors(self, ids: list[str], job: Job) -> None:
        """The search would take an earlier run's failures as final."""
        turns: dict[tuple[int, Work], None] = {}  # Once each, however many wordings there are.
        for one in self._verdict().assessments:
            if one.variant.id in ids and not one.variant.problem:
                if one.speed and one.speed.cell.errors:
                    turns[ids.index(one.variant.id), "time"] = None
                if all(one.card.marks) and one.card.unsettled:
                    turns[ids.index(one.variant.id), "ask"] = None
        for turn, kind in turns:
            self._take_turn(turn, job, kind)

    def _verdict(self) -> Verdict:
        return Verdict.of(self._store.evidence(self.result), self._spec.needs, self._store)

    def _next_step(self) -> Step | None:
        search = self._verdict().search
        assert search
        return search.next or (search.rest() if self._spec.in_full or self._spec.judge else None)

    def _hold_what_it_shows(self) -> None:
        """Figures from before that it has relied on must last as long as it does."""
        for one in self._verdict().assessments:
            self._store.answers.adopt(self.result.id, filter(None, one.card.answers))
            if one.speed:
                self._store.evaluations.keep_speed(self.result.id, one.speed.run.id)

    def _alternatives(self) -> dict[str, tuple[EvaluatedVariant, Variant]]:
        pairs = self._spec.alternatives(self._variants, self.result.variants)
        return {one.id: (one, variant) for one, variant in pairs}

    def _work_on(self, job: Job, kind: Work, variant: Variant) -> None:
        """Where the variant cannot run, `Unavailable` comes before anything is measured on it."""
        evaluated = self.at_work
        if self._loaded_here and self._loaded_here.load_key != variant.load_key:
            self._let_go()
        if not self._registry.loaded(variant):
            self._loaded_here = variant
        try:
            seen = preview(variant, self._registry.capacity(), job)
            evaluated.parameters = seen.footprint.parameters
            is_too_large = seen.footprint.peak_memory > seen.free_memory
            evaluated.mendable = is_too_large or bool(cannot_force(variant))
            require_forcing(variant)
            if seen.footprint.download and kind != "look":
                self._registry.fetch(variant, job)
            self._name(variant)
            if evaluated is self.result.judge:
                pairs = self._store.evidence(self.result, own_only=True).judged_pairs
                self._ask(seen, [case for pair in pairs for case in pair.judge_cases], job)
                return
            if kind in ("all", "time"):
                self._measure_speed(variant, evaluated, job)
            if kind in ("all", "ask", "race"):
                cards = self._store.cards(evaluated, self.result)
                asked = [case for card in cards for case in card.asked]
                # Wordings and repeats are there to be compared, so none is left half asked.
                racing = kind == "race" and len(asked) == len(self.result.cases)
                self._ask(seen, asked, job, racing)
        finally:
            if kind != "time":  # Its questions probably come next.
                self._let_go()

    def _let_go(self) -> None:
        """What was loaded before the run stays so."""
        if self._loaded_here:
            self._unload(self._loaded_here)
        self._loaded_here = None

    def _name(self, variant: Variant) -> None:
        """Store the keys of the variant at work, and labels that tell it from the others."""
        if not self.at_work.changes:
            self._variants[self.turn] = variant
            for place, new in enumerate(self._spec.evaluated(self._variants)):
                old = self.result.with_judge[place]
                old.label = new.label
                if place == self.turn:
                    vars(old).update(vars(new), parameters=old.parameters, mendable=old.mendable)
        if self._spec.search:  # A download or a fallback changes its alternatives too.
            before = {one.id: one for one in self.result.alternatives or ()}
            self.result.alternatives = [
                _brought_up_to_date(before.get(id_), new)
                for id_, (new, _) in self._alternatives().items()
            ]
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
            run = SpeedRun(self._tests, plan, [variant], evaluation.owner, evaluation.shared_tokens)
            run.result.kind = "evaluation"
            run.save()
            self._store.evaluations.keep_speed(evaluation.id, run.result.id)
            run.work(job)
            job.check()
            errors = (record.error for one in run.result.rounds for record in one.records)
            evaluated.problem = run.result.problem or next(filter(None, errors), None)
        elif speed := self._store.speed(evaluation, evaluated, needs):
            self._store.evaluations.keep_speed(evaluation.id, speed.run.id)

    def _ask(self, seen: Preview, cases: Sequence[Case], job: Job, racing: bool = False) -> None:
        evaluation, answers = self.result, self._store.answers
        evaluated = self.at_work
        known = self._store.answers_to(cases, evaluated, evaluation)
        answers.adopt(evaluation.id, filter(None, known))
        pairs = zip(cases, known, strict=True)
        waiting = {question_key(c, evaluation.seed): c for c, a in pairs if not (a and a.settled)}
        if not waiting:
            return
        counter = AnswerCounter(evaluated.label, len(cases), len(cases) - len(waiting), job)

        outcomes = list(map(_outcome, cases, known)) if racing else []
        places = defaultdict(list)
        for place, case in enumerate(cases):
            places[question_key(case, evaluation.seed)].append(place)

        def keep(case: Case, answer: Answer) -> None:
            key = question_key(case, evaluation.seed)
            answers.add(evaluation.id, evaluated.answer_key, key, answer)
            counter.count()
            for place in places[key] if racing else ():
                outcomes[place] = _outcome(cases[place], answer)

        def lost() -> bool:
            return racing and cannot_pass(cases, outcomes, self._spec.needs.pass_rate)

        asker = Asker(self._registry, seen.variant, evaluation.seed, keep, lost)
        at_once = batch_size(seen, len(waiting), evaluation.shared_tokens)
        asker.ask_all(list(waiting.values()), at_once, job)


def _brought_up_to_date(old: EvaluatedVariant | None, new: EvaluatedVariant) -> EvaluatedVariant:
    """In place, as it may be the one at work."""
    if not (old and old.changes == new.changes):
        return new
    vars(old).update(vars(new), problem=old.problem)
    return old


def _outcome(case: Case, answer: Answer | None) -> bool | None:
    return Mark.of(case, answer).passed if answer and answer.settled and case.check else None
