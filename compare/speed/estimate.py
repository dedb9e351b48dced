"""The time and memory that a speed test will take, estimated before anything is loaded."""

from dataclasses import dataclass
from statistics import median

from backends.contract import Footprint
from backends.host import machine
from backends.preview import Preview
from backends.variant import Variant
from catalog.precisions import PRECISIONS
from catalog.schema import Entry
from common.folders import cache_folder
from common.i18n import Message, msg
from common.units import GB, MB, size_text
from compare import metrics
from compare.speed import engine_timings
from compare.speed.grid import Grid
from history.records import Record
from history.speed_tests import Workload

# A first guess, for one thread of a recent server at 16 bits. A model's own runs replace it.
BYTES_PER_S = 11 * GB
MOST_BYTES_PER_S = 120 * GB
OPERATIONS_PER_S = 200e9
LOADED_BYTES_PER_S = GB / 2
# What each further user adds to a step, in tokens of a prompt. The weights are read only once.
READINGS_PER_USER = 1.6
CONVERTED_BYTES_PER_S = 100 * MB
CHECKED_PARAMETERS_PER_S = 30e6
WITHOUT_AVX512 = ("llamacpp",)  # Its wheel uses only AVX2, whatever the CPU has.
WORKER_START_S = 2
STARTING_S = 10  # For the processes that install and convert, and again for those that check.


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
        operations = 2 * parameters * _cost_of_arithmetic(variant)
        bandwidth = min(threads * BYTES_PER_S, MOST_BYTES_PER_S)
        return cls(
            reading=operations / (threads * OPERATIONS_PER_S),
            writing=parameters * bytes_per_weight / bandwidth,
        )

    @classmethod
    def expected(cls, variant: Variant, parameters: int) -> "Pace":
        """Returns the guess, corrected by how the engines were timed on this machine."""
        guessed = cls.guessed(variant, parameters)
        if not parameters:
            return guessed
        correction = engine_timings.correction_for(variant)
        return cls(guessed.reading * correction.reading, guessed.writing * correction.writing)

    @classmethod
    def measured(cls, records: list[Record]) -> "Pace | None":
        """Returns the median pace of these requests, or None if they do not show one."""
        reading = [
            (metrics.ttft_s(record) or 0) / tokens_read
            for record in records
            if (tokens_read := (record.prompt_tokens or 0) - (record.cached_tokens or 0)) > 0
        ]
        writing = [1 / rate for rate in map(metrics.decode_tokens_per_s, records) if rate]
        return cls(median(reading), median(writing)) if reading and writing else None

    def seconds(self, workload: Workload) -> float:
        """Estimates how long one round of the workload takes."""
        reading_s = workload.users * workload.input_tokens * self.reading
        step_s = self.writing + (workload.users - 1) * READINGS_PER_USER * self.reading
        return reading_s + workload.output_tokens * step_s


def _cost_of_arithmetic(variant: Variant) -> float:
    """Returns the time of an operation, as a multiple of that at `OPERATIONS_PER_S`."""
    if variant.backend in WITHOUT_AVX512:
        return 3.6
    if machine.has_bfloat16() and variant.precision != "float32":
        return 0.8
    return 2 if "avx512f" in machine.cpu_flags() else 3


def loading_s(entry: Entry, preview: Preview) -> float:
    """Estimates a load. An engine that reuses no prompts warms up with a whole context."""
    variant, parameters = preview.variant, preview.footprint.parameters
    warm_up = 0 if variant.kind.reuses_prompts else entry.engine.context_length
    warm_up_s = warm_up * Pace.guessed(variant, parameters).reading
    return (WORKER_START_S if parameters else 0) + 4 * parameters / LOADED_BYTES_PER_S + warm_up_s


def first_use_s(preview: Preview) -> float:
    """Estimates what is still to be done once: installing, converting and the self-check."""
    seconds = 0.0
    if to_write := preview.footprint.disk.get(cache_folder()):
        seconds += STARTING_S + to_write / CONVERTED_BYTES_PER_S
    is_checked = preview.variant.kind.checks_itself and not preview.variant.entry.ready_made
    if is_checked and preview.unloaded.self_check() is None:
        seconds += STARTING_S + preview.footprint.parameters / CHECKED_PARAMETERS_PER_S
    return seconds


@dataclass(frozen=True)
class SpeedEstimate:
    """What a speed test of one variant will take, or why it cannot run."""

    pace: Pace = Pace(0, 0)
    load_s: float = 0
    memory: int = 0  # In bytes, as is the download.
    download: int = 0
    problem: Message | None = None
    first_use_s: float = 0
    reuses_prompts: bool = False

    def seconds(self, grid: Grid) -> float:
        """Estimates how long any converting, loading and all the rounds of the grid take."""
        warm_up_s = self.pace.seconds(grid.workloads[-1]) if grid.shared_tokens else 0
        return self.first_use_s + self.load_s + warm_up_s + self.rounds_s(grid, grid.shared_tokens)

    def rounds_s(self, grid: Grid, shared_tokens: int) -> float:
        return grid.rounds * sum(self.round_s(one, shared_tokens) for one in grid.workloads)

    def round_s(self, workload: Workload, shared_tokens: int) -> float:
        """Estimates one round. What its prompts share may have been read in the warm-up."""
        reused = min(shared_tokens, workload.input_tokens) if self.reuses_prompts else 0
        return self.pace.seconds(workload._replace(input_tokens=workload.input_tokens - reused))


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
    pace = Pace.measured(comparable) or Pace.expected(variant, footprint.parameters)
    return SpeedEstimate(
        pace,
        load_s=0 if loaded else loading_s(entry, preview),
        memory=memory,
        download=footprint.download,
        first_use_s=0 if loaded else first_use_s(preview),
        reuses_prompts=variant.kind.reuses_prompts,
    )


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
