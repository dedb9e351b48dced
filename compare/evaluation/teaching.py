"""A taught variant's turn in an evaluation: it is taught, timed and asked."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from time import perf_counter

import numpy as np

from assistants.learning.lesson import FINDINGS_JSON, Lesson
from assistants.learning.teach import teach
from backends.host.other_load import TOLERATED_IN_LONG_WORK, OtherLoad
from backends.registry import Registry
from backends.taught.answers import TaughtAnswer
from backends.variant import Variant
from catalog.schema import Entry
from common.digests import digest
from common.i18n import msg
from common.jobs import Job
from common.units import MB
from compare.evaluation.budget import unless_time_is_up
from compare.evaluation.rows import sample_of
from compare.evaluation.store import Evaluation
from compare.verdict.evidence import EvidenceStore
from compare.verdict.samples import sample_for
from compare.verdict.taught import Timing, timing_of
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from history.records import Record
from runs.bulk import FEWEST_AT_ONCE, MOST_AT_ONCE, answer_in_groups
from runs.other_fields import with_other_fields
from runs.progress import AnswerCounter
from runs.replies import new_record
from runs.taught_replies import answer_many

ROWS_TIMED_ALONE = 12
ROWS_TIMED_WITH_A_CHAT_MODEL = 8


def with_earlier_work(
    variant: EvaluatedVariant, evaluation: Evaluation, store: EvidenceStore
) -> EvaluatedVariant:
    """Returns a taught variant with what it learned, and its timing, where those are stored."""
    earlier = store.evaluations.find_taught(variant) if variant.is_taught else None
    if earlier is None:
        return variant
    if variant.learns:
        if earlier.taught_at < evaluation.since.get("answers", 0):
            return variant
        variant = replace(
            variant,
            learned=earlier.learned,
            answer_key=earlier.answer_key,
            findings=earlier.findings,
            taught_at=earlier.taught_at,
        )
    timing, since = timing_of(earlier), evaluation.since.get("speed", 0)
    if timing and timing.speed_key == variant.speed_key and timing.measured_at >= since:
        return replace(variant, timing=earlier.timing)
    return variant


class TaughtTurn:
    """Each method does only what the evaluation still lacks."""

    def __init__(
        self, registry: Registry, store: EvidenceStore, evaluation: Evaluation, entry: Entry
    ) -> None:
        self._registry = registry
        self._store = store
        self._evaluation = evaluation
        self._entry = entry

    def taught(
        self,
        variant: EvaluatedVariant,
        sure: float,
        job: Job,
        should_give_up: Callable[[], bool] = lambda: False,
    ) -> EvaluatedVariant:
        """Returns the variant with what it has learned, which is stored, or else as put off."""
        split = self._evaluation.split
        if not (split and variant.learns):
            return variant
        # Only teaching gives the answers of a cross-validation.
        if variant.learned and not (split.is_cross_validated and self._unanswered(variant)):
            return variant
        teaching = partial(teach, self._entry, split.to_learn, sure, self._registry)
        lesson = unless_time_is_up(should_give_up, teaching, job)
        if lesson is None:
            return replace(variant, is_put_off=True)
        self._store.learned.add(lesson.content, self._evaluation.id)
        variant = replace(
            variant,
            learned=lesson.learned,
            findings=FINDINGS_JSON.dump_python(lesson.findings, mode="json"),
            taught_at=time.time(),
            timing=None,
        )
        answer_key = self._as_run(variant).answer_key()
        if not split.is_cross_validated:
            return replace(variant, answer_key=answer_key)
        # Other models gave these answers than the one that is saved, so a sheet must not get them.
        variant = replace(variant, answer_key=digest(answer_key, "cross-validated"))
        self._keep_cross_validation(variant, lesson, job)
        return variant

    def _keep_cross_validation(self, variant: EvaluatedVariant, lesson: Lesson, job: Job) -> None:
        """Stores the scored rows' answers, with any fields that a chat model is prompted for."""
        split, other = self._evaluation.split, self._entry.other_fields_entry
        assert split
        by_text = dict(zip((case.prompt for case in split.to_learn), lesson.answers, strict=True))

        def in_groups(texts: list[str]) -> Iterator[list[Record]]:
            size = FEWEST_AT_ONCE if other else MOST_AT_ONCE
            for group in (texts[start : start + size] for start in range(0, len(texts), size)):
                answers = [by_text[text] for text in group]
                if other:
                    answers = with_other_fields(self._registry, other, group, answers, job)
                yield list(map(self._record_of, group, answers))

        self._keep_answers(variant, in_groups, job)

    def _record_of(self, text: str, answer: TaughtAnswer) -> Record:
        return replace(new_record(self._entry, text), finish_reason="stop", **answer._asdict())

    def timed(self, variant: EvaluatedVariant, job: Job) -> EvaluatedVariant:
        """Returns the variant with its speed, on some rows one by one and then all together."""
        if variant.timing:
            return variant
        job.report(msg("Timing {model}", model=variant.label))
        as_run = self._as_run(variant)
        texts = [case.prompt for case in sample_of(self._evaluation.cases)]
        if as_run.entry.for_other_fields:  # A chat model takes far longer over each.
            texts = texts[:ROWS_TIMED_WITH_A_CHAT_MODEL]
        records: list[Record] = []
        with self._registry.use(as_run, job) as loaded:

            def seconds_for(group: list[str]) -> float:
                began = perf_counter()
                records.extend(answer_many(loaded, as_run.entry, group, job))
                return perf_counter() - began

            seconds_for(texts[:1])  # This warms it up.
            alone = [seconds_for([text]) for text in texts[-ROWS_TIMED_ALONE:]]
            other_load = OtherLoad(loaded.backend, TOLERATED_IN_LONG_WORK)
            together_s = seconds_for(texts)
            # The engine that writes any other fields would count as another program.
            is_disturbed = other_load.read()[1] and not as_run.entry.for_other_fields
            engines = [loaded.backend]
            if other := as_run.entry.other_fields_entry:
                engines += filter(None, [self._registry.loaded(other)])
            in_use = list(filter(None, (engine.memory() for engine in engines)))
        timing = Timing(
            measured_at=time.time(),
            speed_key=variant.speed_key,
            answer_s=float(np.percentile(alone, 95)),
            rows_a_minute=60 * len(texts) / together_s,
            rss_mb=sum(memory.peak for memory in in_use) / MB or None,
            contended=is_disturbed or records[-1].contended,
        )
        return replace(variant, timing=asdict(timing))

    def ask(self, variant: EvaluatedVariant, job: Job) -> None:
        """Asks the rows that have no answer yet."""
        in_groups = partial(answer_in_groups, self._registry, self._as_run(variant), job=job)
        self._keep_answers(variant, in_groups, job)

    def _keep_answers(
        self,
        variant: EvaluatedVariant,
        in_groups: Callable[[list[str]], Iterator[list[Record]]],
        job: Job,
    ) -> None:
        """Stores the records that `in_groups` gives for the unanswered rows' texts."""
        evaluation, texts_by_key = self._evaluation, self._unanswered(variant)
        if not texts_by_key:
            return
        keys = iter(texts_by_key)
        total = max(
            len(texts_by_key), evaluation.sample_rows.get(variant.id, len(evaluation.cases))
        )
        counter = AnswerCounter(variant.label, total, total - len(texts_by_key), job)
        for records in in_groups(list(texts_by_key.values())):
            answers = [(next(keys), Answer(record)) for record in records]
            self._store.answers.add_many(evaluation.id, variant.answer_key, answers)
            counter.count(len(records))

    def _unanswered(self, variant: EvaluatedVariant) -> dict[str, str]:
        """Links to the stored answers, and returns its other rows' texts by their keys."""
        evaluation, prompts = self._evaluation, self._evaluation.prompts(variant)
        stored = self._store.answers_to(prompts, variant, evaluation)
        self._store.answers.link(evaluation.id, filter(None, stored))
        rows = sample_for(evaluation, variant, stored) or range(len(prompts))
        lacking = (prompts[row] for row in rows if not ((one := stored[row]) and one.is_final))
        return {prompt.key(evaluation.seed): prompt.text for prompt in lacking}

    def _as_run(self, variant: EvaluatedVariant) -> Variant:
        return Variant.of(self._entry.with_values({"learned": variant.learned}))
