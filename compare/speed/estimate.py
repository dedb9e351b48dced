"""The time and memory that a speed test will take, before anything is loaded."""

from dataclasses import dataclass
from statistics import median

from backends.contract import Footprint
from backends.host import machine
from catalog.schema import Entry
from common.i18n import Message, msg
from common.units import GB, size_text
from compare import metrics
from compare.previews import Outlook
from compare.speed.grid import Grid
from history.records import Record
from history.speed_tests import Workload

# A first guess, for one thread of a recent server in bfloat16. A model's own runs replace it.
BYTES_PER_S = 11 * GB
MOST_BYTES_PER_S = 120 * GB
OPERATIONS_PER_S = 200e9
LOADED_BYTES_PER_S = GB / 2
EXTRA_USER = 0.2  # What each further user adds to a step, as the weights are read only once.


@dataclass(frozen=True)
class Pace:
    """Seconds for each token, with one user."""

    reading: float
    writing: float

    @classmethod
    def guessed(cls, entry: Entry, parameters: int) -> "Pace":
        if not parameters:
            return cls(1 / 2000, 1 / 40)  # A server, of which nothing is known.
        threads = machine.placement(entry.engine).threads
        halved = entry.engine.precision != "float32" and machine.has_bfloat16()
        weights = parameters * (2 if halved else 4)
        operations = 2 * parameters * (1 if halved else 3)
        bandwidth = min(threads * BYTES_PER_S, MOST_BYTES_PER_S)
        return cls(operations / (threads * OPERATIONS_PER_S), weights / bandwidth)

    @classmethod
    def measured(cls, records: list[Record]) -> "Pace | None":
        reading = [(metrics.ttft_s(r) or 0) / r.prompt_tokens for r in records if r.prompt_tokens]
        writing = [1 / rate for rate in map(metrics.decode_tokens_per_s, records) if rate]
        return cls(median(reading), median(writing)) if reading and writing else None

    def seconds(self, workload: Workload) -> float:
        sent, out, users = workload
        return users * sent * self.reading + out * self.writing * (1 + EXTRA_USER * (users - 1))


@dataclass(frozen=True)
class SpeedEstimate:
    """For one model."""

    entry: Entry
    pace: Pace = Pace(0, 0)
    load_s: float = 0
    memory: int = 0
    download: int = 0
    problem: Message | None = None

    def seconds(self, grid: Grid) -> float:
        return self.load_s + grid.rounds * sum(map(self.pace.seconds, grid.workloads))


def estimate(
    entry: Entry, grid: Grid, outlook: Outlook, earlier: list[Record], loaded: bool
) -> SpeedEstimate:
    if outlook.problem or not outlook.preview:
        return SpeedEstimate(entry, problem=outlook.problem)
    footprint = outlook.preview.footprint
    at_once = min(max(grid.users), entry.engine.max_batch)
    memory = outlook.preview.memory_with(entry.engine, at_once)
    if problem := _obstacle(footprint, grid, memory, outlook.preview.free_memory):
        return SpeedEstimate(entry, problem=problem)
    alike = [record for record in earlier if record.backend == outlook.preview.backend]
    pace = Pace.measured(alike) or Pace.guessed(entry, footprint.parameters)
    warm_up = entry.engine.context_length * pace.reading
    load_s = 0 if loaded else warm_up + 4 * footprint.parameters / LOADED_BYTES_PER_S
    return SpeedEstimate(entry, pace, load_s, memory, footprint.download)


def _obstacle(footprint: Footprint, grid: Grid, memory: int, free: int) -> Message | None:
    if footprint.longest_context and grid.context_length > footprint.longest_context:
        return msg(
            "This model holds {most} tokens at most, and the test needs {needed}. "
            "Choose shorter lengths.",
            most=footprint.longest_context,
            needed=grid.context_length,
        )
    if memory > free:
        return msg(
            "This test needs about {needed} of memory, and {free} is free. "
            "Choose fewer users or shorter lengths.",
            needed=size_text(memory),
            free=size_text(free),
        )
    return None


def fitting_together(estimates: list[SpeedEstimate], capacity: int) -> list[list[SpeedEstimate]]:
    """Groups that can stay loaded side by side, and so take turns round by round."""
    groups: list[list[SpeedEstimate]] = []
    for model in estimates:
        fitting = (g for g in groups if sum(m.memory for m in (*g, model)) <= capacity)
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(model)
    return groups
