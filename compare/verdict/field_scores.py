"""How well a model does in each field, with no credit for cells that are empty anyway."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from compare.verdict.marks import Mark
from scoring.case import Case
from scoring.fields import fields_of, flat
from scoring.statistics import Rate
from scoring.structures import parsed
from scoring.values import is_empty


class FieldOutcome(NamedTuple):
    """How one field went in one row."""

    right: float  # The share of the row's answers that had it right.
    should_be_empty: bool

    @property
    def counts(self) -> bool:
        """Whether it counts towards the field's score. A cell that is rightly empty does not."""
        return not (self.should_be_empty and self.right == 1)


FieldOutcomes = dict[int, FieldOutcome]  # By the index of the row.


@lru_cache(maxsize=2**15)
def _emptiness_by_field(case: Case) -> dict[str, bool]:
    expected = flat(parsed(case.expected or "")) if fields_of(case) else {}
    return {name: is_empty(value) for name, value in expected.items()}


def outcomes_by_field(
    cases: Sequence[Case], marks: Sequence[Mark | None]
) -> dict[str, FieldOutcomes]:
    """Returns how each field went in each of the answered rows."""
    outcomes = defaultdict[str, FieldOutcomes](dict)
    for row, (case, mark) in enumerate(zip(cases, marks, strict=True)):
        if mark is None:
            continue
        answers = mark.each_answer
        for name, should_be_empty in _emptiness_by_field(case).items():
            right = sum(single.is_right_in(name) for single in answers) / len(answers)
            outcomes[name][row] = FieldOutcome(right, should_be_empty)
    return dict(outcomes)


def field_rate(outcomes: FieldOutcomes, rows: Collection[int]) -> Rate | None:
    """Returns a field's score in those of the rows where it has a value, or was given one."""
    return Rate.of(outcomes[row].right for row in rows if outcomes[row].counts)
