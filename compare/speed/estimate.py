"""The time and memory that a speed test will take, estimated before anything is loaded."""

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
# How much longer each further user makes a step. It is little, as the weights are read only once.
SLOWDOWN_PER_USER = 0.2


@dataclass(frozen=True)
class Pace:
    """The seconds that a model takes for each token, with one user."""

    reading: float  # For a token of the prompt.
    writing: float  # For a token of the answer.

    @classmethod
    def guessed(cls, variant: Variant, parameters: int) -> "Pace":
        """Guesses from the model's size: arithmetic limits reading, and memory limits writing."""
        if not parameters:  # A server, of which nothing is known.
            return cls(reading=1 / 2000, writing=1 / 40)
        threads = machine.placement(variant.entry.engine).threads
        bytes_per_weight = PRECISIONS.get(variant.precision or "", PRECISIONS["q4_k_m"]).width
        operations = 2 * parameters * (1 if variant.precision == "bfloat16" else 3)
        bandwidth = min(threads * BYTES_PER_S, MOST_BYTES_PER_S)
        return cls(
            reading=operations / (threads * OPERATIONS_PER_S),
            writing=parameters * bytes_per_weight / bandwidth,
        )

    @classmethod
    def measured(cls, records: list[Record]) -> "Pace | None":
        """Returns the median pace of these requests, or None if they do not show one."""
        reading = [
            (metrics.ttft_s(record) or 0) / record.prompt_tokens
            for record in records
            if record.prompt_tokens
        ]
        writing = [1 / rate for rate in map(metrics.decode_tokens_per_s, records) if rate]
        return cls(median(reading), median(writing)) if reading and writing else None

    def seconds(self, workload: Workload) -> float:
        """Estimates how long one round of the workload takes."""
        reading_s = workload.users * workload.input_tokens * self.reading
        slowdown = 1 + SLOWDOWN_PER_USER * (workload.users - 1)
        return reading_s + workload.output_tokens * self.writing * slowdown


@dataclass(frozen=True)
class SpeedEstimate:
    """What a speed test of one variant will take, or why it cannot run."""

    pace: Pace = Pace(0, 0)
    load_s: float = 0
    memory: int = 0  # In bytes, as is the download.
    download: int = 0
    problem: Message | None = None

    def seconds(self, grid: Grid) -> float:
        """Estimates how long loading and all the rounds of the grid take."""
        return self.load_s + grid.rounds * sum(map(self.pace.seconds, grid.workloads))


def estimate(
    entry: Entry, grid: Grid, preview: Preview, earlier: list[Record], loaded: bool
) -> SpeedEstimate:
    """Estimates a test of the entry.

    The pace is that of its `earlier` requests on the same backend and precision, or else a guess.
    """
    if preview.problem:
        return SpeedEstimate(problem=preview.problem)
    variant, footprint = preview.variant, preview.footprint
    requests_at_once = min(max(grid.users), entry.engine.max_batch)
    memory = preview.unloaded.memory_with(entry.engine, requests_at_once)
    problem = _why_it_does_not_fit(footprint, grid, memory, preview.free_memory)
    if problem:
        return SpeedEstimate(problem=problem)
    comparable = [
        record
        for record in earlier
        if record.backend == variant.backend
        and record.settings.get("precision") == variant.precision
    ]
    pace = Pace.measured(comparable) or Pace.guessed(variant, footprint.parameters)
    warm_up_s = entry.engine.context_length * pace.reading
    load_s = 0 if loaded else warm_up_s + 4 * footprint.parameters / LOADED_BYTES_PER_S
    return SpeedEstimate(pace, load_s, memory, footprint.download)


def _why_it_does_not_fit(
    footprint: Footprint, grid: Grid, needed_memory: int, free_memory: int
) -> Message | None:
    if footprint.longest_context and grid.context_length > footprint.longest_context:
        return msg(
            "This model holds {most} tokens at most, and the test needs {needed}. "
            "Choose shorter lengths.",
            most=footprint.longest_context,
            needed=grid.context_length,
        )
    if needed_memory > free_memory:
        return msg(
            "This test needs about {needed} of memory, and {free} is free. "
            "Choose fewer users or shorter lengths.",
            needed=size_text(needed_memory),
            free=size_text(free_memory),
        )
    return None
