"""Background work with progress and cancel. Pages and commands only watch it."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from common.i18n import Message

POLL_S = 0.1


class Cancelled(BaseException):
    """Not an `Exception`, so that the retry loops of libraries let it through."""


@dataclass(frozen=True)
class Progress:
    step: Message
    done: float = 0
    total: float = 0
    in_bytes: bool = False
    detail: Message | None = None
    counts_itself: bool = False  # The step's own words say how far it is.
    queued: bool = False  # A wait for other people, which tells nothing of the model.
    place: int = 0  # In the queue, from 1, if that wait has places.


class Job:
    def __init__(self, team: str | None = None, owner: str = "") -> None:
        self.team = team or uuid.uuid4().hex  # Shared by the jobs of one measurement.
        self.owner = owner  # Whose it is, so that a queue can give each user a turn.
        self.progress: Progress | None = None
        self.error: Exception | None = None
        self._cancelled = threading.Event()
        self._finished = threading.Event()
        self._lock = threading.Lock()
        self._on_cancel: list[Callable[[], object]] = []

    def start(self, work: Callable[[Self], object]) -> Self:
        in_this_language = copy_context().run
        threading.Thread(target=in_this_language, args=(self.run, work), daemon=True).start()
        return self

    def run(self, work: Callable[[Self], object]) -> None:
        try:
            work(self)
        except Cancelled:
            pass
        except Exception as error:
            self.error = error
        finally:
            self.progress = None
            self._finished.set()

    @property
    def finished(self) -> bool:
        return self._finished.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        return self._finished.wait(timeout)

    def report(self, step: Message, done: float = 0, total: float = 0) -> None:
        self.progress = Progress(step, done, total)

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            actions, self._on_cancel = self._on_cancel, []
        for action in actions:
            action()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def pause(self, seconds: float = POLL_S) -> None:
        self._cancelled.wait(seconds)
        self.check()

    @contextmanager
    def on_cancel(self, action: Callable[[], object]) -> Iterator[None]:
        """Call `action` if the job is, or becomes, cancelled inside the block."""
        with self._lock:
            self._on_cancel.append(action)
        if self.cancelled:
            self.cancel()
        try:
            yield
        finally:
            with self._lock:
                if action in self._on_cancel:
                    self._on_cancel.remove(action)

    @contextmanager
    def locking(self, path: Path, waiting: Message) -> Iterator[None]:
        """Keep other threads and processes off `path`. The lock dies with its process."""
        lock = FileLock(f"{path}.lock")
        while True:
            try:
                lock.acquire(timeout=POLL_S)
                break
            except Timeout:
                self.report(waiting)
                self.check()
        try:
            yield
        finally:
            lock.release()
