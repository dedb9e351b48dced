"""What tuning a model is asked to do."""

import math
from dataclasses import dataclass

from pydantic import TypeAdapter

from common.errors import UserError
from common.i18n import msg
from compare.speed.grid import AXES, Grid
from history.speed_tests import Tuning, Workload

GOALS = {
    "speed": msg("Fastest answers"),
    "users": msg("Most people"),
    "memory": msg("Least memory"),
}
# The change to the answers that a user accepts, by the fewest bits that a weight may keep.
CHANGES = {
    16: msg("None"),
    8: msg("A word now and then (8 bits)"),
    4: msg("Other wording too (4 bits)"),
}
MANY_USERS = 8  # For the goal of most people, unless the user says how many.
MOST_MINUTES = 600


@dataclass(frozen=True)
class TuningPlan:
    """The model to tune, what to improve, the workload, and the limits of the search."""

    model: str
    goal: str = "speed"
    input_tokens: int = 256
    output_tokens: int = 64
    users: int = 1
    shared_tokens: int = 0  # How many begin every prompt alike, and so may be reused.
    minutes: float = 5  # For measuring. Loading and converting come on top.
    bits: int = 8  # The fewest that a weight may keep.
    max_memory_gb: float | None = None

    def __post_init__(self) -> None:
        for name, axis in AXES.items():
            axis.checked(getattr(self, name))
        if self.goal not in GOALS:
            raise UserError("The goal must be one of: {known}.", known=", ".join(GOALS))
        if self.bits not in CHANGES:
            raise UserError("The fewest bits must be 16, 8 or 4.")
        if not 0 <= self.shared_tokens < self.input_tokens:
            raise UserError("The shared part must be shorter than the prompt.")
        if not 0 < self.minutes <= MOST_MINUTES:
            raise UserError("The minutes must be above 0, and {most} at most.", most=MOST_MINUTES)
        if self.max_memory_gb is not None and not 0 < self.max_memory_gb < math.inf:
            raise UserError("The memory must be a number above 0, or be left out.")

    @staticmethod
    def of(run: Tuning) -> "TuningPlan":
        """Returns the plan that a stored tuning followed."""
        return STORED_TUNING_PLAN.validate_python(run.plan)

    @property
    def seconds(self) -> float:
        return 60 * self.minutes

    @property
    def workload(self) -> Workload:
        return Workload(self.input_tokens, self.output_tokens, self.users)

    @property
    def grid(self) -> Grid:
        """A grid of one round of its workload, to estimate time and memory with."""
        return Grid((self.input_tokens,), (self.output_tokens,), (self.users,), rounds=1)


STORED_TUNING_PLAN = TypeAdapter(TuningPlan)
