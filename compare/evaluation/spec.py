"""What an evaluation is asked to do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any
from zlib import crc32

from assistants import prompts
from assistants.task import Task
from backends.host import environment
from backends.variant import ONLY_CONNECT, ONLY_DESCRIBE, Variant
from catalog.schema import Entry
from common.digests import digest
from common.errors import UserError
from compare.alternatives import Changes, changed, engines_for, label_for
from compare.speed.plan import MAX_MODELS
from compare.variants import NUMBER_SIGN, labelled
from compare.verdict.judging import as_judge
from compare.verdict.needs import Needs, prompt_length, shared_length
from history.earlier_keys import earlier_keys
from history.evaluations import EvaluatedVariant, Evaluation, Sheet
from history.question_sets import QuestionSet
from runs.forcing import cannot_force
from scoring.case import Case


@dataclass(frozen=True)
class EvaluationSpec:
    questions: QuestionSet
    entries: tuple[Entry, ...]  # One model may take part several times, with other settings.
    needs: Needs
    judge: Entry | None = None
    seed: int = 0
    search: bool = False  # Try other variants too, and measure only what can change the verdict.
    in_full: bool = False  # With a search, also finish what it would skip.
    task: Task = field(default_factory=Task)
    sheet: Sheet | None = None  # The file that the answers are to go back into.

    def __post_init__(self) -> None:
        prompts.require_usable(self.task, self.cases)
        entries = (prompts.applied(self.task, entry) for entry in self.entries)
        distinct = {digest(entry.id, _as_written(entry)): entry for entry in entries}
        object.__setattr__(self, "entries", tuple(distinct.values()))
        if not 1 <= len(self.entries) <= MAX_MODELS:
            raise UserError("Choose from 1 to {most} models.", most=MAX_MODELS)
        if self.judge:
            object.__setattr__(self, "judge", as_judge(self.judge))
            is_alone = len(self.entries) < 2 and len(self.task.wordings) < 2
            if is_alone or all(case.check for case in self.cases):
                raise UserError("A judge needs two models, and a question with no expected answer.")

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        return prompts.without_examples(self.task, self.questions.cases)

    @cached_property
    def lengths(self) -> tuple[int, int]:
        """A speed test's prompt for the longest wording, and how much of it may be reused."""
        if not self.task:
            return prompt_length(self.cases, self.entries), 0
        wording = max(prompts.wordings_of(self.task), key=lambda one: len(one.instructions))
        usual = max((entry.system_prompt for entry in self.entries), key=len)
        asked = prompts.requests(replace(self.task, repeats=1), wording, self.cases, usual)
        return (length := prompt_length(asked, self.entries)), shared_length(asked, length)

    @property
    def everyone(self) -> tuple[Entry, ...]:
        return (*self.entries, self.judge) if self.judge else self.entries

    def evaluation(
        self, owner: str, since: Mapping[str, float], variants: Sequence[Variant]
    ) -> Evaluation:
        """`variants` are those of `everyone`."""
        cases, evaluated = self.cases, self.evaluated(variants)
        judge = evaluated.pop() if self.judge else None
        settings = {one.id: one.settings for one in evaluated}
        asked: list[object] = [case.described() for case in cases]
        asked += [self.task.to_json(), [case.cells for case in cases]] if self.task else []
        asked += [self.sheet.name, crc32(self.sheet.content)] if self.sheet else []
        return Evaluation(
            owner=owner,
            spec=digest(asked, settings, judge and (judge.id, judge.settings), self.seed),
            name=self.questions.name,
            version=self.questions.version,
            cases=cases,
            seed=self.seed,
            input_tokens=self.lengths[0],
            shared_tokens=self.lengths[1],
            task=self.task,
            fills_a_sheet=bool(self.sheet),
            since=dict(since),
            needs=asdict(self.needs),
            variants=evaluated,
            judge=judge,
            machine=environment.hardware(),
            versions=environment.versions(),
            alternatives=[one for one, _ in self.alternatives(variants, evaluated)]
            if self.search
            else None,
        )

    def alternatives(
        self, variants: Sequence[Variant], evaluated: Sequence[EvaluatedVariant]
    ) -> list[tuple[EvaluatedVariant, Variant]]:
        """For each model that takes part once, its other variants, in the order to try them."""
        found, uses = [], Counter(entry.id for entry in self.entries)
        for own, named in zip(variants[: len(self.entries)], evaluated, strict=False):
            if uses[own.entry.id] > 1 or not own.kind.local:
                continue
            queues = own.engine.get("max_batch", self.needs.users) < self.needs.users
            places = {"max_batch": self.needs.users} if queues else {}
            others: list[Changes] = [
                *[places] * queues,
                *(one | places for one in engines_for(own)),
            ]
            for changes in others:
                variant = Variant(
                    changed(own.entry, changes).entry, changes.get("backend", own.backend)
                )
                id_ = f"{named.id}{NUMBER_SIGN}{others.index(changes) + 2}"
                one = as_evaluated(variant, id_, label_for(own.entry, changes), self.lengths[1])
                one = replace(one, changes=changes, parameters=named.parameters)
                found += [] if cannot_force(variant) else [(one, variant)]
        return found

    def evaluated(self, variants: Sequence[Variant]) -> list[EvaluatedVariant]:
        labels = labelled(variants[: len(self.entries)])
        uses = Counter(labels.values())
        names = [
            (id_, f"{name} ({id_})" if uses[name] > 1 else name) for id_, name in labels.items()
        ]
        names += [(self.judge.id, self.judge.name)] if self.judge else []
        pairs = zip(variants, names, strict=True)
        return [as_evaluated(variant, *name, self.lengths[1]) for variant, name in pairs]


def _as_written(entry: Entry) -> dict[str, Any]:
    return {k: v for k, v in entry.to_json().items() if k not in ONLY_DESCRIBE | ONLY_CONNECT}


def as_evaluated(
    variant: Variant, variant_id: str, label: str, shared_tokens: int = 0
) -> EvaluatedVariant:
    earlier_answer_key, earlier_speed_key = earlier_keys(variant)
    return EvaluatedVariant(
        id=variant_id,
        label=label,
        backend=variant.entry.backend,
        local=variant.kind.local,
        settings=_as_written(variant.entry),
        answer_key=variant.answer_key(),
        speed_key=variant.speed_key(shared_tokens),
        runs_on=variant.backend,
        precision=variant.precision,
        earlier_answer_key=earlier_answer_key,
        earlier_speed_key=None if shared_tokens else earlier_speed_key,
        engine=variant.engine,
        licence=variant.entry.licence,
    )
