"""Engines that take turns at one workload, each in a process of its own."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from backends.contract import ChatMessage
from backends.dashinfer import conversion
from backends.local.process import Child
from backends.registry import Registry
from backends.variant import Variant
from benchmarks.models import MODELS
from benchmarks.peers.serving import SAMPLING, Timed
from benchmarks.peers.workloads import Ask, Workloads, prompter_for
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import GB, MB
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from history.records import Record
from history.speed_tests import Workload
from runs.replies import answer, new_record
from weights.checkpoint import Checkpoint

TOKENS_IN, TOKENS_OUT, MANY = 128, 48, 8
WRITING, FIRST_TOKEN = "writing, tokens/s", "first token, s"
CROWD = f"{MANY} users, tokens/s"

Figures = dict[str, dict[str, list[float]]]  # Each round's value, by figure and engine.


@dataclass(frozen=True)
class Peer:
    name: str
    answer: Callable[[int], list[Timed]]
    resident: Callable[[], int]
    users: tuple[int, ...] = (1,)
    ask: Ask | None = None  # Without it, the peer sits out the conversation and the sheet.


def timed(record: Record) -> Timed:
    assert record.submitted_at and record.first_token_at and record.last_token_at, record.error
    return Timed(
        record.submitted_at, record.first_token_at, record.last_token_at, record.output_tokens
    )


def entry_for(model: str, backend: str = "dashinfer", **engine: object) -> Entry:
    source = {"path": str(MODELS[model]())}
    values = {"backend": backend, "source": source, "engine": engine, "generation": SAMPLING}
    return Entry.model_validate({"id": model, **values})


def reply(
    registry: Registry, entry: Entry, messages: list[ChatMessage], tokens: int, job: Job
) -> Record:
    entry = entry.with_values({"generation": {"max_new_tokens": tokens, "ignore_eos": True}})
    with registry.use(entry, job) as loaded:
        answer(loaded, entry, messages, record := new_record(entry, ""), job)
    return record


def through_abreast(name: str, entry: Entry, registry: Registry) -> Peer:
    """As the Speed page runs it."""
    variant, backend = registry.load(Variant.of(entry), Job())
    rounds = TimedVariant(entry.id, variant, SpeedEstimate(), registry, seed=0)

    def answer_users(users: int) -> list[Timed]:
        workload = Workload(TOKENS_IN, TOKENS_OUT, users)
        return list(map(timed, rounds.round(workload, Job()).records))

    def ask(prompts: list[list[ChatMessage]], tokens: int) -> list[Timed]:
        # Each of llama.cpp's places in the batch would read a shared beginning again.
        with ThreadPoolExecutor(1 if backend.name == "llamacpp" else MANY) as pool:
            replies = pool.map(lambda one: reply(registry, entry, one, tokens, Job()), prompts)
            return list(map(timed, replies))

    def resident() -> int:
        return memory.resident if (memory := backend.memory()) else 0

    return Peer(name, answer_users, resident, (1, MANY), ask)


def dashinfer_spec(registry: Registry, entry: Entry) -> dict[str, Any]:
    """Returns what the bare engines need to match an entry on DashInfer."""
    built_with, folder = registry.load(entry, Job()).backend.built_with, entry.source["path"]
    converted = conversion.DashInferCopy(Checkpoint(Path(folder)).digest(Job())).folder
    return built_with | {"checkpoint": folder, "converted": str(converted)}


def abreast(entry: Entry, stack: ExitStack) -> tuple[Peer, dict[str, Any]]:
    """On DashInfer. Also gives what the other engines need to match it."""
    registry = stack.enter_context(closing(Registry()))
    return through_abreast("Abreast on DashInfer", entry, registry), dashinfer_spec(registry, entry)


def child(
    name: str, module: str, spec: dict[str, Any], env: dict[str, str], stack: ExitStack, many: bool
) -> Peer:
    """An engine in `benchmarks.peers`. Set "reuses" in the spec of one that keeps what it reads."""
    process = stack.enter_context(closing(Child(f"benchmarks.peers.{module}", spec, env)))
    waiting, chance = Progress(msg("Loading")), random.Random(0)
    process.result(Job(), waiting)
    prompter = prompter_for(spec["checkpoint"])

    def send(prompts: list[list[int]], tokens: int) -> list[Timed]:
        process.send({"prompts": prompts, "limit": tokens})
        return list(map(Timed._make, process.result(Job(), waiting)))

    def answer_users(users: int) -> list[Timed]:
        prompts = [chance.choices(range(100, 49_000), k=TOKENS_IN) for _ in range(users)]
        return send(prompts, spec.get("tokens_out", TOKENS_OUT))

    def ask(prompts: list[list[ChatMessage]], tokens: int) -> list[Timed]:
        # The first goes alone, or each of the first batch would read the shared beginning.
        first, *others = (prompter.encode(prompt) for prompt in prompts)
        return send([first], tokens) + send(others, tokens)

    memory = psutil.Process(process.pid).memory_info
    users = (1, MANY) if many else (1,)
    return Peer(name, answer_users, lambda: memory().rss, users, ask if "reuses" in spec else None)


def read_bandwidth(threads: int) -> float:
    """Bytes a second, at best, when every thread scans memory of its own."""
    blocks = [np.ones(GB // 16, np.int64) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:

        def scan() -> float:
            started = time.perf_counter()
            list(pool.map(np.max, blocks))
            return time.perf_counter() - started

        return sum(block.nbytes for block in blocks) / min(scan() for _ in range(10))


def race(peers: list[Peer], rounds: int, workloads: Workloads | None = None) -> Figures:
    """Each figure is a median, and each ratio a median of the rounds' own ratios.

    One user is timed in each round, and the longer workloads in every third.
    """
    figures: Figures = defaultdict(lambda: defaultdict(list))
    for peer in peers:
        peer.answer(1)

    def take_turns(measures: dict[str, Callable[[], dict[str, float]]], number: int) -> None:
        for name in random.Random(number).sample(list(measures), len(measures)):
            time.sleep(0.3)  # The last engine's threads may still be spinning.
            for figure, value in measures[name]().items():
                figures[figure][name].append(value)

    for number in range(rounds):
        take_turns({peer.name: partial(_one_user, peer) for peer in peers}, number)
        if number % 3:
            continue
        take_turns({p.name: partial(_many_users, p) for p in peers if MANY in p.users}, number)
        for workload in (workloads.conversation, workloads.sheet) if workloads else ():
            take_turns({p.name: partial(workload, p.ask, number) for p in peers if p.ask}, number)
    time.sleep(3)
    if all(peer.resident() for peer in peers):
        figures["resident MB"] |= {peer.name: [peer.resident() / MB] for peer in peers}
    for figure, by_peer in figures.items():
        print(figure)
        names = [peer.name for peer in peers if peer.name in by_peer]
        for name in names:
            values = by_peer[name]
            span = f"({min(values):.4g} to {max(values):.4g}, n={len(values)})"
            against = f"{names[0]} is {ratio(by_peer[names[0]], values):.3f}x"
            print(f"  {name:28}{median(values):8.4g} {span:28}{against}")
    return figures


def ratio(ours: list[float], theirs: list[float]) -> float:
    return median(a / b for a, b in zip(ours, theirs, strict=True))


def _one_user(peer: Peer) -> dict[str, float]:
    [request] = peer.answer(1)
    writing = (request.tokens - 1) / (request.last - request.first)
    return {WRITING: writing, FIRST_TOKEN: request.wait}


def _many_users(peer: Peer) -> dict[str, float]:
    requests = peer.answer(MANY)
    seconds = max(r.last for r in requests) - min(r.submitted for r in requests)
    return {CROWD: sum(r.tokens for r in requests) / seconds}
