"""A variant's cells from one run, under the name that sentences and charts give it."""

from collections import Counter
from dataclasses import dataclass

from compare.speed.cells import Cell, cells_of
from history.speed_tests import SpeedTest, Workload

RUN_LETTERS = "AB"


@dataclass(frozen=True)
class Series:
    variant: str
    name: str
    cells: dict[Workload, Cell]
    run_number: int = 0  # 1 for the second of two overlaid runs.

    def answered(self, workload: Workload) -> bool:
        return workload in self.cells and bool(self.cells[workload].good)

    def along(self, axis: str, focus: Workload) -> list[Cell]:
        """The cells that differ from `focus` on this axis alone."""
        held = {axis: getattr(focus, axis)}
        return [cell for load, cell in self.cells.items() if load._replace(**held) == focus]


def series_of(*runs: SpeedTest) -> list[Series]:
    cells = [cells_of(run) for run in runs]
    engines = {cell.backend for listed in cells for cell in listed if cell.good}
    found = []
    for number, run in enumerate(runs):
        labels = Counter(variant["label"] for variant in run.models.values())
        for variant, facts in run.models.items():
            unnamed = len(engines) > 1 and f"({facts['backend']}" not in facts["label"]
            notes = [variant] * (labels[facts["label"]] > 1) + [facts["backend"]] * unnamed
            name = f"{facts['label']} ({', '.join(notes)})" if notes else facts["label"]
            name = f"{name} [{RUN_LETTERS[number]}]" if len(runs) > 1 else name
            if own := {cell.workload: cell for cell in cells[number] if cell.variant == variant}:
                found.append(Series(variant, name, own, number))
    return found


def workloads_in(series: list[Series]) -> list[Workload]:
    return sorted({workload for one in series for workload in one.cells})


def plainest(series: list[Series]) -> Workload:
    """The lightest workload among those that the most models have figures for."""

    def answered(workload: Workload) -> int:
        return sum(one.answered(workload) for one in series)

    return min(workloads_in(series), key=lambda w: (-answered(w), w.output_tokens < 2, w.users, w))
