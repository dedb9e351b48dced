"""A variant's cells from one run, under the name that sentences and charts give it."""

from dataclasses import dataclass

from compare.families import ModelName, first_name_among
from compare.speed.cells import Cell, cells_of
from history.speed_tests import SpeedTest, Workload

RUN_LETTERS = "AB"  # For two runs that are overlaid.


@dataclass(frozen=True)
class Series:
    """All that one run measured of one variant."""

    model: str
    variant: str  # Its id in the run.
    variant_number: int  # From 1, among the variants that the run has of this model.
    name: str
    cells: dict[Workload, Cell]
    run_number: int = 0  # 1 for the second of two overlaid runs.
    family_and_size: ModelName | None = None  # Where its label or id tells them.

    def answered(self, workload: Workload) -> bool:
        """Whether any of its requests under that workload succeeded."""
        return workload in self.cells and bool(self.cells[workload].good)

    def along(self, axis: str, focus: Workload) -> list[Cell]:
        """Returns the cells whose workload differs from `focus` on this axis alone."""
        as_in_focus = {axis: getattr(focus, axis)}
        return [
            cell
            for workload, cell in self.cells.items()
            if workload._replace(**as_in_focus) == focus
        ]


def series_of(*runs: SpeedTest) -> list[Series]:
    """Returns a series for each variant that has any rounds, in one run or in two overlaid."""
    cells_by_run = [cells_of(run) for run in runs]
    backends = {cell.backend for cells in cells_by_run for cell in cells if cell.good}
    all_series = []
    for run_number, (run, cells) in enumerate(zip(runs, cells_by_run, strict=True)):
        models_so_far = []
        for variant_id, variant in run.models.items():
            models_so_far.append(variant.model)
            own_cells = {cell.workload: cell for cell in cells if cell.variant == variant_id}
            if not own_cells:
                continue
            name = _name(run, variant_id, with_backend=len(backends) > 1)
            if len(runs) > 1:
                name = f"{name} [{RUN_LETTERS[run_number]}]"
            number = models_so_far.count(variant.model)
            parsed = first_name_among(variant.label, variant.model)
            all_series.append(
                Series(variant.model, variant_id, number, name, own_cells, run_number, parsed)
            )
    return all_series


def _name(run: SpeedTest, variant_id: str, with_backend: bool) -> str:
    """Returns the variant's label, with its backend if asked, and its id if labels clash."""
    variant = run.models[variant_id]
    notes = []
    if sum(other.label == variant.label for other in run.models.values()) > 1:
        notes.append(variant_id)
    if with_backend and f"({variant.backend}" not in variant.label:
        notes.append(variant.backend)
    return f"{variant.label} ({', '.join(notes)})" if notes else variant.label


def are_sheets(all_series: list[Series]) -> bool:
    """Returns whether all are tests of a sheet's rows, whose figure is rows a minute."""
    cells = [cell for series in all_series for cell in series.cells.values()]
    return bool(cells) and all(cell.is_sheet for cell in cells)


def workloads_in(all_series: list[Series]) -> list[Workload]:
    return sorted({workload for series in all_series for workload in series.cells})


def plainest(all_series: list[Series]) -> Workload:
    """Picks the workload to show first: the lightest that the most variants have figures for."""

    def rank(workload: Workload) -> tuple[int, bool, int, Workload]:
        answered = sum(series.answered(workload) for series in all_series)
        has_no_pace = workload.output_tokens < 2
        return -answered, has_no_pace, workload.users, workload

    return min(workloads_in(all_series), key=rank)
