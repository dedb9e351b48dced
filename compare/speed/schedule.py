"""The order in which a speed test runs its rounds, and the time that is left."""

from typing import NamedTuple

from common.durations import duration_text
from common.i18n import msg
from common.jobs import Progress
from compare.speed.grid import Grid
from compare.speed.rounds import TimedVariant
from compare.speed.wording import workload_text
from history.speed_tests import Workload


class PlannedRound(NamedTuple):
    timed: TimedVariant
    workload: Workload
    shared_tokens: int

    @property
    def estimated_s(self) -> float:
        return self.timed.estimate.round_s(self.workload, self.shared_tokens)


def groups_that_fit(variants: list[TimedVariant], memory: int) -> list[list[TimedVariant]]:
    """Splits the variants into groups that can stay loaded side by side, and so take turns."""
    groups: list[list[TimedVariant]] = []
    for timed in variants:
        for group in groups:
            if sum(member.estimate.memory for member in (*group, timed)) <= memory:
                group.append(timed)
                break
        else:
            groups.append([timed])
    return groups


def planned_rounds(group: list[TimedVariant], grid: Grid) -> list[PlannedRound]:
    """Lists a group's rounds in the order in which they run.

    The variants alternate, and another goes first each time, so that drift hits all alike.
    """
    planned = []
    for number in range(grid.rounds):
        first = number % len(group)
        rotated = group[first:] + group[:first]
        for workload in grid.workloads:
            planned += [PlannedRound(timed, workload, grid.shared_tokens) for timed in rotated]
    return planned


class Countdown:
    """The estimate for the rounds to come, corrected by how long the earlier ones really took."""

    def __init__(self, planned: list[PlannedRound]) -> None:
        self._total = len(planned)
        self._done = 0
        self._estimate_left_s = sum(round_.estimated_s for round_ in planned)
        self._estimate_done_s = 0.0
        self._taken_s = 0.0

    def count(self, finished: PlannedRound, taken_s: float) -> None:
        """Notes that a round has been run, and how long it took."""
        self._done += 1
        self._estimate_left_s -= finished.estimated_s
        self._estimate_done_s += finished.estimated_s
        self._taken_s += taken_s

    def progress(self, label: str, workload: Workload) -> Progress:
        """Returns the progress to show while the next round runs."""
        correction = self._taken_s / self._estimate_done_s if self._estimate_done_s else 1
        step = msg(
            "Step {step} of {steps}. {model}: {workload}. About {time} left",
            step=self._done + 1,
            steps=self._total,
            model=label,
            workload=workload_text(workload),
            time=duration_text(self._estimate_left_s * correction),
        )
        return Progress(step, self._done, self._total, counts_itself=True)
