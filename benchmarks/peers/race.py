"""Engines that take turns at one workload, each in a process of its own."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from backends.dashinfer import conversion
from backends.local.process import Child
from backends.registry import Registry
from backends.variant import Variant
from benchmarks.models import MODELS
from benchmarks.peers.serving import SAMPLING, Timed
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import GB, MB
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from history.records import Record
from history.speed_tests import Workload
from weights.checkpoint import Checkpoint

TOKENS_IN, TOKENS_OUT, MANY = 128, 48, 8

Figures = dict[str, dict[str, list[float]]]  # Each round's value, by figure and engine.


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


def entry_for(model: str, backend: str = "dashinfer", **engine: object) -> Entry:
    source = {"path": str(MODELS[model]())}
    values = {"backend": backend, "source": source, "engine": engine, "generation": SAMPLING}
    return Entry.model_validate({"id": model, **values})


def through_abreast(name: str, entry: Entry, registry: Registry) -> Peer:
    """As the Speed page runs it."""
    variant, backend = registry.load(Variant.of(entry), Job())
    rounds = TimedVariant(entry.id, variant, SpeedEstimate(), registry, seed=0)

    def answer(users: int) -> list[Timed]:
        workload = Workload(TOKENS_IN, TOKENS_OUT, users)
        return list(map(timed, rounds.round(workload, Job()).records))

    def resident() -> int:
        return memory.resident if (memory := backend.memory()) else 0

    return Peer(name, answer, resident, (1, MANY))


def abreast(entry: Entry, stack: ExitStack) -> tuple[Peer, dict[str, Any]]:
    """On DashInfer. Also gives what the other engines need to match it."""
    registry = stack.enter_context(closing(Registry()))
    peer, folder = through_abreast("Abreast on DashInfer", entry, registry), entry.source["path"]
    converted = conversion.DashInferCopy(Checkpoint(Path(folder)).digest(Job())).folder
    built_with = registry.load(entry, Job()).backend.built_with
    return peer, built_with | {"checkpoint": folder, "converted": str(converted)}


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


def read_bandwidth(threads: int) -> float:
    """Bytes a second, at best, when every thread scans memory of its own."""
    blocks = [np.ones(GB // 16, np.int64) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:

        def scan() -> float:
            started = time.perf_counter()
            list(pool.map(np.max, blocks))
            return time.perf_counter() - started

        return sum(block.nbytes for block in blocks) / min(scan() for _ in range(10))


def race(peers: list[Peer], rounds: int) -> Figures:
    """Each figure is a median, and each ratio a median of the rounds' own ratios."""
    figures: Figures = defaultdict(lambda: defaultdict(list))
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
                span = f"({min(values):.4g} to {max(values):.4g}, n={len(values)})"
                against = f"{peers[0].name} is {ratio(by_peer[peers[0].name], values):.3f}x"
                print(f"  {peer.name:28}{median(values):8.4g} {span:28}{against}")
    return figures


def ratio(ours: list[float], theirs: list[float]) -> float:
    return median(a / b for a, b in zip(ours, theirs, strict=True))


def _figures(requests: list[Timed]) -> dict[str, float]:
    wall = max(r.last for r in requests) - min(r.submitted for r in requests)
    total = {f"total tokens/s, users: {len(requests)}": sum(r.tokens for r in requests) / wall}
    if len(requests) > 1:
        return total
    submitted, first, last, tokens = requests[0]
    decode = (tokens - 1) / (last - first)
    return {"decode tokens/s": decode, "first token, s": first - submitted, **total}
