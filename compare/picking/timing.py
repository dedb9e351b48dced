"""Times each engine once for this machine, on a small model, where that costs little."""

from collections.abc import Sequence

from backends.host import activity
from backends.host.other_load import wait_for_quiet
from backends.preview import Preview
from backends.registry import Registry
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job
from compare.alternatives import changed
from compare.picking.options import FEWEST_PARAMETERS, Option, best_of, leaves_the_engine_open
from compare.speed import engine_timings
from compare.speed.cells import successes
from compare.speed.engine_timings import Correction
from compare.speed.estimate import Pace, SpeedEstimate, first_use_s, loading_s
from compare.speed.rounds import TimedVariant
from history.speed_tests import Round, Workload

SHARE_OF_THE_JOB = 0.15  # The most that timing may add to an evaluation.
WORKLOAD, ROUNDS, CONTEXT_LENGTH = Workload(192, 16, 1), 2, 512
MOST_PARAMETERS_TO_CONVERT = 2 * 10**9  # A larger one gets no copy just for being timed.
SHORTEST_S = 3  # No timing takes less.


def time_engines(
    options_by_model: Sequence[Sequence[Option]],
    catalog: Catalog,
    registry: Registry,
    most_s: float,
    job: Job,
) -> None:
    """Times the engines that have no figures yet, the likeliest first, within the time allowed.

    The evaluation takes no more than `most_s`, however many rows it has.
    """
    picks = [best_of(options) for options in options_by_model]
    work_s = sum((1 - pick.answered) * pick.work_s for pick in picks)
    allowed_s = SHARE_OF_THE_JOB * min(work_s, most_s)
    largest_job = max(options_by_model, key=lambda options: best_of(options).left_s, default=[])
    engines = [option.variant for option in sorted(largest_job, key=lambda one: one.left_s)]
    untimed = [engine for engine in engines if not engine_timings.is_timed(engine)]
    if allowed_s < SHORTEST_S or len(engines) < 2 or not untimed:
        return
    model = _smallest([pick.variant.entry for pick in picks], catalog, registry, job)
    if model is None:
        return
    needed_anyway = {(pick.variant.entry.id, pick.variant.backend) for pick in picks}
    for engine in untimed:
        preview = registry.preview(_on_engine_of(engine, model), job)
        if preview.problem or preview.variant.backend != engine.backend:
            continue
        cost_s = _timing_s(preview)
        if (model.id, engine.backend) not in needed_anyway:
            is_large = preview.footprint.parameters > MOST_PARAMETERS_TO_CONVERT
            if is_large and preview.disks:
                continue
            cost_s += first_use_s(preview)
        if cost_s > allowed_s:
            continue
        allowed_s -= cost_s
        rounds = _timed_rounds(preview.variant, registry, job)
        calm = [one for one in rounds if not one.disturbed]
        if rounds and not calm:
            return  # The machine is busy, and would spoil the other engines' figures too.
        _keep_pace(calm, preview)


def _smallest(
    taking_part: Sequence[Entry], catalog: Catalog, registry: Registry, job: Job
) -> Entry | None:
    """Returns the smallest model that takes part, or that is on the disk already."""
    on_disk = [
        entry
        for entry in catalog.models.values()
        if leaves_the_engine_open(entry) and Variant.of(entry).kind(entry).present()
    ]
    sizes = [
        (registry.preview(entry, job).footprint.parameters, entry)
        for entry in (*taking_part, *on_disk)
    ]
    large_enough = [(size, entry) for size, entry in sizes if size >= FEWEST_PARAMETERS]
    return min(large_enough, key=lambda found: found[0])[1] if large_enough else None


def _on_engine_of(engine: Variant, model: Entry) -> Entry:
    """Returns the model with that variant's backend, precision, threads and cores."""
    cores = engine.entry.engine.model_dump(include={"threads", "cpus"})
    changes = {"backend": engine.backend, "precision": engine.precision, **cores}
    return changed(model, changes | {"context_length": CONTEXT_LENGTH, "speculation": "none"}).entry


def _timing_s(preview: Preview) -> float:
    """Estimates the load, the warm-up and the rounds."""
    pace = Pace.expected(preview.variant, preview.footprint.parameters)
    return loading_s(preview.variant.entry, preview) + (1 + ROUNDS) * pace.seconds(WORKLOAD)


def _timed_rounds(variant: Variant, registry: Registry, job: Job) -> list[Round]:
    """Loads the engine for a few rounds. There are none if it cannot be loaded."""
    timed = TimedVariant(variant.entry.id, variant, SpeedEstimate(), registry, seed=0)
    try:
        registry.load(variant, job)
        with activity.alone(job):
            timed.get_ready(WORKLOAD, job)
            job.report(msg("Timing {backend} on this machine, once", backend=variant.backend))
            wait_for_quiet(job, lasting_s=0.3, at_most_s=1)
            return [timed.round(WORKLOAD, job) for _ in range(ROUNDS)]
    except (UserError, OSError):  # If the engine is picked, the evaluation meets the same fault.
        return []
    finally:
        registry.release(variant.entry)


def _keep_pace(rounds: Sequence[Round], preview: Preview) -> None:
    """Stores how the rounds' pace differs from the guess, if they show a pace."""
    if measured := Pace.measured(successes(record for one in rounds for record in one.records)):
        guessed = Pace.guessed(preview.variant, preview.footprint.parameters)
        reading, writing = measured.reading / guessed.reading, measured.writing / guessed.writing
        engine_timings.keep(preview.variant, Correction(reading, writing))
