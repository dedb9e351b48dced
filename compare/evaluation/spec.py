"""What an evaluation is asked to do."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

from assistants import prompts
from assistants.held_out import Split
from assistants.other_fields import examples_in
from assistants.prompts import TaskPrompts
from assistants.task import Task
from assistants.unmarked_rows import USUALLY_SURE
from backends.host import environment
from backends.variant import ONLY_CONNECT, ONLY_DESCRIBE, Variant
from catalog.schema import Entry
from common.digests import digest
from common.errors import UserError
from compare.alternatives import Changes, changed, engines_for, label_for
from compare.evaluation.store import Evaluation
from compare.questions.sets import QuestionSet
from compare.speed.plan import MAX_MODELS
from compare.variants import labelled_by_method, variant_id_for
from compare.verdict import samples
from compare.verdict.judging import as_judge
from compare.verdict.needs import Needs, prompt_length, shared_length
from files.sheets import Sheet
from history.evaluations import EvaluatedVariant
from runs.forcing import cannot_force
from scoring.case import Case

USUAL_MINUTES_TO_MEASURE = 10


class SpeedTestLengths(NamedTuple):
    input_tokens: int
    shared_tokens: int  # Of `input_tokens`, those that all prompts begin with.


class Alternative(NamedTuple):
    """Another variant of a chosen model, as it is stored and as it is run."""

    evaluated: EvaluatedVariant
    variant: Variant


@dataclass(frozen=True)
class EvaluationSpec:
    """The questions, models and needs of an evaluation.

    Making one checks it, and applies the task's settings to its entries.
    """

    questions: QuestionSet
    # One model may take part several times: with other settings, or as one to be taught.
    entries: tuple[Entry, ...]
    needs: Needs
    judge: Entry | None = None
    seed: int = 0
    search: bool = False  # Try other variants too, and measure only what can change the verdict.
    in_full: bool = False  # Also finish what a search would skip, and what a sample leaves out.
    task: Task = field(default_factory=Task)
    sheet: Sheet | None = None  # The file that the answers are to go back into.
    sure: float = USUALLY_SURE  # How right a taught model's unmarked rows must be.
    minutes: float | None = None  # For all of it, downloads aside. With None, all rows are asked.

    def __post_init__(self) -> None:
        prompts.require_usable(self.task, self.cases)
        entries = (
            prompts.applied(self.task, entry) if entry.learned is None else entry
            for entry in self.entries
        )
        distinct = {digest(entry.id, _settings_as_written(entry)): entry for entry in entries}
        object.__setattr__(self, "entries", tuple(distinct.values()))
        if not self.entries or sum(entry.learned != "" for entry in self.entries) > MAX_MODELS:
            raise UserError("Choose from 1 to {most} models.", most=MAX_MODELS)
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UserError("The minutes to measure for must be a number above 0, or be left out.")
        if self.split and not 0 < self.sure < 1:
            raise UserError("How right the unmarked rows must be has to be above 0 and below 100%.")
        if self.judge:
            object.__setattr__(self, "judge", as_judge(self.judge))
            has_one_scorecard = len(self.entries) < 2 and len(self.task.wordings) < 2
            if has_one_scorecard or all(case.check for case in self.cases):
                raise UserError("A judge needs two models, and a question with no expected answer.")

    @cached_property
    def split(self) -> Split | None:
        """The rows to learn from and to score, if any entry is to be taught."""
        if all(entry.learned != "" for entry in self.entries):
            return None
        shown = examples_in(entry.for_other_fields for entry in self.entries)
        return Split.of(self.questions.cases, [*self.task.examples, *shown])

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """The questions to ask, which are neither examples too nor only learned from."""
        if self.split:
            return prompts.without_examples(self.task, self.split.to_score)
        return prompts.without_examples(self.task, self.questions.cases)

    @property
    def takes_samples(self) -> bool:
        """Whether a model gets only as many of the scored rows as there is time for."""
        return bool(self.minutes) and not self.in_full

    @property
    def wants_rows_an_hour(self) -> bool:
        """Whether a variant is timed again, if its answers came under other speed settings."""
        return bool(self.minutes or self.needs.rows_an_hour)

    @property
    def times_taught(self) -> bool:
        """Whether a model that was taught before is timed, as one that is taught now always is."""
        return self.needs.timed or self.wants_rows_an_hour

    @property
    def everyone(self) -> tuple[Entry, ...]:
        """The entries, and then any judge."""
        return (*self.entries, self.judge) if self.judge else self.entries

    @cached_property
    def lengths(self) -> SpeedTestLengths:
        """The lengths at which speed is measured, which are those of the longest wording."""
        wording = max(prompts.wordings_of(self.task), key=lambda wording: len(wording.instructions))
        system_prompt = max((entry.system_prompt for entry in self.entries), key=len)
        asked = TaskPrompts(self.task, [wording], self.cases, system_prompt).without_repeats()
        input_tokens = prompt_length(asked, self.entries)
        return SpeedTestLengths(
            input_tokens, shared_length(asked, input_tokens) if self.task else 0
        )

    def evaluation(
        self, owner: str, since: Mapping[str, float], variants: Sequence[Variant]
    ) -> Evaluation:
        """Returns a new evaluation. `variants` has the one that each of `everyone` runs as."""
        evaluated = self.evaluated(variants)
        judge = evaluated.pop() if self.judge else None
        alternatives = None
        if self.search:
            alternatives = [found.evaluated for found in self.alternatives(variants, evaluated)]
        return Evaluation(
            owner=owner,
            kind="sheet" if self.sheet else "evaluation",
            spec=self._digest(evaluated, judge),
            name=self.questions.name,
            version=self.questions.version,
            cases=self.cases,
            task=self.task,
            split=self.split,
            seed=self.seed,
            input_tokens=self.lengths.input_tokens,
            shared_tokens=self.lengths.shared_tokens,
            since=dict(since),
            needs=asdict(self.needs),
            minutes=self.minutes,
            fewest_rows=samples.FIRST_ROWS if self.takes_samples else None,
            variants=evaluated,
            alternatives=alternatives,
            judge=judge,
            machine=environment.hardware(),
            versions=environment.versions(),
        )

    def _digest(self, evaluated: Sequence[EvaluatedVariant], judge: EvaluatedVariant | None) -> str:
        """Returns the key by which an unfinished run of the same spec is found again."""
        asked: list[object] = [case.described() for case in self.cases]
        if self.task:
            asked.append(self.task.for_a_key())
            asked.append([case.cells for case in self.cases])
        if self.sheet:
            asked += [self.sheet.name, crc32(self.sheet.content)]
        if self.split:
            asked.append(self._lesson_key)
        settings = {variant.id: variant.settings for variant in evaluated}
        return digest(asked, settings, (judge.id, judge.settings) if judge else None, self.seed)

    @cached_property
    def _lesson_key(self) -> str:
        """Stands for all that decides what a model learns, beside its weights."""
        assert self.split
        rows = [(case.prompt, case.expected) for case in self.split.to_learn]
        return digest(rows, self.split.is_cross_validated, self.sure)

    def evaluated(self, variants: Sequence[Variant]) -> list[EvaluatedVariant]:
        """Describes the variants of `everyone`, with ids and labels that tell them apart."""
        labels = labelled_by_method(variants[: len(self.entries)])
        uses = Counter(labels.values())
        names = [
            (variant_id, f"{label} ({variant_id})" if uses[label] > 1 else label)
            for variant_id, label in labels.items()
        ]
        if self.judge:
            names.append((self.judge.id, self.judge.name))
        return [
            self._as_evaluated(variant, variant_id, label)
            for variant, (variant_id, label) in zip(variants, names, strict=True)
        ]

    def _as_evaluated(self, variant: Variant, variant_id: str, label: str) -> EvaluatedVariant:
        learned = variant.entry.learned
        if learned is None:
            return as_evaluated(variant, variant_id, label, self.lengths.shared_tokens)
        evaluated = as_evaluated(variant, variant_id, label)
        if learned:
            return replace(evaluated, learned=learned, taught_key=evaluated.answer_key)
        taught_key = digest(evaluated.answer_key, self._lesson_key)
        return replace(evaluated, learned="", taught_key=taught_key, sure=self.sure)

    def alternatives(
        self, variants: Sequence[Variant], evaluated: Sequence[EvaluatedVariant]
    ) -> list[Alternative]:
        """Returns the other variants of each local model that takes part once, in order to try."""
        uses = Counter(entry.id for entry in self.entries if entry.learned is None)
        alternatives = []
        for chosen, described in zip(variants[: len(self.entries)], evaluated, strict=False):
            if uses[chosen.entry.id] == 1 and chosen.kind.local and not described.is_taught:
                alternatives += self._alternatives_to(chosen, described.parameters)
        return alternatives

    def _alternatives_to(self, chosen: Variant, parameters: int) -> list[Alternative]:
        options = engines_for(chosen)
        users = self.needs.users
        if chosen.engine.get("max_batch", users) < users:  # Some users would have to queue.
            larger_batch: Changes = {"max_batch": users}
            options = [larger_batch, *(changes | larger_batch for changes in options)]
        alternatives = []
        for number, changes in enumerate(options, 2):  # The chosen variant is the model's first.
            entry = changed(chosen.entry, changes).entry
            variant = Variant(entry, changes.get("backend", chosen.backend))
            if cannot_force(variant):
                continue
            variant_id, label = variant_id_for(entry.id, number), label_for(chosen.entry, changes)
            evaluated = as_evaluated(variant, variant_id, label, self.lengths.shared_tokens)
            evaluated = replace(
                evaluated, changes=changes, order_to_try=number, parameters=parameters
            )
            alternatives.append(Alternative(evaluated, variant))
        return alternatives


def _settings_as_written(entry: Entry) -> dict[str, Any]:
    """Returns the entry's settings, without those that change neither answers nor speed."""
    left_out = ONLY_DESCRIBE | ONLY_CONNECT
    return {key: value for key, value in entry.to_json().items() if key not in left_out}


def as_evaluated(
    variant: Variant, variant_id: str, label: str, shared_tokens: int = 0
) -> EvaluatedVariant:
    """Returns what an evaluation stores about the variant, with its keys as they are now."""
    return EvaluatedVariant(
        id=variant_id,
        model=variant.entry.id,
        label=label,
        backend=variant.entry.backend,
        runs_on=variant.backend,
        local=variant.kind.local,
        settings=_settings_as_written(variant.entry),
        answer_key=variant.answer_key(),
        speed_key=variant.speed_key(shared_tokens),
        precision=variant.precision,
        engine=variant.engine,
        licence=variant.entry.licence,
    )
