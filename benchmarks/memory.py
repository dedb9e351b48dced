"""Resident memory over many prompts of mixed lengths: python -m benchmarks.memory"""

import argparse
import random
from contextlib import closing
from statistics import median

from backends.registry import Registry
from backends.variant import Variant
from benchmarks.peers.race import entry_for
from common.jobs import Job
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from history.speed_tests import Workload

STRETCH = 100

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=1000)
    arguments, chance = parser.parse_args(), random.Random(0)
    with closing(Registry()) as registry:
        variant = Variant.of(entry_for("135m", context_length=512))
        timed = TimedVariant("135m", variant, SpeedEstimate(), registry, seed=0)
        for done in range(STRETCH, arguments.prompts + 1, STRETCH):
            sizes: list[float] = []
            while len(sizes) < STRETCH:
                users = min(chance.choice((1, 1, 2, 4, 8)), STRETCH - len(sizes))
                workload = Workload(chance.randint(31, 500), chance.randint(2, 8), users)
                records = timed.round(workload, Job()).records
                assert not any(record.error for record in records)
                sizes += [max(records, key=lambda r: r.ended_at or 0).rss_mb or 0] * users
            print(f"to {done}: median {median(sizes):.0f} MB, most {max(sizes):.0f} MB", flush=True)
