"""Abreast beside transformers, stock DashInfer and llama.cpp, in one interleaved run.

pip install -r benchmarks/requirements.txt; python -m benchmarks.engines 135m
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from backends.dashinfer import conversion, runtime
from backends.host import machine
from backends.local.process import Child
from backends.registry import Registry
from backends.variant import Variant
from benchmarks.models import MODELS, write_gguf
from benchmarks.peers.serving import SAMPLING, Timed
from catalog.schema import Entry
from common.folders import cache_folder
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import GB, MB
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from history.records import Record
from history.speed_tests import Workload
from weights.checkpoint import Checkpoint

TOKENS_IN, TOKENS_OUT, MANY = 128, 48, 8


@dataclass(frozen=True)
class Peer:
    name: str
    answer: Callable[[int], list[Timed]]
    resident: Callable[[], int]
    users: tuple[int, ...] = (1,)


def timed(record: Record) -> Timed:
    assert record.submitted_at and record.first_token_at and record.last_token_at, record.error
    return Timed(
        record.submitted_at, record.first_token_at, record.last_token_at, record.output_tokens
    )


def entry_for(model: str, **engine: object) -> Entry:
    source = {"path": str(MODELS[model]())}
    values = {"backend": "dashinfer", "source": source, "engine": engine, "generation": SAMPLING}
    return Entry.model_validate({"id": model, **values})


def abreast(entry: Entry, stack: ExitStack) -> tuple[Peer, dict[str, Any]]:
    """As the Speed page runs it. Also gives what the other engines need to match it."""
    registry = stack.enter_context(closing(Registry()))
    variant, backend = registry.load(Variant.of(entry), Job())
    timed = TimedVariant(entry.id, variant, SpeedEstimate(), registry, seed=0)

    def answer(users: int) -> list[Timed]:
        workload = Workload(TOKENS_IN, TOKENS_OUT, users)
        return list(map(timed, timed.round(workload, Job()).records))

    def resident() -> int:
        return memory.resident if (memory := backend.memory()) else 0

    folder = Path(entry.source["path"])
    converted = conversion.DashInferCopy(Checkpoint(folder).digest(Job())).folder
    spec = backend.built_with | {"checkpoint": str(folder), "converted": str(converted)}
    return Peer("Abreast", answer, resident, (1, MANY)), spec


def child(
    name: str, module: str, spec: dict[str, Any], env: dict[str, str], stack: ExitStack, many: bool
) -> Peer:
    process = stack.enter_context(closing(Child(f"benchmarks.peers.{module}", spec, env)))
    waiting, chance = Progress(msg("Loading")), random.Random(0)
    process.result(Job(), waiting)

    def answer(users: int) -> list[Timed]:
        prompts = [chance.choices(range(100, 49_000), k=TOKENS_IN) for _ in range(users)]
        process.send({"prompts": prompts, "limit": spec.get("tokens_out", TOKENS_OUT)})
        return list(map(Timed._make, process.result(Job(), waiting)))

    memory = psutil.Process(process.pid).memory_info
    return Peer(name, answer, lambda: memory().rss, (1, MANY) if many else (1,))


def others(spec: dict[str, Any], stack: ExitStack) -> Iterator[Peer]:
    scratch = stack.enter_context(TemporaryDirectory(dir=cache_folder()))
    yield child("bare tuned engine", "bare", spec, runtime.serving_environment(), stack, True)
    stock = spec | {"scratch": scratch}
    yield child("stock DashInfer", "stock", stock, runtime.environment(), stack, False)
    yield child("transformers", "reference", spec, {}, stack, False)
    for kind in ("bf16", "f16") if machine.has_bfloat16() else ("f16",):
        file = Path(scratch, f"{kind}.gguf")
        write_gguf(Checkpoint(Path(spec["checkpoint"])), file, bfloat16=kind == "bf16")
        yield child(f"llama.cpp {kind}", "llama", spec | {"gguf": str(file)}, {}, stack, True)


def read_bandwidth(threads: int) -> float:
    """Bytes a second, at best, when every thread scans memory of its own."""
    blocks = [np.ones(GB // 16, np.int64) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:

        def scan() -> float:
            started = time.perf_counter()
            list(pool.map(np.max, blocks))
            return time.perf_counter() - started

        return sum(block.nbytes for block in blocks) / min(scan() for _ in range(10))


def race(peers: list[Peer], rounds: int) -> None:
    """Each figure is a median, and each ratio a median of the rounds' own ratios."""
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for peer in peers:
        peer.answer(1)
    for number in range(rounds):
        for users in (1, MANY) if number % 3 == 0 else (1,):
            for peer in random.Random(number).sample(peers, len(peers)):
                if users in peer.users:
                    time.sleep(0.3)  # The last engine's threads may still be spinning.
                    for figure, value in _figures(peer.answer(users)).items():
                        figures[figure][peer.name].append(value)
    time.sleep(3)
    if all(peer.resident() for peer in peers):
        figures["resident MB"] |= {peer.name: [peer.resident() / MB] for peer in peers}
    for figure, by_peer in figures.items():
        print(figure)
        for peer in peers:
            if values := by_peer.get(peer.name):
                ratio = median(a / b for a, b in zip(by_peer[peers[0].name], values, strict=True))
                span = f"({min(values):.4g} to {max(values):.4g}, n={len(values)})"
                against = f"{peers[0].name} is {ratio:.3f}x"
                print(f"  {peer.name:24}{median(values):8.4g} {span:28}{against}")


def _figures(requests: list[Timed]) -> dict[str, float]:
    wall = max(r.last for r in requests) - min(r.submitted for r in requests)
    total = {f"total tokens/s, users: {len(requests)}": sum(r.tokens for r in requests) / wall}
    if len(requests) > 1:
        return total
    submitted, first, last, tokens = requests[0]
    decode = (tokens - 1) / (last - first)
    return {"decode tokens/s": decode, "first token, s": first - submitted, **total}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        ours, spec = abreast(entry_for(arguments.model), stack)
        print(f"{machine.cpu_name()}, {spec['threads']} threads, {spec['precision']}")
        print(f"memory reads at {read_bandwidth(spec['threads']) / 1e9:.1f} GB/s")
        race([ours, *others(spec, stack)], arguments.rounds)
