"""The one rule of who sees what: a thing is its owner's until the owner shares it.

Each connection to the history has the rule as the SQL function `may_see(owner, shared)`, for the
user whom its `Database` serves. Every query that reads a user's questions, documents, sheets or
answers uses that function, or one of the conditions below.
"""

from dataclasses import dataclass
from typing import Protocol

from history.records import AS_ADMIN, LOCAL_OWNER

VISIBLE_EVALUATIONS = "(SELECT id FROM evaluations WHERE may_see(owner, shared))"
# A condition on a table with an owner: the user would see the row even if it were not shared.
IS_OWN = "may_see(owner, 0)"
# A condition on a table whose rows can be shared. What was made at the machine is every admin's.
IS_THE_BROWSERS_ALONE = f"NOT shared AND {IS_OWN} AND owner != '{LOCAL_OWNER}'"
# A condition on the table `runs`. Everyone sees the listed speed tests and the tunings. A run of
# another kind holds an evaluation's settings and perhaps its questions, so it is seen with that.
IS_VISIBLE_RUN = f"""(
    may_see(runs.owner, runs.kind IN ('speed_test', 'tuning'))
    OR runs.id IN (
        SELECT run_id FROM evaluation_speed_tests WHERE evaluation_id IN {VISIBLE_EVALUATIONS}
    )
)"""
# A condition on the table `answers`. The plus makes SQLite look the links up by the answer, where
# it might otherwise try every evaluation for each answer.
IS_VISIBLE_ANSWER = f"""EXISTS (
    SELECT 1 FROM evaluation_answers
    WHERE answer_id = answers.id AND +evaluation_id IN {VISIBLE_EVALUATIONS}
)"""


class Reader(Protocol):
    """What is needed here of an `access.roles.User`, which this folder may not import."""

    @property
    def id(self) -> str: ...

    @property
    def admin(self) -> bool: ...


def owners_for(user: Reader) -> tuple[str, str, str]:
    """Returns the owners whose things count as the user's own, always as three for a query.

    An admin has what their browser wrote in either role, and what was written at the machine.
    """
    member = user.id.removeprefix(AS_ADMIN)
    if user.admin:
        return member, AS_ADMIN + member, LOCAL_OWNER
    return member, member, member


@dataclass(frozen=True)
class Visibility:
    """What one user may see."""

    owners: tuple[str, ...]

    @classmethod
    def of(cls, user: Reader | None) -> "Visibility":
        """Returns what the user may see. Whoever is not a user sees only what is shared."""
        return cls(owners_for(user) if user else ())

    def owns(self, owner: str) -> bool:
        return owner in self.owners

    def may_see(self, owner: str, shared: bool) -> bool:
        return bool(shared) or self.owns(owner)


SEEN_AT_THE_MACHINE = Visibility((LOCAL_OWNER,))
