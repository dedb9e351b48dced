"""Giving freed memory back to the system, which the allocator does not do by itself."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from common.units import MB

# Freed memory up to this much is kept, as getting it back would slow the next first token.
SCRATCH_KEPT = 150 * MB


def return_freed_memory() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class MemoryTrimmer:
    """Returns what a long prompt or a crowd left behind, once no request is running."""

    def __init__(self) -> None:
        self._lock, self._running = threading.Lock(), 0
        self._tidy()

    def _tidy(self) -> None:
        return_freed_memory()
        self._tidy_size = psutil.Process().memory_info().rss

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._lock:
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                grown = psutil.Process().memory_info().rss - self._tidy_size
                if not self._running and grown > SCRATCH_KEPT:
                    self._tidy()
