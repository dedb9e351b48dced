"""A prompted variant's turn in an evaluation: it is asked what it has not yet answered."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from assistants.held_out import in_sample_order
from assistants.prompts import repeated_texts
from backends.host.other_load import LoadWatch
from backends.preview import Preview
from backends.registry import Registry
from common.jobs import Job
from compare.evaluation.budget import SamplePlan
from compare.evaluation.store import Evaluation
from compare.verdict.answering import answering_in, to_time_again
from compare.verdict.assessment import cannot_pass
from compare.verdict.evidence import EvidenceStore
from compare.verdict.marks import Mark
from compare.verdict.needs import Needs
from compare.verdict.samples import first_rows_of, prompts_of, sample_for
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from history.records import Record
from runs.asking import Asker, batch_size
from runs.progress import AnswerCounter
from runs.prompts import Prompt
from scoring.case import Case


class PromptedTurn:
    """Each way of asking links to the stored answers, and asks only for the others."""

    def __init__(
        self,
        registry: Registry,
        store: EvidenceStore,
        evaluation: Evaluation,
        variant: EvaluatedVariant,
        inspected: Preview,
        job: Job,
    ) -> None:
        self._registry = registry
        self._store = store
        self._evaluation = evaluation
        self._variant = variant
        self._inspected = inspected
        self._job = job
        self._prompts = evaluation.prompts(variant)

    def ask_all(self, prompts: Sequence[Prompt]) -> None:
        """Asks these prompts, which are a judge's, in place of the rows."""
        lacking = _lacking(self._linked(prompts), range(len(prompts)))
        self._ask(prompts, lacking, len(prompts) - len(lacking))

    def ask_rows(self, stop_below: float | None = None) -> None:
        """Asks all the rows, or its sample. It may stop once that pass rate is out of reach."""
        evaluation, cases = self._evaluation, self._evaluation.cases
        stored = self._linked(self._prompts)
        sample = sample_for(evaluation, self._variant, stored)
        # If it is stopped on the way, the rows so far make a fair sample.
        all_rows = in_sample_order(cases) if evaluation.minutes else range(len(cases))
        asked = self._prompts_of(sample or all_rows)
        lacking = _lacking(stored, asked)
        done = len(asked) - len(lacking)
        # Wordings and repeats are there to be compared, so none is left half asked.
        if stop_below is None or sample or len(self._prompts) > len(cases):
            del stored  # They are many, and the asking may take hours.
            self._ask(self._prompts, lacking, done)
            return
        outcomes: list[float | None] = list(map(_outcome, cases, stored))
        del stored

        def note(index: int, answer: Answer) -> None:
            outcomes[index] = _outcome(cases[index], answer)

        def should_stop() -> bool:
            return cannot_pass(cases, outcomes, stop_below)

        self._ask(self._prompts, lacking, done, on_answer=note, should_stop=should_stop)

    def ask_first_rows(self) -> None:
        """Asks just the rows that show its pace."""
        asked = self._prompts_of(first_rows_of(self._evaluation.cases))
        lacking = _lacking(self._linked(self._prompts), asked)
        self._ask(self._prompts, lacking, len(asked) - len(lacking), len(self._prompts))

    def time_again(self) -> None:
        """Asks its first rows again, if only answers under other speed settings are stored."""
        cards = self._store.scorecards(self._variant, self._evaluation)
        again = [
            wording * len(card.prompts) + index
            for wording, card in enumerate(cards)
            for index in to_time_again(card)
        ]
        self._ask(self._prompts, again, 0, len(self._prompts))

    def ask_a_sample(self, plan: SamplePlan, needs: Needs, save: Callable[[], None]) -> None:
        """Asks the first rows, and then as many more as their pace leaves time for."""
        evaluation, variant = self._evaluation, self._variant
        order, stored = in_sample_order(evaluation.cases), self._linked(self._prompts)
        plan.estimate()
        save()
        likely = len(self._prompts_of(order[: plan.rows]))
        first = self._prompts_of(order[: evaluation.fewest_rows])
        lacking = _lacking(stored, first)

        def note(index: int, answer: Answer) -> None:
            stored[index] = answer

        self._ask(self._prompts, lacking, len(first) - len(lacking), likely, likely, note)
        if answering := answering_in(_timed_under(variant.speed_key, stored, first)):
            is_too_slow = answering.rows_an_hour < (needs.rows_an_hour or 0)
            if variant.is_alternative and is_too_slow:
                plan.cut_short()
            else:
                plan.correct(answering.rows_an_hour)
            save()
        asked = self._prompts_of(order[: plan.rows])
        lacking = _lacking(stored, asked)
        self._ask(self._prompts, lacking, len(asked) - len(lacking), likely)

    def _prompts_of(self, rows: Sequence[int]) -> list[int]:
        prompts = self._prompts
        return prompts_of(rows, len(prompts.cases), prompts.task.repeats, len(prompts.wordings))

    def _linked(self, prompts: Sequence[Prompt]) -> list[Answer | None]:
        stored = self._store.answers_to(prompts, self._variant, self._evaluation)
        self._store.answers.link(self._evaluation.id, filter(None, stored))
        return stored

    def _ask(
        self,
        prompts: Sequence[Prompt],
        indexes: Collection[int],
        done: int,
        batch_for: int | None = None,
        total: int | None = None,
        on_answer: Callable[[int, Answer], None] = lambda index, answer: None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Asks those prompts, as many at once as would pay for `batch_for` prompts.

        Its progress counts on from `done`, towards `total` if more are to follow.
        """
        evaluation, variant, as_run = self._evaluation, self._variant, self._inspected.variant
        by_key = defaultdict(list)  # Rows with equal prompts share an answer.
        for index in indexes:
            by_key[prompts[index].key(evaluation.seed)].append(index)
        if not by_key:
            return
        self._registry.load(as_run, self._job)
        total = total or done + len(indexes)
        counter = AnswerCounter(variant.label, total, done + len(indexes) - len(by_key), self._job)
        repeated = repeated_texts(evaluation.task, as_run.entry)
        engine = self._registry.loaded(as_run)
        load = LoadWatch(engine) if engine else None

        def keep(index: int, answer: Answer) -> None:
            key = prompts[index].key(evaluation.seed)
            answer = replace(answer, speed_key=variant.speed_key)
            answer.record.contended |= bool(load and load.is_busy())
            self._store.answers.add(evaluation.id, variant.answer_key, key, answer, repeated)
            counter.count()
            for same in by_key[key]:
                on_answer(same, answer)

        asker = Asker(self._registry, as_run, evaluation.seed, prompts, keep, should_stop)
        at_once = batch_size(self._inspected, batch_for or len(by_key), evaluation.shared_tokens)
        asker.ask_all([same[0] for same in by_key.values()], at_once, self._job)


def _lacking(stored: Sequence[Answer | None], indexes: Sequence[int]) -> list[int]:
    """Returns those of the indexes that have no final answer."""
    return [index for index in indexes if not ((answer := stored[index]) and answer.is_final)]


def _timed_under(
    speed_key: str, stored: Sequence[Answer | None], indexes: Sequence[int]
) -> list[Record]:
    answers = filter(None, (stored[index] for index in indexes))
    return [answer.record for answer in answers if answer.speed_key == speed_key]


def _outcome(case: Case, answer: Answer | None) -> bool | None:
    """Returns whether the answer passed its check, or None if it has none or may be asked again."""
    return Mark.of(case, answer).passed if answer and answer.is_final and case.check else None
