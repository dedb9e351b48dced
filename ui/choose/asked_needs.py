"""Which needs the page asks for. One that is not asked for does not apply."""

from dataclasses import asdict
from typing import NamedTuple

from assistants.kinds import SHEET_KINDS, TaskKind, kind_of
from compare.evaluation.store import Evaluation
from compare.verdict.needs import Needs


class AskedNeeds(NamedTuple):
    """Names of the fields of `Needs`."""

    in_view: tuple[str, ...]
    folded: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.in_view + self.folded


_OF_A_SHEET = AskedNeeds(("pass_rate", "rows_an_hour"), ("memory_gb",))
_OF_A_CHAT = AskedNeeds(("pass_rate", "wait_s"), ("tokens_per_s", "answer_s", "users", "memory_gb"))


def needs_of_kind(kind: TaskKind) -> AskedNeeds:
    return _OF_A_SHEET if kind in SHEET_KINDS else _OF_A_CHAT


def needs_of_run(evaluation: Evaluation) -> AskedNeeds:
    """Returns those of its kind of task, with any other that it was given in view too."""
    usual = needs_of_kind(kind_of(evaluation.all_cases, evaluation.task))
    in_view = tuple(dict.fromkeys([*usual.in_view, *needs_set_in(Needs(**evaluation.needs))]))
    return AskedNeeds(in_view, tuple(name for name in usual.folded if name not in in_view))


def needs_set_in(needs: Needs) -> dict[str, float]:
    unset = asdict(Needs())
    return {name: value for name, value in asdict(needs).items() if value != unset[name]}
