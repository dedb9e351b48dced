"""Abreast on each engine, beside those engines on their own, in one interleaved run.

python -m benchmarks.engines 0.5b
python -m benchmarks.engines 0.5b --peers openvino genai --rounds 15
"""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from backends.dashinfer import runtime
from backends.gguf.conversion import GgufCopy
from backends.host import machine
from backends.openvino import backend as openvino
from backends.registry import Registry
from benchmarks import cpu
from benchmarks.models import MODELS
from benchmarks.peers.race import (
    CROWD,
    FIRST_TOKEN,
    WRITING,
    Figures,
    Peer,
    child,
    dashinfer_spec,
    entry_for,
    race,
    ratio,
    read_bandwidth,
    reply,
    through_abreast,
    timed,
)
from benchmarks.peers.workloads import FOLLOW_UP, LONG_PROMPT, SHEET, Workloads, prompter_for
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common import clock
from common.folders import cache_folder
from common.jobs import Job
from common.units import MB
from weights.checkpoint import Checkpoint

THROUGH_ABREAST = {
    "openvino": ("openvino", "q8_0"),
    "llamacpp": ("llamacpp", "q8_0"),
    "dashinfer": ("dashinfer", "auto"),
    "openvino-q4_0": ("openvino", "q4_0"),
    "llamacpp-q4_0": ("llamacpp", "q4_0"),
    "llamacpp-float16": ("llamacpp", "float16"),
}
BARE = ("genai", "stock-genai", "wheel", "native", "bare-dashinfer", "stock-dashinfer", "torch")
USUAL_PEERS = ["openvino", "llamacpp", "dashinfer", "genai", "wheel"]
GENAI = replace(
    openvino.RUNTIME,
    engine="OpenVINO GenAI",
    requirements=Path(__file__).with_name("requirements-genai.txt"),
)
WAITS = (FIRST_TOKEN, LONG_PROMPT, FOLLOW_UP)


class Goal(NamedTuple):
    """How many times as fast as another peer one must be. With 0, that is only reported."""

    figure: str
    ours: str
    theirs: str
    with_avx512: float
    without: float


GOALS = [
    Goal(SHEET, "openvino", "llamacpp", 4, 1),
    Goal(SHEET, "openvino", "dashinfer", 4, 1),
    Goal(FOLLOW_UP, "openvino", "llamacpp", 2, 1),
    Goal(LONG_PROMPT, "openvino", "dashinfer", 1, 0),
    Goal(CROWD, "openvino", "dashinfer", 1.1, 0),
    Goal(WRITING, "openvino", "llamacpp", 0.9, 0),
    *(Goal(one, "openvino", "genai", 0.95, 0.95) for one in (WRITING, *WAITS, CROWD, SHEET)),
    Goal(WRITING, "llamacpp", "wheel", 0.95, 0.95),
    Goal(CROWD, "llamacpp", "wheel", 0.95, 0.95),
    Goal(WRITING, "llamacpp", "native", 0.85, 0.85),
]


def speed_targets(figures: Figures) -> Iterator[Target]:
    """Yields the targets whose peers took part."""
    for figure, ours, theirs, with_avx512, without in GOALS:
        values = figures[figure]
        if ours in values and theirs in values:
            faster, slower = (theirs, ours) if figure in WAITS else (ours, theirs)
            name = f"{ours}, times as fast as {theirs} at {figure}"
            least = with_avx512 if cpu.has_avx512() else without
            yield Target(name, ratio(values[faster], values[slower]), least)
    if "llamacpp" in figures[FOLLOW_UP]:
        share = ratio(figures[FOLLOW_UP]["llamacpp"], figures[LONG_PROMPT]["llamacpp"])
        yield Target("llamacpp, a follow-up's wait against the first turn's", share, most=0.15)


def memory_targets(registry: Registry, entry: Entry, most_mb: float) -> Iterator[Target]:
    """Fills the context, and yields the targets for the engine's peak since it started."""
    backend = registry.load(entry, Job()).backend
    full = backend.exact_prompt(entry.engine.context_length - 8, seed=4, number=0)
    peak = reply(registry, entry, full, 8, Job()).peak_rss_mb or 0
    yield Target(f"{entry.backend}, peak memory in MB", peak, most=most_mb)
    estimate = registry.preview(entry, Job()).footprint.peak_memory / MB
    yield Target(f"{entry.backend}, the estimate against that peak", estimate / peak, 0.8, 1.2)


def stop_target(registry: Registry, entry: Entry) -> Target:
    """Stops requests as they read and as they write, and times the next question's first token."""
    backend, waits = registry.load(entry, Job()).backend, []
    for number, tokens_in in enumerate([entry.engine.context_length - 500, 64] * 3):
        messages = backend.exact_prompt(tokens_in, seed=5, number=number)
        job = Job().start(lambda job, asked=messages: reply(registry, entry, asked, 500, job))
        time.sleep(0.3 + 0.1 * number)
        stopped_at = clock.now()
        job.cancel()
        job.wait()
        ended_s = clock.now() - stopped_at
        following = reply(registry, entry, [{"role": "user", "content": "Hello"}], 1, Job())
        waits.append(timed(following).first - stopped_at)
        print(f"Stop after {tokens_in} tokens: {ended_s:.3f} s, next answer {waits[-1]:.3f} s")
    return Target(f"{entry.backend}, seconds from Stop to the next answer", max(waits), most=1)


def abreast_entry(model: str, name: str) -> Entry:
    backend, precision = THROUGH_ABREAST[name]
    if backend == "dashinfer" and not cpu.has_avx512():
        precision = "float32"  # An imitated CPU still claims to have bfloat16.
    return entry_for(model, backend, precision=precision)


def gguf_spec(registry: Registry, entry: Entry) -> dict[str, Any]:
    """Returns what a bare engine needs to run the same file as the entry, in the same way."""
    built_with, folder = registry.load(entry, Job()).backend.built_with, entry.source["path"]
    copy = GgufCopy(Checkpoint(Path(folder)), built_with["precision"], Job())
    return built_with | {"checkpoint": folder, "file": str(copy.file)}


def genai_environment() -> dict[str, str]:
    GENAI.install(Job())
    return openvino.environment() | {"PYTHONPATH": str(GENAI.packages())}


def bare_peer(model: str, name: str, registry: Registry, stack: ExitStack) -> Peer:
    if name in ("genai", "stock-genai"):
        spec = gguf_spec(registry, abreast_entry(model, "openvino"))
        spec |= {"reuses": True, "stock": name == "stock-genai"}
        return child(name, "genai", spec, genai_environment(), stack, True)
    if name in ("wheel", "native"):
        spec = gguf_spec(registry, abreast_entry(model, "llamacpp"))
        return child(name, "wheel" if name == "wheel" else "llama", spec, {}, stack, True)
    spec = dashinfer_spec(registry, abreast_entry(model, "dashinfer"))
    if name == "bare-dashinfer":
        return child(name, "bare", spec, runtime.serving_environment(), stack, True)
    if name == "stock-dashinfer":
        spec |= {"scratch": stack.enter_context(TemporaryDirectory(dir=cache_folder()))}
        return child(name, "stock", spec, runtime.environment(), stack, False)
    return child(name, "reference", spec, {}, stack, False)


def main(model: str, names: list[str], rounds: int) -> list[Target]:
    print(f"{machine.cpu_name()}, {'with' if cpu.has_avx512() else 'without'} AVX-512")
    with ExitStack() as stack:
        registry = stack.enter_context(closing(Registry()))
        peers = [
            through_abreast(name, abreast_entry(model, name), registry)
            if name in THROUGH_ABREAST
            else bare_peer(model, name, registry, stack)
            for name in names
        ]
        figures = race(peers, rounds, Workloads(prompter_for(str(MODELS[model]()))))
        targets = list(speed_targets(figures))
        for name in sorted({"openvino", "llamacpp"}.intersection(names)):
            entry = abreast_entry(model, name)
            spec = gguf_spec(registry, entry)
            size, bandwidth = os.path.getsize(spec["file"]), read_bandwidth(spec["threads"])
            share = median(figures[WRITING][name]) * size / bandwidth
            print(f"Memory reads at {bandwidth / 1e9:.1f} GB/s, and {name} reaches {share:.0%}")
            most_mb = size / MB + 900 if name == "openvino" else 1.3 * size / MB + 300
            targets += memory_targets(registry, entry, most_mb)
            if name == "openvino":
                targets.append(stop_target(registry, entry))
        return targets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS, help="The targets are for 0.5b.")
    choices = [*THROUGH_ABREAST, *BARE]
    parser.add_argument("--peers", nargs="+", choices=choices, default=USUAL_PEERS)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    conclude(main(arguments.model, arguments.peers, arguments.rounds))
