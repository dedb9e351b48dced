"""Abreast on each engine, beside those engines on their own, in one interleaved run.

pip install -r benchmarks/requirements.txt; python -m benchmarks.engines 0.5b
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from backends.contract import ChatMessage
from backends.dashinfer import runtime
from backends.gguf.conversion import GgufCopy
from backends.host import machine
from backends.registry import Registry
from benchmarks.models import MODELS
from benchmarks.peers.race import (
    Figures,
    Peer,
    abreast,
    child,
    entry_for,
    race,
    ratio,
    read_bandwidth,
    through_abreast,
)
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common.folders import cache_folder
from common.jobs import Job
from common.units import MB
from compare import metrics
from history.records import Record
from runs.replies import answer, new_record
from weights.checkpoint import Checkpoint

EIGHT_BITS = "Abreast, q8_0"
OPENVINO = "Abreast on OpenVINO, q8_0"
WHEEL, NATIVE = "bare wheel, q8_0", "native llama.cpp, q8_0"
DECODE = "decode tokens/s"


def ask(registry: Registry, entry: Entry, messages: list[ChatMessage], tokens: int = 48) -> Record:
    entry = entry.with_values({"generation": {"max_new_tokens": tokens, "ignore_eos": True}})
    with registry.use(entry, Job()) as loaded:
        answer(loaded, entry, messages, record := new_record(entry, ""), Job())
    return record


def one_conversation(registry: Registry, entry: Entry, file: Path) -> Iterator[Target]:
    """Before the race, as eight users would raise the peak."""
    backend, waits = registry.load(entry, Job()).backend, []
    for number in range(3):
        messages = backend.exact_prompt(1000, seed=1, number=number)
        first = ask(registry, entry, messages)
        messages += [{"role": "assistant", "content": first.text}]
        second = ask(registry, entry, [*messages, {"role": "user", "content": "And then?"}])
        waits.append([metrics.ttft_s(record) or 0 for record in (first, second)])
    firsts, follow_ups = map(list, zip(*waits, strict=True))
    print(f"1,000 tokens: {median(firsts):.2f} s, and their follow-up {median(follow_ups):.2f} s")
    yield Target("a follow-up's wait, of the first turn's", ratio(follow_ups, firsts), most=0.15)
    full = backend.exact_prompt(entry.engine.context_length - 48, seed=1, number=3)
    peak = ask(registry, entry, full).peak_rss_mb or 0
    yield Target("peak memory, MB", peak, most=1.3 * file.stat().st_size / MB + 300)
    estimate = registry.preview(entry, Job()).footprint.peak_memory / MB
    yield Target("the estimate, of the peak", estimate / peak, 0.8, 1.2)


def dashinfers_peers(spec: dict[str, Any], stack: ExitStack) -> Iterator[Peer]:
    stock = spec | {"scratch": stack.enter_context(TemporaryDirectory(dir=cache_folder()))}
    yield child("bare tuned DashInfer", "bare", spec, runtime.serving_environment(), stack, True)
    yield child("stock DashInfer", "stock", stock, runtime.environment(), stack, False)
    yield child("transformers", "reference", spec, {}, stack, False)


def speeds(figures: Figures) -> Iterator[Target]:
    decode = figures[DECODE]
    for name, share in {WHEEL: 0.95, NATIVE: 0.85}.items():
        yield Target(f"decode, against {name}", ratio(decode[EIGHT_BITS], decode[name]), share)


def main(model: str, rounds: int, every_peer: bool) -> list[Target]:
    with ExitStack() as stack:
        registry = stack.enter_context(closing(Registry()))
        on_dashinfer, spec = abreast(entry_for(model), stack)
        print(f"{machine.cpu_name()}, {spec['threads']} threads, DashInfer in {spec['precision']}")
        entries = {
            p: entry_for(model, "llamacpp", precision=p) for p in ("q8_0", "q4_0", "float16")
        }
        peers = [through_abreast(f"Abreast, {p}", entry, registry) for p, entry in entries.items()]
        file = GgufCopy(Checkpoint(Path(spec["checkpoint"])), "q8_0", Job()).file
        targets = list(one_conversation(registry, entries["q8_0"], file))
        gguf = spec | {"file": str(file), "precision": "q8_0"}
        peers += [through_abreast(OPENVINO, entry_for(model, "openvino"), registry)]
        peers += [on_dashinfer, child(WHEEL, "wheel", gguf, {}, stack, True)]
        peers += [child(NATIVE, "llama", gguf, {}, stack, True)]
        peers += dashinfers_peers(spec, stack) if every_peer else ()
        figures, bandwidth = race(peers, rounds), read_bandwidth(spec["threads"])
        share = median(figures[DECODE][EIGHT_BITS]) * file.stat().st_size / bandwidth
        print(f"memory reads at {bandwidth / 1e9:.1f} GB/s, of which q8_0 reaches {share:.0%}")
        return [*speeds(figures), *targets]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS, help="The targets are for 0.5b.")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--few", action="store_true", help="Only the engines that have targets.")
    arguments = parser.parse_args()
    conclude(main(arguments.model, arguments.rounds, not arguments.few))
