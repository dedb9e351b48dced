"""A prompted variant's turn in an evaluation: it is asked what it has not yet answered."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from assistants.prompts import repeated_texts
from backends.preview import Preview
from backends.registry import Registry
from common.jobs import Job
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.verdict.assessment import cannot_pass
from compare.verdict.evidence import EvidenceStore
from compare.verdict.marks import Mark
from compare.verdict.samples import row_of, sample_for
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from runs.asking import Asker, batch_size
from runs.progress import AnswerCounter
from runs.prompts import Prompt
from scoring.case import Case


class PromptedTurn:
    def __init__(
        self,
        registry: Registry,
        store: EvidenceStore,
        spec: EvaluationSpec,
        evaluation: Evaluation,
        inspected: Preview,
    ) -> None:
        self._registry = registry
        self._store = store
        self._spec = spec
        self._evaluation = evaluation
        self._inspected = inspected

    def ask(
        self, evaluated: EvaluatedVariant, prompts: Sequence[Prompt], may_stop_early: bool, job: Job
    ) -> None:
        """Asks the prompts that have no final answer yet, and links to the others' answers."""
        evaluation, inspected = self._evaluation, self._inspected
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


def _outcome(case: Case, answer: Answer) -> bool | None:
    """Returns whether the answer passed its check, or None if it has none or may be asked again."""
    return Mark.of(case, answer).passed if answer.is_final and case.check else None
