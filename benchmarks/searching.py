"""Tuning against an exhaustive grid, on SmolLM2-360M: python -m benchmarks.searching [chat] [long]

It tunes for five minutes, measures every combination, and checks the gain with `abreast bench`.
"""

import json
import os
import random
import sys
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from backends.host import machine
from backends.registry import Registry
from backends.variant import Variant
from benchmarks.models import smollm
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common.jobs import Job
from compare.alternatives import TUNED, bits_of, changed, engines_for
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from compare.tuning.outcome import cost_of
from compare.tuning.workloads import PRESETS
from history.speed_tests import Workload
from tests.asking import abreast
from tests.checkpoints import write_catalog

# Each combination gets one round. Those near the best get more, so that luck does not set the bar.
MOST_ROUNDS = 5
NEAR_THE_BEST = 1.3
BENCH_ROUNDS = 5


def grid_for(entry: Entry) -> list[Variant]:
    """Returns every combination of the tuned settings but `max_batch`, as there is one user."""
    other_engines = engines_for(Variant.of(entry))
    engines = [{}, *(engine for engine in other_engines if bits_of(engine["precision"]) >= 8)]
    most_threads = machine.placement(entry.engine).threads
    thread_counts = sorted({most_threads, *(2**n for n in range(most_threads.bit_length()))})
    variants = (
        changed(entry, engine | {"threads": threads, "speculation": speculation})
        for engine, threads, speculation in product(engines, thread_counts, ("none", "lookup"))
    )
    return list({variant.load_key: variant for variant in variants}.values())


def name_of(backend: str, engine: dict[str, Any]) -> str:
    values = {"backend": backend, **engine}
    return " ".join(str(values[key]) for key in TUNED if key in values and key != "max_batch")


def time_the_grid(entry: Entry, workload: Workload, chosen: str) -> dict[str, float]:
    """Returns each combination's median seconds, by name. `chosen` always gets all the rounds."""
    with closing(Registry()) as registry:
        remaining = [
            TimedVariant(
                name_of(variant.backend, variant.engine), variant, SpeedEstimate(), registry, seed=1
            )
            for variant in grid_for(entry)
        ]
        seconds: dict[str, list[float]] = {timed.id: [] for timed in remaining}
        for number in range(MOST_ROUNDS):
            if number == 1:
                limit = NEAR_THE_BEST * min(map(min, seconds.values()))
                remaining = [
                    timed
                    for timed in remaining
                    if min(seconds[timed.id]) < limit or timed.id == chosen
                ]
            for timed in random.Random(number).sample(remaining, len(remaining)):
                timed.get_ready(workload, Job())
                seconds[timed.id].append(cost_of(timed.round(workload, Job()), "speed"))
    return {name: median(rounds) for name, rounds in seconds.items()}


def gain_in_a_speed_test(catalog: Path, lengths: list[object]) -> float:
    """Returns how many times as fast the tuned model is, by `abreast bench`."""
    flags = ("--users", 1, "--rounds", BENCH_ROUNDS, "--json", "--catalog", catalog)
    printed = json.loads(abreast("bench", "-m", "before", "-m", "tuned", *lengths, *flags).stdout)
    before_s, tuned_s = (row["total_p50_s"] for row in printed["rows"])
    return float(before_s / tuned_s)


def targets_for(preset: str, folder: Path) -> list[Target]:
    """Tunes for one of the preset workloads, and checks both the choice and the claimed gain."""
    model = {
        "backend": "dashinfer",
        "source": {"path": str(smollm("360M"))},
        "engine": {"precision": "float32"},  # As without AVX-512, so that any CPU can gain.
    }
    catalog = write_catalog(folder, {"before": model, "tuned": dict(model)})
    input_tokens, output_tokens, _ = PRESETS[preset].lengths
    lengths: list[object] = ["--input-tokens", input_tokens, "--output-tokens", output_tokens]
    started = perf_counter()
    done = abreast("tune", "-m", "tuned", *lengths, "--apply", "--json", "--catalog", catalog)
    tuning = json.loads(done.stdout)
    print(f"\n{preset}: {tuning['sentence']} It took {perf_counter() - started:.0f} s.", flush=True)
    chosen = name_of(tuning["best"]["backend"], tuning["best"]["engine"])
    entry = Entry.model_validate({"id": "m", **model})
    seconds = time_the_grid(entry, Workload(input_tokens, output_tokens, 1), chosen)
    for name in sorted(seconds, key=seconds.__getitem__):
        note = "  <- chosen" if name == chosen else ""
        print(f"{seconds[name]:6.2f} s  {name}{note}", flush=True)
    against_best = seconds[chosen] / min(seconds.values())
    targets = [Target(f"{preset}: against the grid's best", against_best, most=1.1)]
    if tuning["gain"]:
        held = gain_in_a_speed_test(catalog, lengths) / tuning["gain"]
        targets.append(Target(f"{preset}: the later gain over the claimed one", held, 0.85, 1.15))
    return targets


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["ABREAST_HOME"] = home
        presets = sys.argv[1:] or ["chat", "long"]
        conclude([target for preset in presets for target in targets_for(preset, Path(home))])
