"""What both load tests share: prompts with known answers, and a watch on the server's resources."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import psutil

from backends.prompts.prompter import read_tokenizer
from backends.registry import Registry
from benchmarks.models import smollm
from catalog.schema import Entry
from common.units import MB
from tests.asking import reply
from weights.checkpoint import Checkpoint

REPEATS = 12
SAMPLE_S = 0.5
MOST_KB_PER_REPLY, KB_IN_A_MB = 10, 1024
# How far the last quarter's most may pass the earlier ones': as a share, and outright.
TOLERATED_SHARE, TOLERATED = 0.05, (10, 4, 4)


def described(backend: str, tokens: int) -> dict[str, Any]:
    """SmolLM2-135M, which is sent the last message alone, and continues it greedily."""
    return {
        "backend": backend,
        "source": {"path": str(smollm())},
        "chat_format": "{{ messages[-1].content }}",
        "engine": {"context_length": 256, "max_batch": 8},
        "generation": {"temperature": 0, "max_new_tokens": tokens},
    }


def prompt_of(word: str, repeats: int = REPEATS) -> str:
    # With no other token in it, the model could not tell a run of one word from that word alone.
    return "Words:" + f" {word}" * repeats


def echoed_words(count: int, tokens: int) -> list[str]:
    """Words that both engines, asked alone, go on repeating. So each reply shows whose it is."""
    tokenizer, found = read_tokenizer(Checkpoint(smollm())), []
    # Half as many must do too, so that a batch's rounding is unlikely to tip the choice.
    trials = (("dashinfer", REPEATS // 2), ("dashinfer", REPEATS), ("transformers", REPEATS))

    def echoes(word: str, backend: str, repeats: int) -> bool:
        entry = Entry.model_validate({"id": backend, **described(backend, tokens)})
        record = reply(registry, entry, prompt_of(word, repeats))
        assert (record.error, record.backend) == (None, backend), record.notices
        return record.text == f" {word}" * tokens

    with closing(Registry()) as registry:
        for token in range(2000, 49_000):
            if (text := tokenizer.decode([token]))[0] == " " and text[1:].isalpha() and text[5:]:
                found += [text[1:]] * all(echoes(text[1:], *trial) for trial in trials)
            if len(found) == count:
                return found
    raise ValueError(f"There are only {len(found)} such words.")


class Held(NamedTuple):
    memory_mb: int
    threads: int
    open_files: int


def _held_by(processes: list[psutil.Process]) -> Held:
    memory = threads = files = 0
    for process in processes:
        with suppress(psutil.Error), process.oneshot():
            memory += process.memory_info().rss
            threads, files = threads + process.num_threads(), files + process.num_fds()
    return Held(memory // MB, threads, files)


class Watch:
    """Each sample is the server's figures, then all its workers' together."""

    def __init__(self, pid: int) -> None:
        self._server = psutil.Process(pid)
        self._workers = self._server.children()
        self._samples: list[tuple[int, ...]] = []
        self._at_rest: dict[str, tuple[int, ...]] = {}

    def _sample(self) -> tuple[int, ...]:
        return (*_held_by([self._server]), *_held_by(self._server.children()))

    @contextmanager
    def sampling(self) -> Iterator[None]:
        def sample() -> None:
            while not ended.wait(SAMPLE_S):
                self._samples.append(self._sample())

        ended, self._at_rest["before"] = threading.Event(), self._sample()
        threading.Thread(target=sample, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        threading.Event().wait(3)
        self._at_rest["after"] = self._sample()

    def _growth_per_reply(self, replies: int) -> list[float]:
        """The slope over the second half, by when the caches have filled."""
        later = self._samples[len(self._samples) // 2 :]
        done = np.linspace(replies / 2, replies, len(later))
        return list(np.polyfit(done, later, 1)[0])

    def report(self, replies: int) -> bool:
        """Prints a table. True if everything levels off, and no worker had to be restarted."""
        count = len(self._samples)
        parts = (self._samples[count * n // 4 : count * (n + 1) // 4] for n in range(4))
        quarters = [tuple(map(max, zip(*part, strict=True))) for part in parts]
        rows = {"At rest, before": self._at_rest["before"]}
        rows |= {f"Most in quarter {n}": most for n, most in enumerate(quarters, 1)}
        rows["At rest, after"] = self._at_rest["after"]
        level = [
            last <= max(first, second) * (1 + TOLERATED_SHARE) + tolerated
            for first, second, _, last, tolerated in zip(*quarters, TOLERATED * 2, strict=True)
        ]
        print("\n| | Server, MB | Threads | Open files | Workers, MB | Threads | Open files |")
        print("|---" * 7 + "|")
        for name, row in rows.items():
            print(f"| {name} | {' | '.join(map(str, row))} |")
        slopes = self._growth_per_reply(replies)
        for place in (0, 3):  # A steady leak is small beside what a process holds anyway.
            level[place] &= slopes[place] * KB_IN_A_MB <= MOST_KB_PER_REPLY
        print(f"| Levels off | {' | '.join('yes' if flat else 'NO' for flat in level)} |")
        for name, place in (("server", 0), ("workers", 3)):
            print(f"\nGrowth of the {name}: {slopes[place] * KB_IN_A_MB:.1f} KB for each reply")
        same_workers = set(self._server.children()) == set(self._workers)
        print(f"\nWorkers restarted: {'none' if same_workers else 'SOME'}")
        return all(level) and same_workers
