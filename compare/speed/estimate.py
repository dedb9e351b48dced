"""The time and memory that a speed test will take, before anything is loaded."""

from dataclasses import dataclass
from statistics import median

from backends.contract import Footprint
from backends.host import machine
from backends.preview import Preview
from backends.variant import Variant
from catalog.precisions import PRECISIONS
from catalog.schema import Entry
from common.i18n import Message, msg
from common.units import GB, size_text
from compare import metrics
from compare.speed.grid import Grid
from history.records import Record
from history.speed_tests import Workload

# A first guess, for one thread of a recent server at 16 bits. A model's own runs replace it.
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
    def guessed(cls, variant: Variant, parameters: int) -> "Pace":
        if not parameters:
            return cls(1 / 2000, 1 / 40)  # A server, of which nothing is known.
        threads = machine.placement(variant.entry.engine).threads
        width = PRECISIONS.get(variant.precision or "", PRECISIONS["q4_k_m"]).width
        operations = 2 * parameters * (1 if variant.precision == "bfloat16" else 3)
        bandwidth = min(threads * BYTES_PER_S, MOST_BYTES_PER_S)
        return cls(operations / (threads * OPERATIONS_PER_S), parameters * width / bandwidth)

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
    """For one variant."""

    pace: Pace = Pace(0, 0)
    load_s: float = 0
    memory: int = 0
    download: int = 0
    problem: Message | None = None

    def seconds(self, grid: Grid) -> float:
        return self.load_s + grid.rounds * sum(map(self.pace.seconds, grid.workloads))


def estimate(
    entry: Entry, grid: Grid, preview: Preview, earlier: list[Record], loaded: bool
) -> SpeedEstimate:
    if preview.problem:
        return SpeedEstimate(problem=preview.problem)
    footprint = preview.footprint
    at_once = min(max(grid.users), entry.engine.max_batch)
    memory = preview.unloaded.memory_with(entry.engine, at_once)
    if problem := _obstacle(footprint, grid, memory, preview.free_memory):
        return SpeedEstimate(problem=problem)
    runs_as = preview.variant.backend, preview.variant.precision
    alike = [r for r in earlier if (r.backend, r.settings.get("precision")) == runs_as]
    pace = Pace.measured(alike) or Pace.guessed(preview.variant, footprint.parameters)
    warm_up = entry.engine.context_length * pace.reading
    load_s = 0 if loaded else warm_up + 4 * footprint.parameters / LOADED_BYTES_PER_S
    return SpeedEstimate(pace, load_s, memory, footprint.download)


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
