"""The time and memory from a downloaded checkpoint to its first answer on llama.cpp.

python -m benchmarks.converting 1.7b q8_0 q4_0
"""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from tempfile import TemporaryDirectory

import psutil

from backends.registry import Registry
from benchmarks.engines import ask
from benchmarks.models import MODELS
from benchmarks.peers.race import entry_for
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common import clock
from common.folders import cache_folder
from common.jobs import Job
from common.units import GB, MB
from compare import metrics


def first_use(entry: Entry, registry: Registry) -> Iterator[Target]:
    seconds, peaks, records = Counter[str](), Counter[str](), []
    question = [{"role": "user", "content": "Why is the sky blue?"}]
    job = Job().start(lambda _: records.append(ask(registry, entry, question)))
    looked_at = clock.now()
    while not job.wait(0.05):
        for worker in psutil.Process().children():
            with suppress(psutil.Error, IndexError):
                step = worker.cmdline()[-2].rpartition(".")[2]
                peaks[step] = max(peaks[step], worker.memory_info().rss)
                seconds[step] += clock.now() - looked_at
        looked_at = clock.now()
    if job.error:
        raise job.error
    [record], name = records, entry.engine.precision
    backend = registry.load(entry, Job()).backend
    footprint = backend.footprint(Job())
    disk, estimate = footprint.converted / MB, footprint.peak_memory / MB
    print(f"{name}: {disk:.0f} MB on disk, estimated {estimate:.0f} MB")
    print(
        *(f"  {step}: {seconds[step]:.0f} s, {peaks[step] / MB:.0f} MB" for step in seconds),
        sep="\n",
    )
    print(
        f"  {metrics.decode_tokens_per_s(record):.1f} tokens/s, {backend.agreement()}", flush=True
    )
    registry.unload(entry)
    if entry.id == "1.7b" and name == "q8_0":
        yield Target("converting, s", seconds["convert"], most=60)
        yield Target("converting, GB", peaks["convert"] / GB, most=1.5)
    if entry.id == "7b" and name.startswith("q4"):
        yield Target(f"{name}: the most memory of any step, GB", max(peaks.values()) / GB, most=7)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("precisions", nargs="+")
    arguments = parser.parse_args()
    entries = [entry_for(arguments.model, "llamacpp", precision=p) for p in arguments.precisions]
    with (
        TemporaryDirectory(dir=cache_folder()) as os.environ["ABREAST_CACHE"],
        closing(Registry()) as registry,
    ):
        targets = [target for entry in entries for target in first_use(entry, registry)]
    conclude(targets)
