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

ROUNDS, CLOSE_ROUNDS = 1, 5  # Those near the best get more, so that luck does not set the bar.
BENCH_ROUNDS = 5


def grid_for(entry: Entry) -> list[Variant]:
    """Without `max_batch`, which does nothing for one user."""
    own = Variant.of(entry)
    engines = [one for one in ({}, *engines_for(own)) if bits_of(one.get("precision")) >= 8]
    most = machine.placement(entry.engine).threads
    threads = sorted({most, *(2**n for n in range(most.bit_length()))})
    combined = product(engines, threads, ("none", "lookup"))
    every = (changed(entry, one | {"threads": n, "speculation": s}) for one, n, s in combined)
    return list({variant.load_key: variant for variant in every}.values())


def key_of(backend: str, engine: dict[str, Any]) -> str:
    values = {"backend": backend, **engine}
    return " ".join(str(values[key]) for key in TUNED if key in values and key != "max_batch")


def exhaustive(entry: Entry, workload: Workload, chosen: str) -> dict[str, float]:
    with closing(Registry()) as registry:
        timed = [
            TimedVariant(key_of(one.backend, one.engine), one, SpeedEstimate(), registry, seed=1)
            for one in grid_for(entry)
        ]
        costs: dict[str, list[float]] = {one.id: [] for one in timed}
        for number in range(CLOSE_ROUNDS):
            if number == ROUNDS:
                best = min(map(min, costs.values()))
                timed = [t for t in timed if min(costs[t.id]) < 1.3 * best or t.id == chosen]
            for one in random.Random(number).sample(timed, len(timed)):
                one.get_ready(workload, Job())
                costs[one.id].append(cost_of(one.round(workload, Job()), "speed"))
    return {key: median(own) for key, own in costs.items()}


def later_gain(catalog: Path, lengths: list[object]) -> float:
    flags = ("--users", 1, "--rounds", BENCH_ROUNDS, "--json", "--catalog", catalog)
    rows = json.loads(abreast("bench", "-m", "before", "-m", "tuned", *lengths, *flags).stdout)
    before, tuned = (row["total_p50_s"] for row in rows["rows"])
    return float(before / tuned)


def targets_for(name: str, folder: Path) -> list[Target]:
    described = {"backend": "dashinfer", "source": {"path": str(smollm("360M"))}}
    described["engine"] = {"precision": "float32"}  # As without AVX-512, so that any CPU can gain.
    catalog = write_catalog(folder, {"before": described, "tuned": dict(described)})
    sent, out, _ = PRESETS[name][1]
    lengths: list[object] = ["--input-tokens", sent, "--output-tokens", out]
    started = perf_counter()
    done = abreast("tune", "-m", "tuned", *lengths, "--apply", "--json", "--catalog", catalog)
    found = json.loads(done.stdout)
    print(f"\n{name}: {found['sentence']} It took {perf_counter() - started:.0f} s.", flush=True)
    chosen = key_of(found["best"]["backend"], found["best"]["engine"])
    costs = exhaustive(
        Entry.model_validate({"id": "m", **described}), Workload(sent, out, 1), chosen
    )
    for key, cost in sorted(costs.items(), key=lambda pair: pair[1]):
        print(f"{cost:6.2f} s  {key}{'  <- chosen' * (key == chosen)}", flush=True)
    targets = [
        Target(f"{name}: against the grid's best", costs[chosen] / min(costs.values()), most=1.1)
    ]
    if found["gain"]:
        held = later_gain(catalog, lengths) / found["gain"]
        targets.append(Target(f"{name}: the later gain over the claimed one", held, 0.85, 1.15))
    return targets


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["ABREAST_HOME"] = home
        conclude(
            [t for name in sys.argv[1:] or ("chat", "long") for t in targets_for(name, Path(home))]
        )
