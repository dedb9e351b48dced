"""A child's end of the pipe to its parent."""

import ctypes
import errno
import json
import os
import queue
import re
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from common import clock
from common.errors import BadRequest, UserError, explain

PR_SET_PDEATHSIG = 1
# Each wake of the parent takes a core from the engine, whose threads then all wait.
GATHER_S = 0.15
OUT_OF_MEMORY = re.compile("allocate memory|bad_alloc|memory allocation of")  # C, C++ and Rust.


class Channel:
    def __init__(self) -> None:
        # Engines print to standard output, so the protocol moves off it.
        self._out = os.fdopen(os.dup(1), "wb", buffering=2**16)
        os.dup2(2, 1)
        self._in = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._sending, self._flushed_at = threading.Lock(), 0.0
        self.inbox: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for line in self._in:
                self.inbox.put(json.loads(line))
        finally:
            os._exit(0)  # The parent is gone.

    def send(self, message: Mapping[str, Any], more_follow: bool = False) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._sending:
            self._out.write(line)
            if not more_follow or clock.now() - self._flushed_at > GATHER_S:
                self._out.flush()
                self._flushed_at = clock.now()

    def progress(self, done: float, total: float) -> None:
        self.send({"done": done, "total": total})


def _end_with_parent() -> None:
    # A loading engine holds the GIL, so only the kernel can end this process promptly.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != int(sys.argv[1]):
            os._exit(0)


def _go_first_when_memory_runs_out() -> None:
    """So that the kernel ends this process, and not the one that everybody is using."""
    with suppress(OSError):  # Only Linux has it.
        Path("/proc/self/oom_score_adj").write_text("1000")


def shortage_behind(error: Exception) -> Exception | None:
    """torch and safetensors report a lack of memory or disk under types of their own."""
    if OUT_OF_MEMORY.search(str(error)):
        return MemoryError()
    full = os.strerror(errno.ENOSPC)
    return OSError(errno.ENOSPC, full) if full in str(error) else None


def told(error: Exception) -> dict[str, Any]:
    """A failure, as the parent reads it."""
    error = shortage_behind(error) or error
    return {
        "error": explain(error).to_json(),
        "bad_request": isinstance(error, BadRequest),
        "crash": not isinstance(error, UserError | OSError),
    }


def run(main: Callable[[dict[str, Any], Channel], Any]) -> NoReturn:
    """Call `main` with the parent's first message, and send back its result or its failure."""
    _end_with_parent()
    _go_first_when_memory_runs_out()
    channel = Channel()
    try:
        spec = channel.inbox.get()
        if spec.get("cpus") and sys.platform == "linux":
            os.sched_setaffinity(0, spec["cpus"])
        channel.send({"result": main(spec, channel)})
    except Exception as error:
        channel.send(told(error))
    os._exit(0)  # Engines hang or abort in their destructors.
