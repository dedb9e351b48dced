"""A sheet's rows as the key of a cache."""

from collections.abc import Sequence

from scoring.case import Case


class SameRows:
    """Is equal only for the very same rows.

    Comparing thousands of rows at each redraw is slow, and equal cases may have other headers.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = tuple(cases)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SameRows) and other.cases is self.cases

    def __hash__(self) -> int:
        return id(self.cases)
