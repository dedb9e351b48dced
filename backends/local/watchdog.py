"""Telling a worker that hangs from one that is slow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil

TICK_S = 1.0
# How long a worker that owes an answer may be silent:
IDLE_S = 30.0  # using neither the CPU nor the disk,
STEP_S = 120.0  # busy, between two tokens,
LONG_WORK_S = 3600.0  # and busy with a load or a prompt, which cannot report how far it is.
IDLE_CPU_S = 0.015  # In a tick. An idle process is charged a hundredth of a second now and then.


class Watchdog:
    """It counts its own ticks, so time that this process or the machine slept is not blamed."""

    def __init__(self, pid: int, end_it: Callable[[], object]) -> None:
        self._process, self._end_it = psutil.Process(pid), end_it
        self._awaited: list[tuple[float, float]] = []  # Each waiter's two limits.
        self._stopped = threading.Event()
        self._cpu_s = self._silent_s = self.idle_s = 0.0
        self.gave_up_after_s: float | None = None
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    @contextmanager
    def awaiting(self, busy_s: float, may_idle: bool = False) -> Iterator[None]:
        self._awaited.append(limits := (busy_s, busy_s if may_idle else IDLE_S))
        try:
            yield
        finally:
            self._awaited.remove(limits)

    def heard(self) -> None:
        self._silent_s = self.idle_s = 0.0

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(TICK_S):
            if not (awaited := list(self._awaited)):
                self.heard()
                continue
            self._silent_s += TICK_S
            self.idle_s = 0.0 if self._has_worked() else self.idle_s + TICK_S
            # The longest, as one request's prompt holds up the others' tokens.
            busy_s, idle_s = map(max, zip(*awaited, strict=True))
            if self._silent_s > busy_s or self.idle_s > idle_s:
                self.gave_up_after_s = self._silent_s
                self._end_it()
                return

    def _has_worked(self) -> bool:
        try:
            before, self._cpu_s = self._cpu_s, sum(self._process.cpu_times()[:2])
            on_the_disk = self._process.status() == psutil.STATUS_DISK_SLEEP
        except psutil.Error:  # It has ended, which its reader reports.
            return True
        return on_the_disk or self._cpu_s - before > IDLE_CPU_S
