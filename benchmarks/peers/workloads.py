"""The three fast engines at a chat, a long prompt and a sheet, in one interleaved run.

python -m benchmarks.workloads 0.5b
"""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from backends.contract import ChatMessage
from backends.host import machine
from backends.registry import Registry
from benchmarks.engines import DECODE, ask
from benchmarks.models import MODELS
from benchmarks.peers.race import MANY, Figures, entry_for, race, ratio, through_abreast, timed
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common import clock
from common.jobs import Job

OPENVINO, LLAMACPP, DASHINFER = "openvino", "llamacpp", "dashinfer"
LONG_PROMPT, FOLLOW_UP, SHEET = "first token of 1,000, s", "its follow-up, s", "rows a minute"
CROWD = f"total tokens/s, users: {MANY}"
ROWS, SHARED_TOKENS, ROW_TOKENS, ANSWER_TOKENS = 16, 400, 60, 5


def time_a_conversation(registry: Registry, entry: Entry, number: int) -> dict[str, float]:
    """Returns the waits for the first token of a long prompt, and of the question after it."""
    messages = registry.load(entry, Job()).backend.exact_prompt(1000, seed=1, number=number)
    first = ask(registry, entry, messages, ANSWER_TOKENS)
    messages += [{"role": "assistant", "content": first.text}]
    messages += [{"role": "user", "content": "And what comes after that, in a few words?"}]
    replies = {LONG_PROMPT: first, FOLLOW_UP: ask(registry, entry, messages, ANSWER_TOKENS)}
    return {name: timed(reply).first - timed(reply).submitted for name, reply in replies.items()}


def time_a_sheet(registry: Registry, entry: Entry, number: int) -> dict[str, float]:
    """Returns the rows a minute, for short questions after one long system prompt."""
    backend = registry.load(entry, Job()).backend

    def text(tokens: int, seed: int, place: int) -> str:
        return backend.exact_prompt(tokens, seed=seed, number=place)[-1]["content"]

    shared: ChatMessage = {"role": "system", "content": text(SHARED_TOKENS, 2, number)}
    rows = [text(ROW_TOKENS, 3, number * ROWS + row) for row in range(ROWS)]

    def answer_row(row: str) -> None:
        timed(ask(registry, entry, [shared, {"role": "user", "content": row}], ANSWER_TOKENS))

    # Each of llama.cpp's places in the batch would read the system prompt again.
    with ThreadPoolExecutor(1 if entry.backend == LLAMACPP else MANY) as pool:
        started = clock.now()
        list(pool.map(answer_row, rows))
        return {SHEET: 60 * ROWS / (clock.now() - started)}


def targets_of(figures: Figures) -> list[Target]:
    """Returns OpenVINO's targets. Without AVX-512 it need only keep up, at two workloads."""

    def against(figure: str, other: str) -> tuple[str, float]:
        values = figures[figure]
        return f"{figure}, against {other}", ratio(values[OPENVINO], values[other])

    has_avx512 = "avx512f" in machine.cpu_flags()
    targets = [
        Target(*against(SHEET, LLAMACPP), least=4 if has_avx512 else 1),
        Target(*against(SHEET, DASHINFER), least=4 if has_avx512 else 1),
        Target(*against(FOLLOW_UP, LLAMACPP), most=0.5 if has_avx512 else 1),
    ]
    if has_avx512:
        targets += [
            Target(*against(LONG_PROMPT, DASHINFER), most=1),
            Target(*against(CROWD, DASHINFER), least=1.1),
            Target(*against(DECODE, LLAMACPP), least=0.9),
        ]
    return targets


def main(model: str, rounds: int) -> list[Target]:
    entries = {name: entry_for(model, name) for name in (OPENVINO, LLAMACPP, DASHINFER)}
    with closing(Registry()) as registry:
        peers = [through_abreast(name, entry, registry) for name, entry in entries.items()]
        figures = race(peers, rounds)
        for number in range(max(1, rounds // 3)):
            for name in random.Random(number).sample(list(entries), len(entries)):
                for measure in (time_a_conversation, time_a_sheet):
                    for figure, value in measure(registry, entries[name], number).items():
                        figures[figure][name].append(value)
                        print(f"{figure:26}{name:12}{value:8.4g}")
    return targets_of(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS, help="The targets are for 0.5b.")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    conclude(main(arguments.model, arguments.rounds))
