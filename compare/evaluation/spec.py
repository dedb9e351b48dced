"""What an evaluation is asked to do."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from backends.host import environment
from backends.kinds import BACKENDS
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from compare.evaluation.judging import as_judge
from compare.evaluation.needs import Needs, prompt_length
from compare.setups import answer_setup, settings_of, speed_setup
from compare.speed.plan import MAX_MODELS
from history.evaluations import EvaluatedVariant, Evaluation
from history.question_sets import QuestionSet
from history.records import digest


@dataclass(frozen=True)
class EvaluationSpec:
    questions: QuestionSet
    entries: tuple[Entry, ...]
    needs: Needs
    judge: Entry | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        distinct = {entry.id: entry for entry in self.entries}
        object.__setattr__(self, "entries", tuple(distinct.values()))
        if not 1 <= len(self.entries) <= MAX_MODELS:
            raise UserError(msg("Choose from 1 to {most} models.", most=MAX_MODELS))
        if self.judge:
            object.__setattr__(self, "judge", as_judge(self.judge))
            if len(self.entries) < 2 or all(case.check for case in self.questions.cases):
                raise UserError(
                    msg("A judge needs two models, and a question with no expected answer.")
                )

    @property
    def everyone(self) -> tuple[Entry, ...]:
        return (*self.entries, self.judge) if self.judge else self.entries

    def evaluation(self, owner: str, since: Mapping[str, float]) -> Evaluation:
        cases, names = self.questions.cases, [entry.name for entry in self.entries]
        settings = {entry.id: settings_of(entry) for entry in self.entries}
        judging = self.judge and (self.judge.id, settings_of(self.judge))
        return Evaluation(
            owner=owner,
            brief=digest(list(map(vars, cases)), settings, judging, self.seed),
            name=self.questions.name,
            version=self.questions.version,
            cases=cases,
            seed=self.seed,
            input_tokens=prompt_length(cases, self.entries),
            since=dict(since),
            needs=asdict(self.needs),
            models=[_evaluated(entry, names.count(entry.name) > 1) for entry in self.entries],
            judge=_evaluated(self.judge) if self.judge else None,
            machine=environment.hardware(),
            versions=environment.versions(),
        )


def _evaluated(entry: Entry, name_shared: bool = False) -> EvaluatedVariant:
    return EvaluatedVariant(
        id=entry.id,
        label=f"{entry.name} ({entry.id})" if name_shared else entry.name,
        backend=entry.backend,
        local=BACKENDS[entry.backend].local,
        settings=settings_of(entry),
        answer_setup=answer_setup(entry),
        speed_setup=speed_setup(entry),
    )
