"""A queue that takes its users in turn, so that one with many requests cannot starve the rest."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from common.i18n import Message
from common.jobs import Job, Progress


@dataclass(eq=False)
class _Ticket:
    job: Job
    admitted: bool = False
    wake: threading.Event = field(default_factory=threading.Event)


class FairQueue:
    def __init__(self, at_once: float, waiting: Callable[[int], Message]) -> None:
        """`waiting` words a job's progress from its place, which is 1 for the next."""
        self._free, self._waiting = at_once, waiting
        self._lock = threading.Lock()
        self._lines: dict[str, deque[_Ticket]] = {}  # By owner. The first is served next.

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        ticket = _Ticket(job)
        with self._lock:
            self._lines.setdefault(job.owner, deque()).append(ticket)
            self._advance()
        try:
            with job.on_cancel(ticket.wake.set):
                ticket.wake.wait()
            job.check()
            yield
        finally:
            with self._lock:
                if ticket.admitted:
                    self._free += 1
                    self._send_to_the_back(job.owner)
                else:
                    self._lines[job.owner].remove(ticket)
                self._advance()

    def _send_to_the_back(self, owner: str) -> None:
        if line := self._lines.pop(owner, None):
            self._lines[owner] = line

    def _advance(self) -> None:
        self._lines = {owner: line for owner, line in self._lines.items() if line}
        while self._free and self._lines:
            owner = next(iter(self._lines))
            ticket = self._lines[owner].popleft()
            self._send_to_the_back(owner)
            self._free -= 1
            ticket.admitted, ticket.job.progress = True, None
            ticket.wake.set()
        in_turn = filter(None, chain.from_iterable(zip_longest(*self._lines.values())))
        for place, ticket in enumerate(in_turn, 1):
            ticket.job.progress = Progress(self._waiting(place), queued=True, place=place)
