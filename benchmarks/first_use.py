"""Conversion time and peak memory for a model, and its measured against its estimated memory.

Run from the checkout: python -m benchmarks.first_use smollm2-1.7b --contexts 2048 4096
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from backends.contract import Request
from backends.dashinfer import conversion
from backends.kinds import backend_rules
from backends.variant import Variant
from catalog.overrides import parse_assignments, with_overrides
from catalog.schema import Entry
from catalog.settings import Generation
from common.folders import cache_folder
from common.jobs import Job
from common.units import MB
from manage.workspace import Workspace
from weights.hubs.sources import obtain


def measure_conversion(entry: Entry) -> None:
    checkpoint = obtain(entry, Job())
    with TemporaryDirectory(dir=cache_folder()) as scratch:
        started = time.perf_counter()
        conversion.convert(checkpoint, Path(scratch, "model"), Job())
        seconds = time.perf_counter() - started
        size = sum(file.stat().st_size for file in Path(scratch, "model").iterdir())
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"conversion: {seconds:.1f} s, peak {peak:.0f} MB, file {size / MB:.0f} MB")


def measure_memory(workspace: Workspace, entry: Entry) -> None:
    estimate = workspace.registry.preview(entry, Job()).unloaded.memory_with
    with workspace.registry.use(entry, Job()) as (_, backend):
        loaded = backend.memory()
        words = entry.engine.context_length - 100
        settings = Generation(max_new_tokens=48, ignore_eos=True, seed=0)
        request = Request([{"role": "user", "content": " the" * words}], settings)
        assert loaded
        print(
            f"{backend.name} {backend.built_with['precision']}, "
            f"context {entry.engine.context_length}: resident {loaded.resident / MB:.0f} MB"
        )
        for requests in sorted({1, entry.engine.max_batch}):
            with ThreadPoolExecutor(requests) as pool:
                list(pool.map(lambda _: list(backend.stream(request, Job())), range(requests)))
            used, estimated = backend.memory(), estimate(entry.engine, requests)
            assert used
            print(
                f"  full contexts: {requests}, peak {used.peak / MB:.0f} MB, "
                f"estimated {estimated / MB:.0f} MB ({estimated / used.peak - 1:+.0%})",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--contexts", type=int, nargs="*", default=[])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    workspace = Workspace()
    entry = workspace.catalog().entry(arguments.model)
    entry = with_overrides(entry, parse_assignments(arguments.set), backend_rules())
    workspace.registry.fetch(Variant.of(entry), Job())
    # In a child, as the peak counts every process that this one has ever waited for.
    converting = multiprocessing.get_context("fork").Process(
        target=measure_conversion, args=[entry]
    )
    converting.start()
    converting.join()
    for context in arguments.contexts:
        measure_memory(workspace, entry.with_values({"engine": {"context_length": context}}))
    workspace.close()
