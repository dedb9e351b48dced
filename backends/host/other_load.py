"""How much of the CPU went to anything but the engine that was being timed."""

import time
from collections.abc import Collection

import psutil

from backends.contract import Backend
from common.jobs import Job

TOLERATED_CORES = 0.2
SPARE_SHARE = 0.25  # Of the CPUs that the engine has no thread on.
TICK_S = 0.01  # The system counts CPU time in these, so a short span can be off by a few.
QUIET_WINDOW_S = 0.1
TOLERATED_IN_LONG_WORK = 0.5  # Cores. Abreast itself stores and draws answers meanwhile.
WATCHED_S = 2  # `LoadWatch` averages over at least this long.


def _busy_s(cpus: Collection[int] | None = None) -> float:
    """What a hypervisor stole is included. Guests' time is part of `user` already."""
    return sum(
        seconds
        for number, times in enumerate(psutil.cpu_times(percpu=True))
        if cpus is None or number in cpus
        for kind, seconds in times._asdict().items()
        if kind not in ("idle", "iowait", "guest", "guest_nice")
    )


class OtherLoad:
    """Counts from its creation."""

    def __init__(self, backend: Backend, tolerated_cores: float = TOLERATED_CORES) -> None:
        self._backend = backend
        self._tolerated_cores = tolerated_cores
        self._cpus: list[int] = backend.built_with.get("cpus", [])
        self._since, self._before = time.perf_counter(), self._others_s()

    def _others_s(self) -> float | None:
        own = self._backend.cpu_seconds()
        return None if own is None else _busy_s(set(self._cpus)) - own

    def read(self) -> tuple[float | None, bool]:
        """The cores that others kept busy, on average, and whether that is enough to matter."""
        now, elapsed = self._others_s(), time.perf_counter() - self._since
        if now is None or self._before is None:
            return None, False
        others = max(0.0, now - self._before)
        spare = max(0, len(self._cpus) - self._backend.built_with["threads"])
        tolerated = (self._tolerated_cores + SPARE_SHARE * spare) * elapsed + 5 * TICK_S
        return others / elapsed, others > tolerated


class LoadWatch:
    """Follows the others' load during long work, such as an evaluation."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._is_busy = False
        self._restart()

    def is_busy(self) -> bool:
        """Returns whether others took enough of the CPU to matter, over the last few seconds."""
        if time.perf_counter() - self._since >= WATCHED_S:
            _, self._is_busy = self._load.read()
            self._restart()
        return self._is_busy

    def _restart(self) -> None:
        self._since = time.perf_counter()
        self._load = OtherLoad(self._backend, TOLERATED_IN_LONG_WORK)


def wait_for_quiet(job: Job, lasting_s: float, at_most_s: float) -> None:
    deadline, calm = time.perf_counter() + at_most_s, 0
    tolerated = TOLERATED_CORES * max(1, (psutil.cpu_count() or 1) / 4) * QUIET_WINDOW_S
    while calm * QUIET_WINDOW_S < lasting_s and time.perf_counter() < deadline:
        before = _busy_s()
        job.pause(QUIET_WINDOW_S)
        calm = calm + 1 if _busy_s() - before <= tolerated + TICK_S else 0
